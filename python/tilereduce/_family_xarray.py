"""Quantiles, weights, groups and scans of xarray's DataArray and Variable."""

from typing import Any

import numpy as np
import xarray as xr

from tilereduce._family_call import Call, each, is_lazy
from tilereduce._xarray import axis_numbers, holds_numpy, line_up


def _lined_up(call: Call) -> Call:
    """The call on the bare data. Labelled operands are lined up by the names of their dimensions."""
    a, keywords = call.a, axis_numbers(call.a, call.keywords)
    call = Call(call.name, a.data, keywords, call.is_quiet)
    if "where" in keywords:
        call = call.given(where=line_up(keywords["where"], a, "where"))
    if isinstance(keywords.get("weights"), xr.DataArray | xr.Variable):
        call = call.given(weights=np.broadcast_to(line_up(keywords["weights"], a, "weights"), a.shape))
    labels = keywords.get("labels")
    if isinstance(labels, xr.DataArray | xr.Variable):
        spread = line_up(labels, a, "labels")
        # The labels say which dimensions are grouped, unless `axis` is more than its default.
        own = sorted(a.get_axis_num(labels.dims))
        axes = own if keywords["axis"] == 0 else sorted(call.axes)
        if not set(own) <= set(axes):
            raise ValueError(f"labels has the dimensions {labels.dims}, but axis is {keywords['axis']}")
        spread = spread[tuple(slice(None) if axis in axes else 0 for axis in range(a.ndim))]
        call = call.given(axis=tuple(axes), labels=np.broadcast_to(spread, tuple(a.shape[axis] for axis in axes)))
    return call


def _with_dimension(a: Any, reduced: list[Any], name: Any, result: Any, q: Any) -> Any:
    """`result` has the dimension `name` in the place of the first reduced one, after that of `q` if it has one."""
    dims = [name if dim == reduced[0] else dim for dim in a.dims if dim not in reduced[1:]]
    leading = ["quantile"] * (result.ndim - len(dims))
    if isinstance(a, xr.Variable):
        return xr.Variable(leading + dims, result, a.attrs)
    coords = {key: x.variable for key, x in a.coords.items() if not set(x.dims) & set(reduced)}
    coords[name] = np.arange(result.shape[len(leading) + dims.index(name)])
    labelled = xr.DataArray(result, coords | dict.fromkeys(leading, q), leading + dims, attrs=a.attrs)
    labelled.name = a.name  # Given None, the constructor would take a Dask array's own name.
    return labelled


def _groups(call: Call, bare: Call) -> Any:
    a, reduced = call.a, [call.a.dims[axis] for axis in sorted(bare.axes)]
    name = getattr(call.keywords["labels"], "name", None) or "group"
    while name in a.dims and name not in reduced:
        name = f"{name}_group"
    q = call.keywords.get("q")
    return each(lambda part: _with_dimension(a, reduced, name, part, q), bare.run_skipping_missing())


def _running_totals(a: Any, bare: Call) -> Any:
    """As xarray's method, which skips NaN and by default runs along each dimension in turn."""
    for axis in bare.axes:
        bare = bare.of(bare.nan_form().given(axis=axis).run())
    return a.copy(deep=False, data=bare.a)


def reduce(call: Call) -> Any:
    a = call.a
    base = xr.DataArray if isinstance(a, xr.DataArray) else xr.Variable
    if not holds_numpy(a) or (call.name == "cumsum" and type(a).cumsum is not base.cumsum):
        return NotImplemented
    bare = _lined_up(call)
    if call.name == "cumsum" and "out" not in call.keywords:
        return _running_totals(a, bare)
    if hasattr(np, call.name) or "out" in call.keywords:  # NumPy's function gives a plain array.
        result = bare.run()
        if not is_lazy(result[0] if isinstance(result, tuple) else result):
            return result
        import dask

        return dask.compute(result)[0]
    if call.name == "grouped":
        return _groups(call, bare)
    if call.name == "moving":
        return a.copy(deep=False, data=bare.run_skipping_missing())
    # xarray puts the reduced dimensions back itself.
    keepdims = call.keywords.get("keepdims", False)
    result = bare.without("keepdims").quietly().run()
    return each(lambda part: a.reduce(lambda *_, **__: part, axis=bare.axes, keepdims=keepdims), result)
