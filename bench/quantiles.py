"""Times quantiles over slice lengths and kinds of input, and measures their extra memory.

python -m bench.quantiles lengths [--longest N]     nanoseconds for each element, along the fastest axis and across it
python -m bench.quantiles patterns                  the time on ordered and repetitive data, over that on random data
python -m bench.quantiles memory                    the growth of the process during one call
python -m bench.quantiles clip                      a sigma-clipped stack of frames, by astropy and by tilereduce
"""

import argparse
import importlib
import multiprocessing
import resource
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The build writes the type stubs of the reductions, so the source has none.
tilereduce: Any = importlib.import_module("tilereduce")

Array = NDArray[Any]

DTYPES = ["uint16", "float32", "float64"]
QUANTILES = {"median": [0.5], "quartiles": [0.25, 0.5, 0.75], "99 percentiles": np.arange(1, 100) / 100}
ELEMENTS = 1 << 22  # in each input, unless one slice has more
SECONDS = 0.01  # for each figure

# Each makes slices along the last axis, from random ones.
PATTERNS: dict[str, Callable[[Array], Array]] = {
    "sorted": np.sort,
    "reversed": lambda a: np.sort(a)[:, ::-1],
    "organ pipe": lambda a: np.hstack([np.sort(a[:, ::2]), np.sort(a[:, 1::2])[:, ::-1]]),
    "constant": np.ones_like,
    "2 values": lambda a: (a % 2 >= 1).astype(a.dtype),
    "10 values": lambda a: np.floor(a % 10).astype(a.dtype),
}


def random_values(count: int, dtype: str) -> Array:
    values = np.empty(count, dtype)
    rng = np.random.default_rng(0)
    for first in range(0, count, 1 << 16):  # A piece at a time, so that no temporary array raises the peak of memory.
        piece = values[first : first + (1 << 16)]
        piece[:] = rng.random(piece.size) * 60000
    return values


def nanoseconds(a: Array, q: Any, axis: int) -> float:
    """The best of at least three calls, for each element."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < SECONDS:
        start = time.perf_counter()
        tilereduce.quantile(a, q, axis)
        times.append(time.perf_counter() - start)
    return min(times) / a.size * 1e9


def print_row(cells: Iterable[object]) -> None:
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def print_head(*cells: str) -> None:
    print_row(cells)
    print("|" + "--:|" * len(cells))


def sweep_lengths(longest: int, q: Any) -> None:
    """Across the fastest axis there are at least two slices."""
    values = [random_values(max(ELEMENTS, 2 * longest), dtype) for dtype in DTYPES]
    print_head("Length", *(f"{dtype} {way}" for dtype in DTYPES for way in ("along", "across")))
    for length in (round(10 ** (step / 4)) for step in range(1, 33)):
        if length <= longest:
            row = []
            for a in values:
                rows, columns = (a[: max(least, ELEMENTS // length) * length] for least in (1, 2))
                row += [nanoseconds(rows.reshape(-1, length), q, 1), nanoseconds(columns.reshape(length, -1), q, 0)]
            print_row([length, *row])


def compare_patterns() -> None:
    print_head("Type", "Length", "Quantiles", "Random, ns", *PATTERNS)
    for dtype in DTYPES:
        for length in (100, 4000, 100_000, ELEMENTS):
            random = random_values(max(ELEMENTS // 4 // length, 1) * length, dtype).reshape(-1, length)
            inputs = [np.ascontiguousarray(make(random)) for make in PATTERNS.values()]
            for name, q in QUANTILES.items():
                times = np.min([[nanoseconds(a, q, 1) for a in (random, *inputs)] for _ in range(3)], axis=0)
                print_row([dtype, length, name, times[0], *(times[1:] / times[0])])


def extra_bytes(dtype: str, shape: tuple[int, int], axis: int, q: Any) -> int:
    """Runs in a new process. The results are written beforehand, and so are not counted."""
    a = random_values(shape[0] * shape[1], dtype).reshape(shape)
    out = np.ones((len(q), shape[1 - axis]))
    tilereduce.quantile(a[:400, :400], q, axis)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    tilereduce.quantile(a, q, axis, out)
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024


def measure_memory() -> None:
    print_head("Input", "Axis", "Slice, MiB", *(f"{name}, MiB" for name in QUANTILES))
    inputs = [
        ("float32", (1000, 10_000), 0),
        ("float64", (100_000, 30), 0),
        ("float64", (8, 1_000_000), 1),
        ("float64", (1, 9_000_000), 1),
        ("uint8", (1, 70_000_000), 1),
    ]
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for dtype, shape, axis in inputs:
            extra = [pool.apply(extra_bytes, (dtype, shape, axis, q)) / 2**20 for q in QUANTILES.values()]
            print_row([f"{shape} {dtype}", axis, shape[axis] * np.dtype(dtype).itemsize / 2**20, *extra])


def clipped_mean(stack: Array) -> Any:
    keep = np.ones(stack.shape, bool)
    for _ in range(5):
        centre, spread = tilereduce.median(stack, 0, where=keep), tilereduce.std(stack, 0, where=keep)
        keep = (stack >= centre - 3 * spread) & (stack <= centre + 3 * spread)
    return tilereduce.mean(stack, 0, where=keep)


def clip_frames() -> None:
    """Five rounds at three deviations, of noisy frames in which cosmic rays have hit one pixel in 1,000."""
    from astropy.stats import sigma_clip

    rng = np.random.default_rng(0)
    stack = 1000 + 30 * rng.standard_normal((25, 512, 512), np.float32)
    stack[rng.random(stack.shape) < 0.001] = 60_000

    def by_astropy(module: Any, **functions: Any) -> Any:
        return module.nanmean(sigma_clip(stack, axis=0, masked=False, **functions), axis=0)

    ways: dict[str, Callable[[], Any]] = {
        "sigma_clip, with its own C code": lambda: by_astropy(np),
        "sigma_clip, with NumPy's functions": lambda: by_astropy(np, cenfunc=np.nanmedian, stdfunc=np.nanstd),
        "sigma_clip, with ours": lambda: by_astropy(
            tilereduce, cenfunc=tilereduce.nanmedian, stdfunc=tilereduce.nanstd
        ),
        "clipped_mean": lambda: clipped_mean(stack),
    }
    expected = by_astropy(np)
    print_head("Way", "Time, ms", "Pixels that differ")
    for name, way in ways.items():
        times: list[float] = []
        while len(times) < 5 and sum(times) < 2:
            start = time.perf_counter()
            result = way()
            times.append(time.perf_counter() - start)
        print_row([name, round(min(times) * 1000), np.count_nonzero(~np.isclose(result, expected, rtol=1e-5))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["lengths", "patterns", "memory", "clip"])
    parser.add_argument("--longest", type=int, default=10**8, help="the longest slice of the sweep")
    parser.add_argument("--quantiles", choices=QUANTILES, default="median", help="those of the sweep")
    options = parser.parse_args()
    print(f"{tilereduce.get_isa()}, {tilereduce.get_num_threads()} threads")
    if options.what == "lengths":
        sweep_lengths(options.longest, QUANTILES[options.quantiles])
    elif options.what == "patterns":
        compare_patterns()
    elif options.what == "memory":
        measure_memory()
    else:
        clip_frames()


if __name__ == "__main__":
    main()
