"""Lazy average and nanaverage: the graph of a mean, whose tasks also get chunks of the weights."""

import math
from typing import Any

import dask.array as da
import numpy as np

from tilereduce import _core
from tilereduce._dask import lazy_results
from tilereduce._family_call import Call


def _stand_in(x: Any, shape: tuple[int, ...]) -> Any:
    return np.broadcast_to(np.ones((), x.dtype), shape)


def _check_shapes(name: str, a: da.Array, weights: Any, keywords: dict[str, Any]) -> None:
    """Raise what the call in memory would. The stand-ins take no memory, and bad shapes are refused before any work."""
    along_axes = tuple(a.shape[axis] for axis in Call(name, a, keywords).axes)
    if weights.shape in (a.shape, along_axes):
        return
    if math.isnan(a.size) or math.isnan(weights.size):
        if isinstance(weights, da.Array) and np.array_equal(weights.shape, a.shape, equal_nan=True):
            return
        raise ValueError(f"{name} needs the chunk sizes to match the weights: call compute_chunk_sizes() first")
    getattr(_core, name)(_stand_in(a, a.shape), keywords.get("axis"), _stand_in(weights, weights.shape))


def _chunked(weights: Any, a: da.Array) -> da.Array:
    """`weights` broadcast to `a`. Along the axes that they are the same along, they keep size 1."""
    if type(weights) is np.ndarray:
        weights = weights[tuple(slice(1) if stride == 0 else slice(None) for stride in weights.strides)]
    chunks = tuple((1,) if size == 1 else sizes for size, sizes in zip(weights.shape, a.chunks, strict=True))
    if weights.size == 0:  # Dask cannot rechunk an empty array.
        return da.empty(weights.shape, chunks=chunks, dtype=weights.dtype)
    if not isinstance(weights, da.Array):
        return da.from_array(weights, chunks)
    return weights if math.isnan(weights.size) and weights.numblocks == a.numblocks else weights.rechunk(chunks)


def reduce(name: str, a: da.Array, keywords: dict[str, Any], is_quiet: bool = False) -> Any:
    """Return NotImplemented for a call that is left to Dask's own function."""
    if type(a._meta) not in (np.ndarray, np.ma.MaskedArray):
        return NotImplemented
    call = Call(name, a, keywords)
    small = {key: _stand_in(keywords[key], (1,) * a.ndim) for key in keywords.keys() & {"weights", "where"}}
    sample = _core._reduce_quietly(name, _stand_in(a, (1,) * a.ndim), **keywords | small)
    if sample is NotImplemented:
        return NotImplemented
    if "weights" in keywords:
        _check_shapes(name, a, keywords["weights"], keywords)
        keywords = keywords | {"weights": _chunked(call.spread(keywords["weights"]), a)}

    empty = np.empty if type(a._meta) is np.ndarray else np.ma.empty
    samples = {name: sample[0], "sum-of-weights": sample[1]} if isinstance(sample, tuple) else {name: sample}
    metas = {output: empty((0,) * each.ndim, each.dtype) for output, each in samples.items()}
    results = lazy_results(name, a, dict(keywords), tuple(sorted(call.axes)), metas, is_quiet)
    return tuple(results) if isinstance(sample, tuple) else results[0]
