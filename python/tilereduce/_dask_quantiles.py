"""Exact quantiles of Dask arrays: rechunks so that each slice is whole, and calls the engine on each chunk.

A band is the chunks that differ only along the reduced axes. Every new chunk needs a piece of each, so a whole band is
in memory at once. One that is too large is done in parts, one after the other, and computed afresh for each.
"""

import functools
import itertools
import math
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.array.core import handle_out
from dask.base import get_scheduler
from dask.delayed import delayed
from dask.utils import parse_bytes

from tilereduce import _core, _families
from tilereduce._dask import _chunked_like, _miniature
from tilereduce._dask_graph import _is_in_memory
from tilereduce._family_call import Call

Chunks = tuple[tuple[int, ...], ...]

BAND_SETTING = "tilereduce.band-size"
DEFAULT_BAND_SIZE = "2 GiB"


def _cut(size: int, most: int) -> list[int]:
    parts = max(1, -(-size // most))
    return [size // parts + (part < size % parts) for part in range(parts)]


def _whole_slices(a: da.Array, axes: tuple[int, ...], most_bytes: int) -> Chunks:
    """Join the chunks along the reduced axes, and cut them along the others until they fit or hold one slice."""
    chunks = [(sum(sizes),) if axis in axes else sizes for axis, sizes in enumerate(a.chunks)]
    for axis in (axis for axis in range(a.ndim) if axis not in axes):
        others = a.itemsize * math.prod(max(sizes) for other, sizes in enumerate(chunks) if other != axis)
        most = max(1, most_bytes // max(others, 1))
        chunks[axis] = tuple(part for size in chunks[axis] for part in _cut(size, most))
    return tuple(chunks)


def _of_chunk(name: str, keywords: dict[str, Any], is_quiet: bool, names: list[str], chunk: Any, *operands: Any) -> Any:
    keywords = keywords | dict(zip(names, operands, strict=True))
    if is_quiet or isinstance(chunk, np.ma.MaskedArray):
        return _families.reduce_quietly(name, chunk, **keywords)
    return getattr(_core, name)(chunk, **keywords)


def _rechunk(x: da.Array, chunks: Chunks) -> da.Array:
    # Dask cannot rechunk an empty array, and its plans of several steps hold more than a band.
    return x.rechunk(chunks, threshold=math.inf) if x.size != 0 else da.empty(x.shape, chunks=chunks, dtype=x.dtype)


def _of_part(call: Call, arrays: dict[str, da.Array], meta: Any) -> da.Array:
    """The result keeps the reduced axes. `arrays` has the input, and then the operands."""
    a, axes, q_shape = arrays["a"], call.axes, np.shape(call.keywords.get("q", 0))
    if any(a.numblocks[axis] > 1 for axis in axes):
        most_bytes = max(parse_bytes(dask.config.get("array.chunk-size")), math.prod(a.chunksize) * a.itemsize)
        chunks = _whole_slices(a, axes, most_bytes)
        arrays = {key: _rechunk(x, chunks) for key, x in arrays.items()}
    index = tuple(range(a.ndim))
    q_axes = dict(enumerate(q_shape, a.ndim))
    return da.blockwise(
        functools.partial(_of_chunk, call.name, call.keywords | {"keepdims": True}, call.is_quiet, list(arrays)[1:]),
        (*q_axes, *index),
        *itertools.chain.from_iterable((x, index) for x in arrays.values()),
        token=call.name,
        new_axes=q_axes,
        adjust_chunks=dict.fromkeys(axes, 1),
        align_arrays=False,
        meta=meta,
    )


def _compute_alone(part: da.Array, _earlier: Any) -> Any:
    """In one graph the parts would share their chunks, which would stay in memory until the last part had run."""
    return part.compute(scheduler="synchronous")


def _can_hold_a_band(a: da.Array) -> bool:
    """Whether it is in memory already, or a cluster is in use, whose workers spill to disk."""
    return _is_in_memory(a) or getattr(get_scheduler(), "__module__", "").startswith("distributed")


def _in_parts(call: Call, arrays: dict[str, da.Array], meta: Any) -> da.Array:
    a = arrays["a"]
    if all(a.numblocks[axis] == 1 for axis in call.axes):
        return _of_part(call, arrays, meta)
    if math.isnan(a.size):
        raise ValueError(f"{call.name} needs the sizes of the chunks to join them: call compute_chunk_sizes() first")
    parts = _whole_slices(a, call.axes, parse_bytes(dask.config.get(BAND_SETTING, DEFAULT_BAND_SIZE)))
    if _can_hold_a_band(a) or all(len(cut) <= len(sizes) for cut, sizes in zip(parts, a.chunks, strict=True)):
        return _of_part(call, arrays, meta)
    ends = [[0, *itertools.accumulate(sizes)] for sizes in parts]
    results = np.empty([len(sizes) for sizes in parts], object)
    last = None
    for place in np.ndindex(results.shape):
        index = tuple(slice(ends[axis][at], ends[axis][at + 1]) for axis, at in enumerate(place))
        part = _of_part(call, {key: x[index] for key, x in arrays.items()}, meta)
        last = delayed(functools.partial(_compute_alone, part), name=f"part-{part.name}")(last)
        results[place] = da.from_delayed(last, part.shape, meta=meta)
    return da.block(results.tolist())


def reduce(name: str, a: da.Array, keywords: dict[str, Any], is_quiet: bool = False) -> Any:
    """Return NotImplemented for a call that is left to Dask's own function."""
    out = keywords.pop("out", None)
    operands = {key: da.asarray(keywords.pop(key)) for key in ("where", "weights") if key in keywords}
    if isinstance(keywords.get("q"), list | da.Array):
        keywords["q"] = np.asarray(keywords["q"])
    call = Call(name, a, keywords, is_quiet)
    small = {key: _miniature(x) for key, x in operands.items()}
    sample = _core._reduce_quietly(name, _miniature(a), **keywords, **small)
    if sample is NotImplemented or type(a._meta) not in (np.ndarray, np.ma.MaskedArray):
        return NotImplemented
    if "weights" in operands:
        weights = operands["weights"]
        if weights.shape not in (a.shape, tuple(a.shape[axis] for axis in call.axes)):
            raise ValueError(f"weights have shape {weights.shape}, which is neither {a.shape} nor that of the axes")
        operands["weights"] = call.spread(weights)

    q_rank = np.ndim(keywords.get("q", 0))
    meta = (np.empty if type(a._meta) is np.ndarray else np.ma.empty)((0,) * (q_rank + a.ndim), sample.dtype)
    result = _in_parts(call, {"a": a} | {key: _chunked_like(x, a) for key, x in operands.items()}, meta)
    if not keywords.get("keepdims"):
        result = result[(..., *(0 if axis in call.axes else slice(None) for axis in range(a.ndim)))]
    return handle_out(out, result)
