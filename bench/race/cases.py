"""What is raced: the listed cases, and fresh ones drawn from a seed."""

import csv
import math
import random
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

from .families import FAMILIES, reducer

OPERATORS = ("sum", "mean", "max", "min", "prod", "any", "all")
INTEGERS = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
FLOATS = ("float16", "bfloat16", "float32", "float64")
DTYPES = ("bool", *INTEGERS, *FLOATS)
# Besides C order: Fortran order, and views that step over, crop or reverse the last axis. Only sweeps have the rest:
# "transposed" keeps the first axis innermost, "broadcast" and "repeated" give the first and the last a stride of 0,
# "swapped" has the other byte order, and "masked" comes with `where`. Only the GPU's race has "inset", a crop that
# keeps its rows aligned.
OTHER_LAYOUTS = ("F", "step2", "crop", "reversed")
# The weights of the draw that is shaped like real work.
REAL_OPERATORS = {"sum": 32, "mean": 32, "max": 16, "min": 10, "prod": 2, "any": 4, "all": 4}
REAL_DTYPES = {
    "float32": 45,
    "float64": 35,
    "float16": 3,
    "bfloat16": 3,
    "int64": 5,
    "int32": 4,
    "uint8": 3,
    "int16": 2,
}
REAL_LAYOUTS = {"C": 85, "F": 8, "crop": 5, "step2": 2}
NAN_SHARE = 0.1
PLAIN = "plain"
KIB = 1 << 10
MIB = 1 << 20


@dataclass(frozen=True)
class Case:
    name: str
    op: str
    dtype: str
    shape: tuple[int, ...]
    axes: tuple[int, ...]
    layout: str
    nan_share: float = NAN_SHARE  # of the elements, if the operator is a nan form
    family: str = PLAIN  # or one of wide.FAMILIES, which says what the parameter means
    parameter: str = ""

    @property
    def numpy_dtype(self) -> np.dtype[Any]:
        return np.dtype(ml_dtypes.bfloat16 if self.dtype == "bfloat16" else self.dtype)

    @property
    def result_dtype(self) -> np.dtype[Any]:
        dtype = np.asarray(reducer(self.op)(np.ones((1, 1), self.numpy_dtype), 0)).dtype
        return self.numpy_dtype if self.dtype == "bfloat16" and dtype.kind == "f" else dtype

    @property
    def outputs(self) -> int:
        return 2 if self.op in FAMILIES["pair"] else 1

    @property
    def axis(self) -> int | tuple[int, ...] | None:
        """The axes in the form that libraries are quickest with."""
        return None if not self.kept_axes else self.axes[0] if len(self.axes) == 1 else self.axes

    @property
    def kept_axes(self) -> tuple[int, ...]:
        return tuple(axis for axis in range(len(self.shape)) if axis not in self.axes)

    @property
    def result_shape(self) -> tuple[int, ...]:
        return tuple(self.shape[axis] for axis in self.kept_axes)

    @property
    def reduced_count(self) -> int:
        return math.prod(self.shape[axis] for axis in self.axes)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.numpy_dtype.itemsize

    def __str__(self) -> str:
        shape, axes = "x".join(map(str, self.shape)), ",".join(map(str, self.axes))
        words = [self.op, self.dtype, shape, "over", axes, *[self.layout] * (self.layout != "C")]
        if self.parameter:
            words.append(f"({self.parameter})")
        if self.family != PLAIN and self.op.startswith("nan"):
            words.append(f"{self.nan_share:.0%} NaN")
        return " ".join(words)


def listed_cases(path: Path) -> list[Case]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return [
            Case(
                row["name"],
                row["op"],
                row["dtype"],
                tuple(map(int, row["shape"].split("x"))),
                tuple(map(int, row["axes"].split())),
                row["layout"],
                float(row.get("nan_share", NAN_SHARE)),
                row.get("family", PLAIN),
                row.get("parameter", ""),
            )
            for row in csv.DictReader(file)
        ]


def dtypes_for(op: str) -> tuple[str, ...]:
    return FLOATS if op.startswith("nan") or op == "logsumexp" else DTYPES


def recast(cases: list[Case], operators: tuple[str, ...], turn: int) -> list[Case]:
    """Deal the operators to the same shapes. Successive turns give each shape each operator."""
    dealt = [(case, operators[(index + turn) % len(operators)]) for index, case in enumerate(cases)]
    return [
        replace(case, name=f"{case.name}:{op}", op=op, dtype=case.dtype if case.dtype in dtypes_for(op) else "float32")
        for case, op in dealt
    ]


def split_size(rng: random.Random, elements: float, rank: int) -> tuple[int, ...]:
    """Cut the logarithm of the size at uniform points. The longest axis makes up for the others' rounding."""
    cuts = [0, *sorted(rng.random() for _ in range(rank - 1)), 1]
    shape = [round(elements ** (cuts[axis + 1] - cuts[axis])) for axis in range(rank)]
    longest = shape.index(max(shape))
    shape[longest] = round(elements * shape[longest] / math.prod(shape))
    return tuple(shape)


def _random_shape(rng: random.Random, dtype: str, rank: int) -> tuple[int, ...]:
    nbytes = 2 ** rng.uniform(math.log2(64 * KIB), math.log2(256 * MIB))
    return split_size(rng, nbytes / np.dtype(dtype).itemsize, rank)


def _drawn_name(draw: str, seed: int, index: int, op: str) -> str:
    return f"{draw}-{seed}-{index}" + ("" if op in OPERATORS else f":{op}")


def fresh_cases(count: int, seed: int, operators: tuple[str, ...] = OPERATORS) -> list[Case]:
    """A longer draw from the same seed starts with the same cases."""
    rng = random.Random(seed if operators == OPERATORS else f"{seed} {operators}")
    cases = []
    for index in range(count):
        op = rng.choice(operators)
        dtype, rank = rng.choice(dtypes_for(op)), rng.randint(1, 5)
        shape = _random_shape(rng, dtype, rank)
        axis_set = rng.randrange(1, 1 << rank)
        axes = tuple(axis for axis in range(rank) if axis_set >> axis & 1)
        layout = rng.choice(OTHER_LAYOUTS) if rng.random() < 1 / 4 else "C"
        cases.append(Case(_drawn_name("fresh", seed, index, op), op, dtype, shape, axes, layout))
    return cases


def realistic_cases(count: int, seed: int, operators: tuple[str, ...] = OPERATORS) -> list[Case]:
    """Mostly float32 and float64 in C order, of rank 2 to 4, over one axis. Peers are at their best on these."""
    rng = random.Random(f"real {seed} {operators}")

    def choose(weights: dict[str, int]) -> str:
        return rng.choices(list(weights), list(weights.values()))[0]

    cases = []
    for index in range(count):
        op = choose({op: REAL_OPERATORS.get(op, 1) for op in operators})
        dtypes = {dtype: weight for dtype, weight in REAL_DTYPES.items() if dtype in dtypes_for(op)}
        dtype, rank = "bool" if op in ("any", "all") else choose(dtypes), rng.randint(2, 4)
        shape: tuple[int, ...] = (1,)
        while min(shape) == 1:
            shape = _random_shape(rng, dtype, rank)
        axes = tuple(sorted(rng.sample(range(rank), 1 if rng.random() < 2 / 3 else rng.randint(2, rank))))
        cases.append(Case(_drawn_name("real", seed, index, op), op, dtype, shape, axes, choose(REAL_LAYOUTS)))
    return cases
