"""Each allocation, new thread and call on a file fails in turn, in a copy of the command that is built for that."""

import itertools
import json
import os
import resource
from pathlib import Path

import numpy as np
import pytest
from command_line import COMMAND, MATRIX, limit, npy, npy_claiming, only_line, run, write_sparse

FAILING_COMMAND = COMMAND.parent / "tests/failing_command"
OLD = b"old"
CAUSES = ("memory", "No space left", "quota", "Input/output error", "Too many open files")


def attempts(*arguments, saved="y.npy", **options):
    """Every run with one failure, or with failures from some call on. The file `saved` is OLD before each."""
    for first in itertools.count():
        for count in (1, 10**9):
            Path(saved).write_bytes(OLD)
            environment = os.environ | {"TILEREDUCE_TEST_FAIL": f"{first},{count}"}
            done = run(*arguments, executable=FAILING_COMMAND, env=environment, **options)
            if not Path("reached").exists():
                assert first > 0
                assert done.returncode == 0
                return
            os.remove("reached")
            assert not [name for name in os.listdir() if name.startswith(".")]
            if done.returncode != 0:
                assert done.returncode == 1, done.stderr
                assert any(cause in only_line(done.stderr) for cause in CAUSES), done.stderr
            yield done


def assert_whole_or_untouched(expected, *arguments, **options):
    for done in attempts(*arguments, "-o", "y.npy", **options):
        assert Path("y.npy").read_bytes() == (OLD if done.returncode else expected)


def test_printing():
    for done in attempts("sum", "x.npy"):
        assert done.stdout == (b"" if done.returncode else b"15.0\n")


def test_a_pipe_and_several_threads():
    ones = np.ones((3, 100_000), np.float32)
    assert_whole_or_untouched(npy(ones.sum(1)), "sum", "--axes", "1", "-j3", input=npy(ones))


@pytest.mark.parametrize(
    "words",
    [
        "median",
        "average --weights l.npy -a0",
        "grouped max --labels l.npy --fill-value 0",
        "moving sum --window 2",
        "cumsum",
    ],
)
def test_the_other_families(words):
    np.save("l.npy", [0, 2])
    arguments = (*words.split(), "x.npy")
    assert_whole_or_untouched(run(*arguments, "-o", "-").stdout, *arguments)


def test_a_file_that_is_read_in_chunks():
    Path("x.npy").write_bytes(npy_claiming((32, 1 << 17)))
    os.truncate("x.npy", os.path.getsize("x.npy") + (16 << 20))
    expected = npy(np.zeros(1 << 17, np.float32))
    for memory in (16 << 20, 2 << 20):  # by columns, and through partial states
        assert_whole_or_untouched(expected, "sum", "x.npy", "-a0", "-j1", **limit(resource.RLIMIT_RSS, memory))


def test_a_mapped_input():
    write_sparse("x.npy", 1 << 24)
    assert_whole_or_untouched(npy(np.zeros((), np.float32)), "max", "x.npy", "-j2")


def test_a_mapped_result():
    empty = npy(np.zeros((0, 1 << 23)))
    for done in attempts("sum", "--axes", "0", "-j1", "-o", "y.npy", input=empty):
        assert os.path.getsize("y.npy") == (len(OLD) if done.returncode else len(empty) + (8 << 23))
    os.remove("y.npy")


def test_a_table():
    zeros = npy(np.zeros((0, 50_000)))
    for done in attempts("sum", "--axes", "0", "-o", "y.csv", saved="y.csv", input=zeros):
        assert Path("y.csv").read_bytes() == (OLD if done.returncode else b"0.0\n" * 50_000)


def test_a_trace():
    for done in attempts("sum", "x.npy", "--trace", "t.json", saved="t.json"):
        saved = Path("t.json").read_bytes()
        assert saved == OLD if done.returncode else json.loads(saved)


def test_a_timeline_follows_the_result():
    for done in attempts("sum", "x.npy", "--axes", "0", "--timeline", "-o", "y.npy"):
        assert Path("y.npy").read_bytes() in (npy(MATRIX.sum(0)), OLD if done.returncode else None)
        assert done.returncode or b"1 phase" in done.stderr


@pytest.mark.parametrize("chip", ["cpu", "a2"])
def test_plans(chip):
    arguments = ("plan", "--chip", chip, "--shape", "512,512", "--axes", "0", "--cores", "2")
    expected = run(*arguments).stdout
    for done in attempts(*arguments):
        assert done.returncode or done.stdout == expected
