"""What a reduction will do, and what it did."""

import os
import reprlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self

from tilereduce import _core


class Explanation(NamedTuple):
    """A plan, which prints as its `text`. `balance` is 1 when every core reads the same share."""

    text: str
    isa: str
    kernel: str
    template: str
    schedule: str
    cores: int
    threads: int
    tasks: int
    combine_tasks: int
    combine_bytes: int
    balance: float
    workspace_bytes: int
    shared_bytes: int

    def __repr__(self) -> str:
        return self.text.rstrip("\n")


def explain(
    a: object, op: str | Callable[..., object] = "sum", axis: Any = None, *, cores: int | None = None, **keywords: Any
) -> Explanation:
    """Say how a reduction would be tiled across cores, without running it.

    `op` is an operator or its name, and `keywords` are that operator's. `cores` plans for a machine of that size
    instead of the thread count in use. Raises TypeError if the call would be passed to NumPy.

    >>> plan = tilereduce.explain(np.zeros((100_000, 100), np.float32), "sum", axis=0, cores=16)
    >>> plan.template, plan.threads
    ('Group', 16)
    """
    name = getattr(op, "__name__", op)
    if not isinstance(name, str):
        raise TypeError(f"op must be an operator or its name, such as 'sum', not {reprlib.repr(op)}")
    return Explanation(**_core._explain(name, 0 if cores is None else cores, a, axis=axis, **keywords))


class Event(NamedTuple):
    """A span of one worker's time, in nanoseconds since the trace began. The caller is worker 0.

    `activity` is 'reduce' or 'combine' for a task, which was stolen if its `owner` is another worker. It is 'start'
    before a worker's first task of a phase and 'wait' after its last; `core` and `task` are then -1.
    """

    activity: str
    worker: int
    owner: int
    core: int
    phase: int
    task: int
    start_ns: int
    end_ns: int


class Trace:
    """Records the reductions that this thread runs inside a `with` block. Afterwards it prints as its timeline.

    >>> with tilereduce.Trace() as trace:
    ...     total = tilereduce.sum(np.ones(100))
    >>> [(event.activity, event.worker) for event in trace.events()]
    [('reduce', 0)]
    """

    _recording: object = None

    def __enter__(self) -> Self:
        self._recording = _core._start_trace()
        return self

    def __exit__(self, *_: object) -> None:
        _core._stop_trace(self._recording)

    def events(self) -> list[Event]:
        """Every event, phase by phase: the tasks in their order, then the starts and waits."""
        return [Event(*fields) for fields in _core._trace_events(self._recording)]

    def timeline(self, columns: int = 100) -> str:
        """A line for each worker, with its busy share and the imbalance. The time between phases is left out."""
        return _core._trace_timeline(self._recording, columns).rstrip("\n")

    def json(self) -> str:
        """The trace in Chrome's format, which Perfetto opens."""
        return _core._trace_json(self._recording)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `json()` to a file."""
        Path(path).write_text(self.json(), encoding="ascii")

    def __str__(self) -> str:
        return self.timeline()
