"""Dask arrays give lazy results that agree with the in-memory ones, and xarray can call the functions."""

import pickle
import tracemalloc
import warnings

import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr
from dask.core import get_dependencies
from distributed import Client, LocalCluster, get_client
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import tilereduce as tr
from race.cluster import small_workers
from support import OPERATORS, STATISTICS, assert_same, outputs
from test_against_numpy import outcome
from test_statistics_against_numpy import assert_close, calls


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def random_chunks(rng, shape):
    """Cuts may coincide, which makes empty chunks."""
    cuts = [np.sort(rng.integers(0, size + 1, rng.choice([0, 1, 2, 5 if size > 6 else 0]))) for size in shape]
    return tuple(tuple(np.diff([0, *at, size]).tolist()) for at, size in zip(cuts, shape, strict=True))


def computed(function, x, **keywords):
    lazy = outputs(function(x, **keywords))
    results = dask.compute(*lazy)
    for promise, result in zip(lazy, results, strict=True):
        assert isinstance(promise, da.Array)
        assert (promise.dtype, promise.shape) == (result.dtype, result.shape)
    return results


@pytest.mark.parametrize("examples", [20, pytest.param(60, marks=pytest.mark.slow)])
@pytest.mark.parametrize("op", OPERATORS + STATISTICS)
def test_random_calls(op, examples):
    function = getattr(tr, op)

    @settings(max_examples=examples, phases=[Phase.generate])  # shrinking takes minutes
    @given(calls(op), st.booleans())
    def run(call, lazy_mask):
        x, keywords, rng = call
        expected, deserved = outcome(function, x, **keywords)
        if lazy_mask and "where" in keywords:
            keywords["where"] = da.from_array(keywords["where"], random_chunks(rng, keywords["where"].shape))
        actual, warned = outcome(computed, function, da.from_array(x, random_chunks(rng, x.shape)), **keywords)
        if isinstance(expected, type):
            assert actual is expected
            return
        assert not isinstance(actual, type)
        for ours, theirs in zip(actual, outputs(expected), strict=True):
            assert_close(op, ours, theirs, x)
            assert bool(warned) == bool(deserved) or not ours.size

    run()


def test_nothing_is_computed_until_asked():
    x = da.map_blocks(lambda chunk: 1 / 0, da.ones(4, chunks=2), meta=np.ones(0))
    lazy = tr.nanvar(x)
    with pytest.raises(ZeroDivisionError):
        lazy.compute()


@pytest.mark.parametrize("op", ["minmax", "mean_var"])
def test_a_pair_reads_each_chunk_once(op):
    reads = []
    x = da.map_blocks(lambda chunk: reads.append(1) or chunk, da.ones(40, chunks=2), meta=np.ones(0))
    dask.compute(*getattr(tr, op)(x))
    assert len(reads) == 20


def test_mistakes_show_at_once():
    x = da.ones((4, 0), chunks=2)
    with pytest.raises(np.exceptions.AxisError):
        tr.var(x, axis=2)
    with pytest.raises(ValueError, match="size 0"):
        tr.max(x, axis=1)
    with pytest.raises(TypeError, match="lazy vector_norm"):
        tr.vector_norm(x.astype(np.longdouble))
    with pytest.raises(TypeError, match="lazy logsumexp"):
        tr.logsumexp(x.astype(np.longdouble))
    with pytest.raises(TypeError, match="float dtype"):
        tr.nanmean(x, dtype=int)
    with pytest.raises(ValueError, match="broadcast"):
        tr.sum(x, where=da.ones((3, 1), dtype=bool))


def test_partial_results_are_not_rounded():
    halves = da.from_array(np.float16([2048, 1, 1, 0, 60000, 60000, -60000, -60000]), 2)
    assert_same(tr.sum(halves).compute(), np.float16(2050))
    assert_same(tr.mean(da.full(1000, 1e308, chunks=7)).compute(), np.float64(1e308))
    assert_same(tr.var(da.full((500, 2), 100.25, chunks=7), axis=0).compute(), np.zeros(2))
    assert tr.var(da.from_array(1e9 + np.array([4, 7, 13, 16]), 1)).compute() == 22.5


def test_ties_go_to_the_lowest_index_and_not_the_first_chunk():
    x = np.zeros((40, 40))
    x[3, 0] = x[1, 39] = 1
    assert tr.argmax(da.from_array(x, (4, 2))).compute() == 79


def test_given_means_and_complex_numbers():
    x = np.random.default_rng(0).standard_normal((9, 4))
    lazy = da.from_array(x, 3)
    for mean in (1, x[:1], lazy[:1]):
        np.testing.assert_allclose(tr.std(lazy, 0, mean=mean).compute(), np.std(x, 0, mean=np.asarray(mean)))
    z = x + 1j * x[::-1]
    for op in ("sum", "mean", "var", "nanstd"):
        np.testing.assert_allclose(getattr(tr, op)(da.from_array(z, 3)).compute(), getattr(np, op)(z), strict=True)
    np.testing.assert_allclose(tr.var(da.from_array(z, 3), 0, mean=z[:1]).compute(), np.var(z, 0, mean=z[:1]))


def test_unknown_chunk_sizes():
    x = da.arange(10.0, chunks=2)
    x = x[x > 4]
    assert dask.compute(tr.min(x), tr.var(x), tr.sum(x, where=x < 7)) == (5, 2, 11)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        tr.argmax(x)


def test_indices_of_many_results():
    x = np.zeros((10000, 2))
    x[-1, -1] = 1
    assert tr.argmax(da.from_array(x), axis=1).compute()[-1] == 1
    x = np.random.default_rng(0).random((100_000, 10))
    assert_same(tr.argmin(da.from_array(x, (50_000, 4)), axis=1).compute(), x.argmin(axis=1))


def undeclared(*chunks):
    """As a reader of netCDF files makes them: the meta says nothing of masks."""
    return da.concatenate([da.from_delayed(dask.delayed(chunk), chunk.shape, chunk.dtype) for chunk in chunks])


def test_a_mask_that_the_meta_does_not_show():
    assert tr.mean(undeclared(np.ma.masked_equal([1.0, 3, -9999, 2], -9999))).compute() == 2
    x = undeclared(np.array([[1.0, 2]]), np.ma.array([[3.0, 4], [5, 6]], mask=[[0, 1], [1, 1]]))
    assert tr.sum(x, axis=1).compute().tolist() == [3, 3, None]
    assert tr.nansum(x, axis=0, dtype=int).compute().tolist() == [4, 2]
    assert tr.var(x, axis=0, mean=x[:1]).compute().tolist() == [2, 0]
    assert tr.max(x[2]).compute() is np.ma.masked


@pytest.mark.parametrize("op", OPERATORS + STATISTICS)
@pytest.mark.parametrize("dtype", [np.float64, np.int16])
@pytest.mark.parametrize("is_declared", [False, True])
def test_masked_chunks_give_what_a_masked_array_gives(op, dtype, is_declared):
    rng = np.random.default_rng(4)
    x = np.ma.array(rng.integers(-3, 4, (12, 3)), dtype, mask=rng.random((12, 3)) < 0.6)
    x[0] = np.ma.masked
    lazy = da.from_array(x, (5, 2)) if is_declared else undeclared(x[:5], x[5:])
    function = getattr(tr, op)
    options = {"ddof": 1} if op.endswith(("var", "std")) else {"ord": -np.inf} if op == "vector_norm" else {}
    for axis in (0, 1, None):
        actual = dask.compute(*outputs(function(lazy, axis=axis, **options)))
        for ours, expected in zip(actual, outputs(function(x, axis=axis, **options)), strict=True):
            assert (type(ours), ours.dtype) == (type(expected), expected.dtype)
            np.testing.assert_array_equal(np.ma.getmaskarray(ours), np.ma.getmaskarray(expected))
            np.testing.assert_allclose(np.ma.filled(ours, 0), np.ma.filled(expected, 0), 1e-14, 1e-15)


def test_a_chunk_with_operations_of_its_own_is_not_stripped_of_them():
    class WithUnits(np.ndarray):
        def __array_function__(self, *arguments):
            return super().__array_function__(*arguments)

    with pytest.raises(TypeError, match="a chunk is a WithUnits"):
        tr.sum(undeclared(np.ones(2).view(WithUnits))).compute()


@pytest.mark.parametrize("chunks", [1, 2, 3])
@pytest.mark.parametrize(
    ("op", "x", "keywords", "expected"),
    [
        ("sum", [1e308, 1e308, -1e308, -1e308, 1e308], {}, 1e308),
        ("sum", [1e308, 1e308, -1e308, -1e308], {}, 0),
        ("nansum", [1e308, 1e308, np.nan], {"initial": -1e308}, 1e308),
        ("sum", [1e308j, 1e308j, 1 - 1e308j], {}, 1 + 1e308j),
        ("sum", [np.inf, 1, -1e308, -1e308], {}, np.inf),
        ("prod", [1e200, 1e200, 1e-200, 1e-150], {}, 1e50),
        ("nanprod", [1e-200, 1e-200, np.nan, 1e200], {"initial": 1e250}, 1e50),
        ("prod", [1e200, 1e200, 1e200, -0.0], {}, -0.0),
        ("prod", [np.inf, 1, 0], {}, np.nan),
        ("var", [2e154, -2e154, 0, 0, 0, 0, 0, 0], {}, 1e308),
        ("std", [1.5e308, -1.5e308, 1.5e308, -1.5e308], {}, 1.5e308),
        ("std", [1e-300, -1e-300, 1e-300, -1e-300], {}, 1e-300),
        ("std", [0.1] * 7, {}, 0),
        ("var", 1_700_000_000_000_000_000 + np.array([0, 10, 20, 30]), {}, 125),
        ("var", 2.0**53 + np.array([0, 2, 2, 4, 6, 10]), {}, 32 / 3),
        ("vector_norm", [1e300, 1e300, 0], {"ord": 3}, 2 ** (1 / 3) * 1e300),
        ("logsumexp", [-50, -np.inf, 0], {}, np.exp(-50)),
    ],
)
def test_no_range_or_digits_are_lost_between_chunks(op, x, keywords, expected, chunks):
    actual = getattr(tr, op)(da.from_array(np.array(x), chunks), **keywords).compute()
    np.testing.assert_allclose(actual, expected, 1e-15)


def test_products_whose_chunks_are_far_out_of_range():
    x = np.repeat(np.float32([2, 0.5]), 60_000).reshape(-1, 3)
    assert_same(tr.prod(da.from_array(x, (20_000, 2))).compute(), np.float32(1))
    assert_same(tr.prod(da.arange(10_000.0, chunks=3000)).compute(), np.float64(0))


def test_the_mean_of_timedeltas_is_exact():
    x = np.random.default_rng(5).integers(2**62, 2**63, (40, 3)).view("m8[ns]")
    x[3, 1] = "NaT"
    assert_same(tr.mean(da.from_array(x, 2), axis=0).compute(), tr.mean(x, axis=0))


def test_a_lazy_out():
    out = da.zeros(2)
    assert tr.sum(da.ones((3000, 2), dtype=np.float16), axis=0, out=out) is out
    assert out.compute().tolist() == [3000, 3000]


def test_different_calls_have_different_keys():
    x = da.from_array(np.arange(6.0), 2)
    lazy = (tr.var(x), tr.var(x, ddof=1), tr.sum(x), tr.sum(x, initial=1), *tr.minmax(x))
    assert dask.compute(*lazy) == pytest.approx((35 / 12, 3.5, 15, 16, 0, 5))
    assert tr.var(x).name == lazy[0].name


def test_the_memory_order_of_a_chunk_changes_no_bit():
    x = np.random.default_rng(1).standard_normal((60, 50, 40))
    transposed = da.from_array(x, 25).map_blocks(np.asfortranarray)
    assert_same(tr.sum(transposed, (0, 2)).compute(), tr.sum(da.from_array(x, 25), (0, 2)).compute())


def test_two_worker_processes_give_the_same_bits():
    x = da.random.default_rng(2).standard_normal((200, 40, 30), chunks=(19, 25, 30)).transpose(2, 0, 1)
    x = da.where(x > 2, np.nan, x)
    ops = [getattr(tr, op) for op in ("nansum", "nanmean", "nanstd", "nanargmax", "count_nonzero")]
    lazy = [op(x, axis=(0, 1)) for op in ops] + list(tr.mean_var(da.nan_to_num(x), axis=1))
    alone = dask.compute(*lazy)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        warnings.catch_warnings(action="ignore"),  # distributed's own, such as of a slow start
        LocalCluster(n_workers=2, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        together = client.compute(lazy, sync=True)
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    for actual, expected in zip(together, alone, strict=True):
        assert_same(actual, expected)


@pytest.mark.parametrize("op", ["nanmean", "nanstd", "nanmax", "nansum", "logsumexp", "vector_norm", "count_nonzero"])
@pytest.mark.parametrize("dim", ["time", ("y", "time"), None])
@pytest.mark.parametrize("chunked", [False, True])
def test_xarray(op, dim, chunked):
    x = np.random.default_rng(3).standard_normal((6, 4, 5))
    x[0, 0, 0] = np.nan
    labelled = xr.DataArray(x, dims=("time", "x", "y"), coords={"x": list("abcd")})
    function = getattr(tr, op)
    result = (labelled.chunk(2) if chunked else labelled).reduce(function, dim=dim)
    assert isinstance(result.data, da.Array) == chunked
    assert ("x" in result.coords) == (dim is not None)
    np.testing.assert_allclose(result, function(x, axis=dim and labelled.get_axis_num(dim)), 1e-13)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_logsumexp_near_zero(dtype):
    x = da.from_array(np.array([-50, -50, 0], dtype), ((2, 1),))
    expected = np.log1p(2 * np.exp(np.longdouble(-50))).astype(dtype)
    assert abs(tr.logsumexp(x).compute() - expected) <= 4 * np.spacing(expected)


@pytest.mark.parametrize("op", ["var", "nanstd"])
def test_means_that_vary_within_a_slice(op):
    x, mean = np.random.default_rng(6).random((2, 9, 4), np.float32)
    x[2, 1] = mean[5, 2] = np.nan
    actual = getattr(tr, op)(da.from_array(x, 2), 0, mean=da.from_array(mean, 3)).compute()
    np.testing.assert_allclose(actual, getattr(tr, op)(x, 0, mean=mean), 3e-7, strict=True)


@pytest.mark.parametrize("op", ["mean", "var", "nanargmax", "prod", "minmax"])
def test_a_tree_of_many_levels(op):
    x = np.random.default_rng(7).uniform(0.99, 1.01, (600, 3))
    function = getattr(tr, op)
    np.testing.assert_allclose(computed(function, da.from_array(x, 1), axis=0), outputs(function(x, axis=0)), 1e-13)


@pytest.mark.parametrize("op", ["sum", "prod", "nanvar", "logsumexp", "argmax"])
@pytest.mark.parametrize("columns", [3, 70_000])
def test_where_the_chunks_come_from_changes_no_bit(op, columns):
    """Chunks in memory share tasks, thin ones are joined, and large states are merged one to a task."""
    x = np.random.default_rng(9).uniform(0.9, 1.1, (130, columns)).astype(np.float32)
    function, held = getattr(tr, op), da.from_array(x, (1, -1))
    result = function(held, axis=0).compute()
    assert_same(function(held.map_blocks(np.copy), axis=0).compute(), result)
    np.testing.assert_allclose(result, function(x, axis=0), 1e-6)


@pytest.mark.parametrize("travels", [False, True])
def test_tasks_may_run_again_on_the_same_inputs(travels):
    """Merges work in place, and Dask repeats tasks when it loses a worker."""
    lazy = tr.sum(da.arange(1000, chunks=3))
    graph, done = dict(lazy.dask), {}

    def run(key):
        inputs = get_dependencies(graph, key)
        for each in inputs - done.keys():
            run(each)
        done[key] = dask.get({each: done[each] for each in inputs} | {key: graph[key]}, key)

    run((lazy.name,))
    for key in list(done):
        if travels:
            done.update({each: pickle.loads(pickle.dumps(done[each])) for each in get_dependencies(graph, key)})
        run(key)
        assert done[(lazy.name,)] == 499_500
    assert len(done) > 350


def test_a_reduction_inside_chunks_is_the_one_in_memory():
    x = np.random.default_rng(8).standard_normal((12, 50, 6), np.float32)
    blocks = da.from_array(x, (4, -1, 3))
    lazy = tr.std(blocks, axis=1)
    assert len(lazy.dask) == len(blocks.dask) + blocks.npartitions
    assert_same(lazy.compute(), tr.std(x, axis=1))


def test_thin_chunks_take_little_memory():
    """A state for each chunk would need several times as much as Dask's own mean."""
    x = da.ones((64, 300, 1000), chunks=(1, -1, -1), dtype=np.float32).map_blocks(np.copy)

    def peak(function):
        tracemalloc.start()
        try:
            function(x, axis=0).compute()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(tr.mean) <= 2 * peak(da.mean)


@pytest.mark.slow
def test_the_mean_of_64_maps_on_small_workers():
    x = da.random.default_rng(0).random((64, 721, 1440), np.float32, chunks=(1, -1, -1))
    with warnings.catch_warnings(action="ignore"), dask.config.set(scheduler=None), small_workers(512):
        workers = set(get_client().nthreads())
        mean = tr.mean(x, axis=0).compute()
        assert set(get_client().nthreads()) == workers  # A worker that was killed comes back at another address.
    assert_same(mean, tr.mean(x, axis=0).compute(scheduler="synchronous"))


def test_a_chunk_of_a_narrower_type_than_the_meta_says():
    chunks = [da.from_delayed(dask.delayed(np.ones(2, dtype)), (2,), float) for dtype in ("i2", "f8")]
    assert_same(tr.sum(da.concatenate(chunks)).compute(), np.float64(4))
