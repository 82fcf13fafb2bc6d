"""The seam in xarray's `rolling`. xarray imports that module, and Numba, on first use; so this one waits too."""

import operator
from typing import Any

from xarray.computation.rolling import DataArrayRolling
from xarray.core import duck_array_ops

from tilereduce._accelerate_seams import PassOn, Seam, find
from tilereduce._accelerate_xarray_arrays import OTHER_TYPE, check, check_ddof, compute, serving

_PARAMETERS = (
    "self, array_agg_func, bottleneck_move_func, numbagg_move_func, rolling_agg_func, keep_attrs, fillna, **kwargs"
)
_NAMES = {getattr(duck_array_ops, name): name for name in ("sum", "var", "std", "max", "min")}
_NAMES[DataArrayRolling._mean] = "mean"


def _roll(rolling: Any, of_array: Any, _: Any, __: Any, of_rolling: Any, keep_attrs: Any, ___: Any, **more: Any) -> Any:
    array, name = rolling.obj, _NAMES.get(of_array or of_rolling)
    if name is None or rolling.ndim != 1:
        raise PassOn("a statistic that has no moving form, or several dimensions")
    data, axis, window = array.data, array.get_axis_num(rolling.dim[0]), rolling.window[0]
    check(data)
    if data.itemsize < 4:  # The result is float32 with some of xarray's helpers, and float64 with others.
        raise PassOn(OTHER_TYPE)
    if window > data.shape[axis]:  # Some of them refuse this.
        raise PassOn("a window longer than its dimension")
    more.pop("sliding_window_view_kwargs", None)
    check_ddof(name, more)
    more |= {"window": window, "min_count": rolling.min_periods, "center": bool(rolling.center[0])}
    result = compute("moving", data, op=f"nan{name}", axis=axis, **more)
    return type(array)(result, array.coords, array.dims, array.name, array.attrs if keep_attrs else {})


def seams() -> list[Seam]:
    # If a name that _roll needs has gone, this raises, and a user's call does not.
    operator.attrgetter("obj", "ndim", "dim", "window", "center", "min_periods")(DataArrayRolling)
    function = find("xarray.computation.rolling", "DataArrayRolling._array_reduce", _PARAMETERS)
    return [Seam("xarray.rolling", function, serving(_roll))]
