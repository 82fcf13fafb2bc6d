"""Large results come from the package's own allocator, and must behave as any array does."""

import numpy as np
import pytest

import tilereduce
from support import run_python


def filled(value, count):
    return tilereduce.max(np.broadcast_to(np.float64(value), (1, count)), axis=0)


@pytest.mark.parametrize("count", [1 << 15, 1 << 22])
def test_a_large_result_is_an_ordinary_aligned_array(count):
    result = filled(3, count)
    assert result.flags.owndata
    assert result.ctypes.data % 64 == 0
    assert np._core.multiarray.get_handler_name() == "default_allocator"
    result.resize(count + 5, refcheck=False)
    assert (result[:count] == 3).all()
    assert not result[count:].any()
    result.resize(2, refcheck=False)
    assert result.tolist() == [3, 3]


def test_no_more_than_64_mib_stays_resident():
    code = """
        import resource
        import numpy as np, tilereduce

        def resident_mib():
            return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() >> 20

        before = resident_mib()
        for mib in (40, 64, 512, 80):
            tilereduce.max(np.broadcast_to(1.0, (1, mib << 17)), axis=0)
            print(resident_mib() - before)
    """
    assert max(map(int, run_python(code).split())) < 72


def test_only_a_few_small_blocks_are_kept():
    code = """
        import resource
        import numpy as np, tilereduce

        def resident_mib():
            return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() >> 20

        before = resident_mib()
        results = [tilereduce.max(np.broadcast_to(1.0, (1, (1 << 18) - i)), axis=0) for i in range(100)]
        print(resident_mib() - before)
        del results
        print(resident_mib() - before)
    """
    held, kept = map(int, run_python(code).split())
    assert held >= 190
    assert kept < 24


def test_only_freed_memory_is_reused():
    count = 5 << 20
    first = filled(1, count)
    address = first.ctypes.data
    second = filled(2, count)
    del first
    third, fourth = filled(3, count - 1000), filled(4, count)
    assert third.ctypes.data == address
    assert [(result.min(), result.max()) for result in (second, third, fourth)] == [(2, 2), (3, 3), (4, 4)]
