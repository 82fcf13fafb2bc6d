"""cumsum and nancumsum: against the definition of their order, exact sums, and NumPy."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import tilereduce
from order_scan import ordered_cumsum
from support import AVAILABLE_ISAS, BFLOAT16, FLOATS, REALS, assert_same, scatter
from test_moving import along, random_values

NAMES = ["cumsum", "nancumsum"]
inf, nan = np.inf, np.nan


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("others", [(), (2,), (3, 5), (9,), (2, 40), (600,)])
def test_results_have_the_defined_bits_on_any_machine_and_layout(name, others):
    rng = np.random.default_rng(len(name) + sum(others))
    for dtype in [*REALS, *[np.dtype("f4"), np.dtype("f8")] * 3]:
        length = int(rng.choice([1, 3, 4, 37, 64, 200, *([2048, 6200] if np.prod(others) < 100 else [])]))
        axis = int(rng.integers(len(others) + 1))
        x = random_values(rng, dtype, (*others[:axis], length, *others[axis:]))
        if dtype in FLOATS:
            expected = along(axis, lambda x: ordered_cumsum(x, name == "nancumsum"), x)
        else:
            expected = np.cumsum(x, axis)
        for isa in AVAILABLE_ISAS:
            tilereduce.set_isa(isa)
            tilereduce.set_num_threads(int(rng.integers(1, 5)))
            assert_same(getattr(tilereduce, name)(x, axis), expected)
            assert_same(getattr(tilereduce, name)(scatter(x, rng), axis), expected)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("value", [0.1, 1 / 3, 290.1])
def test_every_prefix_is_as_accurate_as_a_sum(dtype, value):
    x = np.full(2_000_000, value, dtype)
    results = tilereduce.cumsum(x)
    exact = np.arange(1, len(x) + 1) * np.float64(x[0])
    assert (np.abs(results - exact) <= (0.51 if dtype == "f4" else 2) * np.finfo(dtype).eps * exact).all()


def test_prefixes_of_mixed_sizes_are_within_the_bound_of_a_sum():
    rng = np.random.default_rng(0)
    x = rng.normal(size=5000) * 10.0 ** rng.integers(-8, 8, 5000)
    exact = itertools.accumulate(map(Fraction, x))
    errors = np.array([float(abs(Fraction(a) - b)) for a, b in zip(tilereduce.cumsum(x), exact, strict=True)])
    assert (errors <= np.log2(np.arange(1, 5001)) * 2**-52 * np.abs(x).cumsum()).all()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_totals_never_fall_and_stay_level_at_zeros(dtype):
    rng = np.random.default_rng(1)
    x = (rng.random(300_000) * rng.choice([0, 0, 1e-14, 1], 300_000)).astype(dtype)
    steps = np.diff(tilereduce.cumsum(x))
    assert (steps >= 0).all()
    assert not steps[x[1:] == 0].any()


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("cumsum", [1e308, 1e308, -1e308, -1e308], [1e308, inf, 1e308, 0]),
        ("cumsum", [1e-320, 1e308, 1e308, -inf], [1e-320, 1e308, inf, -inf]),
        ("cumsum", [-1e308, 0, 1e308, 1e308], [-1e308, -1e308, 0, 1e308]),
        ("cumsum", np.float32([3e38, 3e38, -3e38]), [3e38, inf, 3e38]),
        ("cumsum", np.float16([6e4, 6e4, -6e4]), [6e4, inf, 6e4]),
        ("cumsum", [1, inf, *[1] * 2000, -inf], [1, *[inf] * 2001, nan]),
        ("cumsum", [-0.0, -0.0], [0.0, 0.0]),
        ("nancumsum", [nan, 1, nan, inf], [0, 1, 1, inf]),
        ("nancumsum", np.array([nan, 1, nan], BFLOAT16), [0, 1, 1]),
        ("cumsum", np.frombuffer(bytes([0, 2, 255]), bool), [0, 1, 2]),
        ("cumsum", [2**63 - 1, 1], [2**63 - 1, -(2**63)]),
    ],
)
def test_special_values(name, values, expected):
    result = getattr(tilereduce, name)(values)
    assert_same(result, np.array(expected, result.dtype))


@pytest.mark.parametrize("name", NAMES)
def test_dtype_casts_each_element_first(name):
    x = np.array([[0, 0.6, nan if name == "nancumsum" else 1, 100], [1.9, 100, 3, 100]])
    for source, dtype in itertools.product(["f8", "f2", "i2", "u1", "?"], ["?", "i1", "u2", "i8", "u8", "f4", "f8"]):
        values = (x if "f" in source else np.nan_to_num(x)).astype(source)
        actual, expected = (getattr(library, name)(values, 1, dtype) for library in (tilereduce, np))
        assert actual.dtype == expected.dtype
        np.testing.assert_allclose(actual, expected, 2**-22)


def test_without_an_axis_the_input_is_flattened_in_c_order():
    rng = np.random.default_rng(2)
    x = rng.normal(size=(50, 1, 7, 200))
    for _ in range(8):
        assert_same(tilereduce.cumsum(scatter(x, rng)), tilereduce.cumsum(x.ravel(), 0))
    for arguments in [(3,), (3, 0), (3, -1), (np.ones((0, 3)),), (np.ones((0, 3)), 0), ([],), (np.ones((1, 1)),)]:
        assert_same(tilereduce.cumsum(*arguments), np.cumsum(*arguments))


def test_out_may_be_strided_of_another_type_or_the_input():
    x = np.arange(12.0).reshape(3, 4)
    for axis, out in [(None, np.zeros(24)[::-2]), (0, np.zeros((4, 3)).T), (1, np.zeros((3, 4), ">i4"))]:
        assert tilereduce.cumsum(x, axis, out=out) is out
        np.testing.assert_array_equal(out, np.cumsum(x, axis))
    expected = np.cumsum(x, 0)
    assert_same(tilereduce.cumsum(x, 0, out=x), expected)
    assert tilereduce.cumsum(np.float32([2**24, 1, 1]), out=np.zeros(3))[-1] == 2**24 + 2
    assert tilereduce.cumsum(np.int8([100, 100]), out=np.zeros(2, "i2"))[-1] == 200


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"axis": 2}, np.exceptions.AxisError, "axis 2"),
        ({"axis": (0,)}, TypeError, r"axis must be an integer or None, not \(0,\)"),
        ({"out": np.zeros((2, 3))}, ValueError, r"out has shape \(2, 3\), but the result has shape \(6,\)"),
        ({"keepdims": True}, TypeError, "keepdims"),
    ],
)
def test_bad_arguments_are_named(keywords, error, message):
    with pytest.raises(error, match=message):
        tilereduce.cumsum(np.ones((2, 3)), **keywords)
