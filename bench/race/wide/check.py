"""Checks a sample of a wide case's answer against NumPy working in float64, one output at a time."""

import math
import warnings
from typing import Any

import numpy as np

from ..cases import FLOATS, Case
from ..data import Array, make_input
from .catalogue import FAMILIES
from .family import Way, plain_op

CHECKED_SLICES = 64
CHECKED_OUTPUTS = 16  # of each slice
CHECKED_ELEMENTS = 1 << 19  # in all the slices together, unless one has more


def result_dtype(case: Case) -> np.dtype[Any]:
    """Near enough for the size of the result, and for its precision."""
    keeps_type = case.dtype in FLOATS or (case.family == "grouped" and case.op in ("max", "min"))
    return case.numpy_dtype if keeps_type else np.dtype(np.float64)


def _some(count: int, wanted: int) -> Array:
    """Both ends, and random places between them."""
    if count <= wanted:
        return np.arange(count)
    return np.concatenate([[0], np.random.default_rng(0).integers(count, size=wanted - 2), [count - 1]])


def _checked(case: Case) -> tuple[Array, Array]:
    wanted = min(CHECKED_SLICES, max(2, CHECKED_ELEMENTS // case.reduced_count))
    return _some(math.prod(case.result_shape), wanted), _some(FAMILIES[case.family].outputs(case), CHECKED_OUTPUTS)


def sample_answer(case: Case, way: Way, result: Any) -> Array:
    arranged = way.arrange(result)[None]
    expected = math.prod(case.result_shape), FAMILIES[case.family].outputs(case)
    if (math.prod(arranged.shape[:-1]), arranged.shape[-1]) != expected:
        raise ValueError(f"the result has shape {arranged.shape[1:]}, not {expected[0]} slices of {expected[1]}")
    slices, outputs = _checked(case)
    return np.ravel(arranged[(*np.unravel_index(slices[:, None], arranged.shape[:-1]), outputs)]).astype(np.float64)


class Reference:
    def __init__(self, case: Case) -> None:
        slices, outputs = _checked(case)
        view = make_input(case)[0].transpose(case.kept_axes + case.axes)[None]
        rows = view[np.unravel_index(slices, (1, *case.result_shape))].reshape(len(slices), -1).astype(np.float64)
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):  # some groups are all NaN
            columns = [FAMILIES[case.family].expected(case, rows, slices, output) for output in outputs]
        self.expected = np.stack(columns, axis=1).ravel()

        # One rounding to the result's type, and the errors of work in float32 or better on data of this size.
        op, dtype = plain_op(case), result_dtype(case)
        size = float(np.nanmean(np.abs(rows[:, :1000]))) ** (2 if op == "var" else 1)
        if op.endswith("sum"):
            size *= math.sqrt(case.reduced_count)
        work = 0 if op in ("max", "min") else 1e-9 if dtype == np.float64 else 3e-6
        rounding = float(np.finfo(dtype).eps) if dtype.kind == "f" else 0
        self.tolerance = (work + rounding) * np.abs(self.expected) + work * size

    def matches(self, answer: Array) -> bool:
        close = np.abs(answer - self.expected) <= self.tolerance
        return bool(np.all(close | (np.isnan(answer) & np.isnan(self.expected))))
