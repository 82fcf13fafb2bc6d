"""Results are close to the true ones, on data that defeats the textbook formulas. test_order.py checks their bits."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import tilereduce as tr
from support import BFLOAT16, FLOATS, INTEGERS, assert_same

NARROW_FLOATS = [np.dtype(np.float16), BFLOAT16, np.dtype(np.float32)]

each_float = pytest.mark.parametrize("dtype", FLOATS, ids=str)
# Each takes a slice in every row, and returns an array and the axes that those slices now lie along.
LAYOUTS = {
    "rows": lambda slices: (slices, 1),
    "columns": lambda slices: (slices.T.copy(), 0),
    "two runs": lambda slices: (slices.reshape(len(slices), 2, -1).transpose(1, 0, 2).copy(), (0, 2)),
}
each_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)

pytestmark = pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="long double is no wider than double here")


def ulps(actual, true):
    """The largest distance from the true values, in the spacing that the result's type has there."""
    info = ml_dtypes.finfo(actual.dtype)
    true = np.asarray(true, np.longdouble)
    exponent = np.frexp(np.maximum(np.abs(true), np.longdouble(float(info.tiny))))[1]
    spacing = np.ldexp(np.longdouble(1), exponent - 1 - info.nmant)
    return np.max(np.abs(np.asarray(actual, np.float64) - true) / spacing, initial=0)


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


def true_variance(values):
    """In exact fractions, then rounded to a long double."""
    distinct, counts = np.unique(values if values.dtype.kind in "biu" else values.astype(float), return_counts=True)
    terms = [(Fraction(x), n) for x, n in zip(distinct.tolist(), counts.tolist(), strict=True)]
    mean = sum(x * n for x, n in terms) / len(values)
    variance = sum((x - mean) ** 2 * n for x, n in terms) / len(values)
    exponent = variance.numerator.bit_length() - variance.denominator.bit_length() - 63
    return np.ldexp(np.longdouble(np.uint64(round(variance / Fraction(2) ** exponent))), exponent)


def check_variances(slices, layout, limit):
    """Every form of variance is within `limit` ulps. A third of a slice is left out for the nan and masked forms."""
    x, axis = layout(slices)
    kept = np.arange(slices.shape[1]) % 3 != 2
    where = layout(np.broadcast_to(kept, slices.shape))[0]
    whole, part = (np.array([true_variance(row) for row in rows]) for rows in (slices, slices[:, kept]))
    calls = [("", x, {}, whole), ("", x, {"where": where}, part)]
    if x.dtype in FLOATS:
        calls.append(("nan", np.where(where, x, x.dtype.type(np.nan)), {}, part))
    for prefix, data, keywords, true in calls:
        variance, deviation = (getattr(tr, prefix + op)(data, axis, **keywords) for op in ("var", "std"))
        fits = true <= float(ml_dtypes.finfo(variance.dtype).max)
        assert ulps(variance[fits], true[fits]) <= limit
        assert np.isposinf(variance[~fits].astype(float)).all()
        assert ulps(deviation, np.sqrt(true)) <= limit
        assert not deviation[true == 0].any()
        if not prefix:
            assert_same(tr.mean_var(data, axis, **keywords)[1], variance)
            assert_same(tr.mean_var(data, axis, **keywords)[0], tr.mean(data, axis, **keywords))


def floats_of_every_size(rng, dtype, count):
    """Of either sign, from subnormal to an eighth of the largest, with both ends among them."""
    info = ml_dtypes.finfo(dtype)
    exponents = np.linspace(info.minexp - 3, info.maxexp - 4, count).astype(int)
    return np.ldexp(rng.uniform(1, 2, count) * rng.choice([-1, 1], count), exponents).astype(dtype)


def stepped(values, steps):
    """The floats that lie so many places further from 0."""
    return (values.view(f"i{values.itemsize}") + steps).astype(f"i{values.itemsize}").view(values.dtype)


def test_variances_that_rounding_the_mean_would_spoil():
    assert tr.var(np.float32([1e7, 1e7 + 1])) == 0.25
    latitudes = (47.6 + 2e-5 * np.random.default_rng(0).standard_normal(100_000)).astype(np.float32)
    assert ulps(tr.var(latitudes), true_variance(latitudes)) <= 2
    assert tr.std(np.full(365, 0.1)) == 0


def test_timestamps_keep_their_spread():
    x = 1_700_000_000_000_000_000 + np.array([0, 10, 20, 30])
    assert tr.var(x) == 125
    assert tr.std(x) == math.sqrt(125)


def test_a_deviation_may_be_too_large_for_its_type():
    x = np.float32([3e38, 3e38, -3e38])
    assert f"{tr.std(x):.2e}" == "2.83e+38"
    assert tr.std(np.float32([3e38, 0, 0, 0]), mean=np.float32(-2e38)) == pytest.approx(3.041381e38, rel=3e-7)
    assert tr.std(np.float32([1e19, -1e19]), ddof=1.75) == pytest.approx(2.828427e19, rel=3e-7)


@each_float
@each_layout
@pytest.mark.parametrize("length", [2, 6, 30, 1000])
def test_variance_at_any_offset(dtype, layout, length):
    rng = np.random.default_rng(length)
    bits = rng.uniform(0, ml_dtypes.finfo(dtype).nmant - 4, (24, 1))
    steps = np.rint(rng.uniform(-1, 1, (24, length)) * 2**bits).astype(int)
    check_variances(stepped(floats_of_every_size(rng, dtype, 24)[:, None], steps), layout, 4)


@each_float
@each_layout
@pytest.mark.parametrize("length", [2, 6, 366, 50_002])
@pytest.mark.parametrize("outlier", [0, 1, 37])
def test_variance_of_a_constant_with_at_most_one_outlier(dtype, layout, length, outlier):
    steps = np.zeros(length, int)
    steps[1] = outlier
    constants = floats_of_every_size(np.random.default_rng(length), dtype, 12)
    check_variances(stepped(constants[:, None], steps), layout, 2)


@pytest.mark.parametrize("outlier", [0, 1])
def test_more_equal_elements_than_float32_can_count(outlier):
    """No sum of so many deviations is exact, unless the centre is the constant itself."""
    x = np.empty(3 * 2**23 + 12345, np.float32)
    misses = 0
    for constant in np.random.default_rng(0).uniform(1, 2, 12).astype(np.float32):
        x[:] = constant
        x[7] += outlier * 2.0**-23
        misses += tr.mean(x) != constant
        assert ulps(tr.var(x), outlier * 2.0**-46 * (x.size - 1) / x.size**2) <= 2 * outlier
    assert misses


@each_float
@each_layout
@pytest.mark.parametrize("length", [2, 6, 500])
def test_variance_across_the_whole_range(dtype, layout, length):
    rng = np.random.default_rng(length)
    sizes = np.append(floats_of_every_size(rng, dtype, 8), [ml_dtypes.finfo(dtype).max] * 4).astype(float)
    check_variances((rng.uniform(-1, 1, (12, length)) * sizes[:, None]).astype(dtype), layout, 4)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
@each_layout
@pytest.mark.parametrize("length", [2, 6, 1500, 70_000])
def test_variance_of_integers_at_their_extremes(dtype, layout, length):
    rng = np.random.default_rng(length)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    pools = [[low], [high], [low, high], [low, low + 1], [high - 3, high], [high] * length + [high - 1]]
    pools.append(rng.integers(low, high, 50, dtype, endpoint=True))
    check_variances(np.stack([rng.choice(np.array(pool, dtype), length) for pool in pools]), layout, 1.5)


@pytest.mark.parametrize("value", [2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**40, -(2**31), -(2**31) - 1, -(2**32)])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_one_long_integer_among_short_ones(value, axis):
    for dtype in (np.int64, np.uint64) if value > 0 else (np.int64,):
        x = np.zeros((5000, 50), dtype)
        x[4321, 7] = value
        count = x.size if axis is None else x.shape[axis]
        mean, variance = tr.mean_var(x, axis)
        assert mean.sum() == value / count
        assert ulps(variance.sum(), np.longdouble(value) ** 2 * (count - 1) / count**2) <= 1


@each_layout
def test_variance_of_bools(layout):
    rng = np.random.default_rng(0)
    check_variances(rng.random((5, 70_000)) < np.array([[0], [1e-4], [0.5], [1 - 1e-4], [1]]), layout, 1.5)


@pytest.mark.parametrize("where", [True, [True] * 3])
def test_a_given_mean_is_the_centre_as_it_is(where):
    assert tr.var(np.full(3, 1e7 + 2, np.float32), mean=np.float32(1e7), where=where) == 4
    assert tr.var(np.int64(2**62) + np.array([-1, 2, 5]), mean=2.0**62, where=where) == 10
    assert tr.var(np.uint64(2**63) + np.uint64([1, 2, 5]), mean=2.0**63, where=where) == 10


@each_float
def test_a_mask_hides_no_nan_that_it_includes(dtype):
    x = np.array([1, 0, 5], dtype)
    x.view(f"u{dtype.itemsize}")[1] = 2 ** (8 * dtype.itemsize - 1) - 1
    assert np.isnan(tr.var(x, where=[True, True, False], mean=dtype.type(0)))
    assert np.isnan(tr.var(x, where=[False, True, False]))
    assert tr.var(x, where=[True, False, True]) == 4


def true_logsumexp(x):
    ordered = np.sort(x.astype(np.float64).astype(np.longdouble))
    return ordered[:, -1] + np.log1p(np.exp(ordered[:, :-1] - ordered[:, -1:]).sum(1))


def test_a_term_far_below_the_largest_still_shows():
    assert tr.logsumexp([-50, 0]) == pytest.approx(1.9287498479639178e-22, rel=5e-16, abs=0)


@each_float
@each_layout
@pytest.mark.parametrize("length", [2, 6, 100])
@pytest.mark.parametrize("top", [0, 1e-12, 1, 300])
def test_logsumexp_has_a_small_relative_error(dtype, layout, length, top):
    """The other elements lie from next to the largest down to where the result underflows."""
    rng = np.random.default_rng(length)
    depth = -1.1 * math.log(ml_dtypes.finfo(dtype).smallest_subnormal)
    gaps = np.append(np.linspace(0, depth, 500), np.geomspace(1e-9, 5, 100))[:, None]
    slices = top - gaps * rng.uniform(1, 1.1, (600, length))
    slices[np.arange(600), rng.integers(length, size=600)] = top
    slices = slices.astype(dtype)
    x, axis = layout(slices)
    # A largest element that is small but not 0 rounds the distances from it.
    limit = 16 if 0 < top < 1 else 4
    assert ulps(tr.logsumexp(x, axis=axis), true_logsumexp(slices)) <= limit
    padded, axis = layout(np.tile(slices, 2))
    where = layout(np.broadcast_to(np.arange(2 * length) < length, (600, 2 * length)))[0]
    assert ulps(tr.logsumexp(padded, axis=axis, where=where), true_logsumexp(slices)) <= limit
