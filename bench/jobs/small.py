"""Loops over arrays of a few dozen elements, where the cost of a call is all that counts."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float64]


def load(scale: float) -> Samples:
    """1000 sets of 20 points in three dimensions."""
    return np.random.default_rng(20).standard_normal((max(1, round(1000 * scale)), 20, 3))


def describe(samples: Samples) -> Any:
    return np.array(
        [(points.mean(), points.std(), points.min(), points.max(), np.median(points)) for points in samples]
    )


def cluster(samples: Samples) -> Any:
    """One step of k-means on each set, with groups of every size."""
    found = []
    for points in samples:
        nearest = np.argmin(((points[:, None] - points[:3]) ** 2).sum(axis=2), axis=1)
        found.append([points[nearest == k].mean(axis=0) for k in range(3)])
    return np.array(found)


def check(samples: Samples) -> Any:
    return np.array(
        [((points > 2).any(), np.isfinite(points).all(), np.count_nonzero(points > 0)) for points in samples]
    )


def softmax(samples: Samples) -> Any:
    """With the scores that are ruled out at minus infinity."""
    found = []
    for scores in np.where(samples > 1, -np.inf, samples):
        weights = np.exp(scores - scores.max())
        found.append((np.cumsum(weights / weights.sum())[10], scores.sum()))
    return np.array(found)


def spectra(samples: Samples) -> Any:
    return np.array([(spectrum.sum(), spectrum.mean()) for spectrum in np.fft.rfft(samples, axis=1)])


def masked(samples: Samples) -> Any:
    return np.array([np.ma.masked_greater(points, 2).mean() for points in samples])


STEPS: dict[str, Callable[[Samples], Any]] = {
    "summary statistics": describe,
    "k-means": cluster,
    "checks": check,
    "softmax": softmax,
    "complex spectra": spectra,
    "masked arrays": masked,
}
