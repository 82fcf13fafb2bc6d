"""A race's results: saved as JSON, and shown as text or Markdown."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .cases import MIB, PLAIN, Case
from .contenders import LIMIT, OURS
from .families import FAMILY_OF
from .heat import Heat

LOSS_BELOW = 0.95
DRAWS = {"fresh": "fresh", "real": "realistic"}


@dataclass
class Results:
    conditions: str
    versions: dict[str, str]
    heats: list[Heat] = field(default_factory=list)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @classmethod
    def load(cls, path: Path) -> "Results":
        saved = json.loads(path.read_text())
        for heat in saved["heats"]:
            case = heat["case"]
            heat["case"] = Case(**case | {"shape": tuple(case["shape"]), "axes": tuple(case["axes"])})
        return cls(saved["conditions"], saved["versions"], [Heat(**heat) for heat in saved["heats"]])

    @property
    def swept(self) -> bool:
        return any("/" in heat.case.name for heat in self.heats)

    def groups(self) -> dict[str, list[Heat]]:
        groups: dict[str, list[Heat]] = {}
        for heat in self.heats:
            name = heat.case.name
            origin = DRAWS.get(name.partition("-")[0], "listed")
            if heat.case.family != PLAIN:
                origin = f"{origin} {heat.case.family}"
            grid, swept, _ = name.partition("/")
            groups.setdefault(grid if swept else FAMILY_OF[heat.case.op] if ":" in name else origin, []).append(heat)
        return groups

    def caption(self) -> str:
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items() if version)
        return f"{self.conditions}. {versions}."


def _microseconds(seconds: float) -> str:
    value = seconds * 1e6
    return f"{value:.2f}" if value < 10 else f"{value:.1f}" if value < 1000 else f"{value:.0f}"


def _optional(value: float | None, form: str) -> str:
    return form.format(value) if value else "-"


def summary(heats: list[Heat]) -> str:
    parts = [f"{len(heats)} cases"]
    if speedups := {heat.case.name: heat.speedup for heat in heats if heat.speedup}:
        worst = min(speedups, key=speedups.__getitem__)
        parts.append(f"geometric mean {statistics.geometric_mean(speedups.values()):.2f}x the best peer")
        parts.append(f"worst {speedups[worst]:.2f}x ({worst})")
        parts.append(f"{sum(speedup < LOSS_BELOW for speedup in speedups.values())} under {LOSS_BELOW}x")
    if shares := [heat.share_of_limit for heat in heats if heat.share_of_limit and heat.case.nbytes >= MIB]:
        parts.append(f"{statistics.geometric_mean(shares):.0%} of the limit from 1 MiB up")
    if failed := [heat.case.name for heat in heats if heat.failed]:
        parts.append(f"WRONG OR FAILED: {' '.join(failed)}")
    return ", ".join(parts)


def progress_line(heat: Heat) -> str:
    ours = _microseconds(heat.seconds[OURS]) if OURS in heat.seconds else "-"
    note = f"  {heat.absent.get(OURS, 'WRONG ANSWER')}" if heat.failed else "  (re-timed)" if heat.retimed else ""
    peer = " ".join(filter(None, [heat.best_peer, heat.ways.get(heat.best_peer or "")]))
    return (
        f"{heat.case.name:<28}{ours:>9} us {_optional(heat.speedup, '{:.2f}x'):>8} {peer:<16}"
        f"{_optional(heat.share_of_limit, '{:.0%}'):>5} of limit  {heat.case}{note}"
    )


def _cell(heat: Heat, name: str) -> str:
    if name not in heat.seconds:
        return "-"
    return _microseconds(heat.seconds[name]) + ("†" if name in heat.inexact else "")


def markdown(results: Results) -> str:
    names = [OURS, *(name for name in results.versions if name not in (OURS, LIMIT)), LIMIT]
    lines = [
        results.caption(),
        "",
        "Times are in microseconds. `-`: no such kernel, or no strides. †: the answer failed the accuracy check.",
    ]
    for group, heats in results.groups().items():
        lines += ["", f"### {group.title()} cases", "", summary(heats) + ".", ""]
        rows = [["Case", "Reduction", *names, "Speed-up", "Of limit"], ["---"] * 2 + ["--:"] * (len(names) + 2)]
        for heat in heats:
            ratios = [_optional(heat.speedup, "{:.2f}x"), _optional(heat.share_of_limit, "{:.0%}")]
            rows.append([heat.case.name, str(heat.case), *(_cell(heat, name) for name in names), *ratios])
        lines += [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join(lines) + "\n"
