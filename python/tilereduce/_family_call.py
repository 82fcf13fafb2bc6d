"""A call of a function that is no operator, on its way through the modules that each take one container off it."""

import importlib
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from tilereduce import _core
from tilereduce._fallback import adapter_for
from tilereduce._glue import convert_operand
from tilereduce._masked import neutral_initial
from tilereduce._tables import OPERATORS, Operator


def is_lazy(value: object) -> bool:
    return adapter_for(value) == "_dask"


class Call(NamedTuple):
    name: str
    a: Any
    keywords: dict[str, Any]  # the other arguments, but for those that have their defaults
    is_quiet: bool = False  # too few elements draw no warning or error, and a result with no axes is an array

    @property
    def family(self) -> str:
        return _core._families[self.name]

    @property
    def statistic(self) -> str:
        """The name of what is computed: the `op` of `grouped` and `moving`, and otherwise the function's own."""
        return str(self.keywords.get("op", self.name))

    @property
    def plain_statistic(self) -> str:
        return self.operator.plain if self.operator else self.statistic.removeprefix("nan")

    @property
    def operator(self) -> Operator | None:
        return OPERATORS.get(self.statistic)

    @property
    def skips_nan(self) -> bool:
        return self.statistic.startswith("nan")

    @property
    def axes(self) -> tuple[int, ...]:
        """The axes to work along, in the order given, and none negative."""
        axis = self.keywords.get("axis")
        return tuple(range(self.a.ndim)) if axis is None else normalize_axis_tuple(axis, self.a.ndim)

    def of(self, a: Any) -> "Call":
        return Call(self.name, a, self.keywords, self.is_quiet)

    def given(self, **keywords: Any) -> "Call":
        return Call(self.name, self.a, self.keywords | keywords, self.is_quiet)

    def without(self, *names: str) -> "Call":
        return Call(self.name, self.a, {key: x for key, x in self.keywords.items() if key not in names}, self.is_quiet)

    def quietly(self) -> "Call":
        return Call(self.name, self.a, self.keywords, True)

    def computing(self, statistic: str) -> "Call":
        return self.given(op=statistic) if "op" in self.keywords else self._replace(name=statistic)

    def nan_form(self) -> "Call":
        """The same call, skipping NaN if its statistic has a form that does."""
        name = f"nan{self.statistic}"
        return self.computing(name) if name in OPERATORS or name in _core._families else self

    def only(self, included: Any) -> "Call":
        """The same call with a narrower `where`. An extreme gets the `initial` that a mask makes it need."""
        if "where" in self.keywords:
            where = self.keywords["where"]
            return self.given(where=included & (where if is_lazy(where) else convert_operand(where)))
        call = self.given(where=included)
        if self.operator and "initial" not in self.keywords:
            return call.given(**neutral_initial(self.operator, self.a.dtype))
        return call

    def spread(self, weights: Any) -> Any:
        """Weights, or their mask, in a shape that broadcasts to the input. NumPy's may have that of the axes alone."""
        axes, shape = self.axes, self.a.shape
        if weights.shape == shape or weights.shape != tuple(shape[axis] for axis in axes):
            return weights
        index = tuple(slice(None) if axis in axes else None for axis in range(len(shape)))
        return weights.transpose(np.argsort(axes).tolist())[index]

    def run(self) -> Any:
        if not self.is_quiet:
            return getattr(_core, self.name)(a=self.a, **self.keywords)
        result = _core._reduce_quietly(self.name, a=self.a, **self.keywords)
        if result is NotImplemented:
            return importlib.import_module("tilereduce._families").take_over(self)
        return result

    def run_skipping_missing(self) -> Any:
        """As pandas and xarray mean it: NaN and NaT are left out, and a result that has only those draws no warning."""
        op = self.operator
        call = self if op and op.indexes else self.quietly()
        if self.a.dtype.kind in "biu":
            return call.run()
        if call.nan_form().skips_nan or self.name == "moving":
            return call.nan_form().run()
        if self.statistic == "minmax":  # Neither this nor ptp takes a mask.
            return call.computing("nanmin").run(), call.computing("nanmax").run()
        if self.statistic == "ptp":
            low, high = call.computing("minmax").without("fill_value").run_skipping_missing()
            distance = getattr(_core, self.statistic)(np.stack([low, high]), axis=0)
            return np.where(low == low, distance, self.keywords.get("fill_value", distance))
        return call.only(self.a == self.a).run()

    def finished(self, result: Any) -> Any:
        """The array that the call gives for `result`: a scalar if that has no axes, or `out` once that is filled."""
        if "out" not in self.keywords:
            return result if self.is_quiet or result.ndim else result[()]
        out = self.keywords["out"]
        if out.shape != result.shape:
            raise ValueError(f"out has shape {out.shape}, but the result has shape {result.shape}")
        with np.errstate(all="ignore"):
            np.copyto(out, result, casting="unsafe")
        return out


def each(function: Any, result: Any) -> Any:
    """Apply a function to a result, or to both of a pair."""
    return tuple(map(function, result)) if isinstance(result, tuple) else function(result)
