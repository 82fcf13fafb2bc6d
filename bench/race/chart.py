"""Draws each case's speed-up over its best peer."""

import math
import statistics
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from .cases import KIB, MIB
from .heat import Heat
from .results import Results

WIN, LOSS, INK, GRID = "#2a6fb0", "#c8402f", "#333333", "#e4e4e4"
STYLE = {"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "race", "text.parse_math": False}


def _colours(speedups: list[float]) -> list[str]:
    return [WIN if speedup >= 1 else LOSS for speedup in speedups]


def _speedup_axis(axes: Any, which: str, speedups: list[float], headroom: float) -> None:
    low, high = min(0.7, min(speedups) / 1.2), max(2, *speedups) * headroom
    ticks = [tick for tick in (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000) if low <= tick <= high]
    axes.set(**{f"{which}scale": "log", f"{which}lim": (low, high), f"{which}label": "speed-up over the best peer"})
    getattr(axes, f"set_{which}ticks")(ticks, [f"{tick}x" for tick in ticks])
    (axes.axvline if which == "x" else axes.axhline)(1, color=INK, linewidth=0.8)
    axes.grid(axis=which, color=GRID)


def _draw_listed(axes: Any, raced: list[tuple[Heat, float]]) -> None:
    raced = sorted(raced, key=lambda pair: pair[1])
    speedups = [speedup for _, speedup in raced]
    axes.barh([heat.case.name for heat, _ in raced], [s - 1 for s in speedups], left=1, color=_colours(speedups))
    for row, (heat, speedup) in enumerate(raced):
        label = f"{speedup:.{2 if speedup < 2 else 1}f}x {heat.best_peer}"
        axes.text(max(speedup, 1) * 1.06, row, label, va="center", color=INK, fontsize=8)
    axes.margins(y=0.01)
    _speedup_axis(axes, "x", speedups, headroom=4)


def _draw_fresh(axes: Any, raced: list[tuple[Heat, float]]) -> None:
    speedups = [speedup for _, speedup in raced]
    axes.scatter([heat.case.nbytes for heat, _ in raced], speedups, c=_colours(speedups), s=22, alpha=0.85)
    axes.set(xscale="log", xlabel="input size")
    axes.set_xticks([64 * KIB, MIB, 16 * MIB, 256 * MIB], ["64 KiB", "1 MiB", "16 MiB", "256 MiB"])
    _speedup_axis(axes, "y", speedups, headroom=1.3)


def draw(results: Results, path: Path) -> None:
    """The file's suffix picks its format."""
    groups = {name: [(h, h.speedup) for h in heats if h.speedup] for name, heats in results.groups().items()}
    groups = {name: raced for name, raced in groups.items() if raced}
    if not groups:
        raise ValueError("no case was raced against a peer, so there is no chart to draw")
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(11, 6.6), layout="constrained")
        columns = min(len(groups), 3)
        for index, (name, raced) in enumerate(groups.items()):
            axes = figure.add_subplot(math.ceil(len(groups) / columns), columns, index + 1)
            (_draw_listed if name.startswith("listed") else _draw_fresh)(axes, raced)
            mean = statistics.geometric_mean(speedup for _, speedup in raced)
            axes.set_title(f"{len(raced)} {name} cases: geometric mean {mean:.1f}x", loc="left", fontweight="bold")
            axes.set_axisbelow(True)
            axes.minorticks_off()
            axes.spines[["top", "right"]].set_visible(False)
        figure.supxlabel(results.caption(), fontsize=8, color=INK, wrap=True)
        figure.savefig(path, metadata={"Date": None})
