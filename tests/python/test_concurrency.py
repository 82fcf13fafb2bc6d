import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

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
