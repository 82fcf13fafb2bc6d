"""CuPy arrays, which are always on a GPU."""

from typing import Any, NoReturn

import cupy
import numpy as np

from tilereduce._gpu import ON_GPU, SAME_STREAM, Framework


def view(array: cupy.ndarray) -> object:
    return ON_GPU


def view_output(out: cupy.ndarray) -> NoReturn:
    raise TypeError("out is on a GPU, and the input is not")


def _empty(like: cupy.ndarray, shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[cupy.ndarray, int]:
    array = cupy.ndarray(shape, dtype)
    return array, array.data.ptr


GPU = Framework(
    lambda array: array.__dlpack__(stream=SAME_STREAM), lambda _: cupy.cuda.get_current_stream().ptr, _empty
)
