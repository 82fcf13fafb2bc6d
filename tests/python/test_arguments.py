"""Signatures, axes, empty reductions and keywords."""

import gc
import inspect
import pickle
import sys
import warnings

import numpy as np
import pytest
from numpy import inf, nan
from numpy.exceptions import AxisError, ComplexWarning

import tilereduce as tr
from support import BFLOAT16, OPERATORS, assert_same

f4, f8, i1, i8, u1 = np.float32, np.float64, np.int8, np.int64, np.uint8
X = np.arange(6.0).reshape(2, 3)
each_operator = pytest.mark.parametrize("op", OPERATORS)


@each_operator
def test_signatures_are_numpys(op):
    ours, numpys = (inspect.signature(getattr(module, op)).parameters.values() for module in (tr, np))
    assert [(p.name, p.kind) for p in ours] == [(p.name, p.kind) for p in numpys]
    for parameters in (ours, numpys):
        defaults = {p.name: p.default for p in parameters} | {"a": X}
        assert_same(getattr(tr, op)(**defaults), getattr(np, op)(X))


@each_operator
def test_functions_pickle(op):
    assert pickle.loads(pickle.dumps(getattr(tr, op))) is getattr(tr, op)


def test_positional_arguments_and_keywords_built_at_run_time():
    assert_same(tr.sum(X, 0, f4, None, True, 1, [True, False, True]), f4([[4, 1, 8]]))
    assert_same(tr.max(X, 1, None, False, 3), f8([3, 5]))
    assert_same(tr.sum(X, **{"".join(["ax", "is"]): 1}), f8([3, 12]))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: tr.sum(), TypeError, "missing"),
        (lambda: tr.sum(X, 0, axis=1), TypeError, "multiple values for argument 'axis'"),
        (lambda: tr.max(X, dtype=f4), TypeError, "unexpected keyword argument 'dtype'"),
        (lambda: tr.sum(X, dim=1), TypeError, "argument 'dim'. Did you mean 'axis'"),
        (lambda: tr.mean(X, initial=0), TypeError, "'initial'"),
        (lambda: tr.any(X, 0, None, False, True), TypeError, "5 were given"),
        (lambda: tr.sum(X, 2), AxisError, "axis 2 is out of bounds for array of dimension 2"),
        (lambda: tr.sum(X, (0, -3)), AxisError, "axis -3"),
        (lambda: tr.sum(X, 2**40), AxisError, str(2**40)),
        (lambda: tr.sum(X, (0, -2)), ValueError, "axis 0 is named twice"),
        (lambda: tr.sum(X, (0, 1) * 100), ValueError, "twice"),
        (lambda: tr.sum(X, 1.0), TypeError, "not 1.0"),
        (lambda: tr.sum(X, True), TypeError, "not True"),
        (lambda: tr.sum(X, (0, np.True_)), TypeError, "True"),
        (lambda: tr.mean(f8(1), 0), AxisError, "dimension 0"),
        (lambda: tr.sum(f8(1), (0,)), AxisError, "dimension 0"),
        (lambda: tr.sum(X, keepdims="no"), TypeError, "'no'"),
        (lambda: tr.max([]), ValueError, "no elements"),
        (lambda: tr.min(np.ones((0, 0)), 0), ValueError, "axis 0"),
        (lambda: tr.sum(X, dtype=X.dtype.newbyteorder()), TypeError, "byte order"),
        (lambda: tr.sum(X, dtype="nonsense"), TypeError, "nonsense"),
        (lambda: tr.sum(X, 0, out=np.empty(2)), ValueError, r"\(2,\), but the result has shape \(3,\)"),
        (lambda: tr.sum(X, 0, out=np.empty(3), keepdims=True), ValueError, r"\(1, 3\)"),
        (lambda: tr.sum(X, 0, out=np.broadcast_to(np.empty(3), 3)), ValueError, "read-only"),
        (lambda: tr.sum(X, 0, out=[0, 0, 0]), TypeError, "not list"),
        (lambda: tr.max(u1([1]), initial=300), OverflowError, "300"),
        (lambda: tr.max(u1([1]), initial=-1), OverflowError, "-1"),
        (lambda: tr.max([1], initial=-inf), OverflowError, "infinity"),
        (lambda: tr.sum(X, initial=np.ones(3)), ValueError, "sequence"),
        (lambda: tr.sum([], initial=None), ValueError, "empty axis"),
        (lambda: tr.prod(X, initial=None, where=X > 0), ValueError, "mask"),
        (lambda: tr.sum(X, where=np.ones(3, i8)), TypeError, "int64"),
        (lambda: tr.sum(X, where=np.ones((1, 2, 3), bool)), ValueError, r"\(1, 2, 3\)"),
        (lambda: tr.sum(X, where=[True, False]), ValueError, r"\(2,\), which does not broadcast to \(2, 3\)"),
        (lambda: tr.max(X, where=X >= 0), ValueError, "initial"),
        (lambda: tr.sum(np.broadcast_to(True, (2**25, 2**25)), ()), MemoryError, "allocate"),
        (lambda: tr.set_num_threads(-1), ValueError, "-1"),
        (lambda: tr.set_num_threads(1.5), TypeError, "float"),
        (lambda: tr.set_isa("mmx"), ValueError, "mmx"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_forms_of_axis():
    for axis in (1, -1, i1(1), np.array(1), (1,), [1], (np.uint64(1),)):
        assert_same(tr.sum(X, axis), f8([3, 12]))
    assert_same(tr.sum(X, (1, 0), keepdims=np.True_), f8([[15]]))
    same = tr.max(X, axis=())
    assert_same(same, X)
    assert not np.shares_memory(same, X)


@each_operator
def test_a_scalar_input(op):
    for axis in [None, ()] if op == "mean" else [None, (), 0, -1]:
        assert_same(getattr(tr, op)(np.array(3, i1), axis), getattr(np, op)(i1(3)))


@pytest.mark.parametrize("dtype", [f4, np.complex64])
def test_rank_64(dtype):
    x = np.arange(8).astype(dtype).reshape((2, 2) + (1,) * 61 + (2,))
    for axis in (None, 63, (0, -1), ()):
        assert_same(tr.sum(x, axis), x.sum(axis))


def test_the_stride_of_a_unit_axis_is_ignored():
    x = np.lib.stride_tricks.as_strided(X, (2, 1, 3), (24, -(2**63), 8))
    assert_same(tr.sum(x, 0), f8([[3, 5, 7]]))


def test_the_result_follows_the_inputs_order():
    assert tr.sum(np.ones((3, 4, 5), order="F"), 1).flags.f_contiguous
    assert tr.sum(np.broadcast_to(np.ones(5), (3, 4, 5)), 1).flags.c_contiguous


def test_empty_reductions():
    empty = np.ones((0, 3), f4)
    for op, expected in {"sum": f4(0), "prod": f4(1), "any": False, "all": True}.items():
        assert_same(getattr(tr, op)(empty, 0), np.full(3, expected))
    assert_same(tr.max(empty, 1), f4([]))
    assert_same(tr.min(empty, 0, initial=7), f4([7, 7, 7]))
    assert_same(tr.sum([]), f8(0))
    assert_same(tr.mean(np.ones((0, 0)), 0, where=False), f8([]))
    for x, expected in [(empty, f4(nan)), (empty.astype("c8"), np.complex64(complex(nan, nan)))]:
        with pytest.warns(RuntimeWarning, match="empty slice") as caught:
            assert_same(tr.mean(x), expected)
        assert [warning.filename for warning in caught] == [__file__]


def test_dtype_casts_each_element_first():
    assert_same(tr.sum([0.6, 0.6, 1.9], dtype=i8), i8(1))
    assert_same(tr.sum([1e8 + 1, -1e8], dtype=f4), f4(0))
    assert_same(tr.sum(i1([100, 100]), dtype=i1), i1(-56))
    assert_same(tr.mean(i1([100, 100]), dtype=i1), i1(-28))
    assert_same(tr.mean([-1, -2], dtype=i8), i8(-1))
    assert_same(tr.sum([2, -2], dtype=bool), np.True_)
    assert_same(tr.sum([1, 2], dtype=complex), np.complex128(3))
    for dtype in (float, "f8", np.dtype(f8), np.dtypes.Float64DType):
        assert_same(tr.sum([1, 2], dtype=dtype), f8(3))
    with pytest.warns(ComplexWarning):
        assert_same(tr.sum([1 + 2j, 3j], dtype=f8), f8(1))


@pytest.mark.parametrize(
    ("op", "x", "keywords", "expected"),
    [
        ("sum", f4([2**24, 1, 1]), {}, f8(16777218)),
        ("sum", f4([2**24, 1]), {"dtype": f4}, f8(16777216)),
        ("sum", [0.6, 0.6, 1.9], {}, i8(3)),
        ("sum", [1e300], {}, f4(inf)),
        ("sum", np.ones(3001, BFLOAT16), {}, f4(3001)),
        ("sum", np.ones(1001, BFLOAT16), {}, np.float16(1001)),
        ("sum", [True, True], {}, np.True_),
        ("sum", np.complex64([2**24, 1 + 1j]), {}, np.complex128(2**24 + 1 + 1j)),
        ("sum", [1, 2], {}, np.longdouble(3)),
        ("mean", i1([100, 100, 101]), {}, i1(100)),
        ("mean", [2**63 - 1, 3, -(2**63 - 1)], {}, f8(1)),
        ("max", [1, 2], {"initial": 2.5}, f8(2.5)),
        ("max", [1.5, 2.5], {}, i1(2)),
        ("any", [0.5], {}, f8(1)),
    ],
)
def test_out_of_another_type(op, x, keywords, expected):
    out = np.zeros((), expected.dtype)
    assert getattr(tr, op)(x, out=out, **keywords) is out
    assert_same(out[()], expected)


@pytest.mark.parametrize("size", [4, 700])
@pytest.mark.parametrize("place", [np.s_[1], np.s_[:, 0], np.s_[-1, ::-1]])
@pytest.mark.parametrize("axis", [0, 1])
def test_out_may_overlap_the_input(size, place, axis):
    x = np.arange(size * size, dtype=f8).reshape(size, size)
    expected = x.sum(axis)
    assert_same(tr.sum(x, axis, out=x[place]), expected)


def test_out_may_overlap_the_mask():
    mask = np.ones((300, 300), bool)
    x = np.eye(300)[::-1]
    assert not tr.all(x, 1, out=mask[-1], where=mask).any()


def test_a_failed_call_leaves_out_alone():
    out = np.full(2, 7.0)
    with warnings.catch_warnings(action="error"), pytest.raises(RuntimeWarning):
        tr.mean(X, 1, out=out, where=X > 3)
    with pytest.raises(ValueError, match="initial"):
        tr.max(X, 1, out=out, where=X > 3)
    assert out.tolist() == [7, 7]


def test_initial():
    assert_same(tr.sum([1, 2], initial=1.9), i8(4))
    assert_same(tr.sum(np.ones((2, 100_000)), 1, initial=10), f8([100_010, 100_010]))
    assert_same(tr.sum([[1 + 1j], [2j]], 1, initial=5 - 3j), np.array([6 - 2j, 5 - 1j]))
    assert_same(tr.max([1.0], initial=nan), f8(nan))
    assert_same(tr.prod([2, 3], initial=None), i8(6))


def test_where():
    x = f8([[1, nan, 3], [inf, nan, -inf]])
    keep = np.isfinite(x)
    assert_same(tr.sum(x, 1, where=keep), f8([4, 0]))
    assert_same(tr.prod(x, 1, where=keep), f8([3, 1]))
    assert_same(tr.max(x, 1, where=keep, initial=-5), f8([3, -5]))
    assert_same(tr.any(x, 1, where=keep), np.array([True, False]))
    assert_same(tr.mean(x, where=keep), f8(2))
    assert_same(tr.sum(x, where=False), f8(0))
    assert_same(tr.sum(X, where=[1, 0, 0]), f8(3))
    assert_same(tr.mean(np.arange(6), where=np.uint8([0, 1, 2, 255, 0, 0]).view(bool)), f8(2))
    with pytest.warns(RuntimeWarning, match="empty slice"):
        assert_same(tr.mean(x, 1, where=keep), f8([2, nan]))


def test_calls_leak_no_references():
    x, mask, out, axis = X.astype(f4), X > 0, np.empty(3), (0,)
    watched = [x, mask, out, axis, x.dtype, out.dtype, BFLOAT16]

    def work():
        for _ in range(100):
            tr.mean(x, axis, out=out, where=mask)
            tr.sum(x, dtype=BFLOAT16, initial=None)
            tr.prod(x, axis, dtype=complex)
            tr.nanstd(x * 1j, axis, out=out, where=mask[1], mean=x)
            tr.vector_norm(x, axis=axis, ord=3, where=mask)
            tr.mean(x.astype("m8[s]"), axis, where=mask[1])
            with pytest.raises(ValueError, match="shape"):
                tr.sum(x, 1, out=out, where=mask)
        gc.collect()
        # The type cache holds the names of attributes that were looked up, a varying number of them.
        (sys._clear_internal_caches if sys.version_info >= (3, 13) else sys._clear_type_cache)()
        return [sys.getrefcount(value) for value in watched], sys.getallocatedblocks()

    work()
    (counts, blocks), (later_counts, later_blocks) = work(), work()
    assert later_counts == counts
    assert later_blocks - blocks < 50
