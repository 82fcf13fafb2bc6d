"""Races the GPU back end on large inputs and on small ones, and judges the large ones by its targets.

Each row is printed as soon as it is timed, and no case's failure costs another its row.
"""

import argparse
import dataclasses
import math
import statistics
import subprocess
from pathlib import Path

from . import gpu_peers
from .cases import MIB, Case, fresh_cases, listed_cases

BENCH = Path(__file__).parents[1]
PEERS = ("cub", *gpu_peers.PEERS)
COLUMNS = ("ours", *(f"ours+{peer}" for peer in gpu_peers.PEERS), *PEERS)

Times = dict[str, float]


def scaled(case: Case, nbytes: int) -> Case:
    return dataclasses.replace(case, shape=(case.shape[0] * math.ceil(nbytes / case.nbytes), *case.shape[1:]))


def as_row(case: Case) -> str:
    shape, axes = "x".join(map(str, case.shape)), " ".join(map(str, case.axes))
    return f"{case.name},{case.op},{case.dtype},{shape},{axes},{case.layout}\n"


class Timer:
    """Talks to tilereduce-bench-cuda. A kernel's fault ends that program, so the next case starts it again."""

    def __init__(self, program: Path) -> None:
        self.program = program
        self.process: subprocess.Popen[str] | None = None

    def time(self, case: Case) -> list[float] | None:
        """Return the program's answer, which bench/cuda/bench.c describes, or None if it failed."""
        pipe = subprocess.PIPE
        self.process = self.process or subprocess.Popen([self.program], stdin=pipe, stdout=pipe, text=True, bufsize=1)
        assert self.process.stdin
        assert self.process.stdout
        self.process.stdin.write(as_row(case))
        if answer := self.process.stdout.readline():
            return [float(field) for field in answer.split(",")]
        self.close()
        return None

    def close(self) -> None:
        if self.process:
            self.process.communicate()
        self.process = None


def speedup(times: Times) -> float:
    return min((times[peer] for peer in PEERS if peer in times), default=math.nan) / times["ours"]


def race(timer: Timer, cases: list[Case], bandwidth: float, peers: list[str], failures: list[str]) -> dict[str, Times]:
    """Prints a Markdown table. Each case's "floor" is the time that its bytes would take at the speed of a copy."""
    print("| Case | Reduction |", *(f"{column} |" for column in COLUMNS), "Speed-up | Of a copy |")
    print("|---|---|" + "--:|" * (len(COLUMNS) + 2))
    results: dict[str, Times] = {}
    for case in cases:
        nbytes, ours, cub, same_bits = timer.time(case) or [math.nan] * 4
        notes = [] if same_bits == 1 else ["NOT THE CPU'S BITS" if same_bits == 0 else "FAILED"]
        failures += [f"{case.name}: {note}" for note in notes]
        times = {"floor": nbytes / bandwidth, "ours": ours} | ({} if math.isnan(cub) else {"cub": cub})
        times |= gpu_peers.time_peers(case, peers, notes)
        cells = [f"{times.get(column, math.nan) * 1e6:.1f}" for column in COLUMNS]
        cells += [f"{speedup(times):.2f}x", f"{times['floor'] / ours:.0%}"]
        cells = ["-" if "nan" in cell else cell for cell in cells]
        print(f"| {case.name} | {case} |", *(f"{cell} |" for cell in cells), *notes, flush=True)
        if same_bits == 1:
            results[case.name] = times
    return results


def misses(results: dict[str, Times]) -> list[str]:
    if not results:
        return ["no case was timed"]
    share = statistics.geometric_mean(times["floor"] / times["ours"] for times in results.values())
    print(f"Geometric mean: {share:.0%} of the copy's bandwidth")
    found = [] if share >= 0.8 else ["the geometric mean is under 80%"]
    speedups = {name: speedup(times) for name, times in results.items() if not math.isnan(speedup(times))}
    if speedups:
        print(f"Geometric mean: {statistics.geometric_mean(speedups.values()):.2f}x the best peer")
    for name, ratio in speedups.items():
        peers_share = results[name]["floor"] / results[name]["ours"] / ratio
        target = 2 if peers_share < 0.4 else 0.95
        if ratio < target:
            found.append(f"{name} is {ratio:.2f}x the best peer, not {target}x")
    return found


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.race.gpu", description=__doc__)
    add = parser.add_argument
    add("program", type=Path, help="the built tilereduce-bench-cuda")
    add("--cases", type=Path, nargs="*", default=[BENCH / "cases.csv", BENCH / "cuda/views.csv"], metavar="CSV")
    add("--fresh", type=int, default=0, metavar="N", help="also draw N random cases")
    add("--seed", type=int, default=1, help="for fresh cases (default 1)")
    add("--mib", type=float, default=512, help="the least size of a large case (default 512)")
    add("--sizes", nargs="+", choices=["large", "small"], default=["large", "small"], help="by default, both")
    add("--peers", nargs="*", choices=list(gpu_peers.PEERS), default=list(gpu_peers.PEERS), help="besides CUB")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    groups = {"Listed": [case for path in options.cases for case in listed_cases(path)]}
    groups["Fresh"] = fresh_cases(options.fresh, options.seed)
    nbytes = int(options.mib * MIB)
    timer = Timer(options.program)
    copy = timer.time(Case("copy", "sum", "uint8", (2 * nbytes,), (0,), "C"))
    if not copy:
        return 1
    bandwidth = copy[0] / copy[1]
    print(f"A copy moves {bandwidth / 1e9:.0f} GB/s, counting both ways. Times are in microseconds.")
    failures: list[str] = []
    for size in options.sizes:
        for group, cases in groups.items():
            if cases and size == "large":
                print(f"\n{group} cases, scaled to {options.mib:g} MiB or more.\n")
                failures += misses(race(timer, [scaled(c, nbytes) for c in cases], bandwidth, options.peers, failures))
            elif cases:
                print(f"\n{group} cases as they are. Most fit the L2 cache, so these show latency.\n")
                race(timer, cases, bandwidth, options.peers, failures)
    timer.close()
    print(*(f"Missed: {failure}" for failure in failures or ["nothing"]), sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    raise SystemExit(main())
