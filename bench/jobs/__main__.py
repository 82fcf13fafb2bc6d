"""Times each step of a job without and with tilereduce.accelerate(), and compares the answers."""

import argparse
import contextlib
import importlib
import pkgutil
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import tilereduce

Context = Callable[[], AbstractContextManager[Any]]
JOBS = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name != "__main__"]


class Timing(NamedTuple):
    step: str
    before: float  # seconds without the line
    after: float
    note: str

    def __str__(self) -> str:
        times = f"{1000 * self.before:12.2f} {1000 * self.after:10.2f}"
        return f"{self.step:24} {times} {self.before / self.after:8.2f}x  {self.note}".rstrip()


def difference(ours: Any, theirs: Any, tolerance: float) -> str | None:
    """The first way in which two answers differ, if there is one."""
    for name in ("__class__", "dtype", "shape", "dims"):
        if getattr(ours, name, None) != getattr(theirs, name, None):
            return f"{name} {getattr(ours, name, None)} for {getattr(theirs, name, None)}"
    ours, theirs = (np.asarray(answer, np.result_type(np.asarray(answer), float)) for answer in (ours, theirs))
    scale = np.abs(theirs).max(where=np.isfinite(theirs), initial=0)
    wrong = np.count_nonzero(~np.isclose(ours, theirs, rtol=0, atol=tolerance * scale, equal_nan=True))
    return f"{wrong} of {theirs.size} values" if wrong else None


def run_once(step: Callable[[Any], Any], data: Any, context: Context) -> tuple[float, Any]:
    with context():
        start = time.perf_counter()
        answer = step(data)
        answer = answer.compute() if hasattr(answer, "compute") else answer
        return time.perf_counter() - start, answer


def time_step(job: Any, name: str, data: Any, repeats: int) -> Timing:
    step = job.STEPS[name]
    rivals: dict[str, Context] = getattr(job, "RIVALS", {"": contextlib.nullcontext})
    # The first calls, which may compile or import something, are not timed.
    ours = run_once(step, data, tilereduce.accelerate)[1]
    tolerance = getattr(job, "TOLERANCE", 1e-9)
    differences = {rival: difference(ours, run_once(step, data, each)[1], tolerance) for rival, each in rivals.items()}
    del ours
    before, after = dict.fromkeys(rivals, np.inf), np.inf
    for _ in range(repeats):
        before = {rival: min(before[rival], run_once(step, data, each)[0]) for rival, each in rivals.items()}
        after = min(after, run_once(step, data, tilereduce.accelerate)[0])
    quickest = min(before, key=before.__getitem__)
    # A rival may be inaccurate itself, so it is enough to agree with one.
    fault = f" DIFFERS: {differences[quickest]}" if all(differences.values()) else ""
    return Timing(name, before[quickest], after, (quickest + fault).strip())


def run_job(title: str, options: argparse.Namespace) -> bool:
    """Print the job's times, and return whether its answers agree."""
    name, _, variant = title.partition(":")
    job = importlib.import_module(f"{__package__}.{name}")
    data = job.load(options.scale)
    data = job.VARIANTS[variant](data) if variant else data
    print(f"{title:24} {'without, ms':>12} {'with, ms':>10} {'speed-up':>9}")
    timings = []
    for step in job.STEPS:
        if not options.steps or step in options.steps:
            timings.append(time_step(job, step, data, options.repeats))
            print(timings[-1], flush=True)
    if timings:
        print(Timing("whole job", sum(each.before for each in timings), sum(each.after for each in timings), ""))
    return not any("DIFFERS" in each.note for each in timings)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.jobs", description=__doc__)
    parser.add_argument("jobs", nargs="*", default=JOBS, metavar="JOB[:VARIANT]", help=f"by default: {' '.join(JOBS)}")
    parser.add_argument("--scale", type=float, default=1, help="the share of the published size of the data")
    parser.add_argument("--repeats", type=int, default=3, help="the quickest of so many runs counts")
    parser.add_argument("--steps", nargs="+", metavar="STEP", help="time only these")
    options = parser.parse_args()
    for title in options.jobs:
        if title.partition(":")[0] not in JOBS:
            parser.error(f"there is no job {title!r}; choose from {', '.join(JOBS)}")
    agreements = [run_job(title, options) for title in options.jobs]
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
