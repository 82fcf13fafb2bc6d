"""Values print so that they read back exactly, and fit a terminal."""

import json
import signal
import time
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from command_line import npy, on_terminal, printed, started, terminal, wait_until, write_sparse


def as_text(x):
    return printed("max", "--axes", "()", "--dtype", x.dtype.name, input=npy(x))


def words(x):
    return as_text(x)[1:-1].split(", ")


def test_layout():
    assert as_text(np.array(7)) == "7"
    assert as_text(np.zeros((2, 0))) == "[]"
    assert as_text(np.array([True, False])) == "[True, False]"
    assert as_text(np.arange(8).reshape(2, 2, 2)) == "[[[0, 1],\n  [2, 3]],\n\n [[4, 5],\n  [6, 7]]]"


def test_a_pipe_gets_every_value():
    x = np.random.default_rng(0).standard_normal((30, 40, 50))
    assert json.loads(as_text(x)) == x.tolist()


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
def test_integer_limits(dtype):
    values = [np.iinfo(dtype).min, 0, np.iinfo(dtype).max]
    assert as_text(np.array(values, dtype)) == str(values)


def test_floats_look_as_in_python():
    values = [0.0, -0.0, 0.1, -2.5, 100.0, 1e-4, 1e-5, 1.5e-7, 2.0**53, 1e16, 1e100, 5e-324, np.inf, -np.inf, np.nan]
    assert as_text(np.array(values)) == str(values)
    assert as_text(np.array([0.1, 65504], np.float16)) == "[0.1, 65504.0]"


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_floats_read_back(dtype):
    info = ml_dtypes.finfo(dtype)
    unsigned = np.dtype(f"u{info.bits // 8}")
    infinity = int(np.array(np.inf, dtype).view(unsigned))
    powers_of_two = np.arange(1, infinity >> info.nmant, dtype=unsigned) << info.nmant
    others = np.arange(infinity) if info.bits == 16 else np.random.default_rng(1).integers(0, infinity, 50_000)
    bits = [powers_of_two - 1, powers_of_two, powers_of_two + 1, others, [1, infinity - 1]]
    x = np.concatenate(bits, dtype=unsigned, casting="unsafe").view(dtype)
    assert np.array(words(x), np.float64).astype(dtype).tobytes() == x.tobytes()


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_fractions_have_numpys_digits(dtype):
    generator = np.random.default_rng(2)
    x = np.ldexp(generator.random(20_000), generator.integers(np.finfo(dtype).minexp, 10, 20_000)).astype(dtype)
    assert [float(word) for word in words(x)] == [float(str(value)) for value in x]


def test_terminal_aligns_and_wraps():
    np.save("x.npy", np.array([[1, -20], [300, 4]]))
    assert on_terminal("max", "x.npy", "--axes", "()") == (0, "[[  1, -20],\n [300,   4]]\n")
    np.save("x.npy", np.arange(2000).reshape(20, 100))
    _, shown = on_terminal("max", "x.npy", "--axes", "()", "--full")
    assert json.loads(shown) == np.load("x.npy").tolist()
    assert 70 < max(map(len, shown.splitlines())) <= 80


def test_terminal_shows_the_edges_of_a_large_result():
    np.save("x.npy", np.arange(2000))
    shown = "[   0,    1,    2, ..., 1997, 1998, 1999]\nint64 (2000,); --full prints every value\n"
    assert on_terminal("max", "x.npy", "--axes", "()") == (0, shown)


def test_dots_keep_wrapped_columns_aligned():
    np.save("x.npy", np.full(2000, 10**18))
    _, shown = on_terminal("max", "x.npy", "--axes", "()")
    first, second = shown.splitlines()[:2]
    assert "..." in second
    assert len(first) == len(second)


def test_long_run_shows_progress():
    write_sparse("long.npy", 5 * 10**9)
    with terminal() as (screen, device), started("sum", "long.npy", "--threads", "2", stderr=device) as process:
        device.close()
        # Once it is well into the file, a pause makes the run long on any machine.
        wait_until(lambda: int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) > 25_000)
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.5)
        process.send_signal(signal.SIGCONT)
        assert b"% of 20.0 GB" in screen.read(100)
