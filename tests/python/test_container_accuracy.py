"""Every function over every container, against long doubles, on seeded data whose offset dwarfs its spread."""

import functools

import dask
import dask.array as da
import jax
import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr

import tilereduce as tr
from support import OPERATORS, STATISTICS, outputs

# Over axis 1, each Dask chunk has 11,000 results, and each result comes from two chunks.
SHAPE, CHUNKS = (22_000, 5), (11_000, 3)
OFFSETS = {"f4": 3e6, "f8": 2e14, "i4": 2 * 10**9, "i8": 17 * 10**17, "c8": 3e6 - 2e6j, "c16": 2e14 - 1e13j}
CALLS = [(op, {}) for op in OPERATORS + STATISTICS] + [("vector_norm", {"ord": order}) for order in (1, 3, -1.5)]
JUNK = -9999
ULPS = 4


class Subclass(np.ndarray):
    pass


def masked(x, hidden):
    return np.ma.array(np.where(hidden, JUNK, x), mask=hidden)


def undeclared_masks(x, hidden):
    """As a reader of netCDF files makes them: the meta says nothing of masks."""
    halves = np.split(masked(x, hidden), 2)
    return da.concatenate([da.from_delayed(dask.delayed(half), half.shape, x.dtype) for half in halves])


def nullable(x, hidden):
    array = pd.arrays.FloatingArray if x.dtype.kind == "f" else pd.arrays.IntegerArray
    return pd.DataFrame({i: array(x[:, i].copy(), hidden[:, i].copy()) for i in range(x.shape[1])})


PLAIN = {
    "array": np.asarray,
    "subclass": lambda x: x.view(Subclass),
    "matrix": np.asmatrix,
    "Series": lambda x: pd.Series(x.ravel()),
    "DataFrame": pd.DataFrame,
    "DataArray": xr.DataArray,
    "lazy DataArray": lambda x: xr.DataArray(da.from_array(x, CHUNKS, name=False)),
    "Dask": lambda x: da.from_array(x, CHUNKS, name=False),
    "PyTorch": torch.from_numpy,
    "JAX": jax.device_put,
}
HIDING = {"masked": masked, "masked Dask": undeclared_masks, "nullable DataFrame": nullable}
# What NumPy asks of pandas itself. For the rest it converts NA to an object.
PANDAS_METHODS = [*OPERATORS, "var", "std", "minmax", "mean_var"]


@functools.cache
def sample(dtype, kind):
    """The elements, and those of them that a mask hides. Every slice keeps one."""
    rng = np.random.default_rng([13, list(OFFSETS).index(dtype)])
    noise = rng.standard_normal(SHAPE) + (1j * rng.standard_normal(SHAPE) if "c" in dtype else 0)
    if "i" in dtype:
        x = OFFSETS[dtype] + np.rint(10 * noise).astype(np.int64) | ("prod" in kind)  # odd, so no product is 0
    else:
        x = 1 + 5e-5 * noise if "prod" in kind else OFFSETS[dtype] + 10 * noise
    if "truth" in kind:
        x[rng.random(SHAPE) < 0.5] = 0
    hidden, is_nan = rng.random((2, *SHAPE)) < 0.1
    hidden[:, 0] = is_nan[:, 0] = False
    if "nan" in kind and "i" not in dtype:
        x[is_nan] = np.nan
    return x.astype(dtype), hidden


def sample_for(op, dtype):
    is_truth = op in ("any", "all", "count_nonzero")
    return sample(dtype, "nan" * op.startswith("nan") + "prod" * op.endswith("prod") + "truth" * is_truth)


@functools.cache
def reference(op, order, dtype, axis, hides):
    x, hidden = sample_for(op, dtype)
    included = (x == x) & ~(hidden & hides)
    rows, included = (
        np.ascontiguousarray(a.reshape(1, -1) if axis is None else a if axis else a.T) for a in (x, included)
    )
    op = op.removeprefix("nan")
    wide = rows.astype(np.clongdouble if "c" in dtype else np.longdouble)

    def total(terms):
        return np.where(included, terms, 0).sum(1)

    if op in ("sum", "prod", "any", "all", "count_nonzero"):
        terms = rows if "i" in dtype else wide  # integers wrap
        return [getattr(np, op)(np.where(included, terms, op in ("prod", "all")), axis=1)]
    if op == "count":
        return [included.sum(1)]
    if op == "ptp":
        return [np.where(included, wide, -np.inf).max(1) - np.where(included, wide, np.inf).min(1)]
    if op.endswith(("max", "min")):
        parts = ["min", "max"] if op == "minmax" else [op]
        return [getattr(np, part)(np.where(included, wide, -np.inf if "max" in part else np.inf), 1) for part in parts]
    if op == "vector_norm":
        return [total(np.abs(wide) ** order) ** (1 / np.longdouble(order))]
    if op == "logsumexp":
        top = np.where(included, wide, -np.inf).max(1)
        return [top + np.log(total(np.exp(np.minimum(wide - top[:, None], 0))))]
    # Less the offset, the elements are exact and small.
    small, count = wide - OFFSETS[dtype], included.sum(1)
    mean = total(wide) / count
    var = total(np.abs(small - (total(small) / count)[:, None]) ** 2) / count
    return {"mean": [mean], "var": [var], "std": [np.sqrt(var)], "mean_var": [mean, var]}[op]


def has_kernel(op, dtype):
    return "c" not in dtype or not op.endswith(("max", "min", "ptp", "prod", "logsumexp"))


def check(actual, expected, op, dtype, count):
    actual = np.ravel(np.asarray(actual.tolist() if isinstance(actual, pd.Series) else actual))
    if "arg" in op or actual.dtype.kind in "biu":
        return np.testing.assert_array_equal(actual, expected)
    # Each factor of a float64 product brings a rounding error of its own.
    ulps = ULPS * np.sqrt(count) if op.endswith("prod") and dtype == "f8" else ULPS
    eps = np.finfo(float if "i" in dtype else dtype).eps
    return np.testing.assert_allclose(actual.astype(expected.dtype), expected, ulps * eps, equal_nan=False)


@pytest.mark.filterwarnings("ignore:the matrix subclass")
@pytest.mark.parametrize(
    ("container", "dtype"),
    [(name, dtype) for name in PLAIN | HIDING for dtype in OFFSETS if not ("nullable" in name and "c" in dtype)],
)
def test_every_function(container, dtype):
    hides = container in HIDING
    with jax.enable_x64(True), dask.config.set(scheduler="synchronous"):
        for op, keywords in CALLS:
            if not has_kernel(op, dtype) or ("nullable" in container and op not in PANDAS_METHODS):
                continue
            x, hidden = sample_for(op, dtype)
            a = HIDING[container](x, hidden) if hides else PLAIN[container](x)
            for axis in [None] if container == "Series" else [None, 0, 1]:
                results = dask.compute(*outputs(getattr(tr, op)(a, axis=axis, **keywords)))
                expected = reference(op, keywords.get("ord", 2), dtype, axis, hides)
                for actual, wanted in zip(results, expected, strict=True):
                    try:
                        check(actual, wanted, op, dtype, x.size // wanted.size)
                    except AssertionError as error:
                        error.add_note(f"{op} over axis {axis} with {keywords}")
                        raise
