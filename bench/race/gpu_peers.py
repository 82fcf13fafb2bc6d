"""PyTorch and CuPy, for the GPU benchmark."""

import functools
import importlib
import importlib.util
import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from .cases import Case
from .data import make_input

BATCHES = 7
CALLS = 10
SLOW_SECONDS = 0.005

Call = Callable[[], object]


def _seconds(call: Call, wait: Call) -> float:
    def batch(calls: int) -> float:
        wait()
        start = time.perf_counter()
        for _ in range(calls):
            call()
        wait()
        return (time.perf_counter() - start) / calls

    call()  # CuPy compiles its kernel
    first = batch(1)
    if first > SLOW_SECONDS:
        return min(first, batch(1))
    # The wait is on the host's clock, so short calls come in batches long enough to hide it.
    calls = max(CALLS, round(SLOW_SECONDS / first))
    return statistics.median(batch(calls) for _ in range(BATCHES))


def _torch(torch: Any, case: Case, view: Any, memory: Any) -> tuple[Any, Call]:
    flat = torch.from_numpy(memory.view(np.uint8)).cuda().view(getattr(torch, case.dtype))
    tensor = flat.as_strided(view.shape, [stride // view.itemsize for stride in view.strides])
    call = getattr(tensor, {"max": "amax", "min": "amin"}.get(case.op, case.op))
    if case.op == "mean" and not tensor.is_floating_point():
        call = functools.partial(call, dtype=torch.float64)
    return tensor, functools.partial(call, case.axes[0] if len(case.axes) == 1 else case.axes)


def _cupy(cupy: Any, case: Case, view: Any, memory: Any) -> tuple[Any, Call] | None:
    if case.dtype == "bfloat16":
        return None
    array = cupy.ndarray(view.shape, view.dtype, cupy.asarray(memory).data, view.strides)
    return array, functools.partial(getattr(array, case.op), axis=case.axes)


def time_peers(case: Case) -> dict[str, float]:
    """Seconds for each installed peer that takes the case, and as "python" for tilereduce on the first one's array."""
    view, memory = make_input(case)
    times: dict[str, float] = {}
    for name, prepare in (("torch", _torch), ("cupy", _cupy)):
        if not importlib.util.find_spec(name):
            continue
        module = importlib.import_module(name)
        wait = module.cuda.synchronize if name == "torch" else module.cuda.runtime.deviceSynchronize
        if prepared := prepare(module, case, view, memory):
            array, call = prepared
            if not times:
                ours = getattr(importlib.import_module("tilereduce"), case.op)
                times["python"] = _seconds(functools.partial(ours, array, axis=case.axes), wait)
            times[name] = _seconds(call, wait)
    return {"python": math.nan, "torch": math.nan, "cupy": math.nan} | times
