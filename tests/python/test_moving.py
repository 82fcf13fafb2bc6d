"""moving: against the definition of its order, against plain reductions of each window, and beside bad neighbours."""

import math
import warnings
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tilereduce
from order_scan import ordered_moving
from support import AVAILABLE_ISAS, BFLOAT16, FLOATS, REALS, assert_same, scatter

PLAIN = ["sum", "mean", "var", "std", "max", "min"]
OPS = [*PLAIN, *("nan" + op for op in PLAIN)]
inf, nan = np.inf, np.nan


def random_values(rng, dtype, shape):
    if dtype not in FLOATS:
        limit = np.iinfo(np.uint8 if dtype.kind == "b" else dtype)
        values = rng.integers(limit.min, limit.max, shape, limit.dtype, endpoint=True)
        return (values >> int(rng.choice([0, limit.bits - 4]))).astype(dtype)
    values = rng.normal(rng.choice([0, 100]), 1, shape)
    if dtype == np.float64 and rng.random() < 0.3:
        values *= rng.choice([1e-300, 1e-160, 1e160, 1e305])
    values[rng.random(shape) < rng.choice([0, 0.01, 0.3, 0.98])] = nan
    values[rng.random(shape) < rng.choice([0, 0, 0.002])] = rng.choice([inf, -inf, 0.0, -0.0])
    return values.astype(dtype)


def random_keywords(rng, op, window):
    keywords = {"center": bool(rng.integers(2)), "min_count": rng.choice([None, 0, 1, int(rng.integers(window + 1))])}
    return keywords | ({"ddof": rng.choice([0, 1, 2.5])} if op[-3:] in ("var", "std") else {})


def windows_of(length, window, center):
    """As xarray pads them."""
    before = window // 2 if center else window - 1
    return [slice(max(0, i - before), i - before + window) for i in range(length)]


def window_by_window(op, x, window, min_count=None, center=False, **keywords):
    """Along axis 0, by the plain reduction."""
    results = np.empty(x.shape, tilereduce.mean(np.ones(1, x.dtype)).dtype)
    if x.dtype not in FLOATS and op.endswith("sum"):
        x = x.astype(object)
    with warnings.catch_warnings(action="ignore"):
        for i, part in enumerate(windows_of(len(x), window, center)):
            count = (x[part] == x[part]).sum(0) if op.startswith("nan") else len(x[part])
            enough = count >= (window if min_count is None else min_count)
            enough &= count > keywords.get("ddof", -1) if op.startswith("nan") else True
            results[i] = np.where(enough, getattr(tilereduce, op)(x[part], 0, **keywords), nan).astype(results.dtype)
    return results


def along(axis, function, x):
    return np.moveaxis(function(np.moveaxis(x, axis, 0)), 0, axis)


@pytest.mark.parametrize("op", OPS)
def test_results_have_the_defined_bits_on_any_machine_and_layout(op):
    rng = np.random.default_rng(OPS.index(op))
    for dtype in [*REALS, *[np.dtype("f4"), np.dtype("f8")] * 6]:
        length = int(rng.choice([1, 7, 70, 300, 1100]))
        others = [(), (2,), (3, 2), (5,), (19,), (3, 17)][rng.integers(6 if length < 1000 else 4)]
        axis = int(rng.integers(len(others) + 1))
        x = random_values(rng, dtype, (*others[:axis], length, *others[axis:]))
        window = int(rng.choice([rng.integers(1, 8), 20, 64, 65, 129, rng.integers(66, 900)]))
        keywords = random_keywords(rng, op, window)
        definition = window_by_window if op[-3:] in ("max", "min") else ordered_moving
        expected = along(axis, lambda x: definition(op, x, window, **keywords), x)  # noqa: B023
        for isa in AVAILABLE_ISAS:
            tilereduce.set_isa(isa)
            tilereduce.set_num_threads(int(rng.integers(1, 5)))
            assert_same(tilereduce.moving(op, x, window, axis, **keywords), expected)
            assert_same(tilereduce.moving(op, scatter(x, rng), window, axis, **keywords), expected)


@pytest.mark.parametrize("op", [op for op in OPS if op[-3:] not in ("max", "min")])
def test_results_are_those_of_the_plain_reductions(op):
    rng = np.random.default_rng(OPS.index(op))
    for dtype in [*REALS, *[np.dtype("f8")] * 6]:
        x = random_values(rng, dtype, (int(rng.choice([5, 170])), 3))
        window = int(rng.choice([1, 2, 9, 70, 131, 400]))
        keywords = random_keywords(rng, op, window)
        actual = tilereduce.moving(op, x, window, 0, **keywords)
        expected = window_by_window(op, x, window, **keywords)
        assert actual.dtype == expected.dtype
        eps = 2.0 ** -{"float16": 10, "bfloat16": 7, "float32": 21}.get(actual.dtype.name, 46)
        sizes = np.abs(x.astype(float))
        cancelled = 0 if "ddof" in keywords else eps * sizes.max(where=np.isfinite(sizes), initial=0)
        np.testing.assert_allclose(actual.astype(float), expected.astype(float), eps, cancelled * 16 + 1e-322)


@settings(max_examples=300)
@given(
    op=st.sampled_from(OPS),
    dtype=st.sampled_from([np.dtype("f4"), np.dtype("f8"), BFLOAT16]),
    shape=st.sampled_from([(40, 1), (700, 1), (700, 3), (333, 18), (30_000, 1)]),
    order=st.sampled_from("CF"),
    window=st.integers(1, 70) | st.integers(60, 400),
    planted=st.lists(st.sampled_from([inf, -inf, nan, 1e30, -1e30, 1.7e308, 1e-310]), min_size=1, max_size=4),
    seed=st.integers(0, 2**32),
)
def test_nothing_outside_a_window_changes_a_bit_of_it(op, dtype, shape, order, window, planted, seed):
    rng = np.random.default_rng(seed)
    x = random_values(rng, dtype, shape).copy(order)
    keywords = random_keywords(rng, op, window)
    clean = tilereduce.moving(op, x, window, 0, **keywords)
    reached = np.zeros(shape, bool)
    after = (window - 1) // 2 if keywords["center"] else 0
    for value in planted:
        row, column = rng.integers(shape)
        with np.errstate(all="ignore"):
            x[row, column] = value
        reached[max(0, row - after) : row - after + window, column] = True
    spoiled = tilereduce.moving(op, x, window, 0, **keywords)
    assert spoiled[~reached].tobytes() == clean[~reached].tobytes()


@pytest.mark.parametrize(
    ("op", "values", "window", "keywords", "last"),
    [
        ("sum", [2, inf, 1, 1, 3], 2, {}, [2, 4]),
        ("mean", [0.7, 0.1, 0, 0, 0], 2, {}, [0]),
        ("std", [5e9, 1, 2, 3, 4], 3, {"ddof": 1}, [1]),
        ("sum", [-0.0, -0.0], 2, {}, [0.0]),
        ("max", [0.0, -0.0, -0.0, 0.0], 2, {}, [0.0, -0.0, 0.0]),
        ("min", [-0.0, 0.0, 0.0, -0.0], 2, {}, [-0.0, 0.0, -0.0]),
        ("nanmax", [nan, -inf, nan, nan], 2, {"min_count": 0}, [nan, -inf, -inf, nan]),
        ("nansum", [nan, 1, nan, nan], 2, {"min_count": 0}, [0, 1, 1, 0]),
        ("sum", [1, nan, 1, 1], 2, {"min_count": 1}, [1, nan, nan, 2]),
        ("var", [1, 2, 2], 2, {"ddof": 2}, [inf, nan]),
        ("var", [1e-200, 2e-200], 2, {"ddof": 2}, [inf]),
        ("nanvar", [1, 2, 2], 2, {"ddof": 2}, [nan, nan]),
        ("mean", np.float32([3e38, 3e38]), 2, {}, [3e38]),
        ("mean", [1.5e308, 1.5e308, 1e-320, 1e-320], 2, {}, [1.5e308, 0.75e308, 1e-320]),
        ("sum", [1e308, 1e308, -1e308, -inf], 3, {}, [1e308, -inf]),
        ("std", [1e308, -1e308, 1e-300, 3e-300], 2, {}, [1e308, 0.5e308, (3e-300 - 1e-300) / 2]),
        ("var", 17 * 10**17 + np.array([0, 10, 20, 30]), 4, {}, [125]),
        ("var", np.uint64([0, 2**64 - 1]), 2, {}, [2.0**126]),
        ("mean", [2**62 + 1, -(2**62)], 2, {}, [0.5]),
        ("sum", [1, 2, 3], 10**18, {"min_count": 1, "center": True}, [6, 6, 6]),
        ("sum", [1, 2, 3], 4, {}, [nan, nan, nan]),
    ],
)
def test_special_values(op, values, window, keywords, last):
    result = tilereduce.moving(op, values, window, **keywords)
    assert_same(result[-len(last) :], np.array(last, result.dtype))


@pytest.mark.parametrize("window", [2, 49, 1000, 30_000])
@pytest.mark.parametrize("value", [np.float32(290.1), 1e9 + 0.1, 1e-200, np.int64(2**62 + 12345)])
def test_a_constant_window_has_no_variance_whatever_came_before(window, value):
    x = np.full(3 * window + 77, value)
    x[:77] = np.arange(77) * 1e15
    assert not tilereduce.moving("std", x, window)[76 + window :].any()
    if x.dtype.kind == "f":
        x[::3] = nan
        assert not tilereduce.moving("nanvar", x, window, min_count=1)[76 + window :].any()


@pytest.mark.parametrize("window", [5, 64, 200, 5000])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_an_offset_and_a_trend_cost_a_variance_few_digits(window, dtype):
    rng = np.random.default_rng(window)
    offset = 1e5 if dtype == "f4" else 1e13
    x = (offset + rng.normal(size=window + 300) + np.arange(window + 300) * 1e-3).astype(dtype)
    exact = [tilereduce.var(x[i : i + window].astype(float) - offset) for i in range(301)]
    tolerance = 2**-23 if dtype == "f4" else 2**-47
    np.testing.assert_allclose(tilereduce.moving("var", x, window)[window - 1 :], exact, tolerance)


@pytest.mark.parametrize("window", [64, 100, 10_000, 1_000_000])
def test_a_long_window_is_as_accurate_as_a_sum(window):
    for value in (0.1, 1 / 3, 290.1):
        results = tilereduce.moving("sum", np.full(window + 500, value), window)[window - 1 :]
        exact = float(Fraction(value) * window)
        assert np.abs(results - exact).max() <= math.log2(window) * 2**-52 * exact
        assert (tilereduce.moving("mean", np.full(window + 9, value, "f4"), window)[-9:] == np.float32(value)).all()


@pytest.mark.parametrize("op", PLAIN)
@pytest.mark.parametrize("center", [False, True])
def test_min_count_and_center_mean_what_they_do_in_xarray(op, center):
    xr = pytest.importorskip("xarray")
    x = np.array([3, nan, 1, 4, nan, nan, nan, 9, 2, 6, 5.0])
    for window, min_count in [(1, None), (2, 1), (3, None), (4, 2), (5, 1), (14, 3)]:
        with xr.set_options(use_bottleneck=False, use_numbagg=False), warnings.catch_warnings(action="ignore"):
            expected = getattr(xr.DataArray(x, dims="t").rolling(t=window, min_periods=min_count, center=center), op)()
        actual = tilereduce.moving("nan" + op, x, window, min_count=min_count, center=center)
        np.testing.assert_allclose(actual, expected, atol=1e-14)


def test_the_result_is_laid_out_like_the_input():
    x = np.asfortranarray(np.arange(24.0).reshape(2, 3, 4))
    assert tilereduce.moving(tilereduce.sum, x, 2).flags.f_contiguous
    repeated = np.broadcast_to(np.arange(50.0), (30, 50))
    for axis in (0, 1):
        assert_same(tilereduce.moving("std", repeated, 3, axis), tilereduce.moving("std", repeated.copy(), 3, axis))
    for shape in [(0,), (3, 0), (0, 3)]:
        assert_same(tilereduce.moving("max", np.ones(shape, "i1"), 2), np.ones(shape))


@pytest.mark.parametrize(
    ("arguments", "keywords", "error", "message"),
    [
        (("sum", [1], 0), {}, ValueError, "window 0 is less than 1"),
        (("sum", [1], 2.0), {}, TypeError, "window must be an integer, not 2.0"),
        (("sum", [1], 2), {"min_count": 3}, ValueError, "min_count 3 is not between 0 and the window, 2"),
        (("sum", [1], 2), {"min_count": -1}, ValueError, "min_count -1"),
        (("sum", [1], 2), {"ddof": 1}, ValueError, "sum takes no ddof"),
        (("prod", [1], 2), {}, ValueError, "there is no moving prod"),
        (("total", [1], 2), {}, ValueError, "total"),
        (("sum", [1], 2, 1), {}, np.exceptions.AxisError, "axis 1"),
        (("sum", 1, 2), {}, np.exceptions.AxisError, "axis -1"),
        (("sum", [[1]], 2, None), {}, ValueError, "one axis, not 2"),
        (("sum", [[1]], 2, ()), {}, ValueError, "one axis, not 0"),
    ],
)
def test_bad_arguments_are_named(arguments, keywords, error, message):
    with pytest.raises(error, match=message):
        tilereduce.moving(*arguments, **keywords)
