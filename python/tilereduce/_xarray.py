"""xarray's DataArray and Variable, whose methods skip NaN and keep the labels."""

from typing import Any

import numpy as np
import xarray as xr

from tilereduce import _core
from tilereduce._missing import skip_missing
from tilereduce._subclasses import overrides
from tilereduce._tables import NAN_FORMS, Operator


def _along(operand: Any, a: Any) -> Any:
    """A labelled `where` or `mean` lines up with `a` by the names of its dimensions."""
    if isinstance(operand, xr.DataArray):
        operand = operand.variable
    if not isinstance(operand, xr.Variable):
        return operand
    operand = operand.set_dims(a.dims)
    return operand.values if a.chunks is None else operand.data


def _is_readable(op: Operator, a: Any) -> bool:
    if overrides(op, type(a), xr.DataArray if isinstance(a, xr.DataArray) else xr.Variable):
        return False
    # The other arrays that xarray can hold, such as CuPy's or those with units, decide for themselves.
    if type(getattr(a.data, "_meta", a.data)) is not np.ndarray:
        return False
    return a.dtype.kind in "biufcV" or (a.dtype.kind, op.name) == ("m", "mean")


def unwrap(op: Operator, a: Any, where: Any) -> Any:
    """For an Accumulator: the data, `where` for it, and whether to skip NaN. Unreadable data is None."""
    return a.data if _is_readable(op, a) else None, _along(where, a), op.outputs[0] in NAN_FORMS


def labels(a: Any) -> list[tuple[Any, Any]]:
    """For an Accumulator: the name and the labels of each axis."""
    indexes = getattr(a, "indexes", {})
    return [(name, indexes.get(name)) for name in a.dims]


def reduce(op: Operator, a: Any, keywords: dict[str, Any]) -> Any:
    if not _is_readable(op, a):
        return NotImplemented
    data = a.data
    keywords = keywords | {key: _along(keywords[key], a) for key in keywords.keys() & {"where", "mean"}}

    # These are the operators for which NumPy would call a method of xarray's, or a ufunc.
    is_labelled = (hasattr(np.ndarray, op.name) or op.name == "logsumexp") and "out" not in keywords
    # xarray puts the reduced dimensions back itself.
    keepdims = is_labelled and keywords.pop("keepdims", False)
    result = skip_missing(op, data, keywords) if op.name in NAN_FORMS else getattr(_core, op.name)(data, **keywords)
    if result is NotImplemented or "out" in keywords:
        return result
    if is_labelled:
        return a.reduce(lambda *_, **__: result, axis=keywords.get("axis"), keepdims=keepdims)
    return result if a.chunks is None else result.compute()
