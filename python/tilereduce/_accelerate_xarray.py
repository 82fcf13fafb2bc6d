"""The seams in xarray. Each lies as near to the bare data as it can, so that xarray does the labelling.

Reductions, `coarsen`, `quantile` and `cumsum` end in functions of arrays. `weighted` and `groupby` make products and
groups of the data first, so they are served before that. With flox, `groupby` and `resample` reach _accelerate_flox.
"""

import functools
import operator
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import xarray as xr
from xarray.core import duck_array_ops
from xarray.core.groupby import GroupBy
from xarray.core.options import OPTIONS
from xarray.core.resample import RESAMPLE_DIM, Resample
from xarray.core.utils import module_available, parse_dims_as_set
from xarray.groupers import BinGrouper, SeasonGrouper, SeasonResampler, TimeResampler, UniqueGrouper

from tilereduce._accelerate_seams import PassOn, Seam, find
from tilereduce._accelerate_xarray_arrays import (
    OTHER_ARGUMENT,
    OTHER_TYPE,
    blank,
    check,
    check_ddof,
    compute,
    compute_groups,
    is_lazy,
    serving,
)
from tilereduce._accumulator import Accumulator

_STATISTICS = ("sum", "prod", "mean", "var", "std", "max", "min", "median")
_GROUP_STATISTICS = {getattr(duck_array_ops, name): name for name in (*_STATISTICS, "count")}
# The labels of another grouper might not say all that it does.
_GROUPERS = (UniqueGrouper, BinGrouper, TimeResampler, SeasonGrouper, SeasonResampler)


def _uses(helper: str) -> bool:
    return bool(OPTIONS[f"use_{helper}"] and module_available(helper))


def _skips_nan(data: Any, skipna: Any) -> bool:
    return bool(data.dtype.kind == "f" if skipna is None else skipna)


def _is_widened(name: str, data: Any, axis: Any) -> bool:
    """Whether xarray's nan form gives float64 for float32, as numbagg's median and Bottleneck's scalars are."""
    if is_lazy(data):  # Dask asks numbagg, whatever xarray's options are.
        return name == "median" and bool(module_available("numbagg"))
    if _uses("numbagg"):
        return name == "median"
    takes_all = axis is None or (np.size(axis) == data.ndim and (name == "median" or not isinstance(axis, tuple)))
    return name in ("mean", "var", "std", "max", "min", "median") and _uses("bottleneck") and takes_all


def _statistic(name: str, data: Any, axis: Any, keywords: dict[str, Any], reduce: Callable[..., Any]) -> Any:
    """What xarray's function of this name gives. `reduce` applies one of tilereduce's to the data, by its name."""
    if name == "count" and not keywords:
        return reduce("nancount")
    skips_nan = _skips_nan(data, keywords.pop("skipna", None))
    min_count = keywords.pop("min_count", None) if name in ("sum", "prod") else None
    if name == "count" or not isinstance(min_count, int | None):
        raise PassOn(OTHER_ARGUMENT)
    check_ddof(name, keywords)
    if (skips_nan and data.dtype.kind != "f") or (name == "median" and data.dtype.kind == "b"):
        raise PassOn(OTHER_TYPE)
    if not skips_nan:
        return reduce(name, **keywords)
    if data.dtype == np.float32 and _is_widened(name, data, axis):
        if name == "median":
            return reduce("nanquantile", q=np.float64(0.5))
        return reduce(f"nan{name}", **keywords).astype(np.float64)
    result = reduce(f"nan{name}", **keywords)
    return blank(result, reduce("nancount") < min_count) if min_count else result


def _reduce(name: str, values: Any, axis: Any, skipna: Any = None, **keywords: Any) -> Any:
    check(values)
    for unset in ("dtype", "out"):  # NumPy's functions pass these to a DataArray's methods.
        if keywords.get(unset) is None:
            keywords.pop(unset, None)
    if name != "count":
        keywords["skipna"] = skipna
        if not (is_lazy(values) or _skips_nan(values, skipna)):
            raise PassOn("it calls NumPy, which is served in turn")
    if not isinstance(axis, int | None) and (not isinstance(axis, tuple) or not axis or name.startswith("arg")):
        raise PassOn(OTHER_ARGUMENT)
    if name == "median" and is_lazy(values) and (axis is None or np.size(axis) == values.ndim):
        raise PassOn("the median of a whole Dask array")
    reduce = functools.partial(compute, data=values, axis=axis, is_quiet=not name.startswith("arg"))
    return _statistic(name, values, axis, keywords, reduce)


def _nanquantile(values: Any, axis: Any, **keywords: Any) -> Any:
    check(values)
    if values.dtype.kind == "b" or not axis or keywords.keys() != {"q", "method"} or np.ndim(keywords["q"]) != 1:
        raise PassOn(OTHER_ARGUMENT)
    # NumPy warns of a slice of only NaNs, and numbagg and Dask do not.
    is_quiet = is_lazy(values) or (_uses("numbagg") and keywords["method"] == "linear")
    return compute("nanquantile", values, is_quiet=is_quiet, axis=axis, **keywords)


def _weigh(reduce: Callable[..., Any], array: Any, weights: Any, dim: Any) -> Any:
    """Align and label as xarray's `dot` does. `reduce` is given the data, its axes, and weights of the same shape."""
    if not set(weights.dims) <= set(array.dims) or (is_lazy(weights.data) and not is_lazy(array.data)):
        raise PassOn("weights with more dimensions or chunks than the data")
    dims = parse_dims_as_set(... if dim is None else dim, set(array.dims), check_exists=False)
    if not dims or not dims <= set(array.dims):
        raise PassOn(OTHER_ARGUMENT)

    def reduce_bare(data: Any, factors: Any) -> Any:
        check(data)
        check(factors)
        spread = factors[tuple(slice(None) if each in weights.dims else None for each in array.dims)]
        return reduce(data, tuple(sorted(array.get_axis_num(dims))), np.broadcast_to(spread, data.shape))

    return xr.apply_ufunc(
        reduce_bare,
        array,
        weights,
        input_core_dims=[array.dims, [each for each in array.dims if each in weights.dims]],
        output_core_dims=[[each for each in array.dims if each not in dims]],
        join="exact" if OPTIONS["arithmetic_join"] == "exact" else "inner",
        dask="allowed",
    )


def _weighted_mean(weighted: Any, array: Any, dim: Any, skipna: Any) -> Any:
    weights = weighted.weights
    if weights.dtype in (bool, np.int32, np.int64) and array.dtype != bool:
        weights = weights.astype(np.float64)  # the type that xarray gives their sum
    if weights.dtype.kind != "f":
        raise PassOn(OTHER_TYPE)

    def average(data: Any, axes: tuple[int, ...], factors: Any) -> Any:
        means = compute("nanaverage" if _skips_nan(data, skipna) else "average", data, axis=axes, weights=factors)
        return means.astype(np.result_type(data.dtype, factors.dtype), copy=False)

    return _weigh(average, array, weights, dim)


def _weighted_sum(array: Any, weights: Any, dim: Any, skipna: Any) -> Any:
    if weights.dtype.kind != "f":
        raise PassOn(OTHER_TYPE)
    if is_lazy(array.data):
        raise PassOn("a weighted sum of a Dask array")

    def add(data: Any, axes: tuple[int, ...], factors: Any) -> Any:
        sums = Accumulator("nansum" if _skips_nan(data, skipna) else "sum", axis=axes)
        sums.update(data, weights=factors)
        return sums.result().astype(np.result_type(data.dtype, factors.dtype), copy=False)

    return _weigh(add, array, weights, dim)


def _reduce_variable(
    groups: Any, name: str, variable: Any, dims: Any, keep_attrs: bool, labels: Any, keywords: dict[str, Any]
) -> Any:
    """The groups' results for one variable, with their dimension first, as xarray's `concat` would put it."""
    data, group_dim, (new_dim,) = variable.data, groups._group_dim, groups.encoded.unique_coord.dims
    reduced = [each for each in variable.dims if dims is ... or each in dims]
    kept = [each for each in variable.dims if each not in reduced]
    if group_dim not in reduced or new_dim in kept:
        raise PassOn("a variable that is not reduced along the groups")
    check(data)
    axes = variable.get_axis_num(reduced)
    labels = labels[tuple(slice(None) if each == group_dim else None for each in reduced)]
    reduce = functools.partial(compute_groups, data, labels, axes, groups.encoded.unique_coord.size)
    result = _statistic(name, data, None if dims is ... else axes if axes[1:] else axes[0], dict(keywords), reduce)
    return xr.Variable([new_dim, *kept], np.moveaxis(result, axes[0], 0), variable.attrs if keep_attrs else None)


def _reduce_groups(
    groups: Any, func: Any, dim: Any, *, axis: Any, keep_attrs: Any, shortcut: Any, **keywords: Any
) -> Any:
    """Without flox, xarray would copy and reduce each group in turn."""
    name, whole = _GROUP_STATISTICS.get(func) if isinstance(func, Hashable) else None, groups._obj
    if name is None or groups._by_chunked or any(type(each.grouper) not in _GROUPERS for each in groups.groupers):
        raise PassOn("another function or grouper, or lazy labels")
    dims = [groups._group_dim] if dim is None else [dim] if isinstance(dim, str) else dim
    is_known = dims is ... or (isinstance(dims, list | tuple) and all(each in whole.dims for each in dims))
    if not is_known or axis is not None or not shortcut:
        raise PassOn(OTHER_ARGUMENT)
    keep_attrs = OPTIONS["keep_attrs"] is not False if keep_attrs is None else keep_attrs

    # Only the groups that have members are reduced. xarray adds the others, below.
    codes = groups.group1d.data
    present = np.flatnonzero(np.bincount(codes[codes >= 0]))
    if not 0 < len(present) == groups.encoded.unique_coord.size:
        raise PassOn("labels that do not match the groups")
    labels = np.where(codes >= 0, np.searchsorted(present, codes), -1)

    if isinstance(whole, xr.DataArray):
        variable = _reduce_variable(groups, name, whole.variable, dims, keep_attrs, labels, keywords)
        result = groups._restore_dim_order(whole._replace_maybe_drop_dims(variable))
    else:
        keywords.pop("numeric_only", None)
        variables = {
            key: _reduce_variable(groups, name, whole.variables[key], dims, keep_attrs, labels, keywords)
            for key in whole.data_vars
        }
        result = whole.drop_dims(list(whole.dims if dims is ... else dims)).assign(variables)
        result.attrs = whole.attrs if keep_attrs else {}
    result = groups._maybe_reindex(groups._maybe_unstack(result.assign_coords(groups.encoded.coords)))
    if isinstance(groups, Resample):
        return result.drop_vars(groups._dim, errors="ignore").rename({RESAMPLE_DIM: groups._dim})
    return result


def seams() -> list[Seam]:
    def seam(label: str, module: str, path: str, parameters: str, serve: Any, *first: Any) -> Seam:
        return Seam(f"xarray.{label}", find(f"xarray.{module}", path, parameters), serving(serve, *first))

    # If a name that _reduce_groups needs has gone, this raises, and a user's call does not.
    operator.attrgetter("_obj", "_group_dim", "_by_chunked", "group1d", "groupers", "encoded")(GroupBy)
    operator.attrgetter("_restore_dim_order", "_maybe_unstack", "_maybe_reindex")(GroupBy)
    operator.attrgetter("_replace_maybe_drop_dims")(xr.DataArray)

    paths = {name: name for name in (*_STATISTICS, "argmax", "argmin")} | {"mean": "_mean", "cumsum": "cumsum_1d"}
    of_groups = "self, func, dim, *, axis, keep_attrs, shortcut, **kwargs"
    return [
        *(
            seam(name, "core.duck_array_ops", path, "values, axis, skipna, **kwargs", _reduce, name)
            for name, path in paths.items()
        ),
        seam("count", "core.duck_array_ops", "count", "data, axis", _reduce, "count"),
        seam("quantile", "core.nputils", "nanquantile", "values, axis, **kwargs", _nanquantile),
        seam(
            "weighted.mean", "computation.weighted", "Weighted._weighted_mean", "self, da, dim, skipna", _weighted_mean
        ),
        seam("weighted.sum", "computation.weighted", "Weighted._reduce", "da, weights, dim, skipna", _weighted_sum),
        seam("groupby", "core.groupby", "DataArrayGroupByBase.reduce", of_groups, _reduce_groups),
        seam("groupby", "core.groupby", "DatasetGroupByBase.reduce", of_groups, _reduce_groups),
    ]
