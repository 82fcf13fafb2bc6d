"""Reductions by group along one axis. A case's parameter is the count of groups, none empty, and their pattern.

"runs" is sorted labels, "cyclic" is runs of 30 that repeat, like months, and "random" is scattered labels.
"""

import functools
import importlib
import math
import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .. import tables
from ..cases import FLOATS, Case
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
    lying_along,
    outputs_along,
    plain_op,
    skips_nan,
)

OPS = {"sum": 6, "mean": 6, "max": 2, "min": 1, "var": 1, "std": 3, "median": 1}
CYCLE_RUN = 30
MOST_GROUPS = 10**6
# A loop in Python, over groups or over slices, is far behind when it is longer than this.
LONGEST_LOOP = 2000


def _draw(rng: random.Random) -> Case:
    """A quarter of the cases have groups of only a few elements, so that the largest counts are reached."""
    pattern = rng.choice(("runs", "cyclic", "random"))
    smallest_group = CYCLE_RUN if pattern == "cyclic" else 2
    case = draw_case(rng, OPS, shortest=4 * smallest_group)
    most = min(MOST_GROUPS, case.reduced_count // smallest_group)
    groups = log_uniform(rng, max(2, most / 4) if rng.random() < 1 / 4 else 2, most)
    return replace(case, parameter=f"{groups} {pattern}")


def _groups(case: Case) -> int:
    return int(case.parameter.split()[0])


def _is_sorted(case: Case) -> bool:
    return case.parameter.endswith("runs")


@functools.lru_cache(1)
def _labels(case: Case) -> Array:
    count, groups = case.reduced_count, _groups(case)
    if case.parameter.endswith("cyclic"):
        return np.arange(count) // CYCLE_RUN % groups
    rng = np.random.default_rng(1)
    labels = rng.integers(groups, size=count)
    labels[np.arange(groups) * (count // groups)] = rng.permutation(groups)
    return np.repeat(np.arange(groups), np.bincount(labels)) if _is_sorted(case) else labels


def _expected(case: Case, rows: Array, slices: Array, output: int) -> Array:
    return np.asarray(getattr(np, case.op)(rows[:, _labels(case) == output], axis=1))


def _tilereduce(module: Any, case: Case, x: Array) -> Ways:
    call = partial(module.grouped, case.op, x, _labels(case), case.axes[0], groups=_groups(case))
    yield "", Way(call, outputs_along(case.axes[0]))


def _from_sums(xp: Any, case: Case, x: Any, labels: Any, total: Callable[[Any], Any], sizes: Callable[[], Any]) -> Any:
    """Sums, means and two-pass variances, from a function that adds up each group and one that gives their sizes."""
    numbers = x == x if skips_nan(case) else None

    def zeroed(values: Any) -> Any:
        return values if numbers is None else xp.where(numbers, values, 0)

    sums = total(zeroed(x))
    if plain_op(case) == "sum":
        return sums
    counts = lying_along(sizes(), case) if numbers is None else total(xp.asarray(numbers, dtype=sums.dtype))
    means = sums / counts
    if plain_op(case) == "mean":
        return means
    variances = total(zeroed(x - along(means, case.axes[0], labels)) ** 2) / counts
    return variances if plain_op(case) == "var" else xp.sqrt(variances)


def _extreme(case: Case) -> Any:
    ufuncs = {"max": np.maximum, "min": np.minimum, "nanmax": np.fmax, "nanmin": np.fmin}
    return ufuncs.get(case.op)


def _by_reduceat(case: Case, x: Array, labels: Array) -> Any:
    axis, groups = case.axes[0], _groups(case)
    if not _is_sorted(case):  # NumPy sorts 16-bit integers by radix
        order = np.argsort(labels.astype(np.uint16) if groups <= 1 << 16 else labels, stable=groups <= 1 << 16)
        x, labels = x.take(order, axis), labels[order]
    starts = np.searchsorted(labels, np.arange(groups))
    if extreme := _extreme(case):
        return extreme.reduceat(x, starts, axis)
    x = x.astype(np.float32) if case.dtype == "float16" else x
    total = partial(np.add.reduceat, indices=starts, axis=axis)
    return _from_sums(np, case, x, labels, total, lambda: np.diff(starts, append=len(labels)))


def _by_bincount(case: Case, x: Array, labels: Array) -> Any:
    def total(values: Array) -> Array:
        return np.apply_along_axis(partial(np.bincount, labels), case.axes[0], values)

    return _from_sums(np, case, x, labels, total, partial(np.bincount, labels))


def _by_at(case: Case, x: Array, labels: Array) -> Array:
    def scatter(values: Array) -> Array:
        result = np.empty(_groups(case), values.dtype)
        result[labels] = values
        _extreme(case).at(result, labels, values)
        return result

    return np.apply_along_axis(scatter, case.axes[0], x)


def _by_loop(case: Case, x: Array, labels: Array) -> Array:
    axis, groups = case.axes[0], _groups(case)
    if _is_sorted(case):
        parts: Any = np.split(x, np.searchsorted(labels, np.arange(1, groups)), axis)
    else:
        parts = (x.compress(labels == group, axis) for group in range(groups))
    return np.stack([getattr(np, case.op)(part, axis) for part in parts], axis)


def _numpy(module: Any, case: Case, x: Array) -> Ways:
    slices, groups, median = math.prod(case.result_shape), _groups(case), plain_op(case) == "median"
    ways: dict[str, Callable[[Case, Array, Array], Any]] = {} if median else {"reduceat": _by_reduceat}
    if not median and slices <= LONGEST_LOOP:
        ways |= {"at": _by_at} if _extreme(case) else {"bincount": _by_bincount}
    # Each turn over scattered labels reads them all, and nanmedian has its own loop over the slices.
    if groups <= (LONGEST_LOOP if _is_sorted(case) else min(LONGEST_LOOP, 8 * slices)) and case.op != "nanmedian":
        ways["loop"] = _by_loop
    for name, function in ways.items():
        yield name, Way(partial(function, case, x, _labels(case)), outputs_along(case.axes[0]))


def _torch(torch: Any, case: Case, x: Array) -> Ways:
    tensor, labels, axis, op = torch.from_numpy(x), torch.from_numpy(_labels(case)), case.axes[0], plain_op(case)
    shape = (*case.shape[:axis], _groups(case), *case.shape[axis + 1 :])
    spread = lying_along(labels, case).expand(case.shape)

    def by_index(values: Any, kind: str) -> Any:
        if kind == "sum":
            return values.new_zeros(shape).index_add_(axis, labels, values)
        return values.new_empty(shape).index_reduce_(axis, labels, values, "a" + kind, include_self=False)

    def by_scatter(values: Any, kind: str) -> Any:
        if kind == "sum":
            return values.new_zeros(shape).scatter_add_(axis, spread, values)
        return values.new_empty(shape).scatter_reduce_(axis, spread, values, "a" + kind, include_self=False)

    def by_bags(values: Any, kind: str) -> Any:
        starts = torch.searchsorted(labels, torch.arange(shape[0]))
        rows = values.reshape(len(labels), -1)
        return torch.nn.functional.embedding_bag(torch.arange(len(labels)), rows, starts, mode=kind).reshape(shape)

    def call(combine: Callable[[Any, str], Any]) -> Any:
        values = tensor.double() if case.dtype not in FLOATS and op == "sum" else as_float_tensor(torch, tensor)
        if op in ("max", "min"):
            return combine(values.nan_to_num(-math.inf if op == "max" else math.inf) if skips_nan(case) else values, op)
        return _from_sums(torch, case, values, labels, lambda terms: combine(terms, "sum"), labels.bincount)

    if op != "median":
        # index_add_ makes a call of its own for each label, unless the input is a vector.
        if len(shape) == 1 or math.prod(case.result_shape) >= 64:
            yield "index", Way(partial(call, by_index), outputs_along(axis))
        yield "scatter", Way(partial(call, by_scatter), outputs_along(axis))
        if axis == 0 and _is_sorted(case) and op != "min":
            yield "bags", Way(partial(call, by_bags), outputs_along(axis))


def _numbagg(module: Any, case: Case, x: Array) -> Ways:
    if plain_op(case) == "median":
        return
    function, labels = getattr(module, "group_nan" + plain_op(case)), _labels(case)
    keywords = {"ddof": 0} if plain_op(case) in ("var", "std") else {}
    narrow = case.dtype == "float16" or module.__name__ == "mojagg"

    def call(values: Array, labels: Array) -> Any:
        values = as_common_type(values) if narrow else values
        return function(values, labels, axis=case.axes[0], num_labels=_groups(case), **keywords)

    function(as_common_type(corner(x)) if narrow else corner(x), np.arange(2), axis=case.axes[0], **keywords)
    yield "", Way(partial(call, x, labels))


def _flox(module: Any, case: Case, x: Array) -> Ways:
    """Its engine "numbagg" only adds time to numbagg's, which races for itself."""
    values, labels = np.moveaxis(x, case.axes[0], -1), _labels(case)
    every_group = importlib.import_module("pandas").RangeIndex(_groups(case))  # so that it need not factorise
    for engine in ("flox",) if plain_op(case) == "median" else ("flox", "numpy"):
        call = partial(module.groupby_reduce, values, labels, func=case.op, expected_groups=every_group, engine=engine)
        yield engine, Way(call, lambda result: np.asarray(result[0]))


def _polars(pl: Any, case: Case, x: Array) -> Ways:
    table = tables.as_columns(pl, case, x).with_columns(label=pl.Series(_labels(case)))
    table = table.set_sorted("label") if _is_sorted(case) else table
    keywords = {"ddof": 0} if plain_op(case) in ("var", "std") else {}
    query = table.lazy().group_by("label").agg(getattr(pl.all(), plain_op(case))(**keywords))
    yield "", Way(query.collect, lambda result: tables.as_array(result.sort("label").drop("label")))


FAMILY = Family(
    _draw,
    _groups,
    _expected,
    {
        "tilereduce": _tilereduce,
        "numpy": _numpy,
        "torch": _torch,
        "numbagg": _numbagg,
        "mojagg": _numbagg,
        "flox": _flox,
        "polars": _polars,
    },
    lambda case: [_labels(case)],
)
