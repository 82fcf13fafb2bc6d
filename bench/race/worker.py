"""Runs one contender in a process of its own, which is frozen whenever another is being timed."""

import gc
import itertools
import math
import multiprocessing
import os
import signal
import statistics
import time
import warnings
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from .cases import Case
from .contenders import CONTENDERS, LIMIT, Call, Entry, Settings
from .data import Array

WARM_UP_SECONDS = 0.01
TIMED_SECONDS = 0.025
BRIEF_SHARE = 0.15
FEWEST_SAMPLES = 3
SPACED_SAMPLES = 7
# Quicker calls are timed in batches of about this long, so that reading the clock does not count.
BATCH_SECONDS = 50e-6
# Of a library's ways to an answer, those whose first call is this close to the quickest get this many more calls.
CLOSE_WAY_RATIO = 2
CLOSE_WAY_CALLS = 2


class ContenderError(Exception):
    pass


class Answer(NamedTuple):
    sample: Array  # the part of the result that is checked
    seconds: float
    way: str


class Runner:
    """The worker's side. The parent calls its public methods by name."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.settings = settings
        self.contender = CONTENDERS[name](settings)
        self.times_itself = name == LIMIT and not (settings.cold_bytes or settings.gap_seconds)
        self.entries: list[Entry] = []
        self.calls: Iterator[Call] = iter(())

    def version(self) -> str:
        return self.contender.version()

    def prepare(self, case: Case) -> None:
        self.entries, self.calls = [], iter(())
        gc.collect(1)
        # Cold data is many copies in turn, each pushed out of the cache by the others.
        copies = max(1, math.ceil(self.settings.cold_bytes / case.nbytes))
        self.entries = self.contender.entries(case, copies)
        if not self.entries:
            raise NotImplementedError("it has no way to compute this case")
        self.calls = itertools.cycle(self.entries[0].calls)

    def _try(self, entry: Entry) -> Answer:
        self.calls = itertools.cycle(entry.calls)
        start = time.perf_counter()
        result = next(self.calls)()
        seconds = time.perf_counter() - start
        return Answer(entry.sample(result), seconds, entry.way)

    def answer(self) -> Answer:
        """Try each of the library's ways, and keep the quickest for `time_once` and `measure`."""
        tried = [(self._try(entry), entry) for entry in self.entries]
        cutoff = CLOSE_WAY_RATIO * min(answer.seconds for answer, _ in tried)
        close = [entry for answer, entry in tried if answer.seconds <= cutoff]
        if len(close) > 1:
            tried += [(self._try(entry), entry) for entry in close for _ in range(CLOSE_WAY_CALLS)]
        answer, entry = min(tried, key=lambda pair: pair[0].seconds)
        self.calls = itertools.cycle(entry.calls)
        return answer

    def time_once(self) -> float:
        return self._sample(1)

    def _sample(self, batch: int) -> float:
        calls = list(itertools.islice(self.calls, batch))
        start = time.perf_counter()
        for call in calls:
            call()
        return (time.perf_counter() - start) / batch

    def _samples(self, batch: int, seconds: float, fewest: int) -> list[float]:
        samples: list[float] = []
        end = time.perf_counter() + seconds * (BRIEF_SHARE if self.settings.brief else 1)
        while len(samples) < fewest or time.perf_counter() < end:
            samples.append(self._sample(batch))
        return samples

    def _spaced_sample(self) -> float:
        time.sleep(self.settings.gap_seconds)
        return self._sample(1)

    def measure(self) -> float:
        """Return the median seconds of a call."""
        if self.times_itself:
            return float(next(self.calls)())
        estimate = min(self._samples(1, WARM_UP_SECONDS, 1))
        if self.settings.gap_seconds:
            count = SPACED_SAMPLES if estimate < TIMED_SECONDS else FEWEST_SAMPLES
            return statistics.median(self._spaced_sample() for _ in range(count))
        return statistics.median(self._samples(math.ceil(BATCH_SECONDS / estimate), TIMED_SECONDS, FEWEST_SAMPLES))


def serve(connection: Connection, name: str, settings: Settings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore")
    runner = None
    while True:
        method, arguments = connection.recv()
        try:
            runner = runner or Runner(name, settings)
            connection.send(getattr(runner, method)(*arguments))
        except BaseException as error:  # a Rust panic included: each library has its own way to refuse
            connection.send(ContenderError(f"{type(error).__name__}: {error}".splitlines()[0]))


class Worker:
    """The parent's side. Idle thread pools spin for a while, so the process only runs between `send` and `receive`."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self.settings = name, settings
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, self.name, self.settings))
        self.process.start()
        theirs.close()

    def _signal(self, number: int) -> None:
        assert self.process.pid
        os.kill(self.process.pid, number)

    def send(self, method: str, *arguments: object) -> None:
        self._signal(signal.SIGCONT)
        self.connection.send((method, arguments))

    def receive(self) -> Any:
        try:
            reply = self.connection.recv()
        except (EOFError, ConnectionError):
            self.close()
            reply = ContenderError(f"its process ended with status {self.process.exitcode}")
            self._start()
        else:
            self._signal(signal.SIGSTOP)
        if isinstance(reply, ContenderError):
            raise reply
        return reply

    def ask(self, method: str, *arguments: object) -> Any:
        self.send(method, *arguments)
        return self.receive()

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()
