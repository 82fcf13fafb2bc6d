"""moving, cumsum and nancumsum of Dask arrays."""

import pickle

import numpy as np
import pytest

import tilereduce
from support import assert_same

da = pytest.importorskip("dask.array")
dask = pytest.importorskip("dask")
CHUNKS = [(40,), (10,) * 4, (1,) * 40, (0, 3, 0, 0, 25, 1, 11, 0)]


@pytest.fixture(autouse=True)
def one_task_at_a_time():
    with dask.config.set(scheduler="sync"):
        yield


def whole_numbers(shape):
    """Their sums are exact, so no result depends on where the chunks are cut."""
    rng = np.random.default_rng(0)
    return np.where(rng.random(shape) < 0.1, np.nan, rng.integers(-9, 9, shape))


@pytest.mark.parametrize("chunks", CHUNKS)
@pytest.mark.parametrize("window", [1, 2, 7, 24, 100])
def test_windows_reach_across_chunks(chunks, window):
    x = whole_numbers((3, 40))
    lazy = da.from_array(x, ((2, 1), chunks))
    for op, keywords in [("sum", {}), ("nanmax", {"min_count": 1}), ("nanvar", {"min_count": 1, "center": True})]:
        result = tilereduce.moving(op, lazy, window, **keywords)
        assert result.chunks == lazy.chunks
        assert_same(result.compute(), tilereduce.moving(op, x, window, **keywords))


@pytest.mark.parametrize("chunks", CHUNKS)
@pytest.mark.parametrize("name", ["cumsum", "nancumsum"])
def test_totals_carry_across_chunks(chunks, name):
    function, x = getattr(tilereduce, name), np.asfortranarray(whole_numbers((3, 40, 2)))
    for values, keywords in [(x, {}), (x, {"dtype": "f2"}), (x > 0, {}), (np.nan_to_num(x) * 9, {"dtype": "i1"})]:
        result = function(da.from_array(values, ((2, 1), chunks, 2)), 1, **keywords)
        assert result.dtype == function(values, 1, **keywords).dtype
        assert_same(result.compute(), function(values, 1, **keywords))
    assert_same(function(da.from_array(x, 7)).compute(), function(x))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_many_carries_lose_no_digits(dtype):
    x = np.full(1500, 0.1, dtype)
    exact = np.arange(1, 1501) * np.float64(x[0])
    np.testing.assert_allclose(tilereduce.cumsum(da.from_array(x, 3)).compute(), exact, np.finfo(dtype).eps)


def test_a_carry_outlasts_an_overflow():
    x = np.array([1e308, 1e308, 1e308, -1e308, -1e308, -1e308, 1])
    for size in (1, 2, 3):
        result = tilereduce.cumsum(da.from_array(x, size)).compute()
        np.testing.assert_allclose(result[:5], [1e308, np.inf, np.inf, np.inf, 1e308])
        assert np.abs(result[5:]).max() < 1e293


def test_masked_and_complex_chunks_give_what_the_whole_array_does():
    x = whole_numbers(40)
    for values in (np.ma.masked_invalid(x), np.nan_to_num(x) * (1 + 2j)):
        for call in (tilereduce.cumsum, lambda a: tilereduce.moving("mean", a, 9, min_count=8)):
            actual, expected = call(da.from_array(values, 6, asarray=False)).compute(), call(values)
            assert type(actual) is type(expected)
            np.testing.assert_array_equal(np.ma.filled(actual, 99), np.ma.filled(expected, 99))


def test_nothing_is_read_until_it_is_needed_and_then_only_the_chunks_in_reach():
    read = []

    def load(block_id):
        read.append(block_id[0])
        return np.ones(10)

    x = da.map_blocks(load, chunks=((10,) * 50,), meta=np.empty(0))
    windows, totals = tilereduce.moving("sum", x, 5), tilereduce.cumsum(x)
    assert not read
    assert windows[205].compute() == 5
    assert sorted(read) == [19, 20]
    read.clear()
    assert totals[25].compute() == 26
    assert sorted(read) == [0, 1, 2]


def test_the_graph_does_not_grow_with_the_window_and_can_be_sent():
    x = da.ones(10_000, chunks=10)
    for window in (5, 500, 5000):
        graph = dict(tilereduce.moving("max", x, window).dask)
        assert sum(len(task) for task in graph.values() if isinstance(task, tuple)) < 10 * x.npartitions
    assert pickle.loads(pickle.dumps(tilereduce.cumsum(x[:50]))).compute()[-1] == 50


def test_bad_calls_fail_at_once():
    x = da.ones(10, chunks=3)
    with pytest.raises(ValueError, match="window 0"):
        tilereduce.moving("sum", x, 0)
    with pytest.raises(np.exceptions.AxisError):
        tilereduce.cumsum(x, 1)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        tilereduce.moving("sum", x[x > 0], 2)
    assert_same(tilereduce.cumsum(x[x > 0], 0).compute(), np.arange(1.0, 11))
