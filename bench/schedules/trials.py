"""The work and the conditions that schedules are compared under."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Work(NamedTuple):
    op: str
    shape: tuple[int, int]
    axis: int

    def __str__(self) -> str:
        return f"{self.op} {self.shape[0]}x{self.shape[1]} over {self.axis}"

    def make_input(self) -> NDArray[Any]:
        if self.op == "sum":  # of small whole numbers, so that every order gives the exact answer
            return np.resize(np.arange(7, dtype=np.float32), self.shape)
        # The first half of the rows end at their first element, and the others are read to the end.
        x = np.full(self.shape, False)
        x[: len(x) // 2, 0] = True
        return x


class Trial(NamedTuple):
    condition: str
    work: Work

    def threads(self, cores: int) -> int:
        return 4 * cores if self.condition == "oversubscribed" else cores


ROWS = Work("sum", (4096, 1024), 1)
COLUMNS = Work("sum", (65536, 1024), 0)
EARLY_EXITS = Work("any", (2048, 65536), 1)
TRIALS = [
    Trial("even", ROWS),
    Trial("even", COLUMNS),
    Trial("uneven", EARLY_EXITS),
    Trial("busy", ROWS),
    Trial("busy", COLUMNS),
    Trial("oversubscribed", ROWS),
    Trial("oversubscribed", COLUMNS),
]


@contextmanager
def busy_core() -> Iterator[None]:
    """Keep another process computing on the last core. It ends by itself if this one is killed."""
    spin = f"import os\nprint(flush=True)\nwhile os.getppid() == {os.getpid()}: sum(range(100_000))"
    with subprocess.Popen([sys.executable, "-c", spin], stdout=subprocess.PIPE) as process:
        try:
            os.sched_setaffinity(process.pid, {max(os.sched_getaffinity(0))})
            assert process.stdout
            process.stdout.readline()
            yield
        finally:
            process.kill()
