"""Weighted means. The weights lie along a case's axes, or have the input's shape if its parameter is "full"."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .. import tables
from ..cases import Case
from ..data import BLOCK_ELEMENTS, Array
from .family import Family, Way, Ways, draw_case, one_output, skips_nan

# Sums the products of values and weights over a case's axes.
Contraction = Callable[[Any, Any], Any]


def _draw(rng: random.Random) -> Case:
    case = draw_case(rng, {"average": 1}, shortest=2, several_axes=1 / 4)
    return replace(case, parameter="full") if case.kept_axes and rng.random() < 1 / 6 else case


def _weights(case: Case) -> Array:
    shape = case.shape if case.parameter else tuple(case.shape[axis] for axis in case.axes)
    block = np.random.default_rng(1).uniform(0.1, 1, BLOCK_ELEMENTS)
    weights = np.resize(block.astype(np.float32 if case.dtype in ("float16", "float32") else np.float64), shape)
    return np.asfortranarray(weights) if case.layout == "F" else weights


def _expected(case: Case, rows: Array, slices: Array, output: int) -> Array:
    weights = _weights(case)
    if case.parameter:
        weights = weights.transpose(case.kept_axes + case.axes)[np.unravel_index(slices, case.result_shape)]
    weights = weights.reshape(-1, case.reduced_count).astype(np.float64) * ~np.isnan(rows)
    return np.asarray(np.nansum(rows * weights, axis=1) / weights.sum(axis=1))


def _tilereduce(module: Any, case: Case, x: Array) -> Ways:
    yield "", Way(partial(getattr(module, case.op), x, case.axis, _weights(case)), one_output)


def _contractions(xp: Any, case: Case) -> Iterator[tuple[str, Contraction]]:
    axes, every = list(case.axes), list(range(len(case.shape)))
    yield "einsum", lambda x, w: xp.einsum(x, every, w, every if case.parameter else axes, list(case.kept_axes))
    if case.parameter:
        yield "multiply", lambda x, w: (x * w).sum(case.axes)
    elif axes[-1] - axes[0] >= len(axes):
        yield "tensordot", lambda x, w: xp.tensordot(x, w, (axes, list(range(len(axes)))))
    elif axes[-1] == every[-1]:
        yield "matmul", lambda x, w: x.reshape(-1, case.reduced_count) @ w.reshape(-1)
    else:
        inner = math.prod(case.shape[axes[-1] + 1 :])
        yield "matmul", lambda x, w: w.reshape(-1) @ x.reshape(-1, case.reduced_count, inner)


def _products(xp: Any, case: Case, x: Array) -> Ways:
    """A matrix product, in NumPy or PyTorch. Fortran order is the transposed problem."""
    weights, mirrored = _weights(case), case.layout == "F"
    if mirrored:
        axes = tuple(sorted(len(case.shape) - 1 - axis for axis in case.axes))
        case, x, weights = replace(case, shape=case.shape[::-1], axes=axes), x.T, weights.T
    values, w = xp.asarray(x), xp.asarray(weights)

    def average(contract: Contraction) -> Any:
        v = xp.asarray(values, dtype=w.dtype)
        if not skips_nan(case):
            return contract(v, w) / (w.sum(case.axes) if case.parameter else w.sum())
        numbers = v == v
        zeroed = np.where(numbers, v, 0) if xp is np else v.nan_to_num()
        return contract(zeroed, w) / contract(xp.asarray(numbers, dtype=w.dtype), w)

    def arrange(result: Any) -> Array:
        means = np.asarray(result).reshape(case.result_shape)
        return one_output(means.T if mirrored else means)

    for name, contract in _contractions(xp, case):
        yield name, Way(partial(average, contract), arrange)


def _reducers(module: Any, case: Case, x: Array) -> Ways:
    """It takes the first axis, the last or all."""
    function, weights = getattr(module, case.op), _weights(case)
    leading = case.axes == tuple(range(len(case.axes)))

    def merged(a: Array) -> Array:
        if leading:
            return a.reshape(case.reduced_count, -1)
        return a.transpose(case.kept_axes + case.axes).reshape(-1, case.reduced_count)

    def call() -> Any:
        values = x.astype(np.float32) if case.dtype == "float16" else x
        if not case.kept_axes:
            return function(values, weights)
        return function(merged(values), merged(weights) if case.parameter else weights.ravel(), 0 if leading else -1)

    yield "", Way(call, one_output)


def _polars(pl: Any, case: Case, x: Array) -> Ways:
    if not case.parameter:
        w = pl.Series(_weights(case).ravel())

        def average(column: Any) -> Any:
            return (column * w).sum() / ((column.is_not_null() * w).sum() if skips_nan(case) else w.sum())

        yield "", Way(tables.on_columns(pl, case, x, average), lambda result: tables.as_array(result).reshape(-1, 1))


FAMILY = Family(
    _draw,
    lambda case: 1,
    _expected,
    {"tilereduce": _tilereduce, "numpy": _products, "torch": _products, "reducers": _reducers, "polars": _polars},
    lambda case: [_weights(case)],
)
