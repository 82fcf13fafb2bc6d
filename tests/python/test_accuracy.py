"""Results are close to the true ones, on data that defeats the textbook formulas. test_order.py checks their bits."""

import ml_dtypes
import numpy as np
import pytest

import tilereduce as tr
from support import BFLOAT16

NARROW_FLOATS = [np.dtype(np.float16), BFLOAT16, np.dtype(np.float32)]


def ulps(actual, true):
    """The largest distance from the true values, in the spacing that the result's type has there."""
    info = ml_dtypes.finfo(actual.dtype)
    true = np.asarray(true, np.longdouble)
    exponent = np.frexp(np.maximum(np.abs(true), np.longdouble(float(info.tiny))))[1]
    return np.max(np.abs(np.asarray(actual, np.float64) - true) / np.ldexp(np.longdouble(1), exponent - 1 - info.nmant))


@pytest.mark.parametrize("seed", range(3))
def test_a_product_of_a_million_returns(seed):
    x = (1 + 5e-5 * np.random.default_rng(seed).standard_normal(10**6)).astype(np.float32)
    assert ulps(tr.prod(x), np.prod(x, dtype=np.longdouble)) <= 1


@pytest.mark.parametrize("dtype", NARROW_FLOATS, ids=str)
@pytest.mark.parametrize(("shape", "axis"), [((3, 40_000), 1), ((40_000, 3), 0), ((50, 7, 90), (0, 2)), ((999, 5), 1)])
def test_products_of_narrow_floats_are_within_one_ulp(dtype, shape, axis):
    rng = np.random.default_rng(0)
    x = (1 + rng.integers(-1, 2, shape) * float(ml_dtypes.finfo(dtype).eps)).astype(dtype)
    kept = rng.random(shape) < 0.8
    wide = x.astype(np.float64).astype(np.longdouble)
    assert ulps(tr.prod(x, axis), wide.prod(axis)) <= 1
    assert ulps(tr.prod(x, axis, where=kept, initial=3), wide.prod(axis, where=kept, initial=3)) <= 1
    assert ulps(tr.nanprod(np.where(kept, x, dtype.type(np.nan)), axis), wide.prod(axis, where=kept)) <= 1
