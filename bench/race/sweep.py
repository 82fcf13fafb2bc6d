"""Grids of cases that look for cliffs. A case is named GRID/ROW/COLUMN, which is its place in a heat map."""

import random
from collections.abc import Callable, Iterator

import numpy as np

from .cases import DTYPES, KIB, MIB, OPERATORS, Case, dtypes_for, split_size
from .families import FAMILY_OF

SWEPT_BYTES = 4 * MIB
LENGTHS = (*range(1, 301), *((1 << power) + step for power in range(9, 17) for step in (-1, 0, 1)))
SIZES = (100, *(KIB << power for power in range(0, 21, 2)), 2048 * MIB)
LAYOUTS = ("C", "F", "transposed", "reversed", "step2", "crop", "broadcast", "repeated", "swapped", "masked")
# One for each kind of kernel and each element size.
KINDS = (("sum", "float32"), ("max", "uint8"), ("mean", "bfloat16"), ("sum", "int32"), ("var", "float64"))

# The length of the free axis is -1.
Pattern = tuple[tuple[int, ...], tuple[int, ...]]
PATTERNS: dict[str, Pattern] = {
    "long rows": ((-1, 1000), (1,)),
    "short rows": ((-1, 6), (1,)),
    "wide columns": ((-1, 1000), (0,)),
    "narrow columns": ((-1, 6), (0,)),
}
PATTERNS_OF_RANK_3: dict[str, Pattern] = {
    "first": ((-1, 50, 100), (0,)),
    "middle": ((-1, 50, 100), (1,)),
    "last": ((-1, 50, 100), (2,)),
    "all": ((-1, 50, 100), (0, 1, 2)),
    "last of 3": ((-1, 500, 3), (2,)),
    "all but 3": ((-1, 500, 3), (0, 1)),
}


def _case(name: str, kind: tuple[str, str], pattern: Pattern, layout: str = "C", nbytes: int = SWEPT_BYTES) -> Case:
    (op, dtype), (shape, axes) = kind, pattern
    free = max(1, round(nbytes / np.dtype(dtype).itemsize / -np.prod(shape)))
    return Case(name, op, dtype, tuple(free if size < 0 else size for size in shape), axes, layout)


def _lengths(seed: int) -> Iterator[Case]:
    for way in ("rows of n", "n columns", "n rows"):
        for kind in (("sum", "float32"), ("max", "uint8"), ("mean", "float64")):
            for n in LENGTHS:
                pattern = (n, -1) if way == "n rows" else (-1, n), (int(way == "rows of n"),)
                yield _case(f"lengths/{way}: {' '.join(kind)}/{n}", kind, pattern)


def _operators(seed: int) -> Iterator[Case]:
    for way, pattern in PATTERNS.items():
        for dtype in DTYPES:
            for op in (*OPERATORS, *FAMILY_OF):
                if dtype in dtypes_for(op):
                    yield _case(f"operators/{way}: {dtype}/{op}", (op, dtype), pattern)


def _layouts(seed: int) -> Iterator[Case]:
    for layout in LAYOUTS:
        for kind in KINDS:
            for way, pattern in PATTERNS_OF_RANK_3.items():
                yield _case(f"layouts/{layout}/{' '.join(kind)}: {way}", kind, pattern, layout)


def _size_name(nbytes: int) -> str:
    return f"{nbytes} B" if nbytes < KIB else f"{nbytes // KIB} KiB" if nbytes < MIB else f"{nbytes // MIB} MiB"


def _sizes(seed: int) -> Iterator[Case]:
    for kind in KINDS[:2]:
        for nbytes in SIZES:
            side = round((nbytes / np.dtype(kind[1]).itemsize) ** 0.5)
            ways = {"vector": ((-1,), (0,)), "rows": ((-1, side), (1,)), "columns": ((-1, side), (0,))}
            for way, pattern in ways.items():
                yield _case(f"sizes/{' '.join(kind)}: {way}/{_size_name(nbytes)}", kind, pattern, nbytes=nbytes)


def _ranks(seed: int) -> Iterator[Case]:
    rng = random.Random(seed)
    for rank in range(1, 9):
        for draw in range(30):
            op, dtype = KINDS[draw % len(KINDS)]
            shape = split_size(rng, SWEPT_BYTES / np.dtype(dtype).itemsize, rank)
            axes = tuple(sorted(rng.sample(range(rank), rng.randint(1, rank))))
            yield Case(f"ranks/rank {rank}/{op} {dtype}: {draw // len(KINDS) + 1}", op, dtype, shape, axes, "C")


GRIDS: dict[str, Callable[[int], Iterator[Case]]] = {
    "lengths": _lengths,
    "operators": _operators,
    "layouts": _layouts,
    "ranks": _ranks,
    "sizes": _sizes,
}
