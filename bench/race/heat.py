"""Races one case."""

import math
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from . import wide
from .cases import PLAIN, Case
from .contenders import LIMIT, OURS, YARDSTICKS
from .data import Reference
from .worker import ContenderError, Worker

# A peer that takes this many times the best peer's time is called no more, after one or two calls of these lengths.
HOPELESS_RATIO = 4
HOPELESS_ONCE_SECONDS = 0.05
HOPELESS_TWICE_SECONDS = 0.001
# Peers this close to the best are timed a second time, as tilereduce is.
CLOSE_RATIO = 1.5
RETIMINGS = 5


@dataclass
class Heat:
    case: Case
    seconds: dict[str, float] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)  # why a contender has no time
    inexact: list[str] = field(default_factory=list)  # whose answer failed the check; a peer's time still counts
    retimed: bool = False
    ways: dict[str, str] = field(default_factory=dict)  # how a library that offers a choice was called

    def adopt_peers(self, saved: "Heat") -> None:
        """Take the peers' results from an earlier heat of the same case."""
        for name in (saved.seconds.keys() | saved.absent.keys()) - {OURS, LIMIT}:
            if name in saved.seconds:
                self.seconds[name] = saved.seconds[name]
            else:
                self.absent[name] = saved.absent[name]
            if name in saved.ways:
                self.ways[name] = saved.ways[name]
            if name in saved.inexact:
                self.inexact.append(name)

    @property
    def best_peer(self) -> str | None:
        peers = [name for name in self.seconds if name not in (OURS, LIMIT)]
        return min(peers, key=self.seconds.__getitem__, default=None)

    def _over_ours(self, name: str | None) -> float | None:
        return self.seconds[name] / self.seconds[OURS] if name in self.seconds and OURS in self.seconds else None

    @property
    def speedup(self) -> float | None:
        return self._over_ours(self.best_peer)

    @property
    def share_of_limit(self) -> float | None:
        """A broadcast input has next to nothing to read, so there is no limit."""
        return None if self.case.layout in ("broadcast", "repeated") else self._over_ours(LIMIT)

    @property
    def failed(self) -> bool:
        return OURS in self.inexact or OURS in self.absent


@contextmanager
def _excused(heat: Heat, name: str) -> Iterator[None]:
    try:
        yield
    except ContenderError as error:
        heat.absent[name] = str(error)
        heat.seconds.pop(name, None)


def _measure_unless_hopeless(worker: Worker, seconds: float, hopeless: float) -> float:
    if seconds > max(hopeless, HOPELESS_ONCE_SECONDS):
        return seconds
    if seconds > max(hopeless, HOPELESS_TWICE_SECONDS):
        seconds = min(seconds, worker.ask("time_once"))
    return seconds if seconds > max(hopeless, HOPELESS_TWICE_SECONDS) else worker.ask("measure")


def _first_round(heat: Heat, workers: dict[str, Worker], reference: Reference | wide.Reference) -> None:
    first_calls = {}
    for name, worker in workers.items():
        if name != LIMIT and name not in heat.absent:
            with _excused(heat, name):
                answer, first_calls[name], way = worker.ask("answer")
                if way:
                    heat.ways[name] = way
                if name not in YARDSTICKS and not reference.matches(answer):
                    heat.inexact.append(name)
    for name in sorted(first_calls, key=first_calls.__getitem__):
        hopeless = HOPELESS_RATIO * heat.seconds[heat.best_peer] if heat.best_peer and name != OURS else math.inf
        with _excused(heat, name):
            heat.seconds[name] = _measure_unless_hopeless(workers[name], first_calls[name], hopeless)
    if LIMIT not in heat.absent:
        heat.seconds[LIMIT] = workers[LIMIT].ask("measure")


def _second_round(heat: Heat, workers: dict[str, Worker]) -> None:
    """Keep the better of two medians, which sheds most of a shared machine's bursts of noise."""
    close = CLOSE_RATIO * heat.seconds[heat.best_peer] if heat.best_peer else 0
    for name, seconds in list(heat.seconds.items()):
        if name in (OURS, LIMIT) or seconds <= close:
            with _excused(heat, name):
                heat.seconds[name] = min(seconds, workers[name].ask("measure"))


def _retime(heat: Heat, workers: dict[str, Worker], peer: str) -> None:
    pairs = [(workers[OURS].ask("measure"), workers[peer].ask("measure")) for _ in range(RETIMINGS)]
    heat.seconds[OURS], heat.seconds[peer] = map(statistics.median, zip(*pairs, strict=True))
    heat.retimed = True


def run_heat(case: Case, workers: dict[str, Worker], fill: str | None, retime: bool) -> Heat:
    heat = Heat(case)
    # Nothing is timed yet, so everyone prepares at once.
    for worker in workers.values():
        worker.send("prepare", case)
    reference = Reference(case, fill) if case.family == PLAIN else wide.Reference(case)
    for name, worker in workers.items():
        with _excused(heat, name):
            worker.receive()
    _first_round(heat, workers, reference)
    _second_round(heat, workers)
    if retime and heat.best_peer and heat.speedup and heat.speedup < 1:
        _retime(heat, workers, heat.best_peer)
    return heat
