"""Draw real timelines of uneven work under block and under steal: python -m bench.schedules.picture FILE.png"""

import argparse
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Patch

import tilereduce

from .trials import EARLY_EXITS

RUNS = 101
COLOURS = {"own task": "#2a78b8", "stolen task": "#e8892b", "start": "#8a8a8a", "wait": "#dedede"}


def typical_run(schedule: str, x: object) -> list[tilereduce.Event]:
    """The events of the run with the median time."""
    tilereduce.set_schedule(schedule)
    runs = []
    for _ in range(RUNS):
        with tilereduce.Trace() as trace:
            getattr(tilereduce, EARLY_EXITS.op)(x, EARLY_EXITS.axis)
        runs.append(trace.events())
    return sorted(runs, key=span_ns)[RUNS // 2]


def span_ns(events: list[tilereduce.Event]) -> int:
    return max(event.end_ns for event in events) - min(event.start_ns for event in events)


def kind_of(event: tilereduce.Event) -> str:
    if event.task < 0:
        return event.activity
    return "own task" if event.owner == event.worker else "stolen task"


def draw(axes: Any, schedule: str, events: list[tilereduce.Event]) -> None:
    origin = min(event.start_ns for event in events)
    workers = range(1 + max(event.worker for event in events))
    for event in events:
        start, length = (event.start_ns - origin) / 1e3, (event.end_ns - event.start_ns) / 1e3
        # Outlines would hide the shortest tasks.
        outline = 0.6 if length * 1e3 > span_ns(events) / 200 else 0
        colour = COLOURS[kind_of(event)]
        axes.barh(event.worker, length, 0.75, start, color=colour, edgecolor="white", linewidth=outline)
    busy_ns = sum(event.end_ns - event.start_ns for event in events if event.task >= 0)
    share = busy_ns / span_ns(events) / len(workers)
    axes.set_title(f"{schedule}: {span_ns(events) / 1e3:.0f} µs, {share:.0%} busy", loc="left", fontsize=11)
    axes.set_yticks(workers, [f"worker {worker}" for worker in workers])
    axes.invert_yaxis()
    axes.tick_params(left=False)
    axes.spines[["top", "right", "left"]].set_visible(False)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.schedules.picture", description=__doc__)
    parser.add_argument("file", type=Path, help="a .png or .svg to write")
    file = parser.parse_args().file
    x = EARLY_EXITS.make_input()
    runs = {schedule: typical_run(schedule, x) for schedule in ("block", "steal")}
    figure = Figure(figsize=(9, 2.4 + 0.6 * tilereduce.get_num_threads()), layout="constrained")
    panels = figure.subplots(len(runs), sharex=True)
    for axes, (schedule, events) in zip(panels, runs.items(), strict=True):
        draw(axes, schedule, events)
    panels[-1].set_xlabel("microseconds")
    handles = [Patch(color=colour, label=kind) for kind, colour in COLOURS.items()]
    figure.legend(handles=handles, loc="outside upper right", ncols=len(handles), frameon=False)
    figure.savefig(file, dpi=110)


if __name__ == "__main__":
    main()
