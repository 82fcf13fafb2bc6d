"""Moving statistics along one axis. A case's parameter is its window.

Variances have a ddof of 1, as numbagg has no other. A nan form gives a result from as few numbers as it can, since
otherwise nearly every result of a long window would be NaN.
"""

import math
import random
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .. import tables
from ..cases import Case
from ..data import Array
from .family import (
    Family,
    Way,
    Ways,
    along,
    as_common_type,
    as_float_tensor,
    corner,
    draw_case,
    log_uniform,
    outputs_along,
    plain_op,
    skips_nan,
)

OPS = {"sum": 3, "mean": 6, "max": 3, "min": 2, "var": 2, "std": 4}
LONG_WINDOW = 10_000
# A method whose time grows with the window is far behind past this one.
LONGEST_DIRECT_WINDOW = 16


def _draw(rng: random.Random) -> Case:
    case = draw_case(rng, OPS, shortest=8)
    return replace(case, parameter=str(log_uniform(rng, 2, min(LONG_WINDOW, case.reduced_count // 2))))


def _draw_long(rng: random.Random) -> Case:
    return replace(draw_case(rng, OPS, shortest=2 * LONG_WINDOW), parameter=str(LONG_WINDOW))


def _ddof(case: Case) -> dict[str, int]:
    return {"ddof": 1} if plain_op(case) in ("var", "std") else {}


def _min_count(case: Case) -> int:
    return 1 + len(_ddof(case)) if skips_nan(case) else int(case.parameter)


def _expected(case: Case, rows: Array, slices: Array, output: int) -> Array:
    window = rows[:, max(0, output + 1 - int(case.parameter)) : output + 1]
    enough = (window == window).sum(axis=1) >= _min_count(case)
    return np.where(enough, getattr(np, case.op)(window, axis=1, **_ddof(case)), math.nan)


def _tilereduce(module: Any, case: Case, x: Array) -> Ways:
    axis = case.axes[0]
    call = partial(module.moving, case.op, x, int(case.parameter), axis, min_count=_min_count(case), **_ddof(case))
    yield "", Way(call, outputs_along(axis))


def _whole_windows(case: Case, result: Any) -> Array:
    """Arrange a result that lacks the NaNs before the first whole window."""
    outputs = outputs_along(case.axes[0])(result)
    return np.concatenate([np.full((*outputs.shape[:-1], int(case.parameter) - 1), math.nan), outputs], axis=-1)


def _by_running_totals(xp: Any, case: Case, x: Any) -> Any:
    axis, window = case.axes[0], int(case.parameter)

    def sums(values: Any) -> Any:
        totals = xp.cumsum(values, axis, dtype=xp.float64)
        return xp.concatenate(
            [
                along(totals, axis, np.s_[:window]),
                along(totals, axis, np.s_[window:]) - along(totals, axis, np.s_[:-window]),
            ],
            axis,
        )

    if not skips_nan(case):
        whole = along(sums(x), axis, np.s_[window - 1 :])
        return whole if case.op == "sum" else whole / window
    numbers = x == x
    totals, counts = sums(xp.where(numbers, x, 0)), sums(numbers)
    return xp.where(counts > 0, totals, math.nan) if case.op == "nansum" else totals / counts


def _by_shifts(xp: Any, case: Case, x: Any) -> Any:
    """Combine the input with each shift of itself, which is quicker than reducing a sliding_window_view."""
    axis, window = case.axes[0], int(case.parameter)
    combine = {"max": xp.maximum, "min": xp.minimum}.get(case.op, xp.add)
    shifts = [along(x, axis, np.s_[start : start + case.reduced_count - window + 1]) for start in range(window)]
    result = combine(shifts[0], shifts[1])
    for shift in shifts[2:]:
        combine(result, shift, out=result)
    return result / window if case.op == "mean" else result


def _array_library(xp: Any, case: Case, x: Array) -> Ways:
    """NumPy and PyTorch have no moving functions, but can be made to serve."""
    values, whole_windows = xp.asarray(x), partial(_whole_windows, case)

    def as_floats() -> Any:
        if xp is not np:
            return as_float_tensor(xp, values)
        return values.astype(np.float32 if x.itemsize <= 2 else np.float64) if x.dtype.char not in "fd" else values

    if plain_op(case) in ("sum", "mean"):
        arrange = outputs_along(case.axes[0]) if skips_nan(case) else whole_windows
        yield "cumsum", Way(lambda: _by_running_totals(xp, case, values), arrange)
    if case.op in ("sum", "mean", "max", "min") and int(case.parameter) <= LONGEST_DIRECT_WINDOW:
        yield "shifts", Way(lambda: _by_shifts(xp, case, as_floats()), whole_windows)


def _bottleneck(module: Any, case: Case, x: Array) -> Ways:
    function, axis = getattr(module, "move_" + plain_op(case)), case.axes[0]
    window, min_count, ddof = int(case.parameter), _min_count(case), _ddof(case)
    yield "", Way(lambda: function(as_common_type(x), window, min_count, axis, **ddof), outputs_along(axis))


def _numbagg(module: Any, case: Case, x: Array) -> Ways:
    if plain_op(case) not in ("max", "min"):
        function = partial(getattr(module, "move_" + plain_op(case)), axis=case.axes[0])
        window, min_count = int(case.parameter), _min_count(case)
        function(as_common_type(corner(x)), window=2)
        yield (
            "",
            Way(lambda: function(as_common_type(x), window=window, min_count=min_count), outputs_along(case.axes[0])),
        )


def _polars(pl: Any, case: Case, x: Array) -> Ways:
    def roll(column: Any) -> Any:
        method = getattr(column, "rolling_" + plain_op(case))
        return method(int(case.parameter), min_samples=_min_count(case), **_ddof(case))

    yield "", Way(tables.on_columns(pl, case, x, roll), tables.as_array)


FAMILY = Family(
    _draw,
    lambda case: case.reduced_count,
    _expected,
    {
        "tilereduce": _tilereduce,
        "numpy": _array_library,
        "torch": _array_library,
        "bottleneck": _bottleneck,
        "numbagg": _numbagg,
        "mojagg": _numbagg,
        "polars": _polars,
    },
)
LONG_FAMILY = replace(FAMILY, draw=_draw_long, libraries={"tilereduce": _tilereduce})
