"""Calls that take several calls of the engine: complex statistics, norms of any order, and means of timedeltas."""

from fractions import Fraction

import numpy as np
import pytest
from numpy import inf, nan
from numpy.exceptions import AxisError, ComplexWarning

import tilereduce as tr
from support import BFLOAT16, COMPLEXES, assert_same, scatter

AXES = [None, 0, -1, (0, 2), ()]
SHAPE = (5, 4, 7)


def assert_near(actual, expected, dtype, ulps=4):
    assert (actual.dtype, actual.shape) == (dtype, expected.shape)
    assert isinstance(actual, np.ndarray) == (expected.ndim > 0)
    np.testing.assert_allclose(actual, expected, ulps * np.finfo(dtype).eps)


def test_cases_that_numpy_gets_wrong():
    assert_same(tr.std(np.full((10**6, 2), 100 + 100j, np.complex64), axis=0), np.float32([0, 0]))
    assert_near(tr.vector_norm(np.complex64([3e20, 4e20j])), np.float64(5e20), np.float32)
    assert_near(tr.vector_norm(np.float32([1e15, 1e15]), ord=3), np.cbrt(2.0) * 1e15, np.float32)
    assert_near(tr.std(np.complex64([3e30 + 4e30j, -3e30 - 4e30j])), np.float64(5e30), np.float32)
    long_ago = np.timedelta64(73000, "D").astype("m8[ns]")
    assert_same(tr.mean(np.array([long_ago, long_ago])), long_ago)


@pytest.mark.parametrize("op", ["var", "std", "nanvar", "nanstd", "nansum", "nanmean", "any", "all"])
@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
@pytest.mark.parametrize("axis", AXES)
def test_complex_numbers(op, dtype, axis):
    rng = np.random.default_rng(0)
    z = (rng.uniform(1, 9, SHAPE) + 1j * rng.uniform(1, 9, SHAPE)).astype(dtype)
    choices = [{}, {"keepdims": True}]
    if axis != ():
        z[1, 2, 3], z[2, 1, 0] = complex(nan, 1), complex(1, nan)
        choices += [{"where": np.arange(7) != 5}] * (axis != 0)
        choices += [{"ddof": 1}, {"mean": z[0, 0, 0]}, {"mean": z[0]}] * op.endswith(("var", "std"))
    for keywords in choices:
        actual = getattr(tr, op)(scatter(z, rng), axis, **keywords)
        expected = getattr(np, op)(z.astype(np.clongdouble), axis, **keywords)
        if op in ("any", "all"):
            assert_same(actual, expected)
        else:
            assert_near(actual, expected, getattr(np, op)(z).dtype)


def test_other_calls_on_complex_numbers():
    z = np.complex64([[1j, 3j], [0, 2]])
    assert_same(tr.count_nonzero(z, 1), np.array([2, 1]))
    for actual, expected in zip(tr.mean_var(z, 1, ddof=1), (np.complex64([2j, 1]), np.float32([2, 2])), strict=True):
        assert_same(actual, expected)
    assert_same(tr.var(z, 1, np.complex128), np.complex128([1, 1]))
    assert_same(tr.nansum([1j, complex(1, nan)], initial=2), np.complex128(2 + 1j))
    assert_same(tr.nansum([1j, nan], initial=None), np.complex128(1j))
    assert_same(tr.var(np.complex64(1j)), np.float32(0))
    out = np.zeros(2)
    assert tr.std(z, 1, out=out) is out
    assert out.tolist() == [1, 1]
    with pytest.warns(RuntimeWarning, match="Degrees of freedom") as caught:
        assert np.isnan(tr.nanvar([complex(1, nan)]))
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("order", [0, 1, 2, inf, -inf, 3, 2.7, 0.5, 0.05, -1, -2.5, 100])
@pytest.mark.parametrize("dtype", ["i1", "f2", "f4", "f8", "c8", "c16"])
def test_norms(order, dtype):
    rng = np.random.default_rng(1)
    x = rng.uniform(1, 9, SHAPE) * rng.choice([-1, 1], SHAPE)
    x = (x + 1j * x[::-1] if "c" in dtype else x).astype(dtype)
    result_dtype = np.dtype(float) if dtype == "i1" else x.real.dtype
    magnitudes = np.abs(x.astype(np.clongdouble))
    # A root of a low order magnifies rounding errors.
    ulps = 4 / min(abs(order), 1) ** 2 if order and result_dtype == np.float64 else 4
    # Scaled, the powers of these leave the type's range, but the norms do not.
    scales = [1] if dtype in ("i1", "f2") or not order or abs(order) < 0.1 else [1, 2.0**90, 2.0**-90]
    for axis in AXES:
        expected = np.linalg.vector_norm(magnitudes, axis=axis, ord=np.longdouble(order))
        for scale in scales:
            scale **= 10 if result_dtype == np.float64 else 1
            with np.errstate(over="ignore"):
                rounded = (expected * scale).astype(result_dtype)
            actual = tr.vector_norm(scatter(x * scale, rng), axis=axis, ord=order)
            assert_near(actual, rounded, result_dtype, ulps)


@pytest.mark.parametrize(
    ("x", "order", "expected"),
    [
        ([], 3, 0),
        ([], -3, inf),
        ([0, 0], 3, 0),
        ([0, 2], -3, 0),
        ([inf, 1], 3, inf),
        ([inf, 2], -3, 2),
        ([inf, inf], -3, inf),
        ([inf, nan], 3, nan),
        ([0, nan], -3, nan),
        ([5e-324], 3, 5e-324),
        ([2.0**1023, 0], 3, 2.0**1023),
        (-2, 3, 2),
        ([True], 3, 1),
        ([-(2**63)], 3, 2.0**63),
    ],
)
def test_special_values_in_norms(x, order, expected):
    assert_same(tr.vector_norm(x, ord=order), np.float64(expected))


def test_a_norm_of_bfloat16_is_bfloat16():
    assert_same(tr.vector_norm(np.ones(1000, BFLOAT16), ord=3), BFLOAT16.type(10))


@pytest.mark.parametrize("op", ["mean", "nanmean"])
@pytest.mark.parametrize(("low", "high"), [(-9, 9), (1 - 2**63, 2**63), (2**63 - 9, 2**63), (1 - 2**63, 9 - 2**63)])
def test_the_mean_of_timedeltas_is_exact(op, low, high):
    rng = np.random.default_rng(2)
    ticks, where = rng.integers(low, high, (300, 7)), rng.random((300, 7)) < 0.7
    where[:, 0] = True
    for keywords in ({}, {"where": where}):
        rows = zip(ticks, keywords.get("where", np.ones_like(where)), strict=True)
        expected = [int(Fraction(sum(row[included].tolist()), int(included.sum()))) for row, included in rows]
        actual = getattr(tr, op)(scatter(ticks.view("m8[us]"), rng), 1, **keywords)
        assert_same(actual, np.array(expected, "m8[us]"))


def test_timedeltas_that_are_missing():
    x = np.array([[1, "NaT"], [2, 4]], "m8[s]")
    assert_same(tr.mean(x, 1), np.mean(x, 1))
    assert_same(tr.mean(x, where=~np.isnat(x), keepdims=True), np.array([[2]], "m8[s]"))
    with pytest.warns(RuntimeWarning, match="empty slice"):
        assert np.isnat(tr.mean(x[:0]))


def test_casts_between_real_and_complex_numbers_keep_their_accuracy():
    x = np.full((10**6, 2), 0.1, np.float32)
    expected = tr.sum(x, 0)
    assert_same(tr.sum(x, 0, np.complex64), expected.astype(np.complex64))
    assert_same(tr.sum(x, 0, out=np.zeros(2, np.complex64)), expected.astype(np.complex64))
    with pytest.warns(ComplexWarning):
        assert_same(tr.sum(x + 1j, 0, np.float32), expected)


@pytest.mark.parametrize("op", ["var", "nanvar"])
def test_means_that_vary_within_a_slice(op):
    trend = np.arange(10**6, dtype=np.float32)[:, None]
    assert_same(getattr(tr, op)(trend + np.float32([11, -11]), 0, mean=trend), np.float32([121, 121]))
    assert np.isnan(getattr(tr, op)([1.0, 2.0], mean=[1, nan]))
    ticks = 2**62 + np.arange(4)
    assert getattr(tr, op)(ticks + 3, mean=ticks) == 9


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda z: tr.var(z, 2), AxisError, "axis 2 is out of bounds for array of dimension 2"),
        (lambda z: tr.vector_norm(z, axis=2, ord=3), AxisError, "axis 2"),
        (lambda z: tr.vector_norm(z, where=[True, False]), ValueError, r"\(2,\), which does not broadcast to \(2, 3\)"),
        (lambda z: tr.nansum(z, where=np.ones(3)), TypeError, "float64"),
        (lambda z: tr.std(z, 0, out=np.zeros(3, int)), TypeError, "int64"),
        (lambda z: tr.std(z, 0, out=np.zeros(2)), ValueError, r"\(2,\), but the result has shape \(3,\)"),
        (lambda z: tr.var(z, mean=np.ones((4, 2, 3))), ValueError, r"\(4, 2, 3\)"),
        (lambda z: tr.var(z, ddof="1"), TypeError, "ddof"),
        (lambda z: tr.var(z, keepdims="no"), TypeError, "'no'"),
        (lambda z: tr.mean(z.real.astype("m8[s]"), 2), AxisError, "axis 2"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call(np.ones((2, 3), complex))


@pytest.mark.parametrize("op", ["var", "std", "nanvar"])
@pytest.mark.parametrize(("dtype", "centre"), [("i8", 2**60 + 1), ("i8", -(2**62) - 1), ("u8", 2**64 - 3)])
@pytest.mark.parametrize("as_array", [False, True])
def test_a_long_integer_mean_is_not_rounded(op, dtype, centre, as_array):
    x = np.array([centre - 1, centre + 1], dtype)
    assert_same(getattr(tr, op)(x, mean=np.array([centre], dtype) if as_array else centre), np.float64(1))


@pytest.mark.parametrize("op", ["var", "std"])
def test_a_complex_variance_of_too_few_elements(op):
    z = np.complex64([[1, 2], [1j, 2j], [1 + 1j, 1 + 1j], [1, complex(2, np.nan)], [1, complex(2, np.inf)]])
    with pytest.warns(RuntimeWarning, match="Degrees of freedom"):
        assert_same(getattr(tr, op)(z, axis=1, ddof=2), np.float32([np.inf, np.inf, np.nan, np.nan, np.nan]))
    with pytest.warns(RuntimeWarning, match="Degrees of freedom"):
        assert getattr(tr, op)([1 + 0j], ddof=1, mean=0) == np.inf


@pytest.mark.parametrize("order", [2, 1, 3])
def test_the_dtype_of_a_norm(order):
    x = np.full(4, 60000, np.float16)
    expected = np.float32(60000 * 4 ** (1 / order))
    for a, dtype in ((x, np.float32), (x, np.complex64), (x.astype("c16"), np.complex64)):
        np.testing.assert_allclose(tr.vector_norm(a, ord=order, dtype=dtype), expected, 2e-7, strict=True)
    assert tr.vector_norm(x, ord=order, dtype=np.longdouble).dtype == np.longdouble
    with pytest.raises(TypeError, match="float or complex dtype"):
        tr.vector_norm(x, ord=order, dtype=int)
    with pytest.raises(TypeError, match="needs a complex dtype"):
        tr.vector_norm(x.astype("c8"), ord=order, dtype=float)
