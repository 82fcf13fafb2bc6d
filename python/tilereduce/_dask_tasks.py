"""What the tasks of a Dask reduction do on the workers: feed chunks to accumulators, merge those, and finalize."""

import functools
import sys
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tilereduce import _core
from tilereduce._accumulator import Accumulator

# An update rewrites the whole state. If that has this many times the bytes of a chunk, it is quicker to copy several
# chunks into one first.
JOINED_FROM_STATE_RATIO = 4


@dataclass(frozen=True)
class Call:
    """What every task needs to know. `keywords` lacks the operands that come in chunks."""

    name: str
    keywords: dict[str, Any]
    axes: tuple[int, ...]
    input_dtype: np.dtype[Any]
    result_dtypes: tuple[np.dtype[Any], ...]  # one, or two for a pair
    whole_shape: tuple[int, ...] | None  # if the results are indices
    is_quiet: bool  # too few elements draw no warning


class Leaf(NamedTuple):
    """Consecutive chunks that one accumulator takes."""

    call: Call
    number: int  # among the leaves behind one chunk of results
    origins: list[Any]  # of each chunk, or None for each if the results are not indices


class Span(Accumulator):
    """The state of consecutive leaves, up to the one numbered `last`.

    A merge works in place, as a copy of a state can outweigh all that Dask's own reduction holds. Dask may run a task
    again on the same inputs, so a span skips the leaves that it has already.
    """

    last = 0

    def extend(self, later: "Span") -> None:
        with self._lock:
            if later.last > self.last:
                self.merge(later)
                self.last = later.last

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            return _restore_span, (self.__getstate__(), self.last)


def _restore_span(state: Any, last: int) -> Span:
    span = Span.__new__(Span)
    span.__setstate__(state)
    span.last = last
    return span


def _normalized(call: Call, chunk: Any) -> Any:
    if not isinstance(chunk, np.ndarray):
        return chunk
    if chunk.dtype != call.input_dtype and np.can_cast(chunk.dtype, call.input_dtype):
        chunk = chunk.astype(call.input_dtype)
    if len(call.axes) < 2 or chunk.flags.c_contiguous:
        return chunk
    # Bits follow the order of the axes in memory, and a transposed chunk may arrive from another worker in C order.
    steps = [abs(stride) for stride, size in zip(chunk.strides, chunk.shape, strict=True) if size > 1]
    return chunk if steps == sorted(steps, reverse=True) else chunk.copy(order="C")


def _keywords(call: Call, mean: Any) -> dict[str, Any]:
    return call.keywords if mean is None else call.keywords | {"mean": mean}


def _are_worth_joining(call: Call, span: Span, chunks: list[Any], wheres: list[Any]) -> bool:
    if len(chunks) < 3 or len(call.axes) != 1 or wheres[0] is not True:
        return False
    most_bytes = sys.getsizeof(span) / JOINED_FROM_STATE_RATIO
    return all(type(x) is np.ndarray and x.dtype == call.input_dtype and x.nbytes <= most_bytes for x in chunks)


def _spread(weights: Any, chunk: Any) -> Any:
    """A chunk of weights has size 1 along the axes that they are the same along."""
    if weights is None or weights.shape == chunk.shape:
        return weights
    spread = np.broadcast_to(weights, chunk.shape)
    return np.ma.array(spread, mask=np.broadcast_to(weights.mask, chunk.shape)) if np.ma.is_masked(weights) else spread


def accumulate(leaf: Leaf, chunks: list[Any], wheres: list[Any], weights: list[Any], mean: Any) -> Span:
    call = leaf.call
    span = Span(call.name, **_keywords(call, mean))
    span.last = leaf.number
    for at, (chunk, where, weight, origin) in enumerate(zip(chunks, wheres, weights, leaf.origins, strict=True)):
        # The first chunk shows how large the state is.
        if at == 1 and weight is None and _are_worth_joining(call, span, chunks[1:], wheres[1:]):
            span.update(np.concatenate(chunks[1:], call.axes[0]), origin=origin, whole_shape=call.whole_shape)
            break
        span.update(
            _normalized(call, chunk),
            where=where,
            weights=_spread(weight, chunk),
            origin=origin,
            whole_shape=call.whole_shape,
        )
    return span


def merge(first: Span, *others: Span) -> Span:
    for later in others:
        first.extend(later)
    return first


def _cast(result: Any, dtype: np.dtype[Any]) -> Any:
    if result.dtype == dtype or result is np.ma.masked:
        return result
    with np.errstate(all="ignore"):
        return result.astype(dtype)


def _as_promised(call: Call, result: Any) -> Any:
    if isinstance(result, tuple):
        return tuple(map(_cast, result, call.result_dtypes))
    return _cast(result, call.result_dtypes[0])


def finalize(call: Call, span: Span) -> Any:
    return _as_promised(call, span._result(call.is_quiet))


def reduce_one(leaf: Leaf, chunks: list[Any], wheres: list[Any], weights: list[Any], mean: Any) -> Any:
    """A chunk that holds whole slices needs no state. Any chunk may be masked, whatever the array's meta says."""
    call = leaf.call
    if type(chunks[0]) is not np.ndarray:
        return finalize(call, accumulate(leaf, chunks, wheres, weights, mean))
    keywords = _keywords(call, mean) | ({} if wheres[0] is True else {"where": wheres[0]})
    if weights[0] is not None:
        keywords["weights"] = _spread(weights[0], chunks[0])
    function = functools.partial(_core._reduce_quietly, call.name) if call.is_quiet else getattr(_core, call.name)
    return _as_promised(call, function(_normalized(call, chunks[0]), **keywords))
