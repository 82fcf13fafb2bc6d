"""Result types, integer rules, accuracy and special values, where NumPy cannot be the oracle."""

import ctypes
import ctypes.util
import platform

import numpy as np
import pytest
from numpy import inf, nan

import tilereduce as tr
from support import BFLOAT16, COMPLEXES, FLOATS, OPERATORS, REALS, assert_same

f2, f4, f8, i8, u8 = np.float16, np.float32, np.float64, np.int64, np.uint64
BYTES = np.array([0, 1, 2, 255, 3, 0], np.uint8).view(bool)


@pytest.mark.parametrize("dtype", REALS + COMPLEXES, ids=str)
def test_result_types(dtype):
    total = {"b": i8, "i": i8, "u": u8}.get(dtype.kind, dtype)
    mean = f8 if dtype.kind in "biu" else dtype
    expected = {"sum": total, "prod": total, "mean": mean, "max": dtype, "min": dtype, "any": bool, "all": bool}
    for stored in [dtype] if dtype == BFLOAT16 else [dtype, dtype.newbyteorder()]:
        for op in OPERATORS:
            assert getattr(tr, op)(np.ones((2, 3), stored), axis=0).dtype == expected[op]
            assert type(getattr(tr, op)(np.ones(3, stored))) is np.dtype(expected[op]).type


@pytest.mark.parametrize(
    ("op", "values", "dtype", "expected"),
    [
        ("sum", [2**63 - 1, 1], i8, i8(-(2**63))),
        ("sum", [2**64 - 1, 2], u8, u8(1)),
        ("prod", [2**32, 2**32], i8, i8(0)),
        ("mean", [2**63 - 1] * 2, i8, f8(9.223372036854776e18)),
        ("mean", [2**63 - 1, 3, -(2**63 - 1)], i8, f8(1)),
        ("max", [2**63 - 2, 2**63 - 1], i8, i8(2**63 - 1)),
        ("min", [2**64 - 1, 2**64 - 2], u8, u8(2**64 - 2)),
        ("sum", BYTES, bool, i8(4)),
        ("prod", BYTES[1:5], bool, i8(1)),
        ("sum", [1] * 1000, BFLOAT16, BFLOAT16.type(1000)),
        ("sum", [1] * 70000, f2, f2(inf)),
        ("mean", [3e38, 3e38], f4, f4(3e38)),
        ("sum", [3e38, -3e38, 3e38, -3e38], f4, f4(0)),
        ("prod", [2.0**100, 2.0**-100, 2.0**100], f4, f4(2.0**100)),
        ("prod", [2, 0.5] * 130, f4, f4(1)),
        ("prod", range(1000), f8, f8(0)),
        ("prod", [0, nan], f8, f8(nan)),
        ("prod", [0, inf], f8, f8(nan)),
        ("prod", [-0.0, 1], f8, f8(-0.0)),
        ("sum", [inf, -inf], f4, f4(nan)),
        ("sum", [1e-45, 1e-45], f4, f4(3e-45)),
        ("max", [0, 5e-324], f8, f8(5e-324)),
        ("all", [nan, inf, 5e-324], f8, np.True_),
        ("all", [1j], np.complex64, np.True_),
        ("any", [-0.0], f2, np.False_),
        ("max", [1 + 5j, 2, 2 + 1j], np.complex128, np.complex128(2 + 1j)),
        ("mean", [complex(nan, 1), 3j], np.complex128, np.complex128(complex(nan, 2))),
    ],
)
def test_value(op, values, dtype, expected):
    x = np.array(values, dtype)
    with np.errstate(all="raise"):
        actual = getattr(tr, op)(x)
    assert_same(actual, expected)


def test_a_product_survives_overflow_on_the_way():
    assert tr.prod(f4([1e30, 1e30, 1e-30])) == pytest.approx(1e30, rel=1e-6)


def test_outer_axes_are_accurate():
    assert_same(tr.mean(np.ones((20_000_000, 2), f4), axis=0), f4([1, 1]))
    assert_same(tr.sum(np.ones((3000, 2), f2), axis=0), f2([3000, 3000]))


@pytest.mark.parametrize("axis", [0, 1, (0, 1), (0, 2), None])
def test_the_error_is_pairwise(axis):
    x = np.random.default_rng(0).random((1000, 700, 3), f4)
    exact = x.sum(axis, f8)
    assert np.all(abs(tr.sum(x, axis) - exact) <= np.log2(x.size / exact.size) * np.finfo(f4).eps / 2 * exact)


@pytest.mark.parametrize("op", ["max", "min", "any", "all"])
def test_bool_results_hold_only_0_or_1(op):
    assert getattr(tr, op)(BYTES, axis=()).view(np.uint8).tolist() == [0, 1, 1, 1, 1, 0]


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("op", ["sum", "mean", "prod", "max", "min"])
def test_a_nan_spreads_from_every_position(op, dtype):
    for length in (1, 2, 17, 64, 131):
        x = np.where(np.eye(length), nan, 1).astype(dtype)
        assert np.isnan(getattr(tr, op)(x, axis=0)).all()
        assert np.isnan(getattr(tr, op)(x, axis=1)).all()
    for position in (0, 1, 2047, 4095):
        assert np.isnan(getattr(tr, op)(np.where(np.arange(4096) == position, nan, 1).astype(dtype)))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_signed_zeros(dtype):
    plus, minus = dtype.type(0.0), dtype.type(-0.0)
    zeros = np.full(40, minus)
    assert_same(tr.sum(zeros), plus)
    assert_same(tr.mean(zeros), plus)
    assert_same(tr.sum(zeros, axis=()), np.full(40, plus))
    assert_same(tr.sum(zeros, initial=-0.0), minus)
    assert_same(tr.sum(zeros, initial=None), minus)
    for mixed in (np.where(np.eye(40), plus, minus), np.where(np.eye(40), minus, plus)):
        for axis in (0, 1):
            assert_same(tr.max(mixed, axis), np.full(40, plus))
            assert_same(tr.min(mixed, axis), zeros)


def test_the_callers_rounding_mode_changes_nothing_and_is_kept():
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    upward = {"x86_64": 0x800, "aarch64": 0x400000}[platform.machine()]
    x = np.random.default_rng(0).random((500, 2000), f4)
    expected = tr.mean(x, axis=1)
    assert libm.fesetround(upward) == 0
    try:
        actual = tr.mean(x, axis=1)
        assert f4(1) + f4(1e-20) > 1
    finally:
        libm.fesetround(0)
    assert_same(actual, expected)


@pytest.mark.slow
def test_more_than_2_to_the_31_elements():
    x = np.zeros(2**31 + 2, np.uint8)
    x[-1] = 7
    assert (tr.sum(x), tr.max(x), tr.any(x)) == (7, 7, True)
    assert tr.sum(np.broadcast_to(np.uint8(3), (2**16, 2**16))) == 3 * 2**32
