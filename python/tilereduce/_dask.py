"""Lazy reductions of Dask arrays: checks a call, lines up its operands, and makes arrays of _dask_graph's tasks."""

import math
import operator
from typing import Any

import dask.array as da
import numpy as np
from dask.array.core import handle_out
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from numpy.lib.array_utils import normalize_axis_tuple

from tilereduce import _core
from tilereduce._dask_graph import tasks
from tilereduce._dask_tasks import Call
from tilereduce._tables import OPERATORS, Operator


def _miniature(x: Any) -> Any:
    """Has the type, rank and empty axes of the array."""
    return np.ones([int(size != 0) for size in x.shape], x.dtype)


def _rehearse(op: Operator, a: da.Array, keywords: dict[str, Any]) -> Any:
    """Run the call in miniature, which checks its keywords now and shows the result's type; or NotImplemented."""
    if type(a._meta) not in (np.ndarray, np.ma.MaskedArray) or keywords.get("initial", 0) is None:
        return NotImplemented
    small = {key: _miniature(value) for key, value in keywords.items() if isinstance(value, da.Array)}
    return _core._reduce_quietly(op.name, _miniature(a), **keywords | small)


def _broadcast(operand: da.Array, shape: tuple[int, ...], chunks: Any) -> da.Array:
    if math.isnan(operand.size) and operand.numblocks == tuple(map(len, chunks)):
        return operand
    # Dask cannot broadcast an axis that has empty chunks beside its one element, nor rechunk an empty array.
    whole = operand.rechunk({axis: -1 for axis, size in enumerate(operand.shape) if size == 1})
    spread = da.broadcast_to(whole, shape)
    return spread.rechunk(chunks) if spread.size != 0 else da.empty(shape, chunks=chunks, dtype=operand.dtype)


def _chunked_like(operand: Any, a: da.Array) -> da.Array:
    return _broadcast(da.asarray(operand), a.shape, a.chunks)


def _deviations(chunk: Any, mean: Any) -> Any:
    deviations = _core._deviations(np.asarray(chunk), mean)
    return np.ma.array(deviations, mask=chunk.mask) if isinstance(chunk, np.ma.MaskedArray) else deviations


def _is_included(chunk: Any, where: Any) -> Any:
    return (np.asarray(chunk) == np.asarray(chunk)) & where


def _centre(op: Operator, a: da.Array, keywords: dict[str, Any]) -> tuple[Operator, da.Array, dict[str, Any]]:
    """A state takes one mean for each result. As in memory, means that vary within a slice are subtracted first."""
    mean = _chunked_like(keywords["mean"], a)
    keywords = keywords | {"mean": 0, "dtype": None}
    if op.skips_nan:  # The NaN elements are left out, but not a NaN that a mean brings in.
        where = _chunked_like(keywords.get("where", True), a)
        keywords["where"] = da.map_blocks(_is_included, a, where, meta=np.empty((0,) * a.ndim, bool))
    meta = _core._deviations(np.empty((0,) * a.ndim, a.dtype), np.zeros((), mean.dtype))
    return OPERATORS[op.plain], da.map_blocks(_deviations, a, mean, meta=meta), keywords


def _varies_within_slices(mean: Any, a: da.Array, axes: tuple[int, ...]) -> bool:
    return isinstance(mean, da.Array) and any(
        mean.shape[axis - a.ndim] != 1 for axis in axes if axis >= a.ndim - mean.ndim
    )


def lazy_results(
    function: str, a: da.Array, keywords: dict[str, Any], axes: tuple[int, ...], metas: dict[str, Any], is_quiet: bool
) -> list[da.Array]:
    """`metas` has one for each output, by its name. Any `weights` are chunked as _dask_graph.tasks needs them."""
    dtypes = tuple(meta.dtype for meta in metas.values())
    name = f"{function}-{tokenize(a, keywords, dtypes, is_quiet)}"
    kept = [(1,) if axis in axes else sizes for axis, sizes in enumerate(a.chunks)]
    where = _chunked_like(keywords.pop("where"), a) if "where" in keywords else None
    weights = keywords.pop("weights", None)
    is_lazy = isinstance(keywords.get("mean"), da.Array)
    mean = _broadcast(keywords.pop("mean"), tuple(map(sum, kept)), tuple(kept)) if is_lazy else None
    indexes = axes and function in OPERATORS and OPERATORS[function].indexes
    whole_shape = tuple(size if axis in axes else 1 for axis, size in enumerate(a.shape)) if indexes else None
    layer = tasks(Call(function, keywords, axes, a.dtype, dtypes, whole_shape, is_quiet), name, a, where, weights, mean)

    chunks = [sizes for axis, sizes in enumerate(kept) if keywords.get("keepdims") or axis not in axes]
    graph = HighLevelGraph.from_collections(name, layer, [x for x in (a, where, weights, mean) if x is not None])
    whole = da.Array(graph, name, chunks, meta=next(iter(metas.values())))
    if len(metas) == 1:
        return [whole]
    return [
        whole.map_blocks(operator.getitem, index, meta=meta, token=each)
        for index, (each, meta) in enumerate(metas.items())
    ]


def reduce(op: Operator, a: da.Array, keywords: dict[str, Any], is_quiet: bool = False) -> Any:
    """Return NotImplemented for a call that is left to Dask's own function. `is_quiet` is as in _dask_tasks.Call."""
    is_number = type(keywords.get("mean")) in (int, float)  # which widens no type, as an array might
    lazy = ["where"] if is_number else ["where", "mean"]
    keywords = keywords | {key: da.asarray(keywords[key]) for key in lazy if key in keywords}
    out = keywords.pop("out", None)
    sample = _rehearse(op, a, keywords)
    if sample is NotImplemented:
        if not (op.is_pair or hasattr(da, op.name)):  # NumPy would then load the whole array.
            raise TypeError(
                f"a lazy {op.name} needs plain or masked chunks, of a type that tilereduce has a kernel for"
            )
        return NotImplemented

    axis = keywords.get("axis")
    axes = tuple(range(a.ndim) if axis is None or not a.ndim else sorted(normalize_axis_tuple(axis, a.ndim)))
    if op.indexes and any(math.isnan(a.shape[axis]) for axis in axes):
        raise ValueError(f"{op.name} needs the chunk sizes of the reduced axes: call compute_chunk_sizes() first")
    empty = np.empty if op.indexes or type(a._meta) is np.ndarray else np.ma.empty
    if _varies_within_slices(keywords.get("mean"), a, axes):
        op, a, keywords = _centre(op, a, keywords)
    samples = zip(op.outputs, sample if op.is_pair else [sample], strict=True)
    metas = {name: empty((0,) * each.ndim, each.dtype) for name, each in samples}
    results = lazy_results(op.name, a, keywords, axes, metas, is_quiet)
    return tuple(results) if op.is_pair else handle_out(out, results[0])
