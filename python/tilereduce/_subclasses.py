"""Subclasses of ndarray that leave a reduction to NumPy: the engine reduces them, and the result keeps their class."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilereduce import _core
from tilereduce._glue import takes_over_numpy
from tilereduce._tables import OPERATORS, Operator

# By NumPy's function, the method of an array that it ends in.
_METHODS_CALLED = {"cumsum": "cumsum", "median": "mean", "nanmedian": "mean", "average": "mean"}


def overrides(op: Operator, subclass: type, base: type) -> bool:
    """Whether `subclass` has its own version of a method that NumPy's function would call."""
    methods = [OPERATORS[name].plain for name in op.outputs]
    return any(getattr(subclass, method, None) is not getattr(base, method, None) for method in methods)


def is_plain(op: Operator, a: NDArray[Any]) -> bool:
    # The methods of np.matrix only keep the result 2-D, as `wrap` does.
    return not takes_over_numpy(a) and not overrides(op, type(a), np.matrix if isinstance(a, np.matrix) else np.ndarray)


def leaves_to_numpy(a: NDArray[Any], name: str) -> bool:
    """As is_plain, for a function that is no operator."""
    method = _METHODS_CALLED.get(name)
    base = np.matrix if isinstance(a, np.matrix) else np.ndarray
    return not takes_over_numpy(a) and (method is None or getattr(type(a), method) is getattr(base, method))


def rewrap(a: NDArray[Any], result: Any, axis: Any) -> Any:
    """Give a result the class of `a`. That of a matrix gets back the axis that it has lost."""
    if type(a) in (np.ndarray, np.memmap):
        return result
    if isinstance(a, np.matrix):
        if np.ndim(result) not in (1, 2):
            return result
        if result.ndim == 1 and np.size(axis) == 1:
            result = np.expand_dims(result, axis or 0)
    return a.__array_wrap__(np.asarray(result))


def wrap(op: Operator, a: NDArray[Any], result: Any, keywords: dict[str, Any]) -> Any:
    """Give the result of reducing `a` the class that NumPy would."""
    is_bare = op.takes_norm or (np.ndim(result) == 0 and op.gives == "int64")
    return result if is_bare else rewrap(a, result, keywords.get("axis"))


def reduce(op: Operator, a: NDArray[Any], keywords: dict[str, Any]) -> Any:
    if not is_plain(op, a) or a.dtype.hasobject:
        return NotImplemented
    result = getattr(_core, op.name)(np.asarray(a), **keywords)
    if op.is_pair:
        return tuple(wrap(op, a, part, keywords) for part in result)
    return result if "out" in keywords else wrap(op, a, result, keywords)
