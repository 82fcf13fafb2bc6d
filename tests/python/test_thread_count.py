"""Where the thread count and the workers' cores come from: variables, OpenMP runtimes and threadpoolctl."""

import ast
import ctypes.util
import importlib.util
import os
import shutil
import textwrap

import numpy as np
import pytest
import threadpoolctl

import tilereduce
from support import run_python

CLEAN = {name: value for name, value in os.environ.items() if not name.startswith(("OMP_", "GOMP_", "KMP_"))}
CLEAN = {name: value for name, value in CLEAN.items() if name != "TILEREDUCE_NUM_THREADS"}


def evaluate(code, **variables):
    return ast.literal_eval(run_python(code, env=CLEAN | variables))


def count_under(**variables):
    code = """
        import numpy as np, tilereduce
        assert tilereduce.sum(np.ones(1 << 18)) == 1 << 18
        print(tilereduce.get_num_threads())
    """
    return evaluate(code, OPENBLAS_NUM_THREADS="1", **variables)


@pytest.fixture(scope="module")
def cores():
    return count_under()


def test_the_count_can_be_set_and_restored():
    default = tilereduce.get_num_threads()
    tilereduce.set_num_threads(default + 1)
    assert tilereduce.get_num_threads() == default + 1
    tilereduce.set_num_threads(0)
    assert tilereduce.get_num_threads() == default


@pytest.mark.parametrize(("value", "count"), [("1", 1), ("5,2", 5), (" 7 , 1\n", 7), ("9" * 30, 1024)])
def test_omp_num_threads_is_followed(value, count):
    assert count_under(OMP_NUM_THREADS=value) == count


@pytest.mark.parametrize("value", ["", "0", "-1", "auto", "37(x2)"])
def test_an_omp_num_threads_that_gives_no_count_is_ignored(value, cores):
    assert count_under(OMP_NUM_THREADS=value) == cores


def test_our_own_variable_comes_first(cores):
    assert count_under(OMP_NUM_THREADS="37", TILEREDUCE_NUM_THREADS="5") == 5
    assert count_under(OMP_NUM_THREADS="37", TILEREDUCE_NUM_THREADS="0") == cores
    assert count_under(OMP_NUM_THREADS="37", TILEREDUCE_NUM_THREADS=" ") == 37


def test_a_value_set_for_child_processes_is_not_ours(cores):
    code = "import os, tilereduce; os.environ['OMP_NUM_THREADS'] = '37'; print(tilereduce.get_num_threads())"
    assert evaluate(code) == cores


def test_threadpoolctl_limits_and_restores():
    def threads_used():
        return tilereduce.explain(np.broadcast_to(1, 1 << 26), "sum").threads

    tilereduce.set_num_threads(5)
    with threadpoolctl.threadpool_limits(1):
        assert threads_used() == 1
        with threadpoolctl.threadpool_limits(3, user_api="tilereduce"):
            assert threads_used() == 3
    assert threads_used() == 5
    for limits in ({"blas": 1}, {"tilereduce": -1}, {"tilereduce": 5000}, {"tilereduce": 1 << 40}):
        with threadpoolctl.threadpool_limits(limits):
            assert threads_used() == 5


@pytest.mark.parametrize("imports", ["tilereduce, threadpoolctl", "threadpoolctl, tilereduce"])
def test_threadpoolctl_finds_us_in_either_order(imports):
    code = f"""
        import {imports}
        assert type(threadpoolctl.__loader__) is type(threadpoolctl.__spec__.loader) is type(tilereduce.__loader__)
        ours = threadpoolctl.ThreadpoolController().select(user_api="tilereduce").info()
        print([(info["num_threads"], info["version"]) for info in ours])
    """
    assert evaluate(code, TILEREDUCE_NUM_THREADS="5") == [(5, tilereduce.__version__)]


def test_threadpoolctl_takes_no_other_core_module_for_ours(tmp_path):
    other = shutil.copy(importlib.util.find_spec("tilereduce._ascend").origin, tmp_path / "_core.abi3.so")
    code = f"""
        import ctypes, threadpoolctl, tilereduce
        ctypes.CDLL({str(other)!r})
        print([info["filepath"] for info in threadpoolctl.threadpool_info() if info["user_api"] == "tilereduce"])
    """
    assert evaluate(code) == [os.path.realpath(tilereduce._core.__file__)]


def test_threadpoolctl_is_neither_imported_nor_needed():
    code = """
        import os, sys, tilereduce
        assert "threadpoolctl" not in sys.modules and "KMP_DUPLICATE_LIB_OK" not in os.environ
        sys.path.clear()
        try:
            import threadpoolctl
        except ModuleNotFoundError as error:
            print(repr(error.name))
    """
    assert evaluate(code) == "threadpoolctl"


TWO_CORES = sorted(os.sched_getaffinity(0))[:2]
FIRST, SECOND = TWO_CORES[0], TWO_CORES[-1]
BOUND = {"OMP_PROC_BIND": "true", "OMP_PLACES": "threads"}


def runtime(name):
    path = ctypes.util.find_library(name)
    if not path:
        pytest.skip(f"lib{name} is not installed")
    return path


def use(name):
    """Code that loads a runtime privately, as a wheel does, and runs an empty parallel region."""
    region = "ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)"
    return f"ctypes.CDLL({runtime(name)!r}).GOMP_parallel({region}, None, 0, 0)"


@pytest.fixture
def placement(cores):
    """After some code, in a process confined as by taskset: the thread count, the caller's cores and the workers'."""
    if cores < 2 or len(TWO_CORES) < 2:
        pytest.skip("needs two cores")

    def run(code, taskset=TWO_CORES, **variables):
        start = f"import ctypes, os, threading\nos.sched_setaffinity(0, {taskset})\n"
        end = """
            import numpy as np, tilereduce
            def reduce():
                before, caller = set(os.listdir("/proc/self/task")), sorted(os.sched_getaffinity(0))
                count = tilereduce.get_num_threads()
                tilereduce.set_num_threads(3)
                assert tilereduce.sum(np.ones(1 << 20)) == 1 << 20
                assert sorted(os.sched_getaffinity(0)) == caller
                while len(started := set(os.listdir("/proc/self/task")) - before) > 2:
                    os.sched_yield()  # a thread stays listed for a moment after it is joined
                workers = [sorted(os.sched_getaffinity(int(thread))) for thread in started]
                assert workers == [workers[0]] * 2
                print((count, caller, workers[0]))
            thread = threading.Thread(target=reduce)
            thread.start() if "FROM_A_THREAD" in os.environ else reduce()
        """
        return evaluate(start + code + textwrap.dedent(end), OPENBLAS_NUM_THREADS="1", **variables)

    return run


@pytest.mark.parametrize("imports", ["torch", "tilereduce, torch"])
def test_workers_keep_the_cores_that_pytorch_has(placement, imports):
    if not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    assert placement(f"import {imports}", **BOUND) == (2, [FIRST], TWO_CORES)


@pytest.mark.parametrize(
    ("name", "variables"),
    [
        ("gomp", {"OMP_PLACES": "threads"}),
        ("gomp", {"GOMP_CPU_AFFINITY": f"{FIRST} {SECOND}"}),
        ("gomp", BOUND | {"FROM_A_THREAD": "1"}),
        ("gomp", BOUND | {"TILEREDUCE_KEEP_AFFINITY": "0"}),
        ("omp", BOUND),
        ("omp", BOUND | {"FROM_A_THREAD": "1"}),
        ("omp", {"KMP_AFFINITY": "granularity=fine,compact"}),
    ],
)
def test_workers_keep_the_cores_of_any_runtime(placement, name, variables):
    assert placement(use(name), **variables) == (2, [FIRST], TWO_CORES)


def test_a_second_runtime_that_found_one_core_does_not_hide_the_first(placement):
    assert placement(f"{use('gomp')}; {use('omp')}", **BOUND) == (2, [FIRST], TWO_CORES)


@pytest.mark.parametrize("name", ["gomp", "omp"])
@pytest.mark.parametrize("core", [FIRST, SECOND])
def test_workers_stay_in_a_taskset_mask(placement, name, core):
    assert placement(use(name), taskset=[core], **BOUND) == (1, [core], [core])


def test_workers_stay_in_a_taskset_mask_that_the_runtime_leaves(placement):
    assert placement(use("gomp"), taskset=[FIRST], GOMP_CPU_AFFINITY=f"{FIRST} {SECOND}") == (1, [FIRST], [FIRST])


def test_a_later_choice_of_cores_stands(placement):
    assert placement(f"{use('gomp')}; os.sched_setaffinity(0, [{SECOND}])", **BOUND) == (1, [SECOND], [SECOND])


def test_keep_affinity_leaves_workers_where_the_caller_is(placement):
    assert placement(use("gomp"), TILEREDUCE_KEEP_AFFINITY="1", **BOUND) == (1, [FIRST], [FIRST])


def test_an_unused_runtime_is_not_started(placement):
    code = f"""
        import atexit
        count_threads = ctypes.CDLL({runtime("omp")!r})["__kmpc_global_num_threads"]
        atexit.register(lambda: count_threads(None) and os._exit(1))
    """
    assert placement(textwrap.dedent(code), **BOUND) == (2, TWO_CORES, TWO_CORES)
