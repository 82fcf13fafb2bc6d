"""Output appears whole or not at all, whatever goes wrong."""

import os
import resource
import signal
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_line import (
    MATRIX,
    PATIENCE_SECONDS,
    limit,
    needs_plain_build,
    npy,
    npy_claiming,
    only_line,
    output,
    refusal,
    run,
    started,
    wait_until,
    write_sparse,
)

SUM = npy(MATRIX.sum(keepdims=True))
WRITE_SUM = ("sum", "x.npy", "--keepdims", "-o")


@pytest.fixture
def old_output(folder):
    """out/y.npy, which must come through the test unharmed and alone."""
    path = folder / "out/y.npy"
    path.parent.mkdir()
    path.write_bytes(b"old")
    yield path
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == b"old"


def test_output_replaces_its_own_input():
    output(*WRITE_SUM, "x.npy")
    assert Path("x.npy").read_bytes() == SUM
    assert os.listdir() == ["x.npy"]


@pytest.mark.parametrize("exists", [False, True])
def test_output_through_links(exists):
    os.mkdir("sub")
    os.symlink("sub/second", "first")
    os.symlink("real.npy", "sub/second")
    if exists:
        Path("sub/real.npy").touch()
    output(*WRITE_SUM, "first")
    assert Path("sub/real.npy").read_bytes() == SUM
    assert os.path.islink("first")


def test_permissions():
    output(*WRITE_SUM, "y.npy", umask=0o027)
    assert stat.S_IMODE(os.stat("y.npy").st_mode) == 0o640
    os.chmod("y.npy", 0o604)
    output(*WRITE_SUM, "y.npy")
    assert stat.S_IMODE(os.stat("y.npy").st_mode) == 0o604


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1"])
def test_standard_output(name):
    assert output(*WRITE_SUM, name) == SUM
    Path("log").write_bytes(b"earlier")
    with open("log", "ab") as log:
        output(*WRITE_SUM, name, stdout=log)
    assert Path("log").read_bytes() == b"earlier" + SUM


def test_longest_name():
    output(*WRITE_SUM, "y" * 255)
    assert Path("y" * 255).read_bytes() == SUM


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("absent/y.npy", "No such file"),
        ("", "No such file"),
        (".", "Is a directory"),
        ("loop", "Too many levels"),
        ("y" * 256, "too long"),
        ("y/" * 3000, "too long"),
    ],
    ids=range(6),
)
def test_bad_output_path(path, message):
    os.symlink("loop", "loop")
    assert message in refusal(1, *WRITE_SUM, path)
    assert sorted(os.listdir()) == ["loop", "x.npy"]


@pytest.mark.parametrize("options", [[], ["-o", "-"]])
@pytest.mark.parametrize("count", [1, 100_000])
def test_full_disk(options, count):
    with open("/dev/full", "wb") as full:
        line = refusal(1, "sum", "--axes", "()", *options, input=npy(np.ones(count)), stdout=full)
    assert "cannot write to standard output: No space left" in line


@pytest.mark.parametrize("count", [10_000, 20_000_000])
def test_write_fails_midway(old_output, count):
    write_sparse("x.npy", count)
    line = refusal(1, "sum", "x.npy", "--axes", "()", "-o", old_output, **limit(resource.RLIMIT_FSIZE, 1000))
    assert "File too large" in line


def test_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = run("sum", "x.npy", stdout=pipe)
        assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")
        assert "Broken pipe" in refusal(1, "sum", "x.npy", stdout=pipe, restore_signals=False)


def test_closed_standard_output():
    assert "Bad file descriptor" in refusal(1, "sum", "x.npy", preexec_fn=lambda: os.close(1))


def test_a_closed_stream_is_not_confused_with_a_file():
    before = Path("x.npy").read_bytes()
    with open("x.npy", "r+b") as file:
        assert "Bad file descriptor" in refusal(1, "sum", stdin=file, preexec_fn=lambda: os.close(1))
    assert Path("x.npy").read_bytes() == before


def wait_for_temporary_file(old_output):
    wait_until(lambda: len(os.listdir(old_output.parent)) == 2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_interrupt(old_output, number):
    write_sparse("endless.npy", 10**11)
    default = {"preexec_fn": lambda: signal.signal(number, signal.SIG_DFL)}
    with started("sum", "endless.npy", "-o", old_output, **default) as process:
        wait_for_temporary_file(old_output)
        process.send_signal(number)
        assert process.wait(PATIENCE_SECONDS) == -number


def test_input_truncated_during_the_run(old_output):
    write_sparse("endless.npy", 10**11)
    with started("sum", "endless.npy", "--threads", "4", "-o", old_output) as process:
        wait_for_temporary_file(old_output)
        os.truncate("endless.npy", 0)
        assert process.wait(PATIENCE_SECONDS) == 1
        assert "truncated" in only_line(process.stderr.read())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda path: os.truncate(path, os.path.getsize(path) - 4), "was truncated while"),
        (lambda path: os.utime(path, (1, 1)), "changed while"),
    ],
)
def test_input_changed_without_losing_a_page(change, message):
    write_sparse("mapped.npy", 100_000)
    os.mkfifo("gate")  # The command waits here, with its input mapped, until there is a reader.
    with started("sum", "mapped.npy", "-o", "gate") as process:
        wait_until(lambda: "mapped.npy" in Path(f"/proc/{process.pid}/maps").read_text())
        change("mapped.npy")
        assert Path("gate").read_bytes() == b""
        assert process.wait(PATIENCE_SECONDS) == 1
        assert message in only_line(process.stderr.read())


def test_output_truncated_during_the_run(old_output):
    Path("endless.npy").write_bytes(npy_claiming((1 << 24, 2000)))
    os.truncate("endless.npy", os.path.getsize("endless.npy") + 2000 * (4 << 24))
    with started("sum", "endless.npy", "--axes", "1", "-j1", "-o", old_output) as process:
        wait_until(lambda: ".tilereduce-" in Path(f"/proc/{process.pid}/maps").read_text())
        os.truncate(next(old_output.parent.glob(".tilereduce-*")), 0)
        assert process.wait(PATIENCE_SECONDS) == 1
        assert "truncated" in only_line(process.stderr.read())


def test_empty_input_with_an_impossible_result(old_output):
    assert "No space left" in refusal(1, "sum", "--axes", "0", "-o", old_output, input=npy_claiming((0, 2**55)))
    assert "out of memory" in refusal(1, "sum", "--axes", "0", input=npy_claiming((0, 2**55)))


@needs_plain_build
def test_files_may_exceed_memory():
    write_sparse("x.npy", 20_000_000)
    output("sum", "x.npy", "--axes", "()", "-j1", "-o", "y.npy", **limit(resource.RLIMIT_DATA, 32 << 20))
    assert np.load("y.npy", mmap_mode="r").shape == (20_000_000,)
    os.remove("y.npy")


@needs_plain_build
def test_a_stream_that_must_be_held_may_not():
    cap = limit(resource.RLIMIT_AS, 64 << 20)
    assert "is truncated" in refusal(1, "median", input=npy_claiming((10**15,)), **cap)
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        line = refusal(1, "median", "--dtype", "uint8", "--shape", "-1", stdin=endless.stdout, **cap)
    assert "out of memory" in line


@needs_plain_build
@pytest.mark.parametrize(
    ("shape", "data_bytes", "message"),
    [((10**15,), 1 << 20, "is truncated"), ((1 << 28,), 1 << 30, "cannot map"), ((0, 1 << 28), 0, "out of memory")],
)
def test_sizes_beyond_a_cap_on_addresses(shape, data_bytes, message):
    Path("x.npy").write_bytes(npy_claiming(shape))
    os.truncate("x.npy", os.path.getsize("x.npy") + data_bytes)
    assert message in refusal(1, "sum", "x.npy", "--axes", "0", **limit(resource.RLIMIT_AS, 64 << 20))


@needs_plain_build
def test_more_threads_than_a_cap_has_room_for():
    write_sparse("x.npy", 1 << 22)
    assert output("sum", "x.npy", "-j64", **limit(resource.RLIMIT_AS, 128 << 20)) == b"0.0\n"


@needs_plain_build
def test_a_small_stack():
    small = limit(resource.RLIMIT_STACK, 64 << 10) | {"env": {}}
    np.save("ones.npy", np.ones((512, 512)))
    assert output("var", "ones.npy", "-j2", "--trace", "trace.json", **small) == b"0.0\n"
    assert "out of range" in refusal(2, "sum", "x.npy", "--axes", "2", **small)
