"""Races the GPU back end on the rows of bench/cases.csv, as they are and scaled up, and judges it by its targets."""

import argparse
import dataclasses
import math
import statistics
import subprocess
from pathlib import Path

from .cases import MIB, Case, listed_cases
from .gpu_peers import time_peers

PEERS = ("cub", "torch", "cupy")
COLUMNS = ("ours", "python", *PEERS)

Times = dict[str, float]


def scaled(case: Case, nbytes: int) -> Case:
    return dataclasses.replace(case, shape=(case.shape[0] * math.ceil(nbytes / case.nbytes), *case.shape[1:]))


def as_row(case: Case) -> str:
    shape, axes = "x".join(map(str, case.shape)), " ".join(map(str, case.axes))
    return f"{case.name},{case.op},{case.dtype},{shape},{axes},{case.layout}\n"


def race(program: Path, cases: list[Case]) -> dict[str, Times]:
    """Prints a table. Each case's "floor" is the time that its bytes would take at the speed of a copy."""
    done = subprocess.run([program], input="".join(map(as_row, cases)), stdout=subprocess.PIPE, text=True, check=True)
    copy, *rows = ([float(field) for field in line.split(",")[1:]] for line in done.stdout.splitlines())
    bandwidth = copy[0] / copy[1]
    print(f"A copy moves {bandwidth / 1e9:.0f} GB/s, counting both ways. Times are in microseconds.")
    print(f"{'':20}{'MiB':>8}", *(f"{column:>9}" for column in COLUMNS), " of copy")
    results = {}
    for case, (nbytes, ours, cub) in zip(cases, rows, strict=True):
        times = results[case.name] = {"floor": nbytes / bandwidth, "ours": ours, "cub": cub} | time_peers(case)
        cells = (f"{times[column] * 1e6:9.1f}".replace("nan", "  -") for column in COLUMNS)
        print(f"{case.name:20}{nbytes / MIB:8.1f}", *cells, f"{times['floor'] / ours:8.0%}", flush=True)
    return results


def misses(results: dict[str, Times]) -> list[str]:
    share = statistics.geometric_mean(times["floor"] / times["ours"] for times in results.values())
    print(f"Geometric mean: {share:.0%} of the copy's bandwidth")
    found = [] if share >= 0.8 else ["the geometric mean is under 80%"]
    for name, times in results.items():
        if rivals := [times[peer] for peer in PEERS if not math.isnan(times[peer])]:
            speedup = min(rivals) / times["ours"]
            target = 2 if times["floor"] / min(rivals) < 0.4 else 0.95
            if speedup < target:
                found.append(f"{name} is {speedup:.2f}x the best peer, not {target}x")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.race.gpu", description=__doc__)
    parser.add_argument("program", type=Path, help="the built tilereduce-bench-cuda")
    parser.add_argument("--mib", type=int, default=512, help="the least size of a scaled case (default: 512)")
    arguments = parser.parse_args()
    cases = listed_cases(Path(__file__).parents[1] / "cases.csv")
    print(f"Scaled to {arguments.mib} MiB or more.")
    missed = misses(race(arguments.program, [scaled(case, arguments.mib * MIB) for case in cases]))
    print(*(f"Missed: {miss}" for miss in missed or ["nothing"]), sep="\n")
    print("\nAs listed: most fit the L2 cache, so these show latency and not bandwidth.")
    race(arguments.program, cases)
    return 1 if missed else 0


if __name__ == "__main__":
    raise SystemExit(main())
