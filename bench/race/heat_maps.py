"""Draws a sweep: each cell's share of the limit, and a mark where a peer wins."""

from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from .chart import LOSS, STYLE
from .heat import Heat
from .results import LOSS_BELOW, Results

MOST_LABELS = 40
LABELLED_LENGTHS = {"1", *map(str, range(16, 300, 16)), "512", "4096", "65536"}


def _places(labels: list[str]) -> dict[str, int]:
    """In the order met, but with labels together that start alike."""
    groups = list(dict.fromkeys(label.split(":")[0] for label in labels))
    ordered = sorted(dict.fromkeys(labels), key=lambda label: groups.index(label.split(":")[0]))
    return {label: place for place, label in enumerate(ordered)}


def _draw_grid(axes: Any, heats: list[Heat]) -> Any:
    cells = [heat.case.name.split("/")[1:] for heat in heats]
    rows, columns = (_places([cell[side] for cell in cells]) for side in (0, 1))
    shares = np.full((len(rows), len(columns)), np.nan)
    for heat, (row, column) in zip(heats, cells, strict=True):
        shares[rows[row], columns[column]] = 100 * (heat.share_of_limit or np.nan)
        if heat.speedup and heat.speedup < LOSS_BELOW:
            axes.plot(columns[column], rows[row], "x", color=LOSS, markersize=4)
    if len(columns) > MOST_LABELS:
        columns = {label: place for label, place in columns.items() if label in LABELLED_LENGTHS}
    axes.set_xticks(list(columns.values()), list(columns), rotation=90, fontsize=7)
    axes.set_yticks(list(rows.values()), list(rows), fontsize=7)
    return axes.imshow(shares, vmin=0, vmax=100, cmap="viridis", aspect="auto", interpolation="nearest")


def draw(results: Results, path: Path) -> None:
    grids = results.groups()
    heights = [len({heat.case.name.split("/")[1] for heat in heats}) + 1 for heats in grids.values()]
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(11, 0.13 * sum(heights) + 1.2 * len(grids) + 1), layout="constrained")
        panels = figure.subplots(len(grids), squeeze=False, height_ratios=heights)[:, 0]
        for axes, (name, heats) in zip(panels, grids.items(), strict=True):
            image = _draw_grid(axes, heats)
            axes.set_title(f"{name}: {len(heats)} cases", loc="left", fontweight="bold")
        label = f"% of the limit, where there is one. A red cross is under {LOSS_BELOW}x the best peer."
        figure.colorbar(image, ax=panels[0], location="top", shrink=0.5, aspect=40, label=label)
        figure.supxlabel(results.caption(), fontsize=8, wrap=True)
        figure.savefig(path, dpi=110, metadata={"Date": None})
