"""What is converted, and what is left to NumPy."""

import array

import ml_dtypes
import numpy as np
import pytest

import tilereduce as tr
from support import OPERATORS, assert_same, run_python

each_operator = pytest.mark.parametrize("op", OPERATORS)


class HasArray:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


class Subclass(np.ndarray):
    pass


@each_operator
@pytest.mark.parametrize(
    "value",
    [3, 2.5, True, np.float32(2), [[1, 2], [3, 4]], (1.5, 2), range(1, 5), array.array("h", [1, 2]), [2**70, 1]],
    ids=repr,
)
def test_values_that_numpy_converts(op, value):
    actual, expected = getattr(tr, op)(value), getattr(np, op)(value)
    assert (type(actual), actual) == (type(expected), expected)


def test_array_likes_and_memory_maps_reach_the_library(tmp_path):
    ones = np.ones((3000, 2), np.float16)  # whose columns NumPy sums to 2048
    np.save(tmp_path / "ones.npy", ones)
    for value in (HasArray(ones), np.load(tmp_path / "ones.npy", mmap_mode="r")):
        assert_same(tr.sum(value, axis=0), np.float16([3000, 3000]))
    out = np.memmap(tmp_path / "out", np.float16, "w+", shape=2)
    assert tr.sum(ones, axis=0, out=out) is out
    assert out.tolist() == [3000, 3000]


@pytest.mark.parametrize(
    ("op", "x"),
    [
        ("sum", np.array([[1, 2], [3, 4]], object)),
        ("sum", np.ones((2, 2), np.longdouble)),
        ("sum", np.array([[1, 2], [3, 4]], "m8[s]")),
        ("max", np.array([["2020-01-01", "NaT"], ["2021-01-01", "2022-01-01"]], "M8[D]")),
        ("prod", np.array([[1j, 2], [3, 4j]])),
        ("max", np.ones((2, 2), ml_dtypes.float8_e4m3fn)),
        ("max", np.array([["a", "b"], ["c", "a"]], "T")),
    ],
)
def test_types_without_a_kernel_go_to_numpy(op, x):
    assert_same(getattr(tr, op)(x, axis=[0], keepdims=True), getattr(np, op)(x, axis=0, keepdims=True))


@each_operator
def test_a_mask_is_never_dropped(op):
    x = np.ma.array([[1, 0, 99], [5, 6, 7]], mask=[[0, 0, 1], [1, 1, 1]])
    assert getattr(tr, op)(x, axis=1).tolist() == [getattr(np, op)([1, 0]), None]
    assert getattr(tr, op)(x[1]) is np.ma.masked


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_subclasses_are_kept():
    assert type(tr.sum(np.ones(3).view(Subclass))) is Subclass
    assert tr.sum(np.matrix([[1, 2], [3, 4]]), axis=0).shape == (1, 2)
    out = np.zeros(2).view(Subclass)
    assert tr.sum(np.ones((3, 2)), axis=0, out=out) is out
    assert out.tolist() == [3, 3]


def test_types_that_override_numpy_decide_the_result():
    class Function:
        def __array_function__(self, function, types, args, kwargs):
            return function, kwargs

    class Ufunc:
        def __array_ufunc__(self, ufunc, method, *inputs, **kwargs):
            return ufunc, method

    class Method(HasArray):
        def sum(self, **keywords):
            return "mine"

    assert tr.mean(Function(), axis=1) == (np.mean, {"axis": 1})
    assert tr.sum([1], out=Function())[0] is np.sum
    assert tr.max(Ufunc()) == (np.maximum, "reduce")
    assert tr.sum(Method(np.ones(2))) == "mine"


def test_what_numpy_would_convert_reaches_the_library():
    class Ufunc(HasArray):
        def __array_ufunc__(self, *arguments, **keywords):
            return "mine"

    value = Ufunc(np.ones((3000, 2), np.float16))
    assert tr.sum(value) == "mine"
    assert_same(tr.nansum(value, axis=0), np.float16([3000, 3000]))


def test_numpy_is_all_that_is_imported():
    code = """
        import sys, numpy, tilereduce
        tilereduce.sum(range(3))
        tilereduce.sum(numpy.ma.ones(3))
        print({"torch", "jax", "ml_dtypes", "pandas", "xarray", "dask"} & set(sys.modules))
    """
    assert run_python(code) == "set()"
