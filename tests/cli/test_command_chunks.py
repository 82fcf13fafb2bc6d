"""Pipes and wide files that exceed memory, which are read once, in chunks."""

import math
import os
import resource
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from command_line import limit, needs_plain_build, npy_claiming, output, refusal, result, run, started

# Of float32, so a little over the 64 MiB that are held in memory. It has many divisors.
COUNT = 2**8 * 3**3 * 5**2 * 7**2 * 2
assert 64 << 20 < 4 * COUNT < 66 << 20


@pytest.fixture(scope="module")
def values(tmp_path_factory):
    """A raw file of whole numbers, whose sums are exact however they are cut, and some NaNs."""
    path = tmp_path_factory.mktemp("chunks") / "values.bin"
    rng = np.random.default_rng(0)
    x = np.resize(rng.integers(-1000, 1000, 1_000_003).astype(np.float32), COUNT)
    x[rng.integers(COUNT, size=100)] = 2000 + np.arange(100) % 7  # so that the greatest lies in any chunk, with ties
    x[rng.integers(COUNT, size=100)] = np.nan
    x.tofile(path)
    yield path
    path.unlink()


@contextmanager
def pipe_of(*paths):
    with subprocess.Popen(["cat", *paths], stdout=subprocess.PIPE) as cat:
        yield cat.stdout


def header(shape, order="C"):
    shape = np.broadcast_to(0, COUNT).reshape(shape).shape
    Path("header").write_bytes(npy_claiming(shape).replace(b"False", b"True " if order == "F" else b"False"))
    return shape


def of_file(values, shape, *arguments, order="C", **options):
    header(shape, order)
    with open("whole.npy", "wb") as file:
        subprocess.run(["cat", "header", values], stdout=file, check=True)
    try:
        return result(*arguments, "whole.npy", **options)
    finally:
        os.remove("whole.npy")


def of_pipe(values, shape, *arguments, order="C", **options):
    header(shape, order)
    with pipe_of("header", values) as pipe:
        return result(*arguments, stdin=pipe, **options)


def of_open_ended_pipe(values, shape, *arguments, **options):
    with pipe_of(values) as pipe:
        return result(*arguments, "--dtype", "f4", "--shape", str(shape), stdin=pipe, **options)


def assert_same(got, expected):
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    assert ((got == expected) | ((got != got) & (expected != expected))).all()


CUTS = [
    ((-1,), "nanargmax"),
    ((-1, 100), "nansum -a0"),
    ((-1, 100), "minmax -a1 -k"),
    ((-1, 4), "any -a()"),
    ((-1, 7, 100), "nanargmax -a0,2"),
    ((-1, 7, 100), "nanpercentile -q10,50 -a1"),
    ((-1, 100), "nanmedian -a0"),  # which must be held
    ((-1, 100), "moving nanmax --window 3"),
    ((-1, 3, COUNT // 6), "minmax -a0,1"),  # rows that are longer than a chunk
    ((-1, 3, COUNT // 6), "nanargmax -a0,2"),
    ((-1, COUNT // 2), "nansum -a1 --cast f64"),
    ((-1, COUNT), "nanmax -a1"),
]


@pytest.mark.parametrize(("shape", "words"), CUTS, ids=str)
def test_a_pipe_gives_what_a_file_does(values, shape, words):
    expected = result(*words.split(), values, "--dtype", "f4", "--shape", str(shape))
    assert_same(of_pipe(values, shape, *words.split()), expected)
    assert_same(of_open_ended_pipe(values, shape, *words.split()), expected)


@pytest.mark.parametrize(
    "words", ["nanargmax", "nanargmax -a1,2", "minmax -a2", "nanquantile -q0,0.5 -a0", "nancumsum -a1 --cast int16"]
)
def test_a_pipe_in_fortran_order(values, words):
    arguments = (values, (100, 7, -1), *words.split())
    assert_same(of_pipe(*arguments, order="F"), of_file(*arguments, order="F"))


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ((120, -1), "nansum -a0 --weights small.npy --cast f64"),
        ((-1, 120), "nanaverage -a1 --weights small.npy"),
        ((120, -1), "grouped nansum --labels small.npy"),
        ((120, -1), "grouped nanargmax --labels small.npy --groups 6 --fill-value 999"),
        ((-1, 120, 5), "grouped minmax -a1 --labels small.npy"),
    ],
    ids=str,
)
def test_weights_and_labels_follow_the_chunks(values, shape, words):
    np.save("small.npy", np.random.default_rng(0).integers(5, size=120))
    arguments = (values, shape, *words.split())
    assert_same(of_pipe(*arguments), of_file(*arguments))


def test_a_pipe_is_as_accurate_as_a_file_and_has_the_same_bits_on_any_threads():
    x = np.resize(1000 + np.random.default_rng(0).random(1_000_003), COUNT // 2)
    x.tofile("x.bin")
    mean = float(x.mean(dtype=np.longdouble))
    for op, expected in [("mean", mean), ("var", float(np.square(x - mean).mean(dtype=np.longdouble)))]:
        got = []
        for threads in "13":
            with pipe_of("x.bin") as pipe:
                got.append(result(op, "--dtype", "f8", "--shape", "-1", "-j", threads, stdin=pipe))
        assert got[0] == got[1]
        assert abs(got[0] - expected) <= 4 * math.ulp(expected)
    os.remove("x.bin")


@needs_plain_build
@pytest.mark.parametrize(
    ("words", "expected"),
    [("count_nonzero --shape -1", 1 << 28), ("max --shape 256x-1", None), ("median --shape 4096x65536 -a1", 65.5)],
)
def test_a_pipe_may_exceed_memory(words, expected):
    """256 MiB of "y\\n" pass through 160 MiB, unless the first size is known and another is not."""
    arguments = [*words.split(), "--dtype", "uint8", "-j2"]
    with subprocess.Popen("yes | head -c 256M", shell=True, stdout=subprocess.PIPE) as source:
        options = {"stdin": source.stdout, **limit(resource.RLIMIT_AS, 160 << 20)}
        if expected is None:
            assert "out of memory" in refusal(1, *arguments, **options)
        else:
            assert np.unique(result(*arguments, **options)).tolist() == [expected]


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        (f"{COUNT + 1}", f"needs {4 * COUNT + 4} bytes of data, but there are {4 * COUNT}"),
        (f"{COUNT - 1}", "is too long"),
        ("-1x11", f"has {4 * COUNT} bytes, but float32 of shape (-1, 11) needs a multiple of 44"),
        (f"-1x{COUNT // 3 + 1}", "needs a multiple of"),
    ],
)
def test_a_pipe_of_the_wrong_length_saves_nothing(values, shape, message):
    with pipe_of(values) as pipe:
        assert message in refusal(1, "max", "--dtype", "f4", "--shape", shape, "-a0", "-o", "y.npy", stdin=pipe)
    assert os.listdir() == ["x.npy"]


def test_a_pipe_with_bytes_around_its_data(values):
    header((-1,))
    with pipe_of("header", values, "x.npy") as pipe:
        done = run("nanmax", stdin=pipe)
    assert (done.returncode, done.stdout) == (0, b"2006.0\n")
    assert b"goes on after its first array" in done.stderr
    with pipe_of("header", values, "x.npy") as pipe:
        assert output("nanmax", "--offset", "128", "--dtype", "f4", "--shape", str(COUNT), stdin=pipe) == b"2006.0\n"


def bytes_read_by(*arguments, **options):
    """By read() and pread(), so none through a mapping."""
    with started(*arguments, **options) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        count = int(Path(f"/proc/{process.pid}/io").read_text().split()[1])
        assert process.wait() == 0, process.stderr.read()
    return count


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ((30, -1), "nanstd -a0"),
        ((30, -1), "nanmedian -a0"),
        ((30, -1), "nancumsum -a0"),
        ((30, -1), "grouped nanmean --labels labels.npy"),
        ((30, 9, -1), "mean_var -a0,2"),
        ((1000 // 5, -1), "nanmax -a0"),  # in too many rows for a run from each, so through partial states
    ],
    ids=str,
)
def test_a_wide_file_is_read_once_and_keeps_its_bits(values, shape, words):
    np.save("labels.npy", np.arange(30) % 4)
    arguments = [*words.split(), values, "--dtype", "f4", "--shape", str(shape), "-o"]
    assert bytes_read_by(*arguments, "mapped.npy") < COUNT // 4
    count = bytes_read_by(*arguments, "chunked.npy", **limit(resource.RLIMIT_RSS, 16 << 20))
    assert 4 * COUNT <= count < 4 * COUNT * 1.01
    assert Path("chunked.npy").read_bytes() == Path("mapped.npy").read_bytes()
    os.remove("chunked.npy")
    os.remove("mapped.npy")


def test_a_wide_file_in_fortran_order(values):
    arguments = (values, (-1, 7, 30), "nanvar", "-a2")
    chunked = of_file(*arguments, order="F", **limit(resource.RLIMIT_RSS, 16 << 20))
    assert_same(chunked, of_file(*arguments, order="F"))


@needs_plain_build
def test_a_wide_file_need_not_fit_in_the_address_space():
    Path("x.npy").write_bytes(npy_claiming((256, 1 << 18)))
    os.truncate("x.npy", os.path.getsize("x.npy") + (256 << 20))
    with open("x.npy", "ab") as file:
        file.truncate(os.path.getsize("x.npy") - 4)
        file.write(np.float32(7).tobytes())
    got = result("sum", "x.npy", "-a0", "-j2", **limit(resource.RLIMIT_AS, 96 << 20))
    assert (got.shape, got[-1], got.sum()) == ((1 << 18,), 7, 7)
