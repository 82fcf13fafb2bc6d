"""Time a call that must wake a worker, with and without TILEREDUCE_KEEP_AFFINITY: python -m bench.schedules.waking"""

import multiprocessing
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack

import numpy as np

import tilereduce

from .trials import busy_core

ROUNDS = 15
CALLS = 11


def call_seconds(keep_affinity: int, gap_ms: int) -> float:
    os.environ["TILEREDUCE_KEEP_AFFINITY"] = str(keep_affinity)  # read when the first worker starts
    x = np.ones((4096, 1024), np.float32)
    times = []
    for _ in range(CALLS):
        time.sleep(gap_ms / 1000)
        start = time.perf_counter()
        tilereduce.sum(x, axis=1)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    print("| Other core | Pause | Default | `TILEREDUCE_KEEP_AFFINITY=1` |\n|---|--:|--:|--:|")
    with ExitStack() as stack:
        processes = [stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))) for _ in (0, 1)]
        for condition in ("idle", "busy"):
            if condition == "busy":
                stack.enter_context(busy_core())
            for gap_ms in (1, 10):
                rounds = [
                    [process.submit(call_seconds, keep, gap_ms).result() for keep, process in enumerate(processes)]
                    for _ in range(ROUNDS)
                ]
                moved, kept = np.median(rounds, axis=0) * 1e6
                print(f"| {condition} | {gap_ms} ms | {moved:.0f} | {kept:.0f} |", flush=True)


if __name__ == "__main__":
    main()
