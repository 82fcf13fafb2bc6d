"""Race Dask's own reductions on a file that is larger than the workers' memory: python -m bench.race.beyond_memory."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np

import tilereduce

from .cases import MIB
from .cluster import WORKERS, small_workers

COLUMNS = 4096
CHUNK_BYTES = 32 * MIB  # with larger ones, the temporaries of Dask's own functions make a worker pause
ROWS = CHUNK_BYTES // (4 * COLUMNS)
ROUNDS = 3


def write(path: Path, chunks: int) -> None:
    """One column in 16 has NaNs, so that `var` has mostly numbers to show."""
    rng = np.random.default_rng(0)
    block = rng.random((ROWS, COLUMNS), np.float32)
    block[::10, ::16] = np.nan
    with path.open("wb") as file:
        for index in range(chunks):
            (block + np.float32(index / chunks)).tofile(file)


def open_lazily(path: Path, chunks: int) -> Any:
    def load(block_id: tuple[int, int]) -> Any:
        return np.asarray(np.memmap(path, np.float32, "r", block_id[0] * CHUNK_BYTES, (ROWS, COLUMNS)))

    return da.map_blocks(load, chunks=((ROWS,) * chunks, (COLUMNS,)), meta=np.empty((0, 0), np.float32))


def race(x: Any, op: str, axis: int) -> tuple[float, float]:
    """Return tilereduce's and Dask's median seconds, from rounds that alternate."""
    seconds: tuple[list[float], list[float]] = ([], [])
    for _ in range(ROUNDS):
        answers = []
        for module, times in zip((tilereduce, da), seconds, strict=True):
            start = time.perf_counter()
            answers.append(getattr(module, op)(x, axis=axis).compute())
            times.append(time.perf_counter() - start)
        np.testing.assert_allclose(answers[0], answers[1], rtol=1e-4)
    return statistics.median(seconds[0]), statistics.median(seconds[1])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.race.beyond_memory", description=__doc__)
    parser.add_argument("--mib", type=int, default=2048, help="the array's size (default 2048)")
    parser.add_argument("--worker-mib", type=int, default=512, help="each worker's memory limit (default 512)")
    options = parser.parse_args()
    chunks = options.mib * MIB // CHUNK_BYTES
    if chunks * CHUNK_BYTES <= WORKERS * options.worker_mib * MIB:
        parser.error(f"{options.mib} MiB would fit in {WORKERS} workers of {options.worker_mib} MiB")
    with tempfile.TemporaryDirectory() as folder, small_workers(options.worker_mib):
        write(path := Path(folder, "x.bin"), chunks)
        x = open_lazily(path, chunks)
        print(f"float32 {x.shape}, {x.nbytes // MIB} MiB; {WORKERS} workers of {options.worker_mib} MiB\n")
        print("| Reduction | tilereduce, s | Dask, s | Speed-up |\n|---|--:|--:|--:|")
        for op in ("nanmean", "var"):
            for axis in (0, 1):
                ours, theirs = race(x, op, axis)
                print(f"| `{op}`, axis {axis} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
