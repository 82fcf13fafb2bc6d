"""Runs the built command."""

import io
import os
import pty
import resource
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

from checkout import BUILD

COMMAND = BUILD / "tilereduce"
PATIENCE_SECONDS = 60
MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)
needs_plain_build = pytest.mark.skipif(b"__asan_" in COMMAND.read_bytes(), reason="ASan cannot run under a memory cap")


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def npy_from_text(dictionary, data=b""):
    return b"\x93NUMPY\x01\x00" + len(dictionary).to_bytes(2, "little") + dictionary.encode("latin1") + data


def npy_claiming(shape, descr="<f4"):
    return npy_from_text(repr({"descr": descr, "fortran_order": False, "shape": shape}).ljust(118))


def write_sparse(path, count):
    """A file of float32 zeros that takes no room."""
    header = npy_claiming((count,))
    Path(path).write_bytes(header)
    os.truncate(path, len(header) + 4 * count)


def limit(which, amount):
    return {"preexec_fn": lambda: resource.setrlimit(which, (amount, amount))}


def run(*arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    if "input" not in options:
        streams["stdin"] = subprocess.DEVNULL
    return subprocess.run([COMMAND, *arguments], timeout=PATIENCE_SECONDS, **streams | options)


@contextmanager
def started(*arguments, **options):
    with subprocess.Popen([COMMAND, *arguments], **{"stderr": subprocess.PIPE} | options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def output(*arguments, **options):
    done = run(*arguments, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def printed(*arguments, **options):
    return output(*arguments, **options).decode().removesuffix("\n")


def result(*arguments, **options):
    return np.load(io.BytesIO(output(*arguments, "-o", "-", **options)))


def only_line(stderr):
    (line,) = stderr.decode().splitlines()
    assert line.startswith("tilereduce: ")
    return line


def refusal(status, *arguments, **options):
    done = run(*arguments, **options)
    assert done.returncode == status, done.stderr
    assert not done.stdout
    return only_line(done.stderr)


@contextmanager
def terminal():
    """The end that a test reads, and the end that the command gets."""
    screen, device = pty.openpty()
    with open(screen, "rb", buffering=0) as reader, open(device, "wb") as writer:
        yield reader, writer


def on_terminal(*arguments):
    shown = b""
    with terminal() as (screen, device), started(*arguments, stdin=device, stdout=device, stderr=device) as process:
        device.close()
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := screen.read(4096):
                shown += chunk
        return process.wait(), shown.decode().replace("\r\n", "\n")
