"""Calls that the extension cannot take as they are: arrays in containers, and what is left to NumPy."""

import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from tilereduce import _core
from tilereduce._glue import takes_over_numpy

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
_PAIRS = ("minmax", "mean_var")
# For the other operators, NumPy converts an object that has __array_ufunc__ but no method of their name.
_ASK_THE_OBJECT = ("sum", "prod", "max", "min", "any", "all", "argmax", "argmin", "logsumexp", *_PAIRS)


def _only(where: Any, a: Any, neutral: float) -> Any:
    """For NumPy's functions that take no `where`."""
    return np.where(np.broadcast_to(where, np.shape(a)), a, neutral)


def _count_nonzero(a: Any, where: Any = True, **keywords: Any) -> Any:
    if where is not True:
        a = _only(where, (a if hasattr(a, "astype") else np.asarray(a)).astype(bool), False)
    return np.count_nonzero(a, **keywords)


def _vector_norm(a: Any, where: Any = True, **keywords: Any) -> Any:
    neutral = np.inf if (keywords.get("ord") or 0) < 0 else 0
    return np.linalg.vector_norm(a if where is True else _only(where, a, neutral), **keywords)


def _logsumexp(a: Any, axis: Any = None, **keywords: Any) -> Any:
    return np.logaddexp.reduce(a, axis=axis, **keywords)


def _minmax(a: Any, **keywords: Any) -> tuple[Any, Any]:
    return _core.min(a, **keywords), _core.max(a, **keywords)


def _mean_var(a: Any, **keywords: Any) -> tuple[Any, Any]:
    shared = {name: value for name, value in keywords.items() if name not in ("ddof", "correction")}
    return _core.mean(a, **shared), _core.var(a, **keywords)


_UNDER_OTHER_NAMES: dict[str, Callable[..., Any]] = {
    "count_nonzero": _count_nonzero,
    "vector_norm": _vector_norm,
    "logsumexp": _logsumexp,
    "minmax": _minmax,
    "mean_var": _mean_var,
}


def _reduce_container(name: str, a: Any, keywords: dict[str, Any]) -> Any:
    """Return NotImplemented for a call that is left to NumPy."""
    if type(a) in (np.ndarray, np.memmap):
        return NotImplemented
    for adapter, library, classes in _CONTAINERS:
        if isinstance(a, tuple(getattr(sys.modules.get(library), each, ()) for each in classes)):
            if name in _PAIRS and adapter not in ("_subclasses", "_dask"):
                return _UNDER_OTHER_NAMES[name](a, **keywords)
            return importlib.import_module(f"tilereduce.{adapter}").reduce(name, a, keywords)
    if hasattr(a, "__array__") and not (takes_over_numpy(a) or name in _ASK_THE_OBJECT or hasattr(a, name)):
        return getattr(_core, name)(np.asanyarray(a), **keywords)
    return NotImplemented


def reduce(name: str, keywords: dict[str, Any]) -> object:
    a = keywords.pop("a")
    if isinstance(keywords.get("axis"), list):
        keywords["axis"] = tuple(keywords["axis"])
    result = _reduce_container(name, a, keywords)
    if result is not NotImplemented:
        return result
    return (_UNDER_OTHER_NAMES.get(name) or getattr(np, name))(a, **keywords)
