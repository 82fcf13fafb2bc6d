"""The rare cases that the C extension hands over."""

import functools
import importlib
import sys
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TENSOR_TYPES = {"torch": "Tensor", "jax": "Array", "cupy": "ndarray"}


@functools.cache
def _adapter(framework: str) -> ModuleType:
    return importlib.import_module(f"tilereduce._{framework}")


def _adapter_for(value: object) -> ModuleType | None:
    """No framework is imported here: if a tensor exists, its framework already is."""
    for framework, name in _TENSOR_TYPES.items():
        if isinstance(value, getattr(sys.modules.get(framework), name, ())):
            return _adapter(framework)
    return None


def _overrides_numpy(value: object) -> bool:
    return hasattr(type(value), "__array_function__") or hasattr(type(value), "__array_ufunc__")


def view_tensor(value: object) -> NDArray[Any] | None:
    adapter = _adapter_for(value)
    return adapter.view(value) if adapter else None


def make_tensor(result: object, like: object) -> object:
    adapter = _adapter_for(like)
    assert adapter
    return adapter.make(np.asarray(result), like)


def lend_gpu_array(value: object) -> object:
    adapter = _adapter_for(value)
    return adapter.lend(value) if adapter else None


def convert(value: object, operator: str) -> NDArray[Any] | None:
    """Return the value as an array, or None if NumPy would let it decide the result."""
    if type(value) is np.memmap:  # the one subclass whose reductions are plain arrays
        return value
    if _overrides_numpy(value) or hasattr(value, operator):
        return None
    array = np.asanyarray(value)
    return array if type(array) is np.ndarray else None


def view_output(out: object) -> NDArray[Any] | None:
    """Return an array that writes to `out`, or None if only NumPy can fill it."""
    if adapter := _adapter_for(out):
        view: NDArray[Any] = adapter.view_output(out)
        return view
    if not _overrides_numpy(out):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    return out if type(out) is np.memmap else None


def numpy_dtype(dtype: object, like: object = None) -> object:
    """Translate the `dtype` argument of a call that reduces the tensor `like`."""
    if isinstance(like, getattr(sys.modules.get("jax"), "Array", ())):
        _adapter("jax").check_dtype(dtype)
    if isinstance(dtype, getattr(sys.modules.get("torch"), "dtype", ())):
        return _adapter("torch").numpy_dtype(dtype)
    return dtype


@np.errstate(all="ignore")
def store(result: NDArray[Any], out: NDArray[Any]) -> NDArray[Any]:
    np.copyto(out, result, casting="unsafe")
    return out


def axes_in(bits: int, rank: int) -> tuple[int, ...]:
    return tuple(axis for axis in range(rank) if bits >> axis & 1)


def store_means(means: NDArray[Any], target: NDArray[Any], dropped_axes: int, rank: int) -> None:
    store(means, np.expand_dims(target, axes_in(dropped_axes, rank)))
