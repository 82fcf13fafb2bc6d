"""Times the largest magnitude of each channel of a 4096 x 4096 weight matrix against PyTorch's ways to find it."""

import importlib
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

# The build writes the type stubs of the reductions, so the source has none.
tilereduce: Any = importlib.import_module("tilereduce")

WAYS: dict[str, Callable[[Any, int], Any]] = {
    "tilereduce": lambda weights, axis: tilereduce.vector_norm(weights, axis=axis, ord=torch.inf),
    "torch.linalg.vector_norm": lambda weights, axis: torch.linalg.vector_norm(weights, torch.inf, axis),
    "abs().amax()": lambda weights, axis: weights.abs().amax(axis),
    "amax() and amin()": lambda weights, axis: torch.maximum(weights.amax(axis), -weights.amin(axis)),
}

if __name__ == "__main__":
    print("| Type | Axis |", " | ".join(f"{name}, ms" for name in WAYS), "|")
    for dtype in ("float32", "bfloat16"):
        weights = torch.randn(4096, 4096).to(getattr(torch, dtype))
        for axis in (1, 0):
            calls = [partial(way, weights, axis) for way in WAYS.values()]
            assert all(torch.equal(call(), calls[0]()) for call in calls)
            times = [1000 * min(timeit.repeat(call, number=1, repeat=9)) for call in calls]
            print(f"| {dtype} | {axis} |", " | ".join(f"{each:.2f}" for each in times), "|")
