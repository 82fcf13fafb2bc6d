"""Calls that the extension cannot take as they are: arrays in containers, and what is left to NumPy."""

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from tilereduce import _core
from tilereduce._glue import as_numpy, takes_over_numpy
from tilereduce._tables import OPERATORS, Operator

# The module of ours that reduces each kind of container, by the module and names of its classes. The first that fits
# is taken. No library is imported here: if its objects exist, it already is.
_CONTAINERS = [
    ("_masked", "numpy.ma", ["MaskedArray"]),
    ("_subclasses", "numpy", ["ndarray"]),
    ("_dask", "dask.array", ["Array"]),
    ("_xarray", "xarray", ["DataArray", "Variable"]),
    ("_pandas", "pandas", ["Series", "DataFrame", "Index"]),
    ("_pandas", "pandas.api.extensions", ["ExtensionArray"]),
]
# NumPy's functions for these are the `reduce` of a ufunc, or call a method, and so ask an object with __array_ufunc__.
# For the other operators, NumPy converts such an object unless it has a method of their name.
_ASK_THE_OBJECT = {"sum", "prod", "max", "min", "any", "all", "argmax", "argmin", "logsumexp"}


def _only(where: Any, a: Any, neutral: float) -> Any:
    """For NumPy's functions that take no `where`."""
    return np.where(np.broadcast_to(where, np.shape(a)), a, neutral)


def _count_nonzero(a: Any, where: Any = True, **keywords: Any) -> Any:
    if where is not True:
        a = _only(where, (a if hasattr(a, "astype") else np.asarray(a)).astype(bool), False)
    return np.count_nonzero(a, **keywords)


def _nancount(a: Any, **keywords: Any) -> Any:
    """NaN and NaT are the values that differ from themselves."""
    a = a if hasattr(a, "astype") else np.asarray(a)
    return _count_nonzero(a == a, **keywords)


def _vector_norm(a: Any, where: Any = True, dtype: Any = None, **keywords: Any) -> Any:
    if dtype is not None:
        a = (a if hasattr(a, "astype") else np.asarray(a)).astype(dtype)
    neutral = np.inf if (keywords.get("ord") or 0) < 0 else 0
    return np.linalg.vector_norm(a if where is True else _only(where, a, neutral), **keywords)


def _logsumexp(a: Any, axis: Any = None, **keywords: Any) -> Any:
    return np.logaddexp.reduce(a, axis=axis, **keywords)


def _each_of_pair(op: Operator, a: Any, **keywords: Any) -> tuple[Any, ...]:
    without_ddof = {name: value for name, value in keywords.items() if name not in ("ddof", "correction")}
    return tuple(
        getattr(_core, name)(a, **(keywords if OPERATORS[name].takes_ddof else without_ddof)) for name in op.outputs
    )


_UNDER_OTHER_NAMES: dict[str, Callable[..., Any]] = {
    "count_nonzero": _count_nonzero,
    "nancount": _nancount,
    "vector_norm": _vector_norm,
    "logsumexp": _logsumexp,
} | {op.name: functools.partial(_each_of_pair, op) for op in OPERATORS.values() if op.is_pair}


def adapter_for(a: object) -> str | None:
    """The name of our module for this kind of container, if it is one."""
    for adapter, library, classes in _CONTAINERS:
        if isinstance(a, tuple(getattr(sys.modules.get(library), each, ()) for each in classes)):
            return adapter
    return None


def _reduce_container(op: Operator, a: Any, keywords: dict[str, Any]) -> Any:
    """Return NotImplemented for a call that is left to NumPy."""
    if type(a) in (np.ndarray, np.memmap):
        return NotImplemented
    if adapter := adapter_for(a):
        if op.is_pair and adapter not in ("_subclasses", "_dask"):
            return _each_of_pair(op, a, **keywords)
        return importlib.import_module(f"tilereduce.{adapter}").reduce(op, a, keywords)
    if isinstance(a, list | tuple) and isinstance(stacked := as_numpy(a), np.ma.MaskedArray):
        return getattr(_core, op.name)(stacked, **keywords)
    is_asked = op.is_pair or op.name in _ASK_THE_OBJECT or hasattr(a, op.name)
    if hasattr(a, "__array__") and not (takes_over_numpy(a) or is_asked):
        return getattr(_core, op.name)(np.asanyarray(a), **keywords)
    return NotImplemented


def reduce(name: str, keywords: dict[str, Any]) -> object:
    a = keywords.pop("a")
    if isinstance(keywords.get("axis"), list):
        keywords["axis"] = tuple(keywords["axis"])
    result = _reduce_container(OPERATORS[name], a, keywords)
    if result is not NotImplemented:
        return result
    function = _UNDER_OTHER_NAMES.get(name) or getattr(np, name, None)
    if function is None:
        raise TypeError(f"neither tilereduce nor NumPy has a {name} of {getattr(a, 'dtype', type(a).__name__)}")
    return function(a, **keywords)
