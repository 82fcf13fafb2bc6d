"""average and nanaverage: on arrays, through an Accumulator, and on Dask arrays."""

import pickle
import warnings

import dask.array as da
import numpy as np
import pytest
import xarray as xr

import order
import tilereduce
from support import AVAILABLE_ISAS, BFLOAT16, FLOATS, REALS, assert_same, outputs, scatter

NUMPY_REALS = [dtype for dtype in REALS if dtype != BFLOAT16]


def assert_close(actual, expected, rtol=1e-13):
    for found, wanted in zip(outputs(actual), outputs(expected), strict=True):
        assert (type(found), found.dtype, found.shape) == (type(wanted), wanted.dtype, wanted.shape)
        np.testing.assert_array_equal(np.ma.getmaskarray(found), np.ma.getmaskarray(wanted))
        np.testing.assert_allclose(np.ma.filled(found, 0), np.ma.filled(wanted, 0), rtol=rtol)


@pytest.mark.parametrize("dtype", NUMPY_REALS, ids=str)
def test_types_and_values_are_numpys(dtype):
    a = (np.arange(12).reshape(3, 4) % 5).astype(dtype)
    for weight_type in NUMPY_REALS:
        weights = np.array([1, 2, 0, 5]).astype(weight_type)
        assert_close(tilereduce.average(a, 1, weights, True), np.average(a, 1, weights, True), 1e-3)


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("returned", [False, True])
@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2), (2, 0), (2, 0, 1), ()])
def test_shapes_are_numpys(axis, returned, keepdims):
    rng = np.random.default_rng(1)
    a = rng.random((3, 4, 5))
    along = a.shape if axis is None else tuple(a.shape[each] for each in np.atleast_1d(axis).astype(int))
    for weights in (None, rng.random(a.shape), rng.random(along), rng.random(along).tolist() if along else 2.0):
        expected = np.average(a, axis, weights, returned, keepdims=keepdims)
        assert_close(tilereduce.average(a, axis, weights, returned, keepdims=keepdims), expected)
        assert_close(tilereduce.nanaverage(a, axis, weights, returned, keepdims=keepdims), expected)


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"weights": [1, 2, 3]}, TypeError, r"Axis must be specified.*weights has \(3,\), and a has \(2, 3\)"),
        ({"axis": 0, "weights": [1, 2, 3]}, ValueError, r"along specified axis: it is \(3,\), and not \(2,\)"),
        ({"axis": 1, "weights": [[1, 2, 3]]}, ValueError, r"it is \(1, 3\), and not \(3,\)"),
        ({"axis": 2, "weights": [1, 2, 3]}, np.exceptions.AxisError, "axis 2"),
        ({"axis": 1, "weights": [1, 2, -3]}, ZeroDivisionError, "Weights sum to zero"),
        ({"axis": 1, "weights": [[1, 2, 3], [0, 0, 0]]}, ZeroDivisionError, "Weights sum to zero"),
    ],
)
def test_bad_weights_raise_what_numpy_does(keywords, error, message, lazy):
    a = np.ones((2, 3))
    with pytest.raises(error):
        np.average(a, **keywords)
    with pytest.raises(error, match=message):
        np.asarray(tilereduce.average(da.from_array(a, 1) if lazy else a, **keywords))


def test_nans_and_excluded_elements_take_their_weights_with_them():
    a, weights = np.array([[1, np.nan, 4], [np.inf, 2, 4]]), np.array([[2, np.nan, 1], [np.inf, 1, 3]])
    assert_close(
        tilereduce.nanaverage(a, 1, weights, True, where=a != np.inf), (np.array([2, 3.5]), np.array([3.0, 4]))
    )
    assert_close(tilereduce.nanaverage(a, 1, returned=True), (np.array([2.5, np.inf]), np.array([2.0, 3])))
    assert np.isnan(tilereduce.average(a, 1, [1, 0, 1])[0])


def test_no_weight_left():
    with pytest.warns(RuntimeWarning, match="Mean of empty slice"):
        result = tilereduce.nanaverage([[np.nan, np.nan], [np.nan, 1], [2, 1]], 1, [1, 0])
    np.testing.assert_array_equal(result, [np.nan, np.nan, 2])
    with pytest.warns(RuntimeWarning, match="Mean of empty slice"):
        np.testing.assert_array_equal(tilereduce.average([], returned=True), (np.nan, 0))
    with pytest.raises(ZeroDivisionError):
        tilereduce.average([], weights=[])
    assert tilereduce.average(np.ones((0, 2)), 1, [1, -1]).shape == (0,)


@pytest.mark.parametrize(
    ("dtype", "value", "weight"),
    [
        ("f2", 400, 1),
        ("f2", 400, 60000),
        ("f4", 3e38, 3e38),
        ("f4", 2, 3e38),
        ("f4", 1e-30, 1e-30),
        ("f4", 1e-45, 1e-45),
        ("f8", 1e308, 1e308),
        ("f8", 1e-300, 1e-300),
        ("f8", 1e-300, 1e308),
        ("f8", 1e308, 5e-324),
    ],
)
@pytest.mark.parametrize(("shape", "axis"), [((256,), 0), ((256, 40), 0), ((40, 256), 1)])
def test_the_range_of_the_products_spoils_nothing(dtype, value, weight, shape, axis):
    a, weights = np.full(shape, value, dtype), np.full(256, weight, dtype)
    accumulator = tilereduce.Accumulator("average", axis=axis)
    for chunk, part in zip(np.split(a, 4, axis), np.split(weights, 4), strict=True):
        accumulator.update(chunk, weights=part)
    for result in (tilereduce.average(a, axis, weights), accumulator.result()):
        np.testing.assert_allclose(result, a.take(0, axis), rtol=2 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_the_bits_are_those_of_the_defined_order(dtype):
    rng = np.random.default_rng(2)
    reach = 14 if dtype == np.float16 else 1020 if dtype == np.float64 else 126
    for case in range(60):
        shape = tuple(rng.choice([1, 3, 17, 40, 150], rng.integers(1, 3))) + (3,) * (case % 2)
        axes = tuple(axis for axis in range(len(shape)) if rng.random() < 0.6)
        along = [size if axis in axes or case % 3 == 0 else 1 for axis, size in enumerate(shape)]
        # Each result has a scale of its own, so that a batch holds some that need a rescue and some that do not.
        scales = rng.choice(
            [-reach, -reach // 2, 0, 0, reach], [1 if axis in axes else size for axis, size in enumerate(shape)]
        )
        a = np.ldexp(rng.uniform(-1, 2, shape), scales).astype(dtype)
        weights = np.ldexp(rng.random(along), rng.choice([-reach, -reach // 2, 0, reach])).astype(dtype)
        a[rng.random(shape) < 0.1 * (case % 4 == 0)] = np.nan
        a, weights = scatter(a, rng) if case % 5 == 0 else a, np.broadcast_to(weights, shape)
        expected = order.ordered_average(a, weights, axes, skip_nan=case % 4 == 0)
        for isa in AVAILABLE_ISAS:
            tilereduce.set_isa(isa)
            name = "nanaverage" if case % 4 == 0 else "average"
            pair = tilereduce._core._reduce_quietly(name, a, axes, weights, True)
            for found, wanted in zip(pair, expected, strict=True):
                assert_same(found, np.asarray(wanted))


def test_weights_of_one_give_the_bits_of_the_mean():
    a = np.random.default_rng(3).random((3000, 70), np.float32)
    for axis in (0, 1):
        assert_same(tilereduce.average(a, axis, np.ones(a.shape[axis], "f4")), tilereduce.mean(a, axis))


def test_the_layout_changes_no_bit():
    rng = np.random.default_rng(4)
    a, weights = rng.random((2000, 90), np.float32), rng.random(2000, np.float32)
    expected = tilereduce.average(a, 0, weights)
    assert_same(tilereduce.average(np.asfortranarray(a), 0, weights), expected)
    assert_same(tilereduce.average(a, 0, np.repeat(weights[:, None], 90, 1)), expected)
    assert_same(tilereduce.average(scatter(a, rng), 0, scatter(weights, rng)), expected)
    assert_same(tilereduce.average(a[:, 7], 0, weights), expected[7])


# Accumulator


@pytest.mark.parametrize("name", ["average", "nanaverage"])
@pytest.mark.parametrize("dtype", ["f4", "f8", "u2"])
def test_an_accumulator_merges_and_pickles(name, dtype):
    rng = np.random.default_rng(5)
    a, weights = (100 * rng.random((30, 4))).astype(dtype), rng.random(30, np.float32)
    where = rng.random(a.shape) < 0.8
    where[:10] = True
    first, second = (tilereduce.Accumulator(name, axis=0, returned=True, keepdims=True) for _ in range(2))
    first.update(a[:10], weights=weights[:10])
    second.update(a[10:], weights=np.broadcast_to(weights[10:, None], (20, 4)), where=where[10:])
    merged = tilereduce.Accumulator(name, axis=0, returned=True, keepdims=True)
    merged.merge(first)
    merged.merge(pickle.loads(pickle.dumps(second)))
    expected = tilereduce.average(a, 0, weights, True, keepdims=True, where=where)
    assert_close(pickle.loads(pickle.dumps(merged)).result(), expected, 1e-6)


def test_an_accumulator_weighs_sums_too():
    accumulator = tilereduce.Accumulator("nansum")
    accumulator.update([1, np.nan], weights=[3, 4])
    accumulator.update([2.0], weights=[5])
    assert_same(accumulator.result(), np.float64(13))


def test_an_accumulator_refuses_bad_weights_and_loses_nothing():
    accumulator = tilereduce.Accumulator(tilereduce.average, axis=0)
    accumulator.update([1.0, 4.0], weights=[2.0, 1.0])
    for weights, error, message in [
        (None, TypeError, "has no weights, but the earlier chunks have float64 weights"),
        ([1, 1], TypeError, "has int64 weights"),
        ([1j, 1], TypeError, "weights of complex128"),
        ([1.0], ValueError, r"it is \(1,\), and not \(2,\)"),
    ]:
        with pytest.raises(error, match=message):
            accumulator.update([5.0, 6.0], weights=weights)
    assert accumulator.result() == 2
    accumulator.update([0.0], weights=[-3.0])
    with pytest.raises(ZeroDivisionError):
        accumulator.result()
    with pytest.raises(TypeError, match="var takes no weights"):
        tilereduce.Accumulator("var").update([1.0], weights=[1.0])
    with pytest.raises(TypeError, match="no weighted mean of complex128"):
        tilereduce.Accumulator("average").update([1j], weights=[1.0])
    with pytest.raises(TypeError, match="pass them to update"):
        tilereduce.Accumulator("average", weights=[1.0])


def test_an_accumulator_honours_masks_and_labels():
    a = np.ma.masked_equal([[1.0, 0, 0], [3, 4, 0], [9, 9, 9]], 0)
    accumulator = tilereduce.Accumulator("average", axis=0)
    accumulator.update(a[:1], weights=[3])
    accumulator.update(a[1:], weights=np.ma.masked_equal([1, 7], 7))
    assert_close(accumulator.result(), np.ma.masked_equal([1.5, 4, 0], 0))

    field = xr.DataArray([[1.0, 2], [3, np.nan]], dims=["y", "x"])
    accumulator = tilereduce.Accumulator("average")
    accumulator.update(field, weights=xr.DataArray([1.0, 2], dims="y"))
    assert accumulator.result() == 9 / 4


# Dask


@pytest.mark.parametrize("axis", [None, 0, 2, (2, 0)])
@pytest.mark.parametrize("chunks", [(4, 3, 2), (-1, 2, -1)])
def test_dask_stays_lazy_and_agrees(axis, chunks):
    rng = np.random.default_rng(6)
    a = rng.random((9, 5, 4))
    a[2, 1, 1] = np.nan
    lazy = da.from_array(a, chunks)
    along = a.shape if axis is None else tuple(a.shape[each] for each in np.atleast_1d(axis))
    area = np.broadcast_to(rng.random((5, 1)), a.shape)
    for weights in (None, rng.random(along), da.from_array(rng.random(along), 3), rng.random(a.shape), area):
        for function, keywords in [
            (tilereduce.average, {"keepdims": True}),
            (tilereduce.nanaverage, {"returned": True, "where": ~(a > 0.97)}),
        ]:
            result = outputs(function(lazy, axis, weights, **keywords))
            assert all(isinstance(each, da.Array) for each in result)
            with warnings.catch_warnings(action="error"):
                found = tuple(each.compute(scheduler="sync") for each in result)
            expected = function(a, axis, None if weights is None else np.asarray(weights), **keywords)
            assert_close(found, expected)


def test_dask_computes_nothing_early_and_keeps_masks():
    def fail(chunk):
        raise AssertionError("computed")

    broken = da.ones(6, chunks=2).map_blocks(fail, meta=np.empty(0))
    assert tilereduce.average(broken, weights=broken).dtype == np.float64
    assert isinstance(tilereduce.average(np.ones(6), weights=broken), da.Array)

    a = np.ma.masked_equal([[1.0, 0], [3, 0], [0, 0]], 0)
    assert_close(tilereduce.average(da.from_array(a, 1), 0, [3, 1, 5]).compute(), np.ma.masked_equal([1.5, 0], 0))
    huge = da.full(4, 1e308, chunks=1)
    assert tilereduce.average(huge, weights=huge).compute() == 1e308


def test_dask_takes_unknown_and_empty_chunks():
    x = da.arange(10.0, chunks=3)
    assert tilereduce.average(x[x > 4], weights=x[x > 4]).compute() == 255 / 35
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        tilereduce.average(x[x > 4], 0, np.ones(5))
    assert tilereduce.average(da.ones((0, 4), chunks=2), 1, np.ones(4)).compute().shape == (0,)
