"""Chunks with masked or missing elements, for an Accumulator. Its states leave those out, and this counts them."""

import copy
import math
import sys
from typing import Any

import numpy as np

from tilereduce._core import _ArrayAccumulator
from tilereduce._masked import Array, neutral_initial, too_few
from tilereduce._tables import OPERATORS


def _as_tuple(results: Any) -> tuple[Array, ...]:
    return results if isinstance(results, tuple) else (results,)


class Masks:
    """What an Accumulator keeps of such chunks. In each method, `arrays` is that Accumulator's states."""

    def __init__(self, arrays: _ArrayAccumulator, dtype: np.dtype[Any]) -> None:
        op, keywords = OPERATORS[arrays.name], arrays.keywords
        slices = {name: keywords[name] for name in keywords.keys() & {"axis", "keepdims"}}
        self.hidden = _ArrayAccumulator("count_nonzero", **slices)
        # An extreme takes a mask only with an `initial`, and a pair of them takes none. Such an operator's masked
        # chunks go to these, and `count` is the number of elements that each of their results was shown.
        self.extremes = [
            _ArrayAccumulator(name, **slices, **neutral_initial(OPERATORS[name], dtype))
            for name in (op.outputs if op.gives == "element" and "initial" not in keywords else ())
        ]
        self.count = 0
        self.whole_shape: Any = None
        # False while only NaNs were missing, as in pandas and xarray. A result that lacks elements is then NaN.
        self.gives_masked = False

    def __sizeof__(self) -> int:
        return sum(map(sys.getsizeof, (self.hidden, *self.extremes)))

    def update(
        self,
        arrays: _ArrayAccumulator,
        data: Array,
        hidden: Any,
        where: Any,
        origin: Any,
        whole_shape: Any,
        weights: Any,
    ) -> None:
        """`hidden` marks the elements to leave out, and may be np.ma.nomask."""
        if hidden is np.ma.nomask:
            arrays.update(data, where, origin, whole_shape, weights)
        elif self.extremes and where is True and weights is None:
            count, shown = arrays.admit(data), ~hidden
            for extreme in self.extremes:
                extreme.update(data, shown)
            self.count += count
        else:
            arrays.update(data, ~hidden if where is True else ~hidden & where, origin, whole_shape, weights)
        self.hidden.update(np.broadcast_to(hidden, data.shape))
        self.whole_shape = whole_shape

    def merge(self, later: "Masks") -> None:
        for own, other in zip((self.hidden, *self.extremes), (later.hidden, *later.extremes), strict=True):
            own.merge(other)
        self.count += later.count
        self.gives_masked |= later.gives_masked

    def result(self, arrays: _ArrayAccumulator) -> Any:
        op = OPERATORS[arrays.name]
        if op.indexes and not self.gives_masked:  # A slice with no index is an error in pandas and xarray.
            return arrays.finalize(False)
        counts = arrays.count + self.count - self.hidden.finalize(True)
        limits = [too_few(arrays.keywords) if OPERATORS[name].takes_ddof else 0 for name in op.outputs]
        lacking = [np.asarray(counts <= limit) for limit in limits]
        sources = self._sources(arrays)
        if not op.is_total:
            for source in sources:
                self._report_short_slices(source, lacking[-1])
        values = [each for source in sources for each in _as_tuple(source.finalize(True))]
        results = tuple(self._mark(*each) for each in zip(op.outputs, values, lacking, strict=True))
        return results if op.is_pair else results[0]

    def _sources(self, arrays: _ArrayAccumulator) -> list[_ArrayAccumulator]:
        """The accumulators whose results, in turn, are those of all the chunks."""
        if not self.count:
            return [arrays]
        extremes = [copy.copy(extreme) for extreme in self.extremes]
        if arrays.count:
            for extreme, values in zip(extremes, _as_tuple(arrays.finalize(True)), strict=True):
                extreme.update(values.reshape(arrays.zeros.shape))
        return extremes

    def _report_short_slices(self, source: _ArrayAccumulator, lacking: Array) -> None:
        """Warn or raise as for plain chunks if NaNs or `where`, and not a mask, left a slice too short.

        The slices that a mask left too short are padded with zeros in a copy, so that they draw no report.
        """
        if lacking.all():
            return
        if lacking.any():
            source, zeros = copy.copy(source), source.zeros
            origin = None if self.whole_shape is None else (0,) * zeros.ndim
            for _ in range(math.floor(too_few(source.keywords)) + 1):
                source.update(zeros, lacking.reshape(zeros.shape), origin, self.whole_shape)
        source.finalize(False)

    def _mark(self, name: str, values: Array, lacking: Array) -> Any:
        op = OPERATORS[name]
        if op.indexes:  # As in np.ma, indices have no mask, and that of a masked slice is 0.
            values[lacking] = 0
        elif self.gives_masked:
            return np.ma.array(values, mask=lacking)[()]
        elif not op.is_total:
            values[lacking] = "nat" if values.dtype.kind == "m" else np.nan
        return values[()]
