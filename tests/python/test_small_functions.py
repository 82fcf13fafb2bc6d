"""ptp, amax, amin, nancount, and the fill_value of nanargmax and nanargmin."""

import dask.array as da
import numpy as np
import pytest

import tilereduce
from support import FLOATS, INTEGERS, REALS, assert_same


def by_accumulator(name, a, axis, **keywords):
    accumulator = tilereduce.Accumulator(name, axis=axis, **keywords)
    for chunk in np.array_split(a, 2, axis):
        accumulator.update(chunk)
    return accumulator.result()


def in_memory(name, a, axis, **keywords):
    return getattr(tilereduce, name)(a, axis, **keywords)


def on_dask(name, a, axis, **keywords):
    return in_memory(name, da.from_array(a, 2), axis, **keywords).compute(scheduler="sync")


each_way = pytest.mark.parametrize("reduce", [in_memory, by_accumulator, on_dask])


@each_way
@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_ptp_of_integers_never_wraps(reduce, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    a = np.array([[high, 5], [0, 9], [low, 7]], dtype)
    assert_same(reduce("ptp", a, 0), np.array([high - low, 4], f"u{dtype.itemsize}"))


@each_way
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_ptp_of_floats(reduce, dtype):
    a = np.array([[1, -2, 0.5], [1, np.nan, 2], [np.inf] * 3, [-np.inf, 0, 0], [0, -0.0, 0]]).astype(dtype)
    assert_same(reduce("ptp", a, 1), np.array([3, np.nan, np.nan, np.inf, 0]).astype(dtype))


def test_ptp_takes_numpys_keywords():
    out = np.empty((1, 2))
    assert tilereduce.ptp([[1, 9], [4, 2]], 0, out, True) is out
    assert out.tolist() == [[3, 7]]
    assert tilereduce.ptp([[True, True], [True, False]], 0).tolist() == [False, True]
    with pytest.raises(ValueError, match="size 0"):
        tilereduce.ptp([])


@each_way
def test_ptp_of_masked_arrays(reduce):
    a = np.ma.masked_equal([[1, 0], [0, 0], [5, 0], [2, 0]], 0)
    assert reduce("ptp", a, 0).tolist() == [4, None]


@each_way
def test_amax_and_amin(reduce):
    a = np.array([[1, 5], [3, 4], [2, 0]])
    assert (reduce("amax", a, 0).tolist(), reduce("amin", a, 0).tolist()) == ([3, 5], [1, 0])


@each_way
@pytest.mark.parametrize("dtype", [*REALS, np.dtype("c8")], ids=str)
def test_nancount(reduce, dtype):
    has_nans = dtype in FLOATS or dtype.kind == "c"
    a = np.array([[0, 1], [np.nan if has_nans else 0, 1], [1, 0]]).astype(dtype)
    assert_same(reduce("nancount", a, 0), np.array([3 - has_nans, 3]))
    assert tilereduce.nancount(a, where=[True, False]) == 3 - has_nans


@each_way
@pytest.mark.parametrize(("name", "index"), [("nanargmax", 2), ("nanargmin", 1)])
@pytest.mark.parametrize("fill_value", [-1, 0, -(2**63)])
def test_fill_value_takes_the_place_of_the_error(reduce, name, index, fill_value):
    a = np.array([[np.nan, np.nan], [1, np.nan], [2, np.nan]])
    assert_same(reduce(name, a, 0, fill_value=fill_value), np.array([index, fill_value]))
    with pytest.raises(ValueError, match="All-NaN"):
        reduce(name, a, 0)


def test_fill_value_must_be_an_index():
    with pytest.raises(TypeError, match="fill_value must be an integer, not nan"):
        tilereduce.nanargmax([1.0], fill_value=np.nan)
    with pytest.raises(TypeError, match="fill_value"):
        tilereduce.argmax([1.0], fill_value=0)
