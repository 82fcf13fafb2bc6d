"""An Accumulator gives what its operator's function gives, however the data is cut, merged, pickled or wrapped."""

import copy
import pickle
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr
from hypothesis import Phase, given, settings

import tilereduce as tr
from support import OPERATORS, STATISTICS, assert_same, outputs, run_python
from test_against_numpy import outcome
from test_statistics_against_numpy import assert_close, calls
from tilereduce import Accumulator


def fed(op, chunks, **keywords):
    accumulator = Accumulator(op, **keywords)
    for chunk in chunks:
        accumulator.update(chunk)
    return accumulator


def merged(op, chunks, **keywords):
    """Each chunk has an accumulator of its own, which travels by pickle."""
    total = Accumulator(op, **keywords)
    for chunk in chunks:
        total.merge(pickle.loads(pickle.dumps(fed(op, [chunk], **keywords))))
    return total


either_way = pytest.mark.parametrize("gather", [fed, merged])


def in_random_chunks(op, x, rng, where=True, **keywords):
    """Cut the first reduced axis. The cuts may coincide, and some chunks arrive by a merge."""
    axes = range(x.ndim) if keywords.get("axis") is None else [axis % x.ndim for axis in keywords["axis"]]
    masks = np.broadcast_to(where, x.shape)
    chunks = [(x, masks)]
    if axes:
        cuts = np.sort(rng.integers(0, x.shape[min(axes)] + 1, rng.integers(5)))
        chunks = zip(np.split(x, cuts, min(axes)), np.split(masks, cuts, min(axes)), strict=True)
    total = Accumulator(op, **keywords)
    for chunk, mask in chunks:
        target = total if rng.random() < 0.5 else Accumulator(op, **keywords)
        target.update(chunk, where=where is True or mask)
        if target is not total:
            total.merge(target)
    return total.result()


@pytest.mark.parametrize("examples", [40, pytest.param(400, marks=pytest.mark.slow)])
@pytest.mark.parametrize("op", OPERATORS + STATISTICS)
def test_random_calls(op, examples):
    @settings(max_examples=examples, phases=[Phase.generate])
    @given(calls(op))
    def run(call):
        x, keywords, rng = call
        expected, deserved = outcome(getattr(tr, op), x, **keywords)
        actual, warned = outcome(lambda: in_random_chunks(op, x, rng, **keywords))
        if isinstance(expected, type):
            assert actual is expected
            return
        assert not isinstance(actual, type)
        for ours, theirs in zip(outputs(actual), outputs(expected), strict=True):
            assert type(ours) is type(theirs)
            assert_close(op, ours, theirs, x)
            assert warned == deserved or not ours.size

    run()


@either_way
@pytest.mark.parametrize(
    ("op", "keywords"),
    [(op, {}) for op in ("sum", "mean", "var", "std", "logsumexp")]
    + [("vector_norm", {"ord": order}) for order in (2, 3, -1.5, 0.05)],
)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_single_elements_lose_no_accuracy(gather, op, keywords, dtype):
    """The elements rise, so that a state that scales by the largest must do so at every step."""
    x = np.sort(np.random.default_rng(0).normal(1000, 0.1, 3000)).astype(dtype)
    order = keywords.get("ord", 2)
    if order == 0.05:
        x = x[:50]  # The norm of more would overflow.
    wide = x.astype(np.longdouble)
    by_hand = {
        "logsumexp": lambda: np.log(np.exp(wide - 1000).sum()) + 1000,
        "vector_norm": lambda: (wide**order).sum() ** (1 / np.longdouble(order)),
    }
    expected = by_hand.get(op, lambda: getattr(np, op)(wide))()
    ulps = 4 / min(abs(order), 1)  # A root of a low order magnifies every rounding.
    np.testing.assert_allclose(gather(op, x[:, None], **keywords).result(), expected, ulps * np.finfo(dtype).eps)


@either_way
@pytest.mark.parametrize(
    ("op", "keywords"),
    [(op, {}) for op in ("sum", "mean", "var", "mean_var", "nansum", "nanmean", "nanstd", "any", "count_nonzero")]
    + [("sum", {"initial": 1 - 2j}), ("std", {"ddof": 2}), ("var", {"mean": 1j}), ("sum", {"dtype": "c16"})]
    + [("vector_norm", {"ord": order}) for order in (2, 1, 3, -np.inf)],
)
@pytest.mark.parametrize("axis", [0, None])
def test_complex_numbers(gather, op, keywords, axis):
    z = np.random.default_rng(1).standard_normal((9, 8), np.float32).view(np.complex64)
    if op.startswith("nan"):
        z[4, 1] = complex(1, np.nan)
    actual = gather(op, np.split(z, [1, 1, 5]), axis=axis, **keywords).result()
    for ours, expected in zip(outputs(actual), outputs(getattr(tr, op)(z, axis=axis, **keywords)), strict=True):
        np.testing.assert_allclose(ours, expected, 2e-6, strict=True)


@either_way
def test_timedeltas_and_given_means(gather):
    ticks = np.random.default_rng(2).integers(2**62, 2**63, (9, 3))
    x = ticks.view("m8[ns]").copy()
    x[3, 1] = "NaT"
    assert_same(gather("mean", np.split(x, 3), axis=0).result(), tr.mean(x, axis=0))
    near = 2**60 + 1 + np.array([[-1], [1]])
    assert gather("var", near, mean=2**60 + 1).result() == 1
    cube = np.asfortranarray(np.random.default_rng(2).random((6, 3, 4)))
    actual = gather("std", np.split(cube, 3), axis=0, mean=cube[:1]).result()
    np.testing.assert_allclose(actual, np.std(cube, axis=0, mean=cube[:1]), 1e-15)


@either_way
def test_a_mask_that_comes_late(gather):
    accumulator = gather("mean", [[[1.0, 2.0]]], axis=0)
    accumulator.update([[3.0, 100.0]], where=[True, False])
    accumulator.merge(fed("mean", [[[5.0, 4.0]]], axis=0))
    assert accumulator.result().tolist() == [3, 3]


def test_chunks_of_a_grid_in_any_order():
    x = np.zeros((4, 6))
    x[1, 1] = x[0, 4] = x[3, 5] = 1
    accumulator = Accumulator("argmax")
    for row, column in ((2, 3), (0, 0), (0, 3), (2, 0)):
        accumulator.update(x[row : row + 2, column : column + 3], origin=(row, column), whole_shape=x.shape)
    assert accumulator.result() == 4


class Subclass(np.ndarray):
    pass


def nullable(x):
    return pd.DataFrame({i: pd.arrays.FloatingArray(column, column != column) for i, column in enumerate(x.T.copy())})


CONTAINERS = {
    "list": np.ndarray.tolist,
    "subclass": lambda x: x.view(Subclass),
    "masked": np.ma.masked_invalid,
    "DataFrame": pd.DataFrame,
    "DataArray": xr.DataArray,
    "PyTorch": torch.from_numpy,
    "JAX": jnp.asarray,
}


@either_way
@pytest.mark.parametrize("container", CONTAINERS)
def test_a_container_means_what_it_means_to_the_function(gather, container):
    x = np.random.default_rng(3).integers(-9, 10, (9, 3)).astype(np.float32)
    x[3:6, 0] = x[7, 1] = np.nan  # The first chunk has none.
    wrap = CONTAINERS[container]
    for op in OPERATORS + STATISTICS:
        if container == "DataFrame" and "arg" in op and "nan" not in op:
            continue  # A frame has no such method, which the next test covers.
        for axis in (0, None):
            actual = gather(op, [wrap(chunk) for chunk in np.split(x, 3)], axis=axis).result()
            for ours, expected in zip(outputs(actual), outputs(getattr(tr, op)(wrap(x), axis=axis)), strict=True):
                assert isinstance(ours, np.ndarray | np.generic)
                np.testing.assert_allclose(ours, np.asarray(expected), 1e-6, err_msg=op)


@either_way
def test_slices_that_lack_elements(gather):
    chunks = np.array([[[1, np.nan, np.nan]], [[3, 5, np.nan]]])
    masked = [np.ma.masked_invalid(chunk) for chunk in chunks]
    assert [part.tolist() for part in gather("minmax", masked, axis=0).result()] == [[1, 5, None], [3, 5, None]]
    pair = gather("mean_var", masked, axis=0, ddof=1).result()
    assert [part.tolist() for part in pair] == [[2, 5, None], [2, None, None]]
    assert gather("argmax", masked, axis=0).result().tolist() == [1, 1, 0]
    assert gather("max", [np.ones((1, 3)), *masked], axis=0).result().tolist() == [3, 5, 1]
    assert gather("sum", [chunk[:, 2] for chunk in masked]).result() is np.ma.masked
    assert gather("mean", map(nullable, chunks), axis=0).result().tolist() == [2, 5, None]

    labelled = [xr.DataArray(chunk) for chunk in chunks]
    assert_same(gather("sum", labelled, axis=0).result(), np.array([4.0, 5, 0]))
    assert_same(gather("max", labelled, axis=0).result(), np.array([3, 5, np.nan]))
    with pytest.raises(ValueError, match="no index"):
        gather("argmax", labelled, axis=0).result()
    assert gather("argmax", [pd.Series([1, np.nan]), pd.Series([2.0])]).result() == 2


@pytest.mark.parametrize(
    ("op", "message"), [("nanmean", "Mean of empty"), ("nanmax", "All-NaN"), ("nanargmax", "All-NaN")]
)
def test_only_a_slice_that_is_not_masked_is_reported(op, message):
    x = np.ma.array([[np.nan, 1, 2]], mask=[[False, True, False]])
    fed(op, [x[:, 1:]], axis=0).result()
    with warnings.catch_warnings(action="error"), pytest.raises((RuntimeWarning, ValueError), match=message):
        fed(op, [x], axis=0).result()


@pytest.mark.parametrize("wrap", [np.asarray, np.ma.asarray])
def test_a_copy_shares_nothing(wrap):
    original = fed("mean", [wrap([1.0, 3.0])])
    buffers = []
    pickled = pickle.dumps(original, 5, buffer_callback=buffers.append)
    adopted = Accumulator("mean")
    adopted.merge(original)
    for other in (copy.copy(original), copy.deepcopy(original), pickle.loads(pickled, buffers=buffers), adopted):
        other.update(np.ma.array([8.0, 0, 0, 0], mask=[0, 1, 1, 1]))
        assert (other.result(), original.result()) == (4, 2)


def test_keywords_are_copied():
    axis, mean = [0], np.zeros(2)
    accumulator = Accumulator("var", axis=axis, mean=mean)
    axis[0], mean[:] = 1, 7
    accumulator.update([[1.0, 2.0]])
    assert accumulator.result().tolist() == [1, 4]


def test_another_process_continues():
    code = f"""
        import pickle
        accumulator = pickle.loads({pickle.dumps(fed("nanvar", [[1, np.nan]], ddof=1))!r})
        accumulator.update([5.0])
        print(accumulator.result())
    """
    assert run_python(code) == "8.0"


def test_another_version_is_refused_by_name():
    other = "9" * len(tr.__version__)
    with pytest.raises(ValueError, match=f"from tilereduce {other}, and this is {tr.__version__}"):
        pickle.loads(pickle.dumps(fed("sum", [[1]])).replace(tr.__version__.encode(), other.encode()))


def test_a_pickle_holds_no_stale_memory():
    for _ in range(3):
        fed("max", [np.full((1, 1 << 19), 0x5A, np.uint8)], axis=0)
    assert b"ZZZZ" not in pickle.dumps(merged("max", [np.empty((0, 1 << 19), np.uint8)], axis=0))


def test_a_state_is_small():
    assert 8 * 10_000 < sys.getsizeof(fed("mean", [np.ones((3, 10_000), np.float32)], axis=0)) < 9 * 10_000


@pytest.mark.parametrize(
    ("op", "keywords", "error", "message"),
    [
        ("median_of_means", {}, ValueError, "not an operator; choose from sum, mean"),
        ("sum", {"ddof": 1}, TypeError, "unexpected keyword argument 'ddof'"),
        ("sum", dict.fromkeys("bcdefghijklmnopqrstuvwxyz"), TypeError, "unexpected keyword argument 'b'"),
        ("sum", {"where": [True]}, TypeError, "pass it to update"),
        ("sum", {"out": np.zeros(())}, TypeError, "takes no out"),
        ("max", {"initial": None}, TypeError, "takes no initial=None"),
        ("var", {"ddof": "one"}, TypeError, "ddof must be a real number"),
    ],
)
def test_bad_keywords(op, keywords, error, message):
    with pytest.raises(error, match=message):
        Accumulator(op, **keywords)


@pytest.mark.parametrize(
    ("chunk", "keywords", "error", "message"),
    [
        (np.ones((1, 3)), {}, ValueError, "size 3 along the kept axis 1, but the earlier chunks have 2"),
        (np.ma.array(np.ones((1, 3)), mask=True), {}, ValueError, "size 3 along the kept axis 1"),
        (da.ones((4, 2), chunks=2), {}, TypeError, "compute this one, or pass it to tilereduce.max"),
        (xr.DataArray(da.ones((4, 2), chunks=2)), {}, TypeError, "must be in memory"),
        (np.ones(2), {}, ValueError, "rank 1, but the earlier chunks have rank 2"),
        (np.ones((1, 2), "f4"), {}, TypeError, "elements of float32, but the earlier chunks have float64"),
        (np.ones((1, 2), object), {}, TypeError, "cannot reduce elements of object"),
        (pd.DataFrame([["a", "b"]]), {}, TypeError, "a chunk is a DataFrame"),
        (np.ones((1, 2)), {"where": [True] * 3}, ValueError, "does not broadcast"),
        (np.ones((1, 2)), {"where": [True] * 2}, ValueError, "needs an initial value"),
        (np.ones((1, 2)), {"origin": (0, 0)}, TypeError, "must be given together"),
        (np.ones((1, 2)), {"origin": (0,), "whole_shape": (2, 2)}, ValueError, r"origin is \(0,\), but"),
    ],
)
def test_a_bad_chunk_changes_nothing(chunk, keywords, error, message):
    accumulator = fed("max", [[[-1.0, 2.0]]], axis=0)
    with pytest.raises(error, match=message):
        accumulator.update(chunk, **keywords)
    assert_same(accumulator.result(), np.array([-1.0, 2.0]))


@pytest.mark.parametrize(
    ("op", "own", "later", "message"),
    [
        ("var", {}, {"ddof": 1}, "ddof"),
        ("var", {}, {"mean": 0}, "only one of the accumulators was given mean"),
        ("var", {"mean": 1}, {"mean": 2}, "differ in mean: 1 and 2"),
        ("vector_norm", {"ord": 3, "dtype": "f4"}, {"ord": 3, "dtype": "f8"}, "differ in dtype: f4 and f8"),
        ("sum", {"dtype": complex, "initial": 1}, {"dtype": complex, "initial": 1 + 1j}, "differ in initial"),
        ("sum", {}, {"initial": 1}, "initial"),
        ("sum", {"axis": 0}, {"axis": 1}, "reduces axis 0"),
        ("vector_norm", {"ord": 3}, {"ord": 4}, "different orders"),
    ],
)
@pytest.mark.parametrize("chunks", [0, 1])
def test_a_bad_merge_changes_nothing(op, own, later, message, chunks):
    x = np.arange(4.0).reshape(2, 2)
    accumulator = fed(op, [x] * chunks, **own)
    with pytest.raises(ValueError, match=message):
        accumulator.merge(fed(op, [x], **later))
    accumulator.update(x)
    assert_same(accumulator.result(), fed(op, [x] * (chunks + 1), **own).result())


@either_way
def test_labels_in_another_order_are_refused(gather):
    frame = pd.DataFrame({"a": [1.0, 2], "b": [3.0, 4]})
    assert gather("sum", [frame, frame.set_axis([7, 8]), frame.to_numpy()], axis=0).result().tolist() == [9, 21]
    with pytest.raises(ValueError, match=r"kept axis 1 has the labels Index\(\['b', 'a'\]"):
        gather("sum", [frame, frame[["b", "a"]]], axis=0)
    grid = xr.DataArray(np.eye(2), dims=("time", "x"), coords={"x": [10, 20]})
    with pytest.raises(ValueError, match="kept axis 1 is 'time', but that of the earlier chunks is 'x'"):
        gather("sum", [grid, grid.T], axis=0)
    with pytest.raises(ValueError, match="has the labels"):
        gather("sum", [grid, grid[:, ::-1]], axis=0)


def test_an_operator_itself_and_a_torch_type():
    assert_same(fed(tr.sum, [torch.ones(3)], dtype=torch.float64).result(), np.float64(3))


def test_a_warning_names_the_callers_line():
    with pytest.warns(RuntimeWarning, match="empty slice") as caught:
        fed("nanmean", [[np.nan]]).result()
    assert caught[0].filename == __file__


def test_other_mistakes():
    accumulator = Accumulator("prod")
    with pytest.raises(ValueError, match="no chunk"):
        accumulator.result()
    with pytest.raises(TypeError, match="no prod of complex128"):
        accumulator.update([1j])
    with pytest.raises(ValueError, match="into itself"):
        accumulator.merge(accumulator)
    with pytest.raises(ValueError, match="of sum into one of prod"):
        accumulator.merge(Accumulator("sum"))
    with pytest.raises(TypeError, match="Accumulator, not float"):
        accumulator.merge(1.0)
    with pytest.raises(TypeError, match="minmax takes no where"):
        Accumulator("minmax").update([1], where=[True])
    with pytest.raises(ValueError, match="mean has shape"):
        Accumulator("var", mean=[1, 2]).update([1, 2])
    accumulator.update([2, 3])
    assert accumulator.result() == 6


@pytest.mark.parametrize("wrap", [np.asarray, lambda x: np.ma.array(x, mask=x == 0)])
def test_threads_may_share_one(wrap):
    """A chunk is large enough to release the GIL. Each reader must see a whole number of chunks."""
    accumulator, chunk = Accumulator("sum", axis=0), wrap(np.ones((2, 1 << 16), np.int8))

    def work(_):
        accumulator.update(chunk)
        accumulator.merge(fed("sum", [chunk], axis=0))
        return tuple(int(np.ptp(each.result())) for each in (accumulator, pickle.loads(pickle.dumps(accumulator))))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(100))) == {(0, 0)}
    assert set(accumulator.result().tolist()) == {400}


def test_opposite_merges_do_not_wait_for_each_other():
    pair = [fed("max", [np.full((1, 1 << 16), value)], axis=0) for value in (1, 2)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda i: pair[i % 2].merge(pair[1 - i % 2]), range(60), timeout=60))
    assert [each.result().min() for each in pair] == [2, 2]
