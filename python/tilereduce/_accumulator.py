"""Accumulator. The extension keeps the states of plain arrays; this adds containers, and a lock."""

from __future__ import annotations

import copy
import importlib
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from tilereduce import _subclasses
from tilereduce._core import _ArrayAccumulator
from tilereduce._fallback import adapter_for
from tilereduce._family_call import Call
from tilereduce._glue import as_numpy, convert_operand, numpy_dtype, takes_over_numpy, view_tensor
from tilereduce._masked import extent
from tilereduce._masked_chunks import Masks
from tilereduce._tables import OPERATORS, Operator

# For each kept axis of a pandas or xarray chunk: its name, and the pandas Index of its labels. Either may be None.
Labels = dict[int, tuple[Any, Any]]
State = tuple[_ArrayAccumulator, Masks | None, Labels, str, bool]

# The functions that are accumulated as another operator. Masked chunks need the two ends of a ptp apart.
_KEPT_AS = {"average": "mean", "nanaverage": "nanmean", "amax": "max", "amin": "min", "ptp": "minmax"}


def _frozen(keywords: dict[str, Any]) -> dict[str, Any]:
    """Copy the lists and arrays, which the caller could change between chunks."""
    if isinstance(keywords.get("axis"), list):
        keywords["axis"] = tuple(keywords["axis"])
    if keywords.get("dtype") is not None:
        keywords["dtype"] = numpy_dtype(keywords["dtype"])
    mean = keywords.get("mean")
    if mean is not None and type(mean) not in (int, float):
        view = view_tensor(mean)
        keywords["mean"] = np.array(view if isinstance(view, np.ndarray) else mean)
    return keywords


def _check_same_keywords(own: dict[str, Any], later: dict[str, Any]) -> None:
    """The extension checks the other keywords before it changes any state."""
    for name in ("dtype", "initial", "mean"):
        a, b = own.get(name), later.get(name)
        if a is b:
            continue
        if a is None or b is None:
            raise ValueError(f"only one of the accumulators was given {name}")
        if name == "dtype":
            are_same = np.dtype(a) == np.dtype(b)
        else:
            are_same = np.size(a) == np.size(b) and bool(np.all((a == b) | ((a != a) & (b != b))))
        if not are_same:
            raise ValueError(f"the accumulators differ in {name}: {a} and {b}")


def _kept_labels(chunk: Any, axis: Any) -> Labels:
    adapter = adapter_for(chunk)
    if axis is None or adapter not in ("_pandas", "_xarray") or chunk.ndim == 0:
        return {}
    labels = importlib.import_module(f"tilereduce.{adapter}").labels(chunk)
    reduced = normalize_axis_tuple(axis, chunk.ndim)
    return {each: pair for each, pair in enumerate(labels) if each not in reduced}


def _check_same_labels(own: Labels, later: Labels) -> None:
    """Results go by position, so they would mix up columns that come in another order."""
    for axis in own.keys() & later.keys():
        (name, index), (later_name, later_index) = own[axis], later[axis]
        if name is not None and later_name is not None and name != later_name:
            raise ValueError(f"the kept axis {axis} is {later_name!r}, but that of the earlier chunks is {name!r}")
        if index is not None and later_index is not None and not index.equals(later_index):
            raise ValueError(f"the kept axis {axis} has the labels {later_index}, but the earlier chunks have {index}")


def _unwrap(op: Operator, chunk: Any, where: Any) -> tuple[Any, Any, bool]:
    """Return a plain or masked array, `where` for it, and whether NaN stands for a missing value."""
    adapter = adapter_for(chunk)
    data, skips_nan = None, False
    if adapter in ("_pandas", "_xarray"):
        data, where, skips_nan = importlib.import_module(f"tilereduce.{adapter}").unwrap(op, chunk, where)
    elif adapter == "_dask":
        data = chunk
    elif adapter == "_masked":
        if _subclasses.is_plain(op, chunk.data) and not _subclasses.overrides(op, type(chunk), np.ma.MaskedArray):
            data = chunk
    elif _subclasses.is_plain(op, chunk) if adapter else not takes_over_numpy(chunk):
        data = np.asarray(chunk) if adapter else as_numpy(chunk)
    if data is None:
        raise TypeError(f"a chunk is a {type(chunk).__name__} with operations or elements of its own")
    if not isinstance(data, np.ndarray):
        raise TypeError(f"a chunk must be in memory: compute this one, or pass it to tilereduce.{op.name}")
    return data, where if where is True else np.asarray(convert_operand(where)), skips_nan


def _unwrap_weights(op: Operator, chunk: Any, data: Any, weights: Any, axis: Any) -> tuple[Any, Any]:
    """Return plain weights, and their mask in a shape that broadcasts to the chunk's data."""
    if adapter_for(chunk) == adapter_for(weights) == "_xarray":
        weights = np.broadcast_to(
            importlib.import_module("tilereduce._xarray").line_up(weights, chunk, "weights"), data.shape
        )
    weights = as_numpy(weights)
    mask = np.ma.getmask(weights)
    return np.asarray(weights), mask if mask is np.ma.nomask else Call(op.name, data, {"axis": axis}).spread(mask)


def _masked_means(means: Any, sums: Any) -> tuple[Any, Any]:
    """As in np.ma, a mean whose weights add up to 0 is masked."""
    return np.ma.array(means, mask=sums == 0)[()], np.ma.array(sums, mask=sums == 0)[()]


class Accumulator:
    """Reduces data that comes in chunks, as accurately as one call would.

    `op` is an operator or its name, and `keywords` are that operator's, without `out` and `where`. It may also be
    `average` or `nanaverage`, whose weights come with each chunk. Threads may share an accumulator. It can be pickled,
    for the same version of tilereduce to merge or continue in another process.

    >>> accumulator = tilereduce.Accumulator("nanvar", axis=0, ddof=1)
    >>> accumulator.update([[1.0, 2.0], [np.nan, 4.0]])
    >>> accumulator.update([[5.0, 6.0]])
    >>> accumulator.result()
    array([8., 4.])
    """

    __module__ = "tilereduce"
    _arrays: _ArrayAccumulator
    _masks: Masks | None
    _labels: Labels
    _name: str
    _returned: bool
    _lock: threading.RLock

    def __init__(self, op: str | Callable[..., object], /, **keywords: object) -> None:
        name: Any = getattr(op, "__name__", op)
        if "weights" in keywords:
            raise TypeError("weights belong to one chunk, so pass them to update()")
        returned = name in ("average", "nanaverage") and bool(keywords.pop("returned", False))
        arrays = _ArrayAccumulator(_KEPT_AS.get(name, name) if isinstance(name, str) else name, **_frozen(keywords))
        self.__setstate__((arrays, None, {}, name, returned))

    def update(
        self,
        chunk: object,
        /,
        *,
        where: object = True,
        weights: object = None,
        origin: Sequence[int] | None = None,
        whole_shape: Sequence[int] | None = None,
    ) -> None:
        """Add a chunk, which has the type and kept axes of the earlier ones. `where` selects among its elements.

        Sums, means and averages take `weights`, shaped as for `average`: of one type for every chunk, or for none.

        An index counts through the chunks in turn, unless each comes with `origin`, the indices of its first element
        in an array of `whole_shape`. Chunks may then come in any order.
        """
        if weights is None and self._returned:
            weights = np.broadcast_to(True, np.shape(chunk))  # type: ignore[call-overload]
        with self._lock:
            if self._arrays.update(chunk, where, origin, whole_shape, weights) is NotImplemented:
                self._add_container(chunk, where, origin, whole_shape, weights)

    def _add_container(self, chunk: Any, where: Any, origin: Any, whole_shape: Any, weights: Any) -> None:
        op, axis = OPERATORS.get(self._name, OPERATORS[self._arrays.name]), self._arrays.keywords.get("axis")
        data, where, skips_nan = _unwrap(op, chunk, where)
        labels = _kept_labels(chunk, axis)
        _check_same_labels(self._labels, labels)
        is_masked = isinstance(data, np.ma.MaskedArray)
        hidden = np.asarray(data != data) if skips_nan and data.dtype.kind not in "biu" else np.ma.getmask(data)
        if weights is not None:
            weights, weightless = _unwrap_weights(op, chunk, data, weights, axis)
            if weightless.any():
                where = where & ~weightless
        if is_masked or hidden.any():
            masks = self._masks or Masks(self._arrays, data.dtype)
            masks.update(self._arrays, np.asarray(data), hidden, where, origin, whole_shape, weights)
            masks.gives_masked |= is_masked
            self._masks = masks
        else:
            self._arrays.update(np.asarray(data), where, origin, whole_shape, weights)
        self._labels = labels | self._labels

    def merge(self, later: Accumulator, /) -> None:
        """Add the chunks behind `later`, as if they followed this one's. It has the same operator and keywords."""
        if not isinstance(later, Accumulator):
            raise TypeError(f"later must be an Accumulator, not {type(later).__name__}")
        if later is self:
            raise ValueError("an accumulator cannot be merged into itself; merge a copy of it")
        _check_same_keywords(self._arrays.keywords, later._arrays.keywords)
        # Locks are taken in one order, so two threads that merge in opposite directions cannot wait for each other.
        first, second = sorted((self._lock, later._lock), key=id)
        with first, second:
            _check_same_labels(self._labels, later._labels)
            self._arrays.merge(later._arrays)
            self._labels = later._labels | self._labels
            if self._masks and later._masks:
                self._masks.merge(later._masks)
            elif later._masks:
                self._masks = copy.deepcopy(later._masks)

    def result(self) -> Any:
        """The result for all the chunks so far, as NumPy arrays or scalars. More chunks may follow."""
        return self._result(is_quiet=False)

    def _result(self, is_quiet: bool) -> Any:
        with self._lock:
            if not self._masks:
                result = self._arrays.finalize(is_quiet, self._returned)
            elif self._arrays.has_weights and OPERATORS[self._arrays.name].averages:
                means, sums = self._arrays.finalize(True, True)
                pair = _masked_means(means, sums) if self._masks.gives_masked else (means[()], sums[()])
                result = pair if self._returned else pair[0]
            else:
                result = self._masks.result(self._arrays)
        return extent(*result) if self._name == "ptp" else result

    def __getstate__(self) -> State:
        """A copy, as pickle reads it after the lock is released."""
        with self._lock:
            return (
                copy.copy(self._arrays),
                self._masks and copy.deepcopy(self._masks),
                self._labels,
                self._name,
                self._returned,
            )

    def __setstate__(self, state: State) -> None:
        self._arrays, self._masks, self._labels, self._name, self._returned = state
        self._lock = threading.RLock()

    def __deepcopy__(self, _: object) -> Self:
        return copy.copy(self)

    def __sizeof__(self) -> int:
        """Dask decides by this when to move a worker's results to disk."""
        with self._lock:
            return sys.getsizeof(self._arrays) + sys.getsizeof(self._masks)
