"""The wide families by name, and their fresh cases."""

import random
from dataclasses import replace

from ..cases import Case
from . import cumsum, grouped, moving, quantile, weighted

FAMILIES = {
    "quantile": quantile.FAMILY,
    "weighted": weighted.FAMILY,
    "grouped": grouped.FAMILY,
    "moving": moving.FAMILY,
    "long-window": moving.LONG_FAMILY,
    "cumsum": cumsum.FAMILY,
}


def fresh_cases(count: int, seed: int, family: str) -> list[Case]:
    """A longer draw from the same seed starts with the same cases."""
    rng = random.Random(f"{seed} {family}")
    return [replace(FAMILIES[family].draw(rng), name=f"fresh-{seed}-{index}", family=family) for index in range(count)]
