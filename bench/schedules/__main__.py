"""Time the schedules, two rejected designs and PyTorch, and print a Markdown table of microseconds a call."""

import argparse
import ctypes
import importlib.util
import multiprocessing
import os
import random
import statistics
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from .timers import DESIGNS, SCHEDULES, Timer, design_timers, torch_timer
from .trials import TRIALS, Trial, busy_core


def run_trial(trial: Trial, timers: dict[str, Timer], rounds: int) -> dict[str, list[float]]:
    """The machine's speed drifts, so the contenders take short turns in a shuffled order."""
    shuffler = random.Random(1)
    times: dict[str, list[float]] = {name: [] for name in timers}
    with ExitStack() as stack:
        if trial.condition == "busy":
            stack.enter_context(busy_core())
        for _ in range(rounds):
            for name in shuffler.sample(list(timers), len(timers)):
                times[name].append(timers[name]())
    return times


def table_row(trial: Trial, times: dict[str, list[float]]) -> str:
    def ratio(first: str, second: str) -> float:
        return statistics.median(a / b for a, b in zip(times[first], times[second], strict=True))

    medians = {name: statistics.median(rounds) * 1e6 for name, rounds in times.items()}
    torch = [median for name, median in medians.items() if name not in DESIGNS]
    cells = [trial.condition, str(trial.work), *(f"{medians[name]:.0f}" for name in DESIGNS)]
    cells.append(f"{min(torch):.0f}" if torch else "-")
    cells += [f"{max(ratio('steal', name) for name in SCHEDULES):.2f}", f"{ratio('block', 'steal'):.2f}"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.schedules", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(dict.fromkeys(trial.condition for trial in TRIALS)))
    parser.add_argument("--rounds", type=int, default=21, metavar="N", help="turns for each contender (default 21)")
    parser.add_argument("--no-torch", action="store_true", help="leave PyTorch out")
    default_library = Path(__file__).resolve().parents[2] / "build/libtilereduce_designs.so"
    parser.add_argument("--library", type=Path, default=default_library, metavar="SO", help="built from designs.c")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error(f"--rounds is {options.rounds}, but must be at least 1")
    if not options.library.exists():
        parser.error(f"{options.library} is missing; build with -DTILEREDUCE_BENCH=ON")
    if not options.no_torch and not importlib.util.find_spec("torch"):
        parser.error("PyTorch is not installed; install it or pass --no-torch")
    library = ctypes.CDLL(str(options.library.resolve()))
    library.reduce_matrix.restype = ctypes.c_bool

    headings = ["Condition", "Work", *DESIGNS, "PyTorch", "steal / best", "block / steal"]
    print(f"| {' | '.join(headings)} |\n|---|---|{'--:|' * (len(headings) - 2)}")
    with ExitStack() as stack:
        # PyTorch gets the better of two processes: one with its threads bound to cores, and one without.
        spawn = multiprocessing.get_context("spawn")
        bindings = [] if options.no_torch else [False, True]
        processes = {bound: stack.enter_context(ProcessPoolExecutor(1, spawn)) for bound in bindings}
        for trial in TRIALS:
            if options.only and trial.condition not in options.only:
                continue
            threads = trial.threads(len(os.sched_getaffinity(0)))
            timers = design_timers(library, trial.work, threads)
            for bound, process in processes.items():
                timers[f"torch {bound=}"] = torch_timer(process, trial.work, threads, bound)
            print(table_row(trial, run_trial(trial, timers, options.rounds)), flush=True)


if __name__ == "__main__":
    main()
