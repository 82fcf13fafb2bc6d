"""The rare cases that the C extension hands over."""

import functools
import importlib
import operator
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


def takes_over_numpy(value: object) -> bool:
    """Whether NumPy's functions leave the whole call to the value's class. ndarray's own hooks do not count."""
    hooks = ["__array_function__", "__array_ufunc__"] if isinstance(value, np.ndarray) else ["__array_function__"]
    return any(getattr(type(value), hook, None) not in (None, getattr(np.ndarray, hook)) for hook in hooks)


def view_tensor(value: object) -> object:
    """Return an array on a tensor's memory, _gpu.ON_GPU if that is on a GPU, or None if the value is no tensor."""
    adapter = _adapter_for(value)
    return adapter.view(value) if adapter else None


def make_tensor(result: object, like: object) -> object:
    adapter = _adapter_for(like)
    assert adapter
    return adapter.make(np.asarray(result), like)


def gpu_framework(array: object) -> object:
    adapter = _adapter_for(array)
    assert adapter
    return adapter.GPU


def convert(value: object, name: str) -> NDArray[Any] | None:
    """Return the input as an array, or None if its class has a say in the result."""
    if type(value) is np.memmap:  # the one subclass whose reductions are plain arrays
        return value
    if _overrides_numpy(value) or hasattr(value, name):
        return None
    array = as_numpy(value)
    return array if type(array) is np.ndarray else None


def as_numpy(value: Any) -> NDArray[Any]:
    """As np.asanyarray, but a list of masked arrays keeps their masks."""
    has_masks = isinstance(value, list | tuple) and any(isinstance(item, np.ma.MaskedArray) for item in value)
    array: NDArray[Any] = np.ma.array(value) if has_masks else np.asanyarray(value)
    return array


def convert_operand(value: object) -> NDArray[Any] | None:
    """Return `where` or `mean` as an array, or None if NumPy would let it decide the result."""
    if isinstance(value, np.ma.MaskedArray) and value.dtype == bool:  # A masked condition does not hold.
        value = value.filled(False)
    is_opaque = _overrides_numpy(value) and not hasattr(value, "__array__")
    return None if is_opaque or takes_over_numpy(value) else np.asarray(value)


def view_output(out: object) -> NDArray[Any] | None:
    """Return an array that writes to `out`, or None if only NumPy can fill it."""
    if adapter := _adapter_for(out):
        view: NDArray[Any] = adapter.view_output(out)
        return view
    if not _overrides_numpy(out):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    return out if isinstance(out, np.ndarray) and not takes_over_numpy(out) else None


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


@np.errstate(all="ignore")
def apply(name: str, call: tuple[tuple[Any, ...], dict[str, Any]]) -> object:
    """Call a function of NumPy. One result is always an array, and never a scalar."""
    result = operator.attrgetter(name)(np)(*call[0], **call[1])
    return np.asarray(result) if isinstance(result, np.generic) else result


def axes_in(bits: int, rank: int) -> tuple[int, ...]:
    return tuple(axis for axis in range(rank) if bits >> axis & 1)


def store_means(means: NDArray[Any], target: NDArray[Any], dropped_axes: int, rank: int) -> None:
    store(means, np.expand_dims(np.asarray(target), axes_in(dropped_axes, rank)))
