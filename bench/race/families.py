"""The operators beyond the basic seven, by family, and how NumPy computes each one that is raced."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

NORMS = {"norm0": 0, "norm1": 1, "norm2": 2, "norm+inf": math.inf, "norm-inf": -math.inf}
FAMILIES = {
    "nan": ("nansum", "nanmean", "nanmax", "nanmin", "nanprod"),
    "variance": ("var", "std", "nanvar", "nanstd"),
    "arg": ("argmax", "argmin", "nanargmax", "nanargmin"),
    "count": ("count_nonzero",),
    "norm": tuple(NORMS),
    "logsumexp": ("logsumexp",),
    "pair": ("minmax", "mean_var"),
}
FAMILY_OF = {op: family for family, ops in FAMILIES.items() for op in ops}

# Takes an array, and None, an axis or a tuple of them.
Reducer = Callable[[Any, Any], Any]


def over_one_axis(function: Reducer, xp: Any = np) -> Reducer:
    """Merge several axes into one for a function that takes no more, which copies unless they are neighbours."""

    def reduce(x: Any, axis: Any) -> Any:
        if not isinstance(axis, tuple):
            return function(x, axis)
        if axis[-1] - axis[0] >= len(axis):
            together = tuple(range(x.ndim - len(axis), x.ndim))
            x, axis = xp.moveaxis(x, axis, together), together
        return function(x.reshape(*x.shape[: axis[0]], -1, *x.shape[axis[-1] + 1 :]), axis[0])

    return reduce


def _logsumexp(xp: Any, x: Any, axis: Any) -> Any:
    """Quicker than SciPy's, which also handles weights, signs and infinities."""
    top = x.max(axis, keepdims=True)
    return xp.log(xp.exp(x - top).sum(axis)) + top.squeeze(axis)


def _mean_var(x: Any, axis: Any) -> tuple[Any, Any]:
    mean = x.mean(axis, keepdims=True)
    return mean.squeeze(axis), x.var(axis, mean=mean)


def reducer(op: str, xp: Any = np) -> Reducer:
    """The quickest way to write the operator with NumPy, or with a module that copies its interface."""
    if op in NORMS:
        return lambda x, axis: xp.linalg.vector_norm(x, axis=axis, ord=NORMS[op])
    if op == "logsumexp":
        return functools.partial(_logsumexp, xp)
    if op == "minmax":
        return lambda x, axis: (x.min(axis), x.max(axis))
    if op == "mean_var":  # a compiler finds the shared mean by itself
        return _mean_var if xp is np else lambda x, axis: (x.mean(axis), x.var(axis))
    function: Reducer = getattr(xp, op)
    return over_one_axis(function, xp) if op in FAMILIES["arg"] else function
