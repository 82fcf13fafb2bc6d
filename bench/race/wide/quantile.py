"""Medians and quantiles. A case's parameter lists its quantiles, which are interpolated linearly."""

import math
import random
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .. import tables
from ..cases import Case
from ..data import Array
from ..families import Reducer, over_one_axis
from .family import (
    Family,
    Way,
    Ways,
    as_common_type,
    as_float_tensor,
    corner,
    draw_case,
    one_output,
    outputs_along,
    plain_op,
    skips_nan,
)

LISTS = ("0.9", "0.25", "0.99", "0.01 0.99", "0.25 0.75", "0.25 0.5 0.75", "0.1 0.5 0.9", "0.05 0.25 0.5 0.75 0.95")
DECILES = " ".join(f"0.{tenth}" for tenth in range(1, 10))
# NumPy's nan forms loop over the slices in Python, which takes seconds past this many.
MOST_LOOPED_SLICES = 200


def _draw(rng: random.Random) -> Case:
    case = draw_case(rng, {"median": 1, "quantile": 1}, shortest=2, several_axes=1 / 4)
    return case if _is_median(case) else replace(case, parameter=rng.choice((*LISTS, DECILES)))


def _is_median(case: Case) -> bool:
    return plain_op(case) == "median"


def _levels(case: Case) -> list[float]:
    return [float(word) for word in case.parameter.split()] or [0.5]


def _expected(case: Case, rows: Array, slices: Array, output: int) -> Array:
    return np.asarray(np.nanquantile(rows, _levels(case)[output], axis=1))


def _with_levels(function: Any, case: Case) -> tuple[Reducer, Any]:
    """A function with NumPy's signature as one of an array and an axis, and how to arrange its result."""
    if _is_median(case):
        return function, one_output
    levels = _levels(case)
    q = levels[0] if len(levels) == 1 else levels
    return lambda x, axis: function(x, q, axis), one_output if len(levels) == 1 else outputs_along(0)


def _function(module: Any, case: Case, x: Array) -> Ways:
    function, arrange = _with_levels(getattr(module, case.op), case)
    yield "", Way(partial(function, x, case.axis), arrange)


def _by_sorting(case: Case, x: Array, axis: int | None) -> Array:
    """NumPy's sort is vectorised, and puts the NaNs last."""
    ordered = np.moveaxis(np.sort(x, axis), axis or 0, -1)
    counts = case.reduced_count - np.isnan(ordered).sum(-1, keepdims=True) if skips_nan(case) else case.reduced_count
    places = (counts - 1) * np.array(_levels(case))
    ranks = (np.floor(places).astype(np.intp), np.ceil(places).astype(np.intp))
    low, high = (np.take_along_axis(ordered, rank, -1) if skips_nan(case) else ordered[..., rank] for rank in ranks)
    return np.asarray(low * (1 - places % 1) + high * (places % 1))


def _numpy(module: Any, case: Case, x: Array) -> Ways:
    if not skips_nan(case) or math.prod(case.result_shape) <= MOST_LOOPED_SLICES:
        yield from _function(module, case, x)
    yield "sort", Way(partial(over_one_axis(partial(_by_sorting, case)), x, case.axis))


def _torch(torch: Any, case: Case, x: Array) -> Ways:
    tensor, count = torch.from_numpy(x), case.reduced_count
    levels = as_float_tensor(torch, tensor[:0]).new_tensor(_levels(case))

    def by_selection(t: Any, axis: int | None) -> Any:
        """torch.median is the lower of the middle two, and torch.quantile sorts."""
        t = as_float_tensor(torch, t if axis is not None else t.reshape(-1))
        lower = t.median(axis or 0).values
        return lower if count % 2 else (lower + t.kthvalue(count // 2 + 1, axis or 0).values) / 2

    def by_function(t: Any, axis: int | None) -> Any:
        return (torch.nanquantile if skips_nan(case) else torch.quantile)(as_float_tensor(torch, t), levels, axis)

    function, arrange = (by_selection, one_output) if case.op == "median" else (by_function, outputs_along(0))
    yield "", Way(partial(over_one_axis(function, torch), tensor, case.axis), arrange)


def _bottleneck(module: Any, case: Case, x: Array) -> Ways:
    if _is_median(case):
        function = over_one_axis(getattr(module, case.op))
        yield "", Way(lambda: function(as_common_type(x), case.axis), one_output)


def _numbagg(module: Any, case: Case, x: Array) -> Ways:
    levels = _levels(case)

    def call(values: Array) -> Any:
        return module.nanquantile(as_common_type(values), levels, axis=case.axis)

    call(corner(x))
    yield "", Way(partial(call, x), outputs_along(0))


def _reducers(module: Any, case: Case, x: Array) -> Ways:
    function, arrange = _with_levels(getattr(module, case.op), case)

    def at_either_end(values: Array, axis: int | None) -> Any:
        values = values.astype(np.float32) if case.dtype == "float16" else values
        in_the_middle = axis is not None and 0 < axis < values.ndim - 1
        return function(np.moveaxis(values, axis or 0, -1), -1) if in_the_middle else function(values, axis)

    yield "", Way(partial(over_one_axis(at_either_end), x, case.axis), arrange)


def _polars(pl: Any, case: Case, x: Array) -> Ways:
    levels = _levels(case)
    if _is_median(case):
        yield "", Way(tables.reduce_slices(pl, case, x, "median"), lambda r: tables.as_array(r).reshape(-1, 1))
    elif case.kept_axes:
        call = tables.on_columns(pl, case, x, lambda column: column.quantile(levels, "linear"))
        yield "", Way(call, lambda result: np.array(result.row(0), float))
    else:
        yield "", Way(tables.on_columns(pl, case, x, lambda column: column.quantile(levels, "linear")))


FAMILY = Family(
    _draw,
    lambda case: len(_levels(case)),
    _expected,
    {
        "tilereduce": _function,
        "numpy": _numpy,
        "torch": _torch,
        "bottleneck": _bottleneck,
        "numbagg": _numbagg,
        "mojagg": _numbagg,
        "reducers": _reducers,
        "polars": _polars,
    },
)
