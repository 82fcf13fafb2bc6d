"""One turn of each contender."""

import ctypes
import functools
import importlib
import os
import time
from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np

from .trials import Work

SCHEDULES = ["block", "cyclic", "dynamic", "steal"]
DESIGNS = [*SCHEDULES, "two-pass", "serial"]
ROUND_SECONDS = 0.04
# OpenMP's threads spin for a while after their last call.
SETTLE_SECONDS = 0.02

Timer = Callable[[], float]


def mean_seconds(call: Callable[[], object]) -> float:
    """A mean, because a median would hide the calls that wait for a thread which has lost its core."""
    call()
    start = time.perf_counter()
    calls = 0
    while (seconds := time.perf_counter() - start) < ROUND_SECONDS:
        call()
        calls += 1
    return seconds / calls


def design_timers(library: ctypes.CDLL, work: Work, threads: int) -> dict[str, Timer]:
    x = work.make_input()
    expected = getattr(x, work.op)(work.axis)
    partials = np.empty((threads, len(expected)), x.dtype)
    output = np.empty_like(expected)
    sizes = [ctypes.c_int64(size) for size in work.shape]
    pointers = [array.ctypes.data_as(ctypes.c_void_p) for array in (x, partials, output)]
    timers: dict[str, Timer] = {}
    for design in DESIGNS:
        arguments = [design.encode(), ctypes.c_bool(work.op == "any"), *sizes, work.axis, threads, *pointers]
        call = functools.partial(library.reduce_matrix, *arguments)
        output[:] = np.logical_not(expected)
        if not call() or not np.array_equal(output, expected):
            raise SystemExit(f"{design} gave a wrong answer for {work}")
        timers[design] = functools.partial(mean_seconds, call)
    return timers


@functools.lru_cache(maxsize=1)
def torch_call(work: Work, threads: int, bound: bool) -> Callable[[], object]:
    os.environ["OMP_PROC_BIND"] = str(bound).lower()
    torch = importlib.import_module("torch")
    torch.set_num_threads(threads)
    return functools.partial(getattr(torch.from_numpy(work.make_input()), work.op), work.axis)


def torch_seconds(work: Work, threads: int, bound: bool) -> float:
    seconds = mean_seconds(torch_call(work, threads, bound))
    time.sleep(SETTLE_SECONDS)
    return seconds


def torch_timer(process: Executor, work: Work, threads: int, bound: bool) -> Timer:
    return lambda: process.submit(torch_seconds, work, threads, bound).result()
