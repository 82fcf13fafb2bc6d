"""Calls that the library cannot take as they are: Dask arrays, and what is left to NumPy."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from tilereduce import _core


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
    return np.min(a, **keywords), np.max(a, **keywords)


def _mean_var(a: Any, **keywords: Any) -> tuple[Any, Any]:
    shared = {name: value for name, value in keywords.items() if name not in ("ddof", "correction")}
    return np.mean(a, **shared), np.var(a, **keywords)


_UNDER_OTHER_NAMES: dict[str, Callable[..., Any]] = {
    "count_nonzero": _count_nonzero,
    "vector_norm": _vector_norm,
    "logsumexp": _logsumexp,
    "minmax": _minmax,
    "mean_var": _mean_var,
}
# NumPy would count the masked elements of a masked array in these.
_BLIND_TO_MASKS = ("count_nonzero", "vector_norm", "logsumexp")


def _reduce_masked(name: str, a: Any, where: Any = True, **keywords: Any) -> Any:
    axis = keywords.get("axis")
    mask = np.ma.getmaskarray(a)
    all_masked = _core.all(mask, axis, keepdims=True)
    # A slice whose result will be masked keeps its elements, as some norms need one.
    result = getattr(_core, name)(a.data, where=(~mask & where) | all_masked, **keywords)
    return np.ma.array(result, mask=all_masked.reshape(result.shape))[()]


def reduce(name: str, keywords: dict[str, Any]) -> object:
    a = keywords.pop("a")
    if isinstance(keywords.get("axis"), list):
        keywords["axis"] = tuple(keywords["axis"])
    if isinstance(a, getattr(sys.modules.get("dask.array"), "Array", ())):
        from tilereduce import _dask

        if (lazy := _dask.reduce(name, a, keywords)) is not NotImplemented:
            return lazy
        if name == "vector_norm":  # for which NumPy would load the whole array
            raise TypeError("a lazy vector_norm needs plain chunks of real numbers, and ord 0, 1, 2, inf or -inf")
        if name == "logsumexp":
            raise TypeError("a lazy logsumexp needs plain chunks of real numbers, of at most 64 bits")
    if name in _BLIND_TO_MASKS and isinstance(a, np.ma.MaskedArray):
        return _reduce_masked(name, a, **keywords)
    return (_UNDER_OTHER_NAMES.get(name) or getattr(np, name))(a, **keywords)
