"""Lazy moving statistics and running totals of Dask arrays.

A window's task reads its own chunks and the ends of their neighbours. A running total passes a carry from each chunk
to the next, so only the totals are found in turn, and the results in any order.
"""

import itertools
import math
import operator
from collections.abc import Iterator
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.array.core import handle_out
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from numpy.lib.array_utils import normalize_axis_tuple

from tilereduce import _core
from tilereduce._dask import _miniature
from tilereduce._families import reduce_quietly

Graph = dict[Any, Any]


def _chains(a: da.Array, axis: int) -> Iterator[list[tuple[int, ...]]]:
    """The indices of the chunks that follow each other along the axis, for each place on the other axes."""
    places = [range(1 if each == axis else count) for each, count in enumerate(a.numblocks)]
    for place in itertools.product(*places):
        yield [(*place[:axis], position, *place[axis + 1 :]) for position in range(a.numblocks[axis])]


def _cut(axis: int, start: int, stop: int, chunk: Any) -> Any:
    return chunk[(slice(None),) * axis + (slice(start, stop),)]


def _copy_of_cut(axis: int, start: int, stop: int, chunk: Any) -> Any:
    """A view would keep the whole chunk in memory."""
    return _cut(axis, start, stop, chunk).copy(order="K")


def _slide(keywords: dict[str, Any], axis: int, start: int, stop: int, *parts: Any) -> Any:
    join = np.ma.concatenate if any(isinstance(part, np.ma.MaskedArray) for part in parts) else np.concatenate
    whole = parts[0] if len(parts) == 1 else join(parts, axis)
    return _cut(axis, start, stop, reduce_quietly("moving", whole, **keywords))


def _batches(edges: list[int], least: int) -> list[tuple[int, int]]:
    """Ranges of chunks that are at least `least` long, but for the last. The overlaps then at most double the work."""
    starts = [0]
    for chunk in range(1, len(edges) - 1):
        if edges[chunk] - edges[starts[-1]] >= least:
            starts.append(chunk)
    return list(itertools.pairwise([*starts, len(edges) - 1]))


def _window_tasks(name: str, a: da.Array, axis: int, keywords: dict[str, Any]) -> Graph:
    window = operator.index(keywords["window"])
    after = (window - 1) // 2 if keywords.get("center") else 0
    edges = [0, *itertools.accumulate(a.chunks[axis])]
    graph: Graph = {}
    for first, end in _batches(edges, window):
        start, stop = max(0, edges[first] - (window - 1 - after)), min(edges[-1], edges[end] + after)
        reached = range(min(first, np.searchsorted(edges, start, "right") - 1), max(end, np.searchsorted(edges, stop)))
        slide = partial(_slide, keywords, axis, edges[first] - start, edges[end] - start)
        for chain in _chains(a, axis):
            parts = []
            for chunk in reached:
                parts.append((a.name, *chain[chunk]))
                if edges[chunk] < start or edges[chunk + 1] > stop:
                    key = (f"overlap-{name}", first, *chain[chunk])
                    cut = partial(_copy_of_cut, axis, max(0, start - edges[chunk]), stop - edges[chunk])
                    graph[key], parts[-1] = (cut, parts[-1]), key
            batch = (name if end == first + 1 else f"batch-{name}", *chain[first])
            graph[batch] = (slide, *parts)
            for chunk in range(first, end) if end > first + 1 else ():
                cut = partial(_cut, axis, edges[chunk] - edges[first], edges[chunk + 1] - edges[first])
                graph[name, *chain[chunk]] = (cut, batch)
    return graph


def _add_chunk(axis: int, dtype: Any, skips_nan: bool, wants_carries: bool, chunk: Any, before: Any = None) -> Any:
    """As in np.ma, a masked element adds 0, and its result is masked."""
    result = _core._cumsum_chunk(np.asarray(np.ma.filled(chunk, 0)), axis, dtype, skips_nan, before, wants_carries)
    if wants_carries or not isinstance(chunk, np.ma.MaskedArray):
        return result
    return np.ma.array(result, mask=np.ma.getmaskarray(chunk).copy())


def _total_tasks(name: str, a: da.Array, axis: int, dtype: Any, skips_nan: bool) -> Graph:
    write, carry = (partial(_add_chunk, axis, dtype, skips_nan, wants_carries) for wants_carries in (False, True))
    graph: Graph = {}
    for chain in _chains(a, axis):
        before: list[Any] = []
        for index in chain:
            graph[name, *index] = (write, (a.name, *index), *before)
            if index != chain[-1]:
                graph[f"carry-{name}", *index] = (carry, (a.name, *index), *before)
                before = [(f"carry-{name}", *index)]
    return graph


def reduce(name: str, a: da.Array, keywords: dict[str, Any]) -> Any:
    """Return NotImplemented for a call that is left to Dask's own function."""
    out = keywords.pop("out", None)
    is_known = type(a._meta) in (np.ndarray, np.ma.MaskedArray)
    sample = _core._reduce_quietly(name, a=_miniature(a), **keywords) if is_known else NotImplemented
    if sample is NotImplemented:
        return NotImplemented
    if name != "moving" and (keywords.get("axis") is None or a.ndim == 0):
        a, keywords = a.reshape(-1), keywords | {"axis": 0}
    (axis,) = normalize_axis_tuple(keywords.get("axis") or 0, a.ndim)

    key = f"{name}-{tokenize(a, keywords)}"
    if name != "moving":
        layer = _total_tasks(key, a, axis, sample.dtype, name == "nancumsum")
    elif math.isnan(a.shape[axis]):
        raise ValueError(f"moving needs the chunk sizes of axis {axis}: call compute_chunk_sizes() first")
    else:
        layer = _window_tasks(key, a, axis, keywords | {"axis": axis})
    meta = np.empty_like(a._meta, sample.dtype)
    return handle_out(out, da.Array(HighLevelGraph.from_collections(key, layer, [a]), key, a.chunks, meta=meta))
