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

Array = NDArray[Any]
Fields = dict[str, Array]

NO_INDEX = np.iinfo(np.int64).max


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

    def merge(self, states: Array) -> Fields:
        """There are states along each reduced axis."""
        raise NotImplementedError

    def finish(self, state: Array, output: int) -> Array:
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

    def merge(self, states: Array) -> Fields:
        name = "sum" if self.name == "count_nonzero" else self.name.removeprefix("nan")
        return {"value": self.reduce(name, states["value"])}

    def finish(self, state: Array, output: int) -> Array:
        if "initial" not in self.keywords:
            return state["value"]
        initial = np.array(self.keywords["initial"], self.result_dtype)
        total: Array = state["value"] * initial if self.name.endswith("prod") else state["value"] + initial
        return total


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

    def merge(self, states: Array) -> Fields:
        value = self.reduce(self.name, states["value"], ord=self.order or 1)
        return {"value": value, "defined": self.reduce("any", states["defined"])}

    def finish(self, state: Array, output: int) -> Array:
        if not _core.all(state["defined"]):
            raise ValueError("a slice has no elements, so its -inf norm is not defined")
        return state["value"]


class Extremes(Partial):
    """`initial` goes into every chunk, as repeating it changes nothing."""

    @property
    def names(self) -> tuple[str, ...]:
        return ("min", "max") if self.name == "minmax" else (self.name,)

    def start(self, chunk: Array, where: Any, origin: list[int]) -> Fields:
        if self.name == "minmax":
            return dict(zip(self.names, self.reduce(self.name, chunk), strict=True))
        return {self.name: self.reduce(self.name, chunk, where=where, **self.keywords)}

    def merge(self, states: Array) -> Fields:
        return {name: self.reduce(name, states[name]) for name in self.names}

    def finish(self, state: Array, output: int) -> Array:
        values = state[self.names[output]]
        if self.skips_nan and np.isnan(values).any():
            _warn("All-NaN slice encountered")
        return values


class Position(Partial):
    def _choose(self, x: Array, where: Any) -> tuple[Array, tuple[Array, ...], Array]:
        """Return each slice's extreme, its indices along the reduced axes, and whether there is one."""
        flat = self.reduce(self.name, x, where=where)
        along = np.unravel_index(np.maximum(flat, 0), [x.shape[axis] for axis in self.axes]) if self.axes else ()
        index = dict(enumerate(np.indices(flat.shape, sparse=True))) | dict(zip(self.axes, along, strict=True))
        return x[tuple(index.values())], along, flat >= 0

    def start(self, chunk: Array, where: Any, origin: list[int]) -> Fields:
        value, along, found = self._choose(chunk, where)
        index = np.zeros(found.shape, np.int64)
        for axis, local, first in zip(self.axes, along, origin, strict=True):
            index = index * self.shape[axis] + local + first
        return {"value": value, "index": np.where(found, index, NO_INDEX)}

    def merge(self, states: Array) -> Fields:
        values = states["value"]
        best = self._choose(values, states["index"] != NO_INDEX)[0]
        # Over several axes, an earlier chunk need not have the earlier index.
        ties = (values == best) | (values != values)
        return {"value": best, "index": self.reduce("min", states["index"], where=ties, initial=NO_INDEX)}

    def finish(self, state: Array, output: int) -> Array:
        if _core.max(state["index"], initial=0) == NO_INDEX:
            raise ValueError(f"All-NaN or fully excluded slice encountered, so {self.name} has no index to give")
        return state["index"]


class Moments(Partial):
    """Keeps averages, which stay in range where sums might not. With `mean` given, the input is already centred."""

    @property
    def deviates(self) -> bool:
        return not self.name.endswith("mean")

    def _count(self, chunk: Array, where: Any) -> Any:
        if self.skips_nan:
            where = chunk == chunk if where is True else (chunk == chunk) & where
        return math.prod(chunk.shape[a] for a in self.axes) if where is True else self.reduce("count_nonzero", where)

    def start(self, chunk: Array, where: Any, origin: list[int]) -> Fields:
        prefix = "nan" * self.skips_nan
        # A cast would lose the exact sum of integers.
        keywords = {"where": where, "dtype": None if chunk.dtype.kind in "biu" else _widest(chunk.dtype)}
        mean = self.reduce(prefix + "mean", chunk, **keywords)
        fields = {"mean": np.zeros_like(mean) if "mean" in self.keywords else mean}
        if self.deviates:
            fields["var"] = self.reduce(prefix + "var", chunk, mean=fields["mean"], **keywords)
        return fields | {"count": np.broadcast_to(self._count(chunk, where), mean.shape)}

    def merge(self, states: Array) -> Fields:
        count = self.reduce("sum", states["count"])
        weights = states["count"] / count

        def average(values: Array) -> Any:
            return self.reduce("sum", values * weights, where=states["count"] > 0)

        # The second step takes out the rounding of the weights, so that equal means give that very mean.
        rough = average(states["mean"])
        refined = rough + average(states["mean"] - rough)
        fields = {"mean": np.where(np.isfinite(refined), refined, rough)}
        if self.deviates:
            fields["var"] = average(states["var"] + (states["mean"] - fields["mean"]) ** 2)
        return fields | {"count": count}

    def finish(self, state: Array, output: int) -> Array:
        count = state["count"]
        if not self.deviates or (self.name == "mean_var" and output == 0):
            if not _core.all(count):
                _warn("Mean of empty slice")
            return np.where(count > 0, state["mean"], np.nan)
        ddof = self.keywords.get("correction", self.keywords.get("ddof", 0))
        enough = count > max(ddof, 0)
        if not _core.all(enough):
            _warn("Degrees of freedom <= 0 for slice.")
        var: Array = state["var"] * (count / np.where(enough, count - ddof, np.nan if self.skips_nan else 0))
        return np.sqrt(var) if self.name.endswith("std") else var


def kind_of(name: str) -> type[Partial]:
    if "arg" in name:
        return Position
    if name.endswith(("max", "min")):
        return Extremes
    if name.endswith(("mean", "var", "std")):
        return Moments
    return Norm if name == "vector_norm" else Total
