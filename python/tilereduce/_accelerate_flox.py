"""The seam in flox, through which xarray's `groupby` and `resample` reduce if it is installed.

Only calls like xarray's are served: the labels are numbered already, and flox is left to choose its own method.
"""

import functools
import math
from typing import Any

import numpy as np
import pandas as pd

from tilereduce._accelerate_seams import PassOn, Seam, find
from tilereduce._accelerate_xarray_arrays import (
    OTHER_ARGUMENT,
    OTHER_TYPE,
    QUANTILES,
    blank,
    check,
    check_ddof,
    compute_groups,
    is_lazy,
    serving,
)

_PARAMETERS = (
    "array, *by, func, expected_groups, sort, isbin, axis, fill_value, dtype, min_count, method, engine, reindex, "
    "finalize_kwargs"
)
# These give NaN for a group that has no numbers.
_NEED_ELEMENTS = ("mean", "var", "std", "max", "min", "median", "quantile")
_FUNCTIONS = ["count", *(prefix + name for name in ("sum", "prod", *_NEED_ELEMENTS) for prefix in ("", "nan"))]


def _is_numbered(labels: Any, groups: Any) -> bool:
    return (
        type(labels) is np.ndarray
        and labels.dtype.kind == "i"
        and isinstance(groups, pd.RangeIndex)
        and (groups.start, groups.step) == (0, 1)
        and -1 <= labels.min(initial=0) <= labels.max(initial=0) < len(groups)
    )


def _labels(array: Any, by: tuple[Any, ...], expected_groups: Any, axis: Any) -> Any:
    """One label for each combination of groups, or -1. They lie along the array's last axes."""
    if not (isinstance(expected_groups, tuple) and 0 < len(by) == len(expected_groups)):
        raise PassOn("labels that are lazy, or not numbered")
    if not all(map(_is_numbered, by, expected_groups)):
        raise PassOn("labels that are lazy, or not numbered")
    if any(not 0 < each.ndim <= array.ndim or axis != tuple(range(-each.ndim, 0)) for each in by):
        raise PassOn("labels along a dimension that is kept")
    if len(by) == 1:
        return by[0]
    combined = np.ravel_multi_index(by, tuple(map(len, expected_groups)), mode="clip")
    return np.where(functools.reduce(np.minimum, by) < 0, -1, combined)


def _empty_groups(labels: Any, shape: tuple[int, ...]) -> Any:
    return np.bincount(labels[labels >= 0], minlength=math.prod(shape)) == 0


def _options(name: str, finalize_kwargs: Any) -> dict[str, Any]:
    options = dict(finalize_kwargs or {})
    if name != "quantile":
        check_ddof(name, options)
    elif options.keys() != {"q"} or type(options["q"]) is not np.ndarray or options["q"].dtype != np.float64:
        raise PassOn(OTHER_ARGUMENT)
    return options


def _reduce(array: Any, *by: Any, func: Any, expected_groups: Any, fill_value: Any, min_count: Any, **rest: Any) -> Any:
    check(array)
    if not isinstance(func, str) or func not in _FUNCTIONS:
        raise PassOn("another function")
    own_method = "blockwise" if func in QUANTILES and rest["method"] == "blockwise" else None
    is_chosen = rest["method"] != own_method or any(rest[key] is not None for key in ("dtype", "engine", "reindex"))
    fills_nan = type(fill_value) is float and math.isnan(fill_value)
    if is_chosen or np.any(rest["isbin"]) or not isinstance(min_count, int | None):
        raise PassOn(OTHER_ARGUMENT)
    name = func.removeprefix("nan")
    # With a min_count of 0, a group that has no members gives NaN, and one that has only NaNs gives the identity.
    fills_only_empty = fills_nan and min_count == 0 and name in ("sum", "prod")
    # On Dask, flox gives an empty group NaN or the identity, depending on the chunks.
    if fills_only_empty and is_lazy(array):
        raise PassOn("a sum or product of a Dask array with an empty group")
    if fills_nan != bool(min_count) and not fills_only_empty:
        raise PassOn(OTHER_ARGUMENT)
    if array.dtype.kind != "f" and (fills_nan or name != func):
        raise PassOn(OTHER_TYPE)

    labels, shape = _labels(array, by, expected_groups, rest["axis"]), tuple(map(len, expected_groups))
    if not fills_nan and (fill_value is not None or _empty_groups(labels, shape).any()):
        raise PassOn("a fill value other than NaN")
    axes = tuple(range(array.ndim - labels.ndim, array.ndim))
    reduce = functools.partial(compute_groups, array, labels, axes, math.prod(shape))
    result = reduce("nancount" if func == "count" else func, **_options(name, rest["finalize_kwargs"]))
    if min_count and (min_count > 1 or name not in _NEED_ELEMENTS):
        counts = result if func == "count" else reduce("nancount")
        result = blank(result.astype(np.result_type(result.dtype, np.nan)), counts < min_count)
    if fills_only_empty:
        result = blank(result, _empty_groups(labels, shape))
    return result.reshape(result.shape[:-1] + shape), *expected_groups


def seams() -> list[Seam]:
    return [Seam("flox.groupby_reduce", find("flox.core", "groupby_reduce", _PARAMETERS), serving(_reduce))]
