"""Race Dask's own reductions over time, for thin, thick and small chunks: python -m bench.race.chunked.

Exits with 1 if a target is missed: no more time than Dask's, at most twice its memory, and twice its speed on average.
"""

import argparse
import itertools
import statistics
import sys
import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np

import tilereduce
from tilereduce._tables import OPERATORS

from .cases import MIB
from .cluster import small_workers

TWO_YEARS = (730, 181, 360)
MAPS = (64, 721, 1440)
# The shape of the float32 input and of its chunks. Every case reduces axis 0.
CASES = {
    "1-step": (TWO_YEARS, (1, -1, -1)),
    "4-steps": (TWO_YEARS, (4, -1, -1)),
    "24-steps": (TWO_YEARS, (24, -1, -1)),
    "365-steps": (TWO_YEARS, (365, -1, -1)),
    "400-small": ((2000, 2000), (100, 100)),
    "64-maps": (MAPS, (1, -1, -1)),
}
# Dask has no function of these names, so each is written as a user of Dask would.
SPELLED_OUT: dict[str, Callable[..., Any]] = {
    "vector_norm": da.linalg.norm,
    "logsumexp": lambda x, axis: da.log(da.exp(x).sum(axis)),
    "minmax": lambda x, axis: (x.min(axis), x.max(axis)),
    "mean_var": lambda x, axis: (x.mean(axis), x.var(axis)),
}
MOST_MEMORY = 2
MEAN_SPEED_UP = 2


def make_input(case: str, is_loaded: bool) -> Any:
    """Values near 1 keep products in range. One in 10,000 is NaN."""
    shape, chunks = CASES[case]
    x = np.random.default_rng(0).random(shape, np.float32)
    x *= 0.01
    x += 0.995
    x.ravel()[::9973] = np.nan
    lazy = da.from_array(x, chunks, name=False)
    return lazy.map_blocks(np.copy) if is_loaded else lazy


def compute(function: Callable[..., Any], x: Any) -> Any:
    return dask.compute(function(x, axis=0))[0]


def peak_mib(run: Callable[[], Any]) -> float:
    """The most that Python and NumPy held at once, which includes partial states but not the input."""
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / MIB


def least_seconds(runs: list[Callable[[], Any]], rounds: int) -> list[float]:
    """The runs alternate, and must agree. Their time includes building the graph."""
    seconds: list[list[float]] = [[] for _ in runs]
    for _ in range(rounds):
        answers = []
        for run, times in zip(runs, seconds, strict=True):
            start = time.perf_counter()
            answers.append(run())
            times.append(time.perf_counter() - start)
        np.testing.assert_allclose(np.asarray(answers[0], float), np.asarray(answers[1], float), rtol=1e-3)
    return [min(times) for times in seconds]


def race(case: str, options: argparse.Namespace) -> tuple[list[float], int]:
    """Print a row for each operator. Return their speed-ups, and how many of them missed a target."""
    x = make_input(case, options.loaded)
    speed_ups, misses = [], 0
    for op in options.ops:
        functions = getattr(tilereduce, op), SPELLED_OUT.get(op) or getattr(da, op)
        runs: list[Callable[[], Any]] = [partial(compute, function, x) for function in functions]
        ours, theirs = least_seconds(runs, options.rounds)
        our_mib, their_mib = map(peak_mib, runs)
        is_miss = ours > theirs or our_mib > MOST_MEMORY * their_mib
        print(
            f"| {case} | `{op}` | {ours * 1e3:.0f} | {theirs * 1e3:.0f} | {theirs / ours:.1f}x "
            f"| {our_mib:.1f} | {their_mib:.1f} | {our_mib / their_mib:.2f}x |{' missed' * is_miss}",
            flush=True,
        )
        speed_ups.append(theirs / ours)
        misses += is_miss
    return speed_ups, misses


def race_inside_chunks(rounds: int, is_loaded: bool) -> None:
    """Coarsen each map by blocks of 2 by 2 or 10 by 10, which cuts no reduced axis."""
    x = np.random.default_rng(0).random((730, 180, 360), np.float32)
    for steps, side in itertools.product((1, 24), (2, 10)):
        blocks = da.from_array(
            x.reshape(730, 180 // side, side, 360 // side, side), (steps, -1, -1, -1, -1), name=False
        )
        blocks = blocks.map_blocks(np.copy) if is_loaded else blocks
        meta = np.empty((0,) * 5, np.float32)
        mean = vars(tilereduce)["mean"]  # The build writes the operators' type stubs, so the source has none.
        direct = partial(mean, blocks, axis=(2, 4), keepdims=True)
        mapped = partial(blocks.map_blocks, mean, axis=(2, 4), keepdims=True, chunks=direct().chunks, meta=meta)
        ours, theirs = least_seconds(
            [partial(lambda make: make().compute(), make) for make in (direct, mapped)], rounds
        )
        print(f"Coarsening by {side}, {steps} to a chunk: {ours * 1e3:.0f} ms, and by map_blocks {theirs * 1e3:.0f} ms")


def race_on_workers(rounds: int) -> None:
    def load(block_id: tuple[int, ...]) -> Any:
        return np.random.default_rng(block_id[0]).random((1, *MAPS[1:]), np.float32)

    x = da.map_blocks(load, chunks=((1,) * MAPS[0], *MAPS[1:]), meta=np.empty((0, 0, 0), np.float32))
    with small_workers(512):
        ours, theirs = least_seconds([partial(compute, module.mean, x) for module in (tilereduce, da)], rounds)
    print(f"The mean of the 64 maps on two workers of 512 MiB: {ours:.2f} s, and Dask's {theirs:.2f} s")


def main() -> None:
    ops = [op for op in OPERATORS if op in SPELLED_OUT or hasattr(da, op)]
    parser = argparse.ArgumentParser(prog="python -m bench.race.chunked", description=__doc__)
    cases = [*CASES, "inside", "workers"]
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases)
    parser.add_argument("--ops", nargs="+", choices=ops, default=ops, metavar="OP")
    parser.add_argument("--rounds", type=int, default=3, help="of which the quickest counts (default 3)")
    parser.add_argument("--loaded", action="store_true", help="a task makes each chunk, as in reading a file")
    options = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)  # Dask's own warn of a chunk's slices that hold only NaN

    speed_ups, misses = [], 0
    print("| Chunks | Reduction | tilereduce, ms | Dask, ms | Speed-up | tilereduce, MiB | Dask, MiB | Memory |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for case in filter(options.cases.__contains__, CASES):
        of_case, missed = race(case, options)
        speed_ups += of_case
        misses += missed
    if speed_ups:
        mean = statistics.geometric_mean(speed_ups)
        print(f"\nGeometric mean: {mean:.2f}x. {misses} of {len(speed_ups)} rows missed a target.")
        misses += mean < MEAN_SPEED_UP
    if "inside" in options.cases:
        race_inside_chunks(options.rounds, options.loaded)
    if "workers" in options.cases:
        race_on_workers(options.rounds)
    sys.exit(misses > 0)


if __name__ == "__main__":
    main()
