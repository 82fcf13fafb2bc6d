"""How each operator is computed in pieces: what it keeps of a chunk, and how such states merge and finish.

A state has a value per field and result. Its reduced axes have length 1, or 0 if the chunk's had.
"""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilereduce import _core
from tilereduce._masked import neutral_initial, too_few
from tilereduce._tables import OPERATORS

Array = NDArray[Any]
Fields = dict[str, Array]

NO_INDEX = np.iinfo(np.int64).max
# Up to this many standard deviations from 0, the rounding of a chunk's mean costs a variance at most an ulp or two.
RESIDUE_FROM_STDS = 2
SMALLEST_NORMAL = np.finfo(np.float64).smallest_normal


@dataclass(frozen=True)
class Partial:
    name: str
    axes: tuple[int, ...]
    shape: tuple[int, ...]  # of the whole input
    input_dtype: np.dtype[Any]
    result_dtype: np.dtype[Any]
    keywords: dict[str, Any]

    @property
    def skips_nan(self) -> bool:
        return self.name.startswith("nan") and self.input_dtype.kind not in "biu"

    def reduce(self, name: str, x: Array, **keywords: Any) -> Any:
        # Bits follow the order of the axes in memory, and a transposed chunk may arrive from another worker in C order.
        steps = [abs(stride) for stride, size in zip(x.strides, x.shape, strict=True) if size > 1]
        if len(self.axes) > 1 and steps != sorted(steps, reverse=True):
            x = np.ascontiguousarray(x)
        return _core._reduce_partial(name, x, axis=self.axes, keepdims=True, **keywords)

    def start(self, chunk: Array, where: Any, origin: list[int]) -> Fields:
        """`origin` is the chunk's first index along each reduced axis. The chunk has elements along each."""
        raise NotImplementedError

    def merge(self, states: Fields) -> Fields:
        """There are states along each reduced axis."""
        raise NotImplementedError

    def finish(self, state: Fields, output: int) -> Array:
        """`state` is that of the whole input. `output` picks one of a pair."""
        raise NotImplementedError


def _widest(dtype: np.dtype[Any]) -> Any:
    return {"b": np.int64, "i": np.int64, "u": np.uint64, "c": np.complex128}.get(dtype.kind, np.float64)


def _warn(message: str) -> None:
    warnings.warn(message, RuntimeWarning, stacklevel=2)


class Total(Partial):
    """An operator whose results for the pieces reduce to its result for the whole."""

    def start(self, chunk: Array, where: Any, origin: list[int]) -> Fields:
        keywords = {"dtype": _widest(chunk.dtype)} if self.name.endswith(("sum", "prod")) else {}
        if self.name == "logsumexp":
            chunk = _past_16_bits(chunk)
        return {"value": self.reduce(self.name, chunk, where=where, **keywords)}

    def merge(self, states: Fields) -> Fields:
        name = "sum" if self.name == "count_nonzero" else self.name.removeprefix("nan")
        return {"value": self.reduce(name, states["value"])}

    def finish(self, state: Fields, output: int) -> Array:
        if "initial" not in self.keywords:
            return state["value"]
        initial = np.array(self.keywords["initial"], self.result_dtype)
        total: Array = state["value"] * initial if self.name.endswith("prod") else state["value"] + initial
        return total


def _widen(values: Array) -> Array:
    """A long double has the range for the square of any float64. The layout sets the order of NumPy's additions."""
    return np.asarray(values, np.result_type(values, np.longdouble), order="C")


def _is_normal(values: Array) -> Array:
    """Whether float64 results have certainly kept their range. NaN owes nothing to range."""
    return ~(np.isinf(values) | (np.abs(values) < SMALLEST_NORMAL))


class FloatSum(Total):
    """Some chunks' sum may overflow though the whole does not. NumPy then adds those terms, as long doubles."""

    def _in_range(self, name: str, terms: Array, where: Any, sums: Any) -> Fields:
        if sums is NotImplemented or np.isinf(sums).any():
            sums = getattr(np, name)(_widen(terms), self.axes, keepdims=True, where=np.asarray(where, order="C"))
        return {"value": np.asarray(sums)}

    def start(self, chunk: Array, where: Any, origin: list[int]) -> Fields:
        return self._in_range(self.name, chunk, where, super().start(chunk, where, origin)["value"])

    def merge(self, states: Fields) -> Fields:
        return self._in_range("sum", states["value"], True, self.reduce("sum", states["value"]))


class FloatProduct(Total):
    """Keeps a fraction and a power of two, as some chunks' product may be out of range though the whole is not."""

    def start(self, chunk: Array, where: Any, origin: list[int]) -> Fields:
        value = super().start(chunk, where, origin)["value"]
        if not _core.all(_is_normal(value)):
            value = np.where(where & (chunk == chunk) if self.skips_nan else where, chunk.astype(np.float64), 1)
        return dict(zip(("fraction", "exponent"), _core._split_product(value, self.axes), strict=True))

    def merge(self, states: Fields) -> Fields:
        fraction, exponent = _core._split_product(self.reduce("prod", states["fraction"]), self.axes)
        return {"fraction": fraction, "exponent": exponent + self.reduce("sum", states["exponent"])}

    def finish(self, state: Fields, output: int) -> Array:
        fraction, exponent = np.frexp(np.array(self.keywords.get("initial", 1), self.result_dtype).astype(np.float64))
        product: Array = np.ldexp(state["fraction"] * fraction, state["exponent"] + exponent)
        return product


def _past_16_bits(chunk: Array) -> Array:
    """For operators that take no `dtype`, and would round a partial result to the chunk's own type."""
    return chunk.astype(np.float32) if chunk.itemsize == 2 and chunk.dtype.kind not in "iu" else chunk


class Norm(Partial):
    @property
    def order(self) -> float:
        order = self.keywords.get("ord")
        return 2 if order is None else float(order)

    def start(self, chunk: Array, where: Any, origin: list[int]) -> Fields:
        value = self.reduce(self.name, _past_16_bits(chunk), ord=self.order, where=where).astype(np.float64)
        if self.order != -math.inf or where is True:
            return {"value": value, "defined": np.ones(value.shape, bool)}
        return {"value": value, "defined": self.reduce("any", where)}

    def merge(self, states: Fields) -> Fields:
        value = self.reduce(self.name, states["value"], ord=self.order or 1)
        return {"value": value, "defined": self.reduce("any", states["defined"])}

    def finish(self, state: Fields, output: int) -> Array:
        if not _core.all(state["defined"]):
            raise ValueError("a slice has no elements, so its -inf norm is not defined")
        return state["value"]


class Extremes(Partial):
    """`initial` goes into every chunk, as repeating it changes nothing."""

    @property
    def names(self) -> tuple[str, ...]:
        return ("min", "max") if self.name == "minmax" else (self.name,)

    def start(self, chunk: Array, where: Any, origin: list[int]) -> Fields:
        if self.name == "minmax" and where is True:
            return dict(zip(self.names, self.reduce(self.name, chunk), strict=True))
        keywords = {name: neutral_initial(OPERATORS[name], chunk.dtype) | self.keywords for name in self.names}
        return {name: self.reduce(name, chunk, where=where, **keywords[name]) for name in self.names}

    def merge(self, states: Fields) -> Fields:
        return {name: self.reduce(name, states[name]) for name in self.names}

    def finish(self, state: Fields, output: int) -> Array:
        values = state[self.names[output]]
        if self.skips_nan and np.isnan(values).any():
            _warn("All-NaN slice encountered")
        return values


class Position(Partial):
    def _choose(self, x: Array, where: Any) -> tuple[Array, tuple[Array, ...], Array]:
        """Return each slice's extreme, its indices along the reduced axes, and whether there is one."""
        flat = self.reduce(self.name, x, where=where)
        # NumPy 2.4's unravel_index is wrong for a long array whose last axis has length 1, so it is given one axis.
        along = (
            np.unravel_index(np.maximum(flat, 0).ravel(), [x.shape[axis] for axis in self.axes]) if self.axes else ()
        )
        along = tuple(indices.reshape(flat.shape) for indices in along)
        index = dict(enumerate(np.indices(flat.shape, sparse=True))) | dict(zip(self.axes, along, strict=True))
        return x[tuple(index.values())], along, flat >= 0

    def start(self, chunk: Array, where: Any, origin: list[int]) -> Fields:
        value, along, found = self._choose(chunk, where)
        index = np.zeros(found.shape, np.int64)
        for axis, local, first in zip(self.axes, along, origin, strict=True):
            index = index * self.shape[axis] + local + first
        return {"value": value, "index": np.where(found, index, NO_INDEX)}

    def merge(self, states: Fields) -> Fields:
        values = states["value"]
        best = self._choose(values, states["index"] != NO_INDEX)[0]
        # Over several axes, an earlier chunk need not have the earlier index.
        ties = (values == best) | (values != values)
        return {"value": best, "index": self.reduce("min", states["index"], where=ties, initial=NO_INDEX)}

    def finish(self, state: Fields, output: int) -> Array:
        if _core.max(state["index"], initial=0) == NO_INDEX:
            raise ValueError(f"All-NaN or fully excluded slice encountered, so {self.name} has no index to give")
        return state["index"]


class Moments(Partial):
    """Keeps averages, which stay in range where sums might not. With `mean` given, the input is already centred.

    With a variance goes the residue, the true mean less the rounded one: where the mean is far larger than the spread,
    a float64 result needs those digits. Variances become long doubles if one is out of float64's range.
    """

    @property
    def deviates(self) -> bool:
        return not self.name.endswith("mean")

    def _form(self, name: str) -> str:
        """In a centred input, `where` leaves out the NaN elements, and a NaN from a given mean must spread."""
        return "nan" + name if self.skips_nan and "mean" not in self.keywords else name

    def _count(self, chunk: Array, where: Any) -> Any:
        if self.skips_nan:
            where = chunk == chunk if where is True else (chunk == chunk) & where
        return math.prod(chunk.shape[a] for a in self.axes) if where is True else self.reduce("count_nonzero", where)

    def start(self, chunk: Array, where: Any, origin: list[int]) -> Fields:
        # A cast would lose the exact sum of integers.
        keywords = {"where": where, "dtype": None if chunk.dtype.kind in "biu" else _widest(chunk.dtype)}
        mean = self.reduce(self._form("mean"), chunk, **keywords)
        fields = {"mean": np.zeros_like(mean) if "mean" in self.keywords else mean}
        if self.deviates:
            fields |= self._start_spread(chunk, fields["mean"], keywords)
        return fields | {"count": np.broadcast_to(self._count(chunk, where), mean.shape)}

    def _start_spread(self, chunk: Array, mean: Array, keywords: dict[str, Any]) -> Fields:
        centre = {"mean": mean}
        var = self.reduce(self._form("var"), chunk, **keywords, **centre).real
        if self.result_dtype.char not in "dD":  # float64 has all the digits and range that a narrower result needs
            return {"var": var}
        residue = np.zeros_like(mean)
        if "mean" not in self.keywords and _core.any(np.abs(mean) > RESIDUE_FROM_STDS * np.sqrt(var)):
            centre = {}
            var = self.reduce(self._form("var"), chunk, **keywords).real
            residue = self.reduce(self._form("mean"), _core._deviations(chunk, mean), where=keywords["where"])
        if not _core.all(_is_normal(var)):
            std = self.reduce(self._form("std"), chunk, **keywords, **centre).real
            if _core.any(is_lost := ~_is_normal(var) & (std > 0)):
                var = np.where(is_lost, _widen(std) ** 2, var)
        return {"var": var, "residue": np.where(np.isfinite(residue), residue, 0)}

    def merge(self, states: Fields) -> Fields:
        count = self.reduce("sum", states["count"])
        weights = states["count"] / count

        def average(values: Array) -> Any:
            return self.reduce("sum", values * weights, where=states["count"] > 0)

        # The second step takes out the rounding of the weights, so that equal means give that very mean.
        rough = average(states["mean"])
        refined = rough + average(states["mean"] - rough)
        fields = {"mean": np.where(np.isfinite(refined), refined, rough)}
        if "residue" in states:
            fields |= self._merge_spread(states, states["mean"], fields["mean"], count)
        elif self.deviates:
            fields["var"] = average(states["var"] + np.abs(states["mean"] - fields["mean"]) ** 2)
        return fields | {"count": count}

    def _merge_spread(self, states: Fields, means: Array, mean: Array, count: Array) -> Fields:
        def average(values: Array) -> Any:
            terms, where = (np.asarray(x, order="C") for x in (values * states["count"], states["count"] > 0))
            return _core.sum(terms, self.axes, keepdims=True, where=where) / count  # by NumPy, if they are long doubles

        offsets = means - mean + states["residue"]
        residue = average(offsets)
        distances = np.abs(offsets - residue)
        var = average(states["var"] + distances**2)
        overflowed = np.isfinite(mean) & ~np.isfinite(var)
        underflowed = (var < SMALLEST_NORMAL) & (distances > 0)
        if means.dtype.char in "dD" and (_core.any(overflowed) or _core.any(underflowed)):
            return self._merge_spread(states, _widen(means), mean, count)
        return {"var": var, "residue": residue.astype(mean.dtype)}

    def finish(self, state: Fields, output: int) -> Array:
        count = state["count"]
        if not self.deviates or (self.name == "mean_var" and output == 0):
            if not _core.all(count):
                _warn("Mean of empty slice")
            return np.where(count > 0, state["mean"], np.nan)
        ddof = self.keywords.get("correction", self.keywords.get("ddof", 0))
        enough = count > too_few(self.keywords)
        if not _core.all(enough):
            _warn("Degrees of freedom <= 0 for slice.")
        var: Array = state["var"] * (count / np.where(enough, count - ddof, np.nan if self.skips_nan else 0))
        return np.sqrt(var) if self.name.endswith("std") else var


class TimedeltaMean(Moments):
    """Keeps what the extension needs to make a float64 mean of the ticks exact."""

    def start(self, chunk: Array, where: Any, origin: list[int]) -> Fields:
        ticks = chunk.view(np.dtype(np.int64).newbyteorder(chunk.dtype.byteorder))
        least = self.reduce("min", ticks, where=where, initial=0)
        return super().start(ticks, where, origin) | {"sum": self.reduce("sum", ticks, where=where), "least": least}

    def merge(self, states: Fields) -> Fields:
        totals = {"sum": self.reduce("sum", states["sum"]), "least": self.reduce("min", states["least"])}
        return super().merge(states) | totals

    def finish(self, state: Fields, output: int) -> Array:
        super().finish(state, output)  # for its warning
        return _core._exact_mean_ticks(state).view(self.result_dtype)


def kind_of(name: str, result_dtype: np.dtype[Any]) -> type[Partial]:
    if "arg" in name:
        return Position
    if name.endswith(("max", "min")):
        return Extremes
    if name.endswith(("mean", "var", "std")):
        return TimedeltaMean if result_dtype.kind == "m" else Moments
    if name.endswith("sum") and result_dtype.char in "dD":
        return FloatSum
    if name.endswith("prod") and result_dtype.kind not in "biu":
        return FloatProduct
    return Norm if name == "vector_norm" else Total
