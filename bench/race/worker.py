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
from typing import Any

import numpy as np

from .cases import Case
from .contenders import CONTENDERS, LIMIT, Call, Settings
from .data import Array, sample_answer

WARM_UP_SECONDS = 0.01
TIMED_SECONDS = 0.025
BRIEF_SHARE = 0.15
FEWEST_SAMPLES = 3
SPACED_SAMPLES = 7
# Quicker calls are timed in batches of about this long, so that reading the clock does not count.
BATCH_SECONDS = 50e-6


class ContenderError(Exception):
    pass


class Runner:
    """The worker's side. The parent calls its public methods by name."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.settings = settings
        self.contender = CONTENDERS[name](settings)
        self.times_itself = name == LIMIT and not (settings.cold_bytes or settings.gap_seconds)
        self.calls: Iterator[Call] = iter(())

    def version(self) -> str:
        return self.contender.version()

    def prepare(self, case: Case) -> None:
        self.calls = iter(())
        gc.collect(1)
        # Cold data is many copies in turn, each pushed out of the cache by the others.
        copies = max(1, math.ceil(self.settings.cold_bytes / case.nbytes))
        self.calls = itertools.cycle(self.contender.prepare(case, copies))

    def answer(self, case: Case) -> tuple[Array, float]:
        """Return the part of the answer that is checked, and the seconds that this first call took."""
        start = time.perf_counter()
        result = next(self.calls)()
        seconds = time.perf_counter() - start
        parts = result if case.outputs == 2 else [result]
        return np.concatenate([sample_answer(case, self.contender.as_array(case, part)) for part in parts]), seconds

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
        except Exception as error:  # every library has its own way to say that it lacks a kernel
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
