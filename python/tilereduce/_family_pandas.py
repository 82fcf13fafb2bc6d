"""Quantiles, weights, groups and scans of pandas objects."""

from typing import Any

import numpy as np
import pandas as pd

from tilereduce import _core
from tilereduce._family_call import Call, each
from tilereduce._family_masked import reduce_unmasked, with_nans
from tilereduce._pandas import axis_numbers, column_types, common_type, is_nullable, with_na


def _is_readable(dtype: Any) -> bool:
    return dtype.kind in "biufcm" if isinstance(dtype, np.dtype) else is_nullable(dtype)


def values_of(x: Any, dtypes: list[Any] | None = None) -> Any:
    """The elements as an array, which is masked where a nullable type has NA."""
    dtypes = dtypes or column_types(x)
    if not dtypes or not all(_is_readable(dtype) and dtype.kind != "m" for dtype in dtypes):
        return np.asarray(x)
    common = common_type(dtypes)
    if not any(map(is_nullable, dtypes)):
        return x.to_numpy(common)
    return np.ma.array(x.to_numpy(common, na_value=common.type(0)), mask=np.asarray(x.isna()))


def _with_nan_for_na(values: Any) -> Any:
    if not np.ma.is_masked(values):
        return np.asarray(values)
    return with_nans(np.asarray(values), ~values.mask)


def _check_order(call: Call) -> None:
    """Operands go by position, as in NumPy. That is hardly what is meant if they have the input's labels, reordered."""
    for key in call.keywords.keys() & {"weights", "labels", "where"}:
        operand = call.keywords[key]
        if not isinstance(operand, pd.Series | pd.DataFrame):
            continue
        along = call.axes if key != "where" and operand.ndim < call.a.ndim else range(call.a.ndim)[-operand.ndim :]
        for index, own in zip(operand.axes, (call.a.axes[axis] for axis in along), strict=False):
            if len(index) == len(own) and not index.equals(own) and index.isin(own).all() and own.isin(index).all():
                raise ValueError(f"{key} has the input's index in another order: reindex it, or pass an array")


def with_codes(call: Call) -> tuple[Call, Any]:
    """Return the call with categorical labels as integers, and the index of the groups if they have one."""
    labels = call.keywords.get("labels")
    if not isinstance(getattr(labels, "dtype", None), pd.CategoricalDtype):
        return call, None
    categories = pd.Categorical(labels)
    count = len(categories.categories)
    if call.keywords.get("groups", count) != count:
        raise ValueError(f"groups is {call.keywords['groups']}, but the labels have {count} categories")
    return call.given(labels=categories.codes, groups=count), categories.categories


def _reduce_values(call: Call, dtypes: list[Any]) -> tuple[Any, Any]:
    """Return the results and, for nullable types, which of them are NA."""
    values = values_of(call.a, dtypes)
    bare = call.of(np.asarray(values))
    if isinstance(values, np.ma.MaskedArray):
        result, lacking = reduce_unmasked(bare, np.ma.getmaskarray(values))
        op = call.operator
        has_identity = call.name == "grouped" and op and op.gives != "float" and not op.needs_elements
        return result, lacking & (not has_identity)
    if call.name != "cumsum":
        return bare.run_skipping_missing(), None
    # As pandas' method, which skips a missing value and leaves it in its place.
    result = bare.nan_form().run()
    if values.dtype.kind in "fcm" and result.dtype.kind in "fcm":
        is_there = values == values
        result = result if _core._reduce_quietly("all", is_there) else with_nans(result, is_there)
    return result, None


def _labelled(a: Any, axes: list[Any], result: Any, is_na: Any) -> Any:
    if result.ndim == 0 and not axes:
        return pd.NA if is_na else result[()]
    if result.ndim != len(axes):  # There is no place for the axes of `q` or `keepdims`.
        return result if is_na is None else np.ma.array(result, mask=np.broadcast_to(is_na, result.shape).copy())
    if is_na is not None:
        is_na = np.broadcast_to(is_na, result.shape)
    if result.ndim == 1:
        series = a._constructor if a.ndim == 1 else a._constructor_sliced
        values = result if is_na is None else with_na(result, is_na)
        return series(values, index=axes[0], name=a.name if a.ndim == 1 else None, copy=False).__finalize__(a)
    if is_na is not None:
        result = {at: with_na(result[:, at], is_na[:, at]) for at in range(result.shape[1])}
        return a._constructor(result, index=axes[0], copy=False).set_axis(axes[1], axis=1).__finalize__(a)
    return a._constructor(result, index=axes[0], columns=axes[1], copy=False).__finalize__(a)


def _reduce_labelled(call: Call, dtypes: list[Any]) -> Any:
    a, name = call.a, getattr(call.keywords.get("labels"), "name", None)
    call, groups = with_codes(call)
    result, is_na = _reduce_values(call, dtypes)
    axes = [index for axis, index in enumerate(a.axes) if call.family == "scans" or axis not in call.axes]
    if call.name == "grouped":
        place, shape = min(call.axes), (result[0] if isinstance(result, tuple) else result).shape
        axes.insert(place, (pd.RangeIndex(shape[place - len(axes) - 1]) if groups is None else groups).rename(name))
    return each(lambda part: _labelled(a, axes, np.asarray(part), is_na), result)


def _has_columns_alike(call: Call) -> bool:
    """Whether the call treats every column alike, and gives a DataFrame."""
    return not call.keywords.keys() & {"where", "mean"} and not np.ndim(call.keywords.get("q", 0))


def _reduce_by_type(call: Call, dtypes: list[Any]) -> Any:
    """Take the columns of each type apart, as a common type might round them."""
    frame = call.a
    groups = [np.flatnonzero([other == dtype for other in frame.dtypes]) for dtype in dtypes]
    order = np.argsort(np.concatenate(groups))
    results = [
        _reduce_labelled(call.of(frame.iloc[:, group]), [dtype]) for group, dtype in zip(groups, dtypes, strict=True)
    ]

    def joined(parts: Any) -> Any:
        return pd.concat(parts, axis=1).iloc[:, order]

    return tuple(map(joined, zip(*results, strict=True))) if isinstance(results[0], tuple) else joined(results)


def reduce(call: Call) -> Any:
    dtypes = column_types(call.a)
    if not all(map(_is_readable, dtypes)):
        return NotImplemented
    a = call.a if isinstance(call.a, pd.Series | pd.DataFrame) else pd.Series(call.a, copy=False)
    if call.name == "cumsum" and type(a).cumsum is not (pd.Series if a.ndim == 1 else pd.DataFrame).cumsum:
        return NotImplemented
    is_index = isinstance(call.a, pd.Index)
    call = Call(call.name, a, axis_numbers(call.keywords), call.is_quiet)
    _check_order(call)
    if call.name == "cumsum" and is_index and "out" not in call.keywords:
        return pd.Index(call.of(_with_nan_for_na(values_of(a, dtypes))).run(), name=a.name)
    if "out" in call.keywords or (call.name != "cumsum" and hasattr(np, call.name)):  # NumPy's gives a plain array.
        return call.of(_with_nan_for_na(values_of(a, dtypes))).run()
    if call.name == "cumsum":
        call = call.given(axis=call.keywords.get("axis", 0))
    if len(dtypes) > 1 and call.axes == (0,) and call.family != "weights" and _has_columns_alike(call):
        return _reduce_by_type(call, dtypes)
    return _reduce_labelled(call, dtypes)
