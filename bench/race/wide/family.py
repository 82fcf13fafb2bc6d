"""What a wide family supplies, and the parts that the families share.

A slice is the elements along a case's axes, as in a plain reduction, but it may have many outputs: one for each
quantile, group or position.
"""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..cases import FLOATS, KIB, MIB, OTHER_LAYOUTS, Case, split_size
from ..data import Array

DTYPES = {"float32": 36, "float64": 34, "float16": 4, "uint8": 5, "uint16": 8, "int16": 4, "int32": 5, "int64": 4}
NAN_SHARES = (0, 0.01, 0.05, 0.3, 0.7)
# The slower peers take seconds over more elements than this.
MOST_ELEMENTS = 1 << 23
# The types that Bottleneck, numbagg and mojagg all compile for.
COMMON_DTYPES = ("float32", "float64", "int32", "int64")


@dataclass(frozen=True)
class Way:
    """A timed call, and an untimed function that lays its result out slice by slice, with the outputs last."""

    call: Callable[[], Any]
    arrange: Callable[[Any], Array] = np.asarray


# Each way has a name, which is empty if the library offers no choice.
Ways = Iterator[tuple[str, Way]]


@dataclass(frozen=True)
class Family:
    draw: Callable[[random.Random], Case]
    outputs: Callable[[Case], int]  # of each slice
    # One output of each of some slices, from their values as the rows of a float64 matrix, and their flat indices.
    expected: Callable[[Case, Array, Array, int], Array]
    libraries: dict[str, Callable[[Any, Case, Array], Ways]]  # each takes the library's module and the input
    operands: Callable[[Case], list[Array]] = lambda case: []  # what is read besides the input


def outputs_along(axis: int) -> Callable[[Any], Array]:
    return lambda result: np.moveaxis(np.asarray(result), axis, -1)


def one_output(result: Any) -> Array:
    return np.asarray(result)[..., None]


def skips_nan(case: Case) -> bool:
    return case.op.startswith("nan")


def plain_op(case: Case) -> str:
    return case.op.removeprefix("nan")


def along(x: Any, axis: int, index: Any) -> Any:
    return x[(slice(None),) * axis + (index,)]


def lying_along(vector: Any, case: Case) -> Any:
    """Shape a vector so that it broadcasts along the case's one axis."""
    return vector.reshape(-1, *[1] * (len(case.shape) - 1 - case.axes[0]))


def as_common_type(x: Array) -> Array:
    """The cast that a library without the narrow types needs. It is part of the timed call."""
    return x if x.dtype.name in COMMON_DTYPES else x.astype(np.float32)


def as_float_tensor(torch: Any, tensor: Any) -> Any:
    """The cast that most of PyTorch's functions need, to the narrowest type that holds the values."""
    if tensor.dtype in (torch.float32, torch.float64):
        return tensor
    return tensor.float() if tensor.element_size() <= 2 else tensor.double()


def corner(x: Array) -> Array:
    """A few elements, on which a library can compile its kernel before it is timed."""
    return x[(slice(2),) * x.ndim]


def log_uniform(rng: random.Random, low: float, high: float) -> int:
    return round(math.exp(rng.uniform(math.log(low), math.log(high))))


def draw_case(rng: random.Random, ops: dict[str, int], shortest: int, several_axes: float = 0) -> Case:
    """A case whose slices have at least `shortest` elements. Half of those on floats are nan forms."""
    dtype = rng.choices(list(DTYPES), list(DTYPES.values()))[0]
    op, nan_share = rng.choices(list(ops), list(ops.values()))[0], 0.0
    if dtype in FLOATS and rng.random() < 1 / 2:
        op, nan_share = "nan" + op, rng.choice(NAN_SHARES)
    itemsize = np.dtype(dtype).itemsize
    elements = log_uniform(rng, max(64 * KIB / itemsize, 8 * shortest), min(32 * MIB / itemsize, MOST_ELEMENTS))
    rank = rng.choices((1, 2, 3, 4), (2, 4, 3, 1))[0]
    count = rng.randint(2, rank) if rank > 1 and rng.random() < several_axes else 1
    axes = tuple(sorted(rng.sample(range(rank), count)))
    shape: tuple[int, ...] = (1,)
    while min(shape) == 1 or math.prod(shape[axis] for axis in axes) < shortest:
        shape = split_size(rng, elements, rank)
    layout = rng.choice(OTHER_LAYOUTS) if rng.random() < 1 / 4 else "C"
    return Case("", op, dtype, shape, axes, layout, nan_share)
