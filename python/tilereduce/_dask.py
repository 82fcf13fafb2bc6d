"""Lazy reductions of Dask arrays. Each chunk becomes an array of states, and a tree of fixed shape merges them."""

import functools
import math
from typing import Any

import dask.array as da
import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from tilereduce import _core
from tilereduce._partials import Array, Fields, Partial, Position, kind_of

# Not Dask's setting, which would then change the last bits.
MERGED_AT_ONCE = 16


def _pack(fields: Fields) -> Array:
    states = np.empty(next(iter(fields.values())).shape, [(name, values.dtype) for name, values in fields.items()])
    for name, values in fields.items():
        states[name] = values
    return states


def _lacks_elements(x: Array, axes: tuple[int, ...]) -> bool:
    return any(x.shape[axis] == 0 for axis in axes)


def _clip(x: Array, axes: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """The states of an array with no elements. They still line up with their neighbours'."""
    return np.empty([min(size, 1) if axis in axes else size for axis, size in enumerate(x.shape)], dtype)


def _start(
    chunk: Array, where: Any = True, *, partial: Partial, starts: Any, states: np.dtype[Any], block_id: Any = None
) -> Array:
    if _lacks_elements(chunk, partial.axes):
        return _clip(chunk, partial.axes, states)
    where = where is True or np.broadcast_to(where, chunk.shape)
    return _pack(partial.start(np.asarray(chunk), where, [starts[axis][block_id[axis]] for axis in partial.axes]))


def _keep(states: Array, axis: object, keepdims: bool) -> Array:
    return states


@np.errstate(all="ignore")
def _merge(states: Array, axis: tuple[int, ...], keepdims: bool, *, partial: Partial) -> Array:
    return _clip(states, axis, states.dtype) if _lacks_elements(states, axis) else _pack(partial.merge(states))


@np.errstate(all="ignore")
def _finish(states: Array, axis: tuple[int, ...], keepdims: bool, *, partial: Partial, output: int) -> Any:
    if _lacks_elements(states, axis):
        keywords = {name: value for name, value in partial.keywords.items() if name in ("initial", "ord")}
        result = getattr(_core, partial.name)(np.empty(states.shape, partial.input_dtype), axis=axis, **keywords)
        result = np.expand_dims(result[output] if isinstance(result, tuple) else result, axis)
    else:
        result = partial.finish(_merge(states, axis, True, partial=partial), output)
    result = np.array(result, partial.result_dtype)
    return result if keepdims else result.squeeze(axis)[()]


def _miniature(x: Any) -> Any:
    """Has the type, rank and empty axes of the array."""
    return np.ones([int(size != 0) for size in x.shape], x.dtype)


def _rehearse(name: str, a: da.Array, keywords: dict[str, Any]) -> Any:
    """Run the call in miniature, which checks its keywords now and shows the result's type."""
    small = {key: _miniature(value) for key, value in keywords.items() if isinstance(value, da.Array)}
    return _core._reduce_partial(name, _miniature(a), **keywords | small)


def _is_left_to_dask(name: str, a: da.Array, keywords: dict[str, Any]) -> bool:
    if type(a._meta) is not np.ndarray or "out" in keywords or keywords.get("initial", 0) is None:
        return True
    is_plain_mean = name == "mean" or (name == "nanmean" and a.dtype.kind in "biu")
    return is_plain_mean and np.dtype(keywords.get("dtype")).kind in "biu"  # which divides a wrapped sum


def _chunked_like(operand: da.Array, a: da.Array) -> da.Array:
    if math.isnan(operand.size) and operand.numblocks == a.numblocks:
        return operand
    # Dask cannot broadcast an axis that has empty chunks beside its one element, nor rechunk an empty array.
    whole = operand.rechunk({axis: -1 for axis, size in enumerate(operand.shape) if size == 1})
    spread = da.broadcast_to(whole, a.shape)
    return spread.rechunk(a.chunks) if a.size != 0 else da.empty_like(a, dtype=operand.dtype)


def _states(partial: Partial, a: da.Array, where: da.Array | None) -> da.Array:
    mask = [] if where is None else [_chunked_like(where, a)]
    sample = np.ones((1,) * a.ndim, a.dtype)
    dtype = _pack(partial.start(sample, True, [0] * len(partial.axes))).dtype
    start = functools.partial(
        _start, partial=partial, starts=[np.cumsum((0, *sizes)) for sizes in a.chunks], states=dtype
    )
    chunks = [(1,) * len(sizes) if axis in partial.axes else sizes for axis, sizes in enumerate(a.chunks)]
    # Declared as the result's type, to which da.reduction casts the meta: it could not cast a structure.
    meta = np.empty((0,) * a.ndim, partial.result_dtype)
    return da.map_blocks(start, a, *mask, chunks=chunks, meta=meta, token=f"{partial.name}-chunk")


def reduce(name: str, a: da.Array, keywords: dict[str, Any]) -> Any:
    """Return NotImplemented for a call that is left to Dask's own function."""
    if _is_left_to_dask(name, a, keywords):
        return NotImplemented
    is_number = type(keywords.get("mean")) in (int, float)  # which widens no type, as an array might
    lazy = keywords.keys() & ({"where"} if is_number else {"where", "mean"})
    keywords = keywords | {key: da.asarray(keywords[key]) for key in lazy}
    sample = _rehearse(name, a, keywords)
    if sample is NotImplemented:
        return NotImplemented

    axis, keepdims, where = keywords.pop("axis", None), keywords.pop("keepdims", False), keywords.pop("where", None)
    axes = tuple(range(a.ndim) if axis is None or not a.ndim else sorted(normalize_axis_tuple(axis, a.ndim)))
    outputs = sample if isinstance(sample, tuple) else (sample,)
    partial = kind_of(name)(name, axes, a.shape, a.dtype, outputs[0].dtype, keywords)
    if isinstance(partial, Position) and any(math.isnan(a.shape[axis]) for axis in axes):
        raise ValueError(f"{name} needs the chunk sizes of the reduced axes: call compute_chunk_sizes() first")
    if "dtype" in keywords:
        # A NaN that is to be skipped must not become an integer first.
        is_lost = partial.skips_nan and partial.result_dtype.kind in "biu"
        a = (da.where(a == a, a, a.dtype.type(name == "nanprod")) if is_lost else a).astype(partial.result_dtype)
    if "mean" in keywords:
        a = a.astype(np.float64) - (keywords["mean"] if is_number else _chunked_like(keywords["mean"], a))
        keywords["mean"] = 0

    states = _states(partial, a, where)
    results = tuple(
        da.reduction(
            states,
            _keep,
            functools.partial(_finish, partial=partial, output=output),
            axis=axes,
            keepdims=bool(keepdims),
            dtype=partial.result_dtype,
            split_every=MERGED_AT_ONCE,
            combine=functools.partial(_merge, partial=partial),
            name=name,
            meta=np.empty((0,) * sample_output.ndim, partial.result_dtype),
        )
        for output, sample_output in enumerate(outputs)
    )
    return results if isinstance(sample, tuple) else results[0]
