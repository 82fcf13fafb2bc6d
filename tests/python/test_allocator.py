"""Large results come from the package's own allocator, and must behave as any array does."""

import numpy as np
import pytest

import tilereduce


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


def test_only_freed_memory_is_reused():
    count = 5 << 20
    first = filled(1, count)
    address = first.ctypes.data
    second = filled(2, count)
    del first
    third, fourth = filled(3, count - 1000), filled(4, count)
    assert third.ctypes.data == address
    assert [(result.min(), result.max()) for result in (second, third, fourth)] == [(2, 2), (3, 3), (4, 4)]
