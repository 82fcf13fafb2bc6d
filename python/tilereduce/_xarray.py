"""xarray's DataArray and Variable, whose methods skip NaN and keep the labels."""

from typing import Any

import numpy as np
import xarray as xr

from tilereduce import _core
from tilereduce._missing import skip_missing
from tilereduce._subclasses import overrides
from tilereduce._tables import NAN_FORMS, Operator


def axis_numbers(a: Any, keywords: dict[str, Any]) -> dict[str, Any]:
    """`axis` may name dimensions."""
    axis = keywords.get("axis")
    if isinstance(axis, tuple):
        return keywords | {"axis": tuple(a.get_axis_num(each) if isinstance(each, str) else each for each in axis)}
    return keywords | {"axis": a.get_axis_num(axis)} if isinstance(axis, str) else keywords


def line_up(operand: Any, a: Any, role: str) -> Any:
    """A labelled operand lines up with `a` by the names of its dimensions. Its data then has the rank of `a`."""
    if not isinstance(operand, xr.DataArray | xr.Variable):
        return operand
    if not set(operand.dims) <= set(a.dims):
        raise ValueError(f"{role} has the dimensions {operand.dims}, but the input has {a.dims}")
    own = getattr(a, "indexes", {})
    for name, index in getattr(operand, "indexes", {}).items():
        if name in own and not index.equals(own[name]):
            raise ValueError(f"{role} and the input have different coordinates along {name!r}: align them first")
    operand = getattr(operand, "variable", operand).set_dims(a.dims)
    return operand.values if a.chunks is None else operand.data


def holds_numpy(a: Any) -> bool:
    """The other arrays that xarray can hold, such as CuPy's or those with units, decide for themselves."""
    return type(getattr(a.data, "_meta", a.data)) is np.ndarray


def _is_readable(op: Operator, a: Any) -> bool:
    if overrides(op, type(a), xr.DataArray if isinstance(a, xr.DataArray) else xr.Variable) or not holds_numpy(a):
        return False
    return a.dtype.kind in "biufcV" or (a.dtype.kind, op.name) == ("m", "mean")


def unwrap(op: Operator, a: Any, where: Any) -> Any:
    """For an Accumulator: the data, `where` for it, and whether to skip NaN. Unreadable data is None."""
    return a.data if _is_readable(op, a) else None, line_up(where, a, "where"), op.outputs[0] in NAN_FORMS


def labels(a: Any) -> list[tuple[Any, Any]]:
    """For an Accumulator: the name and the labels of each axis."""
    indexes = getattr(a, "indexes", {})
    return [(name, indexes.get(name)) for name in a.dims]


def reduce(op: Operator, a: Any, keywords: dict[str, Any]) -> Any:
    if not _is_readable(op, a):
        return NotImplemented
    data = a.data
    keywords = axis_numbers(a, keywords) | {
        key: line_up(keywords[key], a, key) for key in keywords.keys() & {"where", "mean"}
    }

    # These are the operators for which NumPy would call a method of xarray's, or a ufunc, and one that it lacks.
    is_labelled = (
        hasattr(np.ndarray, op.name) or op.name in ("logsumexp", "ptp", "nancount")
    ) and "out" not in keywords
    # xarray puts the reduced dimensions back itself.
    keepdims = is_labelled and keywords.pop("keepdims", False)
    result = skip_missing(op, data, keywords) if op.name in NAN_FORMS else getattr(_core, op.name)(data, **keywords)
    if result is NotImplemented or "out" in keywords:
        return result
    if is_labelled:
        return a.reduce(lambda *_, **__: result, axis=keywords.get("axis"), keepdims=keepdims)
    return result if a.chunks is None else result.compute()
