"""Running totals along one axis."""

from functools import partial
from typing import Any

import numpy as np

from ..cases import Case
from ..data import Array
from .family import Family, Way, Ways, draw_case, outputs_along, skips_nan


def _expected(case: Case, rows: Array, slices: Array, output: int) -> Array:
    return np.asarray(np.nansum(rows[:, : output + 1], axis=1))


def _function(module: Any, case: Case, x: Array) -> Ways:
    yield "", Way(partial(getattr(module, case.op), x, case.axes[0]), outputs_along(case.axes[0]))


def _torch(torch: Any, case: Case, x: Array) -> Ways:
    tensor, axis = torch.from_numpy(x), case.axes[0]
    yield "", Way(lambda: (tensor.nan_to_num() if skips_nan(case) else tensor).cumsum(axis), outputs_along(axis))


FAMILY = Family(
    lambda rng: draw_case(rng, {"cumsum": 1}, shortest=2),
    lambda case: case.reduced_count,
    _expected,
    {"tilereduce": _function, "numpy": _function, "torch": _torch},
)
