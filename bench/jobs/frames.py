"""Combines a stack of 50 exposures from a 16-bit camera of 1024 x 1024 pixels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Stack = NDArray[np.uint16]


def load(scale: float) -> Stack:
    """A sky that brightens towards one side, with noise and the hits of cosmic rays."""
    side = 4 * max(1, round(256 * scale**0.5))
    rng = np.random.default_rng(50)
    sky = np.linspace(900, 1400, side, dtype=np.float32)
    stack = np.array([(sky + 30 * rng.standard_normal((side, side), np.float32)).astype(np.uint16) for _ in range(50)])
    stack.flat[rng.integers(stack.size, size=stack.size // 1000)] = 60_000
    return stack


def binned(stack: Stack, factor: int) -> NDArray[Any]:
    count, height, width = stack.shape
    return stack.reshape(count, height // factor, factor, width // factor, factor)


STEPS: dict[str, Callable[[Stack], Any]] = {
    "median frame": lambda stack: np.median(stack, axis=0),
    "percentile frames": lambda stack: np.percentile(stack, [16, 84], axis=0),
    "mean frame": lambda stack: stack.mean(axis=0),
    "std frame": lambda stack: stack.std(axis=0, ddof=1),
    "brightest frame": lambda stack: stack.max(axis=0),
    "sky level of each": lambda stack: np.median(stack, axis=(1, 2)),
    "display limits": lambda stack: np.percentile(stack, [0.5, 99.5]),
    "2 x 2 binning, mean": lambda stack: binned(stack, 2).mean(axis=(2, 4)),
    "4 x 4 binning, sum": lambda stack: binned(stack, 4).sum(axis=(2, 4)),
}
