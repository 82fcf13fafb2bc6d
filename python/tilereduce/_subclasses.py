"""Subclasses of ndarray that leave a reduction to NumPy: the engine reduces them, and the result keeps their class."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilereduce import _core
from tilereduce._glue import takes_over_numpy

_PAIRS = {"minmax": ("min", "max"), "mean_var": ("mean", "var")}


def overrides(name: str, subclass: type, base: type) -> bool:
    """Whether `subclass` has its own version of a method that NumPy's function would call."""
    methods = _PAIRS.get(name, (name.removeprefix("nan"),))
    return any(getattr(subclass, method, None) is not getattr(base, method, None) for method in methods)


def is_plain(name: str, a: NDArray[Any]) -> bool:
    # The methods of np.matrix only keep the result 2-D, as `wrap` does.
    return not takes_over_numpy(a) and not overrides(
        name, type(a), np.matrix if isinstance(a, np.matrix) else np.ndarray
    )


def wrap(name: str, a: NDArray[Any], result: Any, keywords: dict[str, Any]) -> Any:
    """Give the result of reducing `a` the class that NumPy would."""
    is_scalar = np.ndim(result) == 0
    is_index_or_count = "arg" in name or name == "count_nonzero"
    if type(a) in (np.ndarray, np.memmap) or name == "vector_norm" or (is_scalar and is_index_or_count):
        return result
    if isinstance(a, np.matrix):
        if is_scalar:
            return result
        if result.ndim == 1:
            result = np.expand_dims(result, keywords["axis"])
    return a.__array_wrap__(np.asarray(result))


def reduce(name: str, a: NDArray[Any], keywords: dict[str, Any]) -> Any:
    if not is_plain(name, a) or a.dtype.hasobject:
        return NotImplemented
    result = getattr(_core, name)(np.asarray(a), **keywords)
    if name in _PAIRS:
        return tuple(wrap(name, a, part, keywords) for part in result)
    return result if "out" in keywords else wrap(name, a, result, keywords)
