"""Calls of the functions that are no operators, when the extension cannot take them as they are.

Each step below takes one thing off a call (labels, a mask, a subclass, complex numbers), makes the call again, and puts
that thing back on the result.
"""

import functools
import importlib
from types import ModuleType
from typing import Any

import numpy as np

from tilereduce import _subclasses
from tilereduce._fallback import adapter_for
from tilereduce._family_call import Call, each, is_lazy
from tilereduce._glue import as_numpy, takes_over_numpy

_OPERANDS = ("weights", "labels", "where")


@functools.cache
def _module(name: str) -> ModuleType:
    return importlib.import_module(f"tilereduce.{name}")


def _is_plain(value: object) -> bool:
    return type(value) in (np.ndarray, np.memmap)


def _bare(operand: Any) -> Any:
    """A plain, masked or Dask array; or the operand itself, if its class has a say in the result."""
    adapter = adapter_for(operand)
    if adapter == "_xarray":
        operand = operand.data
    elif adapter == "_pandas":
        operand = _module("_family_pandas").values_of(operand)
    if takes_over_numpy(operand):
        return operand
    operand = as_numpy(operand)
    return operand if np.ma.is_masked(operand) else np.asarray(operand)


def _signed(labels: Any) -> Any:
    """The labels in a type that has -1. One that is too large for int64 stays too large for any count of groups."""
    if labels.dtype.kind not in "bu":
        return labels
    if labels.itemsize < 8:
        return labels.astype(np.promote_types(labels.dtype, np.int8))
    return np.minimum(labels, np.iinfo(np.int64).max).astype(np.int64)


def _with_bare_operands(call: Call) -> Call:
    """An element whose weight, label or `where` is masked is left out."""
    if adapter_for(call.keywords.get("labels")) == "_pandas":
        call = _module("_family_pandas").with_codes(call)[0]
    call = call.given(**{key: _bare(call.keywords[key]) for key in _OPERANDS if key in call.keywords})
    weights, labels, where = map(call.keywords.get, _OPERANDS)
    if isinstance(where, np.ma.MaskedArray):
        call = call.given(where=np.asarray(where.filled(False)))
    if isinstance(labels, np.ma.MaskedArray):
        call = call.given(labels=np.asarray(_signed(labels).filled(-1)))
    if isinstance(weights, np.ma.MaskedArray):
        call = call.given(weights=np.asarray(weights)).only(call.spread(~weights.mask))
    return call


def _reduce_lazily(call: Call) -> Any:
    import dask.array as da

    if call.a.dtype.kind == "c":
        return _module("_family_complex").reduce(call)
    return _module(f"_dask_{call.family}").reduce(call.name, da.asanyarray(call.a), dict(call.keywords))


def _reduce_subclass(call: Call) -> Any:
    if not _subclasses.leaves_to_numpy(call.a, call.name):
        return NotImplemented
    result = call.of(np.asarray(call.a)).run()
    if "out" in call.keywords:
        return result
    return each(lambda part: _subclasses.rewrap(call.a, part, call.keywords.get("axis")), result)


def _reduce_bare(call: Call, is_changed: bool) -> Any:
    """The input and the operands are NumPy's or Dask's, or have a say in the result."""
    operands = [call.a, *(call.keywords[key] for key in _OPERANDS if key in call.keywords)]
    if any(takes_over_numpy(operand) and not is_lazy(operand) for operand in operands):
        return NotImplemented
    if any(map(is_lazy, operands)):
        return _reduce_lazily(call)
    if not isinstance(call.keywords.get("out"), np.ndarray | None) or takes_over_numpy(call.keywords.get("out")):
        return NotImplemented
    if isinstance(call.a, np.ma.MaskedArray):
        return _module("_family_masked").reduce(call)
    if not _is_plain(call.a):
        return _reduce_subclass(call)
    if call.a.dtype.kind in "cm":
        return _module("_family_complex" if call.a.dtype.kind == "c" else "_family_timedeltas").reduce(call)
    return call.run() if is_changed else NotImplemented


def _leave_to_numpy(call: Call) -> Any:
    # NumPy's median and average ignore a mask, and its quantiles are wrong beside one.
    is_masked = isinstance(call.a, np.ma.MaskedArray) and not takes_over_numpy(call.a.data)
    function = getattr(np.ma if is_masked else np, call.name, None)
    if function is None or "where" in call.keywords:
        operands = {"a": call.a} | {key: call.keywords[key] for key in (*_OPERANDS, "out") if key in call.keywords}
        kinds = ", ".join(f"{key}: {type(x).__name__} of {getattr(x, 'dtype', '?')}" for key, x in operands.items())
        what = f"{call.name} {call.statistic}" if "op" in call.keywords else call.name
        raise TypeError(f"neither tilereduce nor NumPy has a {what} for these arguments ({kinds})")
    return function(call.a, **call.keywords)


def take_over(call: Call) -> Any:
    adapter = adapter_for(call.a)
    if adapter in ("_pandas", "_xarray"):
        result = _module(f"_family{adapter}").reduce(call)
    elif not adapter and (takes_over_numpy(call.a) or (hasattr(call.a, call.name) and hasattr(np.ndarray, call.name))):
        result = NotImplemented  # NumPy's function would ask the object.
    else:
        is_changed = not adapter or any(not _is_plain(call.keywords[key]) for key in call.keywords.keys() & _OPERANDS)
        call = _with_bare_operands(call if adapter else call.of(as_numpy(call.a)))
        result = _reduce_bare(call, is_changed)
    return _leave_to_numpy(call) if result is NotImplemented else result


def reduce(name: str, keywords: dict[str, Any]) -> Any:
    if isinstance(keywords.get("axis"), list):
        keywords["axis"] = tuple(keywords["axis"])
    return take_over(Call(name, keywords.pop("a"), keywords))


def reduce_quietly(name: str, a: Any, **keywords: Any) -> Any:
    """For a Dask task: a chunk's result as an array, with no warning about slices that have too few elements."""
    return Call(name, a, keywords, is_quiet=True).run()
