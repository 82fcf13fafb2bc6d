"""tilereduce.grouped on Dask arrays."""

import pickle
import tracemalloc

import dask
import dask.array as da
import numpy as np
import pytest

from support import outputs
from tilereduce import _dask_grouped, _tables, grouped

RNG = np.random.default_rng(0)
X = RNG.integers(-4, 5, (6, 40, 7)).astype(np.float64) / 2
X[RNG.random(X.shape) < 0.01] = np.nan
LABELS = RNG.integers(-1, 5, 40)


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def assert_as_in_memory(op, x, chunks, labels, axis, lazy_labels=False, **keywords):
    expected = outputs(grouped(op, x, labels, axis, **keywords))
    labels = da.from_array(labels, 9) if lazy_labels else labels
    lazy = outputs(grouped(op, da.from_array(x, chunks, asarray=False), labels, axis, **keywords))
    for result, computed, wanted in zip(lazy, dask.compute(*lazy), expected, strict=True):
        assert (result.shape, result.dtype) == (computed.shape, computed.dtype) == (wanted.shape, wanted.dtype)
        np.testing.assert_array_equal(np.ma.getmaskarray(computed), np.ma.getmaskarray(wanted))
        np.testing.assert_allclose(np.ma.filled(computed, 0), np.ma.filled(wanted, 0), rtol=1e-14, atol=1e-15)
    return lazy[0]


@pytest.mark.parametrize("op", _tables.OPERATORS)
def test_every_operator(op, monkeypatch):
    monkeypatch.setattr("tilereduce._dask_graph.LEAF_MOST_CHUNKS", 1)
    assert_as_in_memory(op, X, (4, 7, -1), LABELS, 1, groups=6, fill_value=1)
    assert_as_in_memory(op, X, (4, -1, -1), LABELS, 1, fill_value=1)


@pytest.mark.parametrize("op", ["nansum", "argmax", "var"])
def test_lazy_labels_over_two_axes(op):
    assert_as_in_memory(op, X, (4, 17, 3), RNG.integers(-1, 3, (6, 7)), (2, 0), lazy_labels=True, groups=3)


def test_quantiles():
    assert_as_in_memory("nanmedian", X, (4, 7, 3), LABELS, 1)
    assert_as_in_memory("quantile", X, (4, 7, 3), LABELS, 1, lazy_labels=True, q=[0.2, 0.9], groups=6)


def test_keywords_and_empty_axes():
    assert_as_in_memory("sum", X, 5, LABELS, 1, where=X > 0, initial=3, dtype=np.float32)
    assert_as_in_memory("var", X, (3, 15, 7), LABELS, 1, mean=RNG.random((6, 5, 7)), ddof=1)
    assert_as_in_memory("max", X[:, :0], 5, LABELS[:0], 1, groups=2)
    assert_as_in_memory("max", X[:0], 5, LABELS, 1)
    assert_as_in_memory("sum", X, 20, LABELS * 0 - 1, 1)
    assert_as_in_memory("sum", X * 1j, 20, LABELS, 1)
    assert_as_in_memory("max", np.ma.array(X, mask=X > -1), 20, LABELS, 1)


@pytest.mark.parametrize("op", ["mean", "argmin"])
@pytest.mark.parametrize("pattern", [np.arange(40) // 3 * 2, np.arange(40) // 4 % 5])
def test_the_group_axis_is_cut_if_each_chunk_has_few_groups(op, pattern, monkeypatch):
    monkeypatch.setattr(_dask_grouped, "LEAST_RESULTS", 1)
    assert assert_as_in_memory(op, X, (-1, 5, -1), pattern, 1, fill_value=-1).numblocks[1] >= 5


def test_it_is_not_cut_much_for_scattered_labels(monkeypatch):
    monkeypatch.setattr(_dask_grouped, "LEAST_RESULTS", 1)
    assert assert_as_in_memory("sum", X, (-1, 5, -1), np.arange(40) % 5, 1).numblocks[1] <= 2


def refuse(chunk):
    raise AssertionError("a chunk was computed")


def test_nothing_is_computed_and_bad_calls_fail_at_once():
    x = da.ones((40, 3), chunks=10).map_blocks(refuse, meta=np.empty((0, 0)))
    labels = da.zeros(40, chunks=7, dtype=int).map_blocks(refuse, meta=np.empty(0, int))
    assert pickle.loads(pickle.dumps(grouped("std", x, labels, groups=4))).shape == (4, 3)
    with pytest.raises(ValueError, match="lazy labels need `groups`"):
        grouped("sum", x, labels)
    with pytest.raises(ValueError, match="label 39 at position 39"):
        grouped("sum", x, np.arange(40), groups=39)
    with pytest.raises(ValueError, match="group 0 is empty"):
        grouped("argmax", x, np.ones(40, int))
    with pytest.raises(TypeError, match="takes no ddof"):
        grouped("sum", x, labels, groups=4, ddof=1)


def test_a_bad_lazy_label_is_named():
    with pytest.raises(ValueError, match="label 7 at"):
        grouped("sum", da.ones(8, chunks=3), da.arange(8, chunks=3), groups=7).compute()


def test_chunks_cost_no_accuracy():
    x = da.full(300_000, 290.1, dtype=np.float32, chunks=7001)
    assert grouped("mean", x, da.zeros(len(x), dtype=int), groups=1).compute() == np.float32(290.1)
    assert grouped("std", 1e9 + da.arange(4, chunks=1), [0, 0, 0, 0]).compute() == np.sqrt(1.25)


def test_memory_does_not_grow_with_the_input():
    rows = 100 * 256
    x = da.arange(rows, chunks=256, dtype=float)[:, None] + np.zeros(512)  # 100 chunks of 1 MiB
    lazy = grouped("mean", x, np.arange(rows) % 8)
    tracemalloc.start()
    result = lazy.compute()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result[:, 0].tolist() == [rows / 2 - 4 + group for group in range(8)]
    assert peak < 10 << 20
