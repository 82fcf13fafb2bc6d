"""CuPy arrays, which are always on a GPU."""

from typing import Any, NoReturn

import cupy
import numpy as np

from tilereduce._gpu import LEGACY_STREAM, SAME_STREAM, Loan


def view(array: cupy.ndarray) -> NoReturn:
    raise TypeError("the CuPy array is on a GPU, not on the CPU")


view_output = view


def lend(array: cupy.ndarray) -> Loan:
    def empty(shape: tuple[int, ...], dtype: np.dtype[Any]) -> cupy.ndarray:
        with array.device:
            return cupy.empty(shape, dtype)

    with array.device:
        stream = cupy.cuda.get_current_stream().ptr or LEGACY_STREAM
    return Loan(stream, lambda exported: exported.__dlpack__(stream=SAME_STREAM), empty)
