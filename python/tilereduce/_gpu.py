"""What the C extension needs of a framework to reduce one of its GPU arrays."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

DLPACK_CUDA = 2

# What an adapter's `view` returns for an array on a GPU.
ON_GPU: object = NotImplemented

# Asks a producer for no synchronisation, as the work is queued on the producer's own current stream. That also makes
# it safe to free the workspace at once: PyTorch and CuPy hand memory on in stream order.
SAME_STREAM = -1


class Framework(NamedTuple):
    """python/src/gpu.c reads these by position. It makes the array's device current before `stream` and `empty`."""

    export: Callable[[Any], object]  # an array, as a DLPack capsule that is ready on the stream
    stream: Callable[[int], int]  # the handle of the stream to use on a device; 0 is the legacy default stream
    empty: Callable[[Any, tuple[int, ...], np.dtype[Any]], tuple[Any, int]]  # in C order beside an array; its address
    finish: Callable[[Any], Any] | None = None  # if there is one, it gets the result once the stream is done
