"""Short of memory or stack, interrupted, or ended with threads at work. Each runs in an interpreter of its own."""

import os

import pytest

from checkout import BUILD
from support import run_python

FAILING_LIBRARY = BUILD / "tests/libfailing.so"


@pytest.mark.skipif(not FAILING_LIBRARY.exists(), reason="needs a build with the C tests")
def test_each_allocation_may_fail():
    """The interpreter's and NumPy's too, so that each error return that the extension can get is taken."""
    code = """
        import ctypes, gc, itertools, os, sys
        import numpy as np, tilereduce

        failing = ctypes.PyDLL(os.environ["LD_PRELOAD"])
        start, stop = failing.start_failing, failing.stop_failing
        start.restype, stop.restype = None, ctypes.c_bool
        x = np.arange(24.0).reshape(2, 3, 4)
        wide = np.ones((2, 1 << 16))
        mask = x > -1
        out = np.zeros((3, 4))
        calls = [
            lambda: tilereduce.sum(x),
            lambda: tilereduce.sum(x, (0, 2), keepdims=True, initial=1),
            lambda: tilereduce.sum(x, 0, out=out),
            lambda: tilereduce.sum(wide, 0),
            lambda: tilereduce.mean(x, 1, where=mask),
            lambda: tilereduce.nanmax(x, 1),
            lambda: tilereduce.minmax(x),
            lambda: tilereduce.mean_var(wide, 0),
        ]

        def attempt(call, first):
            start(first, 1)
            try:
                result = call()
            except MemoryError:
                result = None
            return result, stop()

        def sweep(call, expected):
            refusals = 0
            for first in itertools.count():
                result, reached = attempt(call, first)
                assert result is None or np.array_equal(result, expected)
                refusals += result is None
                if not reached:
                    return refusals

        def in_use():
            gc.collect()
            return failing.live_blocks(), *map(sys.getrefcount, (x, wide, mask, out, x.dtype))

        def leaks(call, expected):
            before = in_use()
            for _ in range(50):
                sweep(call, expected)
            return max(np.subtract(in_use(), before)) >= 25

        refusals = sum(sweep(call, np.copy(call())) for call in calls)
        assert not [i for i, call in enumerate(calls) if leaks(call, np.copy(call()))]
        print(refusals > len(calls), np._core.multiarray.get_handler_name())
    """
    environment = os.environ | {"LD_PRELOAD": str(FAILING_LIBRARY), "PYTHONMALLOC": "malloc"}
    assert run_python(code, env=environment) == "True default_allocator"


def test_a_cap_on_memory():
    code = """
        import resource
        import numpy as np, tilereduce

        def zeros(mebibytes):
            return tilereduce.sum(np.empty((0, mebibytes << 17)), 0)

        tilereduce.set_num_threads(1)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (100 << 20),) * 2)
        zeros(64)
        print(np.empty(64 << 20, np.uint8).size >> 20)  # which fits only if that result's memory was given back
        try:
            zeros(200)  # last, since glibc may answer a failure by reserving another arena
        except MemoryError:
            print("refused")
    """
    assert run_python(code).split() == ["64", "refused"]


def test_ctrl_c_comes_between_whole_results():
    code = """
        import os, signal, threading
        import numpy as np, tilereduce

        signal.signal(signal.SIGINT, signal.default_int_handler)
        tilereduce.set_num_threads(3)
        x = np.ones((64, 1 << 15), np.float32)
        out = np.zeros(1 << 15, np.float32)
        go = threading.Event()
        threading.Thread(target=lambda: go.wait() and os.kill(os.getpid(), signal.SIGINT)).start()
        try:
            for turn in range(10**9):
                tilereduce.sum(x, 0, out=out, initial=turn)
                if turn == 3:
                    go.set()
        except KeyboardInterrupt:
            print(len(set(out)), tilereduce.sum(x) == x.size)
    """
    assert run_python(code) == "1 True"


def test_exit_while_threads_reduce():
    code = """
        import threading
        import numpy as np, tilereduce

        def reduce_forever():
            while True:
                tilereduce.var(np.ones((8, 1 << 19)), 0)
                busy.release()

        tilereduce.set_num_threads(3)
        busy = threading.Semaphore(0)
        for _ in range(3):
            threading.Thread(target=reduce_forever, daemon=True).start()
        print(all(busy.acquire() for _ in range(6)))
    """
    assert run_python(code) == "True"


def test_a_small_stack():
    code = """
        import os, threading
        import numpy as np, tilereduce

        threading.stack_size(max(64 << 10, os.sysconf("SC_THREAD_STACK_MIN")))
        threading.Thread(target=lambda: print(tilereduce.nanvar(np.ones((30,) * 4), (0, 2)).max())).start()
    """
    assert run_python(code) == "0.0"
