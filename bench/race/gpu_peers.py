"""PyTorch and CuPy, for the GPU benchmark."""

import contextlib
import functools
import importlib
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .cases import Case
from .data import Array, make_input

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


def _offset(view: Array, memory: Array) -> int:
    return int(view.ctypes.data - memory.ctypes.data)


def _torch(torch: Any, case: Case, view: Array, memory: Array) -> tuple[Any, Call, Call]:
    flat = torch.from_numpy(memory.view(np.uint8)).cuda().view(getattr(torch, case.dtype))
    strides = [stride // view.itemsize for stride in view.strides]
    tensor = flat.as_strided(view.shape, strides, _offset(view, memory) // view.itemsize)
    call = getattr(tensor, {"max": "amax", "min": "amin"}.get(case.op, case.op))
    if case.op == "mean" and not tensor.is_floating_point():
        call = functools.partial(call, dtype=torch.float64)
    return tensor, functools.partial(call, case.axes[0] if len(case.axes) == 1 else case.axes), torch.cuda.synchronize


def _cupy(cupy: Any, case: Case, view: Array, memory: Array) -> tuple[Any, Call, Call]:
    pointer = cupy.asarray(memory.view(np.uint8)).data + _offset(view, memory)
    array = cupy.ndarray(view.shape, view.dtype, pointer, view.strides)
    return array, functools.partial(getattr(array, case.op), axis=case.axis), cupy.cuda.runtime.deviceSynchronize


PEERS = {"torch": _torch, "cupy": _cupy}


@contextlib.contextmanager
def _excused(name: str, notes: list[str]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # every library has its own way to say that it lacks a kernel, a type or a GPU
        notes.append(f"{name}: {type(error).__name__}: {error}".splitlines()[0])


def time_peers(case: Case, peers: list[str], notes: list[str]) -> dict[str, float]:
    """Return the seconds of each peer that takes the case, and as "ours+torch" and so on those of tilereduce on that
    peer's array. Why a time is missing is added to `notes`."""
    times: dict[str, float] = {}
    if not peers:
        return times
    view, memory = make_input(case)
    for name in peers:
        with _excused(name, notes):
            array, call, wait = PEERS[name](importlib.import_module(name), case, view, memory)
            with _excused(f"ours+{name}", notes):
                ours = getattr(importlib.import_module("tilereduce"), case.op)
                times[f"ours+{name}"] = _seconds(functools.partial(ours, array, case.axis), wait)
            times[name] = _seconds(call, wait)
    return times
