"""pandas objects. NumPy calls their methods, which skip missing values and keep labels, and converts them otherwise."""

from typing import Any

import numpy as np
import pandas as pd

from tilereduce import _core
from tilereduce._masked import reduce_unmasked
from tilereduce._missing import skip_missing
from tilereduce._subclasses import overrides
from tilereduce._tables import Operator

NULLABLE = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)
# pandas has no method of these names. NumPy's ptp keeps labels through its ufuncs, and it has no nancount.
_ALSO_LABELLED = ("ptp", "nancount")
_AXES = {"index": 0, "rows": 0, "columns": 1}


def axis_numbers(keywords: dict[str, Any]) -> dict[str, Any]:
    axis = keywords.get("axis")
    return keywords | {"axis": _AXES.get(axis, axis)} if isinstance(axis, str) else keywords


def is_nullable(dtype: Any) -> bool:
    return not isinstance(dtype, np.dtype) and issubclass(dtype.construct_array_type(), NULLABLE)


def with_na(values: Any, is_na: Any) -> Any:
    """A nullable array of the values, which are a vector."""
    kind = values.dtype.kind
    array = (
        pd.arrays.BooleanArray if kind == "b" else pd.arrays.FloatingArray if kind == "f" else pd.arrays.IntegerArray
    )
    return array(values, is_na | (values != values))


def column_types(a: Any) -> list[Any]:
    """The distinct types of the columns."""
    return [a.dtype] if a.ndim == 1 else list(dict.fromkeys(a.dtypes.tolist()))


def _is_readable(op: Operator, dtype: Any) -> bool:
    if isinstance(dtype, np.dtype):
        return dtype.kind in "biufc" or (dtype.kind == "m" and op.name == "mean")
    return is_nullable(dtype)


def _readable_types(op: Operator, a: Any) -> list[Any]:
    """The distinct types of the columns, or none if pandas must reduce them itself."""
    base = pd.DataFrame if isinstance(a, pd.DataFrame) else pd.Series
    if not isinstance(a, base) or overrides(op, type(a), base):
        return []
    dtypes = column_types(a)
    return dtypes if all(_is_readable(op, dtype) for dtype in dtypes) else []


def common_type(dtypes: list[Any]) -> np.dtype[Any]:
    return np.result_type(*(getattr(dtype, "numpy_dtype", dtype) for dtype in dtypes))


def _reduce_by_type(op: Operator, frame: Any, dtypes: list[Any], keywords: dict[str, Any]) -> Any:
    """Reduce the columns of each type apart, as a common type might round them."""
    groups = [np.flatnonzero([other == dtype for other in frame.dtypes]) for dtype in dtypes]
    parts = [getattr(_core, op.name)(frame.iloc[:, group], **keywords) for group in groups]
    return pd.concat(parts).iloc[np.argsort(np.concatenate(groups))]


def _reduce_values(op: Operator, a: Any, dtypes: list[Any], keywords: dict[str, Any]) -> Any:
    """Return the results and, for nullable types, which of them are NA; or NotImplemented."""
    common = common_type(dtypes)
    if common == np.float16 and op.name in ("sum", "mean"):  # as pandas does
        keywords = {"dtype": np.float64} | keywords
    if all(isinstance(dtype, np.dtype) for dtype in dtypes):
        result = skip_missing(op, a.to_numpy(common), keywords)
        if result is NotImplemented:
            return NotImplemented
        if op.takes_ddof and common.kind in "biu":  # where only too few elements give inf
            np.copyto(result, np.nan, where=np.isinf(result))
        return np.asarray(result), None
    if "out" in keywords:
        return NotImplemented
    is_na = a.isna().to_numpy()
    outcome = reduce_unmasked(op, a.to_numpy(common, na_value=common.type(0)), is_na, keywords)
    if outcome is NotImplemented or (op.indexes and outcome[1].any()):  # for which pandas has an error
        return NotImplemented
    if op.name == "ptp":
        return outcome[0], _core._reduce_quietly("any", is_na, **keywords)
    if op.name == "nancount":
        return outcome[0], None
    return outcome[0], outcome[1] & (not op.is_total)


def _label(op: Operator, a: Any, result: Any, is_na: Any, keywords: dict[str, Any]) -> Any:
    if result.ndim == 0:
        return pd.NA if is_na else pd.Timedelta(result[()]) if result.dtype.kind == "m" else result[()]
    if result.ndim == a.ndim:
        return result if is_na is None else np.ma.array(result, mask=is_na)
    if is_na is not None:
        result = with_na(result, is_na)
    (axis,) = np.ravel(keywords["axis"])
    return a._constructor_sliced(result, index=a.axes[1 - axis % 2], copy=False).__finalize__(a, method=op.name)


def unwrap(op: Operator, a: Any, where: Any) -> Any:
    """For an Accumulator: the data, `where` for it, and whether to skip NaN. Unreadable data is None."""
    if isinstance(a, (*NULLABLE, pd.Index)):
        a = pd.Series(a, copy=False)
    dtypes = _readable_types(op, a)
    if not dtypes:
        return None, where, False
    common = common_type(dtypes)
    if all(isinstance(dtype, np.dtype) for dtype in dtypes):
        return a.to_numpy(common), where, hasattr(type(a), op.outputs[0])
    return np.ma.array(a.to_numpy(common, na_value=common.type(0)), mask=a.isna().to_numpy()), where, False


def labels(a: Any) -> list[tuple[Any, Any]]:
    """For an Accumulator: the name and the labels of each axis."""
    return [(None, index) for index in getattr(a, "axes", [None])]


def reduce(op: Operator, a: Any, keywords: dict[str, Any]) -> Any:
    if not hasattr(type(a), op.name) and not (op.name in _ALSO_LABELLED and isinstance(a, pd.Series | pd.DataFrame)):
        return getattr(_core, op.name)(np.asarray(a), **keywords)
    if isinstance(a, NULLABLE):
        a = pd.Series(a, copy=False)
    dtypes = _readable_types(op, a)
    if not dtypes or not a.size:
        return NotImplemented
    keywords = axis_numbers(keywords)

    if len(dtypes) > 1:
        if keywords.get("axis") in (0, -2, (0,), (-2,)) and not keywords.keys() & {"where", "mean", "out", "keepdims"}:
            return _reduce_by_type(op, a, dtypes, keywords)
        if any(dtype.kind == "m" for dtype in dtypes):
            return NotImplemented
    outcome = _reduce_values(op, a, dtypes, keywords)
    if outcome is NotImplemented:
        return NotImplemented
    return keywords["out"] if "out" in keywords else _label(op, a, outcome[0], outcome[1], keywords)
