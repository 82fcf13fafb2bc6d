"""Counts and times the calls that reach a seam, for the switches that asked for a report."""

import threading
import time
from typing import NamedTuple

from tilereduce._accelerate_seams import PassOn


class Calls(NamedTuple):
    """The calls of one function that were served, or passed on for one reason."""

    function: str
    reason: str | None  # None if tilereduce served them
    count: int  # type: ignore[assignment]
    seconds: float


class Tally:
    def __init__(self) -> None:
        # Each thread has entries of its own, so none needs a lock.
        self._entries: dict[tuple[str, str | None, int], tuple[int, float]] = {}

    def add(self, function: str, reason: str | None, seconds: float) -> None:
        key = (function, reason, threading.get_ident())
        count, earlier = self._entries.get(key, (0, 0.0))
        self._entries[key] = (count + 1, earlier + seconds)

    def calls(self) -> list[Calls]:
        totals: dict[tuple[str, str | None], tuple[int, float]] = {}
        for (function, reason, _), (count, seconds) in self._entries.copy().items():
            others = totals.get((function, reason), (0, 0.0))
            totals[function, reason] = (others[0] + count, others[1] + seconds)
        return sorted((Calls(*key, *total) for key, total in totals.items()), key=lambda row: -row.seconds)


def _section(title: str, rows: list[Calls], width: int) -> list[str]:
    total = Calls(title, None, sum(row.count for row in rows), sum(row.seconds for row in rows))
    indented = [total, *(row._replace(function=f"  {row.function}") for row in rows)]
    return [
        f"{row.function:{width}} {row.count:9} {row.seconds:10.4f}  {row.reason or ''}".rstrip() for row in indented
    ]


def tabulate(calls: list[Calls]) -> str:
    width = max([20, *(len(row.function) + 2 for row in calls)])
    lines = [f"{'':{width}} {'calls':>9} {'seconds':>10}"]
    lines += _section("Served by tilereduce", [row for row in calls if row.reason is None], width)
    lines += _section("Passed on", [row for row in calls if row.reason is not None], width)
    return "\n".join(lines)


# The switch replaces this whole, so that a call in another thread may go through the old one.
tallies: tuple[Tally, ...] = ()
# For each library, whether this thread is in one of its functions.
_inside = threading.local()


class Watch:
    """Encloses one call. Calls that a library makes of itself count as part of the outermost."""

    answer: object = None

    def __init__(self, label: str) -> None:
        self._label = label
        self._library = label.partition(".")[0]

    def __enter__(self) -> "Watch":
        self._is_nested = getattr(_inside, self._library, False)
        setattr(_inside, self._library, True)
        self._start = time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_nested:
            return
        seconds = time.perf_counter() - self._start
        setattr(_inside, self._library, False)
        for tally in tallies:
            tally.add(self._label, str(self.answer) if isinstance(self.answer, PassOn) else None, seconds)
