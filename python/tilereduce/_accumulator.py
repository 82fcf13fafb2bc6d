"""Accumulator. The extension keeps the states of plain arrays; this adds containers, and a lock."""

from __future__ import annotations

import copy
import importlib
import sys
import threading
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from tilereduce import _subclasses
from tilereduce._core import _ArrayAccumulator
from tilereduce._fallback import adapter_for
from tilereduce._glue import takes_over_numpy, view_tensor
from tilereduce._masked_chunks import Masks
from tilereduce._tables import OPERATORS, Operator


def _frozen(keywords: dict[str, Any]) -> dict[str, Any]:
    """Copy the lists and arrays, which the caller could change between chunks."""
    if isinstance(keywords.get("axis"), list):
        keywords["axis"] = tuple(keywords["axis"])
    mean = keywords.get("mean")
    if mean is not None and type(mean) not in (int, float):
        view = view_tensor(mean)
        keywords["mean"] = np.array(view if isinstance(view, np.ndarray) else mean)
    return keywords


def _check_same_means(own: Any, later: Any) -> None:
    if (own is None) != (later is None):
        raise ValueError("only one of the accumulators was given a mean")
    if own is not None and not np.all((own == later) | ((own != own) & (later != later))):
        raise ValueError(f"the accumulators were given different means: {own} and {later}")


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
        data = np.asarray(chunk)
    if data is None:
        raise TypeError(f"a chunk is a {type(chunk).__name__} with operations or elements of its own")
    if not isinstance(data, np.ndarray):
        raise TypeError(f"a chunk must be in memory: compute this one, or pass it to tilereduce.{op.name}")
    return data, where if where is True else np.asarray(where), skips_nan


class Accumulator:
    """Reduces data that comes in chunks, as accurately as one call would.

    `op` is an operator's name, and `keywords` are those of its function, without `out` and `where`. Threads may share
    an accumulator. It can be pickled, for the same version of tilereduce to merge or continue in another process.

    >>> accumulator = tilereduce.Accumulator("nanvar", axis=0, ddof=1)
    >>> accumulator.update([[1.0, 2.0], [np.nan, 4.0]])
    >>> accumulator.update([[5.0, 6.0]])
    >>> accumulator.result()
    array([8., 4.])
    """

    __module__ = "tilereduce"
    _arrays: _ArrayAccumulator
    _masks: Masks | None
    _lock: threading.RLock

    def __init__(self, op: str, /, **keywords: object) -> None:
        self.__setstate__((_ArrayAccumulator(op, **_frozen(keywords)), None))

    def update(
        self,
        chunk: object,
        /,
        *,
        where: object = True,
        origin: Sequence[int] | None = None,
        whole_shape: Sequence[int] | None = None,
    ) -> None:
        """Add a chunk, which has the type and kept axes of the earlier ones. `where` selects among its elements.

        An index counts through the chunks in turn, unless each comes with `origin`, the indices of its first element
        in an array of `whole_shape`. Chunks may then come in any order.
        """
        with self._lock:
            if self._arrays.update(chunk, where, origin, whole_shape) is not NotImplemented:
                return
            data, where, skips_nan = _unwrap(OPERATORS[self._arrays.name], chunk, where)
            if isinstance(data, np.ma.MaskedArray):
                hidden = np.ma.getmask(data)
            elif not (skips_nan and data.dtype.kind not in "biu" and (hidden := np.asarray(data != data)).any()):
                self._arrays.update(np.asarray(data), where, origin, whole_shape)
                return
            masks = self._masks or Masks(self._arrays, data.dtype)
            masks.update(self._arrays, np.asarray(data), hidden, where, origin, whole_shape)
            masks.gives_masked |= isinstance(data, np.ma.MaskedArray)
            self._masks = masks

    def merge(self, later: Accumulator, /) -> None:
        """Add the chunks behind `later`, as if they followed this one's. It has the same operator and keywords."""
        if not isinstance(later, Accumulator):
            raise TypeError(f"later must be an Accumulator, not {type(later).__name__}")
        if later is self:
            raise ValueError("an accumulator cannot be merged into itself; merge a copy of it")
        _check_same_means(self._arrays.keywords.get("mean"), later._arrays.keywords.get("mean"))
        # Locks are taken in one order, so two threads that merge in opposite directions cannot wait for each other.
        first, second = sorted((self._lock, later._lock), key=id)
        with first, second:
            self._arrays.merge(later._arrays)
            if self._masks and later._masks:
                self._masks.merge(later._masks)
            elif later._masks:
                self._masks = copy.deepcopy(later._masks)

    def result(self) -> Any:
        """The result for all the chunks so far, as NumPy arrays or scalars. More chunks may follow."""
        with self._lock:
            return self._masks.result(self._arrays) if self._masks else self._arrays.finalize(False)

    def __getstate__(self) -> tuple[_ArrayAccumulator, Masks | None]:
        """A copy, as pickle reads it after the lock is released."""
        with self._lock:
            return copy.copy(self._arrays), self._masks and copy.deepcopy(self._masks)

    def __setstate__(self, state: tuple[_ArrayAccumulator, Masks | None]) -> None:
        self._arrays, self._masks = state
        self._lock = threading.RLock()

    def __deepcopy__(self, _: object) -> Self:
        return copy.copy(self)

    def __sizeof__(self) -> int:
        """Dask decides by this when to move a worker's results to disk."""
        with self._lock:
            return sys.getsizeof(self._arrays) + sys.getsizeof(self._masks)
