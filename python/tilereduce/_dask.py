"""Lazy reductions of Dask arrays. Each chunk becomes a state, and a tree of fixed shape merges the states."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from dask.array.core import handle_out
from numpy.lib.array_utils import normalize_axis_tuple

from tilereduce import _core
from tilereduce._glue import takes_over_numpy
from tilereduce._masked import too_few
from tilereduce._partials import Array, Fields, Partial, Position, kind_of

# Not Dask's setting, which would then change the last bits.
MERGED_AT_ONCE = 16


@dataclass(frozen=True)
class _State:
    """What is kept of one chunk or of several. Each field has a value a result."""

    fields: Fields
    unmasked: Any  # the count of elements that no mask hides: an array if some chunk was masked, and else a number


def _lacks_elements(x: Array, axes: tuple[int, ...]) -> bool:
    return any(x.shape[axis] == 0 for axis in axes)


def _clip(x: Array, axes: tuple[int, ...], like: Fields) -> _State:
    """The state of an array with no elements. Its fields still line up with their neighbours'."""
    shape = [min(size, 1) if axis in axes else size for axis, size in enumerate(x.shape)]
    return _State({name: np.empty(shape, values.dtype) for name, values in like.items()}, 0)


@np.errstate(all="ignore")
def _state_of(partial: Partial, chunk: Any, operands: dict[str, Any], origin: list[int]) -> _State:
    """`operands` has the chunks of `where` and `mean`. Any chunk may be masked, whatever the array's meta says."""
    if takes_over_numpy(chunk):
        raise TypeError(f"a chunk is a {type(chunk).__name__}, which the Dask array's meta must then say")
    mask, data = np.ma.getmask(chunk), np.asarray(chunk)
    where = np.broadcast_to(operands["where"], data.shape) if "where" in operands else True
    unmasked: Any = math.prod(data.shape[axis] for axis in partial.axes)
    if mask is not np.ma.nomask:
        where = np.asarray(~mask & where)
        unmasked -= partial.reduce("count_nonzero", np.asarray(mask))
    if isinstance(chunk, np.ma.MaskedArray):
        unmasked = np.asarray(unmasked)
    if "dtype" in partial.keywords:
        # A NaN that is to be skipped must not become an integer first.
        if partial.skips_nan and partial.result_dtype.kind != data.dtype.kind:
            where = np.asarray((data == data) & where)
        data = data.astype(partial.result_dtype, copy=False)
    if "mean" in partial.keywords:
        where = np.asarray((data == data) & where) if partial.skips_nan else where
        data = _core._deviations(data, operands.get("mean", partial.keywords["mean"]))
    return _State(partial.start(data, where, origin), unmasked)


def _start(
    chunk: Any, *operands: Any, names: list[str], partial: Partial, starts: Any, like: Fields, block_id: Any = None
) -> _State:
    if _lacks_elements(chunk, partial.axes):
        return _clip(chunk, partial.axes, like)
    origin = [starts[axis][block_id[axis]] for axis in partial.axes]
    return _state_of(partial, chunk, dict(zip(names, operands, strict=True)), origin)


def _keep(state: _State, axis: object, keepdims: bool) -> _State:
    return state


def _join(states: Any, axes: tuple[int, ...]) -> _State:
    """Concatenate the states that Dask passes, which are in lists nested one deep for each reduced axis."""
    if isinstance(states, _State):
        return states
    parts = [_join(part, axes[1:]) for part in states]
    if len(parts) == 1:
        return parts[0]
    fields = {name: np.concatenate([part.fields[name] for part in parts], axes[0]) for name in parts[0].fields}
    unmasked = sum(part.unmasked for part in parts)
    return _State(fields, unmasked if isinstance(unmasked, int) else np.asarray(unmasked))


@np.errstate(all="ignore")
def _merge(states: Any, axis: tuple[int, ...], keepdims: bool, *, partial: Partial) -> _State:
    joined = _join(states, axis)
    values = next(iter(joined.fields.values()))
    if _lacks_elements(values, axis):
        return _clip(values, axis, joined.fields)
    is_merged = all(values.shape[reduced] == 1 for reduced in axis)
    return joined if is_merged else _State(partial.merge(joined.fields), joined.unmasked)


def _finish_masked(state: _State, shape: tuple[int, ...], partial: Partial, output: int, dtype: Any) -> Any:
    """As for a masked array in memory, a result with too few elements is masked, or is the index 0."""
    is_mean_of_pair = partial.name == "mean_var" and output == 0
    lacking = np.broadcast_to(state.unmasked, shape) <= (0 if is_mean_of_pair else too_few(partial.keywords))
    result = np.zeros(shape, dtype)
    result[~lacking] = partial.finish({name: values[~lacking] for name, values in state.fields.items()}, output)
    return result if isinstance(partial, Position) else np.ma.array(result, mask=lacking)


@np.errstate(all="ignore")
def _finish(states: Any, axis: tuple[int, ...], keepdims: bool, *, partial: Partial, output: int, dtype: Any) -> Any:
    state = _merge(states, axis, True, partial=partial)
    values = next(iter(state.fields.values()))
    if _lacks_elements(values, axis):
        keywords = {name: value for name, value in partial.keywords.items() if name in ("initial", "ord")}
        result = getattr(_core, partial.name)(np.empty(values.shape, partial.input_dtype), axis=axis, **keywords)
        result = np.expand_dims(result[output] if isinstance(result, tuple) else result, axis)
    elif isinstance(state.unmasked, np.ndarray):
        result = _finish_masked(state, values.shape, partial, output, dtype)
    else:
        result = partial.finish(state.fields, output)
    result = np.array(result, dtype, subok=True)
    return result if keepdims else result.squeeze(axis)[()]


def _miniature(x: Any) -> Any:
    """Has the type, rank and empty axes of the array."""
    return np.ones([int(size != 0) for size in x.shape], x.dtype)


def _rehearse(name: str, a: da.Array, keywords: dict[str, Any]) -> Any:
    """Run the call in miniature, which checks its keywords now and shows the result's type."""
    small = {key: _miniature(value) for key, value in keywords.items() if isinstance(value, da.Array)}
    return _core._reduce_partial(name, _miniature(a), **keywords | small)


def _is_left_to_dask(name: str, a: da.Array, keywords: dict[str, Any]) -> bool:
    if type(a._meta) not in (np.ndarray, np.ma.MaskedArray) or keywords.get("initial", 0) is None:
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


def _states(partial: Partial, a: da.Array, operands: dict[str, da.Array]) -> da.Array:
    samples = {name: np.ones((1,) * a.ndim, operand.dtype) for name, operand in operands.items()}
    like = _state_of(partial, np.ones((1,) * a.ndim, a.dtype), samples, [0] * len(partial.axes)).fields
    starts = [np.cumsum((0, *sizes)) for sizes in a.chunks]
    start = functools.partial(_start, names=list(operands), partial=partial, starts=starts, like=like)
    chunks = [(1,) * len(sizes) if axis in partial.axes else sizes for axis, sizes in enumerate(a.chunks)]
    # The chunks are states and not arrays, but da.reduction needs an array's meta.
    meta = np.empty((0,) * a.ndim, partial.result_dtype)
    aligned = [_chunked_like(operand, a) for operand in operands.values()]
    return da.map_blocks(start, a, *aligned, chunks=chunks, meta=meta, token=f"{partial.name}-chunk")


def _leave_to_dask(name: str) -> Any:
    if name in ("vector_norm", "logsumexp"):  # which Dask lacks, so NumPy would load the whole array
        raise TypeError(f"a lazy {name} needs plain or masked chunks, of a type that tilereduce has a kernel for")
    return NotImplemented


def reduce(op: Any, a: da.Array, keywords: dict[str, Any]) -> Any:
    """Return NotImplemented for a call that is left to Dask's own function."""
    name = op.name
    if _is_left_to_dask(name, a, keywords):
        return _leave_to_dask(name)
    is_number = type(keywords.get("mean")) in (int, float)  # which widens no type, as an array might
    lazy = ["where"] if is_number else ["where", "mean"]
    operands = {key: da.asarray(keywords[key]) for key in lazy if key in keywords}
    keywords = keywords | operands
    out = keywords.pop("out", None)
    sample = _rehearse(name, a, keywords)
    if sample is NotImplemented:
        return _leave_to_dask(name)

    axis, keepdims = keywords.pop("axis", None), keywords.pop("keepdims", False)
    keywords.pop("where", None)
    if "mean" in operands:
        keywords["mean"] = None  # each task gets its own chunk of it
    axes = tuple(range(a.ndim) if axis is None or not a.ndim else sorted(normalize_axis_tuple(axis, a.ndim)))
    outputs = sample if isinstance(sample, tuple) else (sample,)
    partial = kind_of(name, outputs[0].dtype)(name, axes, a.shape, a.dtype, outputs[0].dtype, keywords)
    if isinstance(partial, Position) and any(math.isnan(a.shape[axis]) for axis in axes):
        raise ValueError(f"{name} needs the chunk sizes of the reduced axes: call compute_chunk_sizes() first")

    states = _states(partial, a, operands)
    empty = np.empty if isinstance(partial, Position) or type(a._meta) is np.ndarray else np.ma.empty
    results = tuple(
        da.reduction(
            states,
            _keep,
            functools.partial(_finish, partial=partial, output=output, dtype=sample_output.dtype),
            axis=axes,
            keepdims=bool(keepdims),
            dtype=sample_output.dtype,
            split_every=MERGED_AT_ONCE,
            combine=functools.partial(_merge, partial=partial),
            name=name,
            concatenate=False,
            meta=empty((0,) * sample_output.ndim, sample_output.dtype),
        )
        for output, sample_output in enumerate(outputs)
    )
    return results if isinstance(sample, tuple) else handle_out(out, results[0])
