"""Turns a case's input into a Polars table, which is done before any timing, and Polars' results back into arrays."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .cases import Case
from .data import Array

# Polars spends microseconds on each column, so it is far behind before a table is this wide.
MOST_COLUMNS = 4096


def has_dense_slices(case: Case) -> bool:
    """Whether each slice is one run of memory, as a column of a table is."""
    if case.layout == "F":
        return case.axes == (0,)
    return case.layout == "C" and case.axes == tuple(range(len(case.kept_axes), len(case.shape)))


def fits_in_columns(case: Case) -> bool:
    """A dense matrix is a table in either order. Polars has no strides and no third axis, so it sits out the rest."""
    matrix = len(case.shape) <= 2 and case.layout in ("C", "F")
    return math.prod(case.result_shape) <= MOST_COLUMNS and (matrix or has_dense_slices(case))


def _slices(case: Case, x: Array) -> Array:
    if case.dtype == "bfloat16":
        raise NotImplementedError("no such type")
    return np.ascontiguousarray(x.transpose(case.kept_axes + case.axes)).reshape(-1, case.reduced_count)


def as_columns(pl: Any, case: Case, x: Array) -> Any:
    """A column for each slice. Polars leaves out nulls, so they stand for the NaNs."""
    if not fits_in_columns(case):
        raise NotImplementedError("the input is not a table")
    return pl.DataFrame([pl.Series(str(index), row, nan_to_null=True) for index, row in enumerate(_slices(case, x))])


def on_columns(pl: Any, case: Case, x: Array, method: Callable[[Any], Any]) -> Callable[[], Any]:
    """Apply a method that series and expressions share. A single series needs no query."""
    table = as_columns(pl, case, x)
    if table.width == 1:
        return functools.partial(method, table.to_series())
    return functools.partial(table.select, method(pl.all()))


def reduce_slices(pl: Any, case: Case, x: Array, name: str, **keywords: Any) -> Callable[[], Any]:
    """Reduce each slice as a column or, if there are too many, as a row of one column of arrays."""
    if fits_in_columns(case) or not has_dense_slices(case):
        return on_columns(pl, case, x, operator.methodcaller(name, **keywords))
    slices = _slices(case, x)
    rows = pl.Series(slices.ravel(), nan_to_null=True).reshape(slices.shape)
    return functools.partial(getattr(rows.arr, name), **keywords)


def as_array(result: Any) -> Array:
    """A table's columns become rows, and nulls become NaNs."""
    return np.asarray(result.to_numpy()).T if hasattr(result, "to_numpy") else np.array(result, float)
