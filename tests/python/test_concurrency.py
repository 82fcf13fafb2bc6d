import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tilereduce
from support import assert_same, run_python


def test_eight_threads_at_once():
    tilereduce.set_num_threads(4)
    inputs = np.random.default_rng(0).random((8, 700, 900), np.float32)
    expected = [tilereduce.sum(x, axis=i % 2) for i, x in enumerate(inputs)]
    barrier = threading.Barrier(8)

    def work(i):
        barrier.wait()
        for _ in range(25):
            assert_same(tilereduce.sum(inputs[i], axis=i % 2), expected[i])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_a_forked_child_while_another_thread_reduces():
    code = """
        import os, signal, threading
        import numpy as np, tilereduce

        def reduce_forever():
            while True:
                tilereduce.sum(x)

        tilereduce.set_num_threads(4)
        x = np.ones(1 << 22, np.float32)
        threading.Thread(target=reduce_forever, daemon=True).start()
        for _ in range(10):
            if os.fork() == 0:
                signal.alarm(60)
                os._exit(int(tilereduce.sum(x) != x.size))
            print(os.wait()[1], end="")
    """
    assert run_python(code) == "0" * 10


def test_the_gil_is_released_on_a_large_input():
    x = np.ones(1 << 22)
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that only a release lets the other thread in
    try:
        other.start()
        go.set()
        assert any(tilereduce.sum(x) and ran for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def side_by_side(work, threads=4):
    barrier = threading.Barrier(threads)

    def start(i):
        barrier.wait()
        work(i)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(start, range(threads)))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
def test_importing_leaves_the_gil_off():
    assert run_python("import sys, tilereduce, tilereduce.ascend; print(sys._is_gil_enabled())") == "False"


def test_threads_repeat_small_calls_of_other_shapes():
    """An operator keeps one plan for a repeated small call, which each thread here keeps replacing."""

    def work(i):
        for turn in range(200):
            x = np.full((3 + (i + turn) % 3, 40), i + 1.0)
            for _ in range(60):
                assert tilereduce.sum(x, axis=0)[turn % 40] == len(x) * (i + 1)

    side_by_side(work)


def test_threads_have_their_own_errstate_under_the_switch():
    tiny = np.full(50_000, 1e-30, np.float32)

    def work(i):
        for _ in range(200):
            with np.errstate(under="raise" if i % 2 else "ignore"):
                if i % 2:
                    with pytest.raises(FloatingPointError):
                        np.var(tiny[:20_000] * np.arange(20_000, dtype=np.float32))
                else:
                    assert np.max(tiny) == tiny[0]

    with tilereduce.accelerate():
        side_by_side(work)


def test_a_list_that_another_thread_changes():
    values = [float(i) for i in range(100)]

    def work(i):
        for turn in range(3000):
            if i == 0:
                values[:] = [float(turn + k) - turn for k in range(100)]
            else:
                assert tilereduce.sum(values) == 4950

    side_by_side(work, threads=2)
