"""What the C extension needs of a framework to reduce one of its GPU arrays."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

DLPACK_CUDA = 2

# DLPack's number for the legacy default stream, which is also CUDA's handle for it.
LEGACY_STREAM = 1

# Asks a producer for no synchronisation, as the work is queued on the producer's own current stream. That also makes
# it safe to free the workspace at once: PyTorch and CuPy hand memory on in stream order.
SAME_STREAM = -1


class Loan(NamedTuple):
    stream: int
    export: Callable[[Any], object]  # to a DLPack capsule that is ready on `stream`
    empty: Callable[[tuple[int, ...], np.dtype[Any]], Any]  # in C order, on the array's device
    finish: Callable[[Any], Any] = lambda result: result
    must_wait: bool = False
