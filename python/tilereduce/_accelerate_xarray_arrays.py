"""What the adapters of xarray and flox share: which bare arrays they take, and how they call tilereduce on them."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from tilereduce import _core
from tilereduce._accelerate_seams import PassOn
from tilereduce._tables import OPERATORS

# For other types, such as float16, the type of xarray's result depends on which of its helpers are installed.
_DTYPES = frozenset(map(np.dtype, "?bBhHiIlLqQfd"))
OTHER_ARGUMENT = "an argument that only the library knows"
OTHER_TYPE = "a type that is left to the library"
QUANTILES = ("median", "nanmedian", "quantile", "nanquantile")


def serving(serve: Callable[..., Any], *first: Any) -> Callable[..., Any]:
    """A seam's `serve`, from a function that raises PassOn. That is given `first` before the call's own arguments."""

    def answer(*arguments: Any, **keywords: Any) -> Any:
        try:
            return serve(*first, *arguments, **keywords)
        except PassOn as reason:
            return reason.with_traceback(None)

    return answer


def is_lazy(data: Any) -> bool:
    return type(data).__module__ == "dask.array.core"


def check(data: Any) -> None:
    """Raise PassOn unless `data` holds plain numbers, in memory or in Dask's chunks."""
    if type(data._meta if is_lazy(data) else data) not in (np.ndarray, np.memmap):
        raise PassOn("the data is not a plain NumPy or Dask array")
    if data.dtype not in _DTYPES:
        raise PassOn(OTHER_TYPE)
    if not (data.ndim and data.size > 0):
        raise PassOn("a scalar, no elements, or an unknown size")


def check_ddof(name: str, keywords: dict[str, Any]) -> None:
    """Raise PassOn for any keyword but a variance's. Libraries differ on a slice of 2 elements with a ddof of 2."""
    ddof = keywords.get("ddof", 0)
    if keywords.keys() - ({"ddof"} if name in ("var", "std") else set()) or type(ddof) is not int or ddof not in (0, 1):
        raise PassOn(OTHER_ARGUMENT)


@functools.cache
def _lazy_reduce(module: str) -> Any:
    return importlib.import_module(f"tilereduce.{module}").reduce


def compute(name: str, data: Any, *, is_quiet: bool = True, **keywords: Any) -> Any:
    """Call a function of tilereduce's. If quiet, a slice of NaNs draws no warning or error, now or in Dask's tasks."""
    try:
        if not is_lazy(data):
            function = functools.partial(_core._reduce_quietly, name) if is_quiet else getattr(_core, name)
            return function(a=data, **keywords)
        if name in OPERATORS:
            return _lazy_reduce("_dask")(OPERATORS[name], data, keywords, is_quiet)
        if (family := _core._families[name]) in ("quantiles", "weights"):
            return _lazy_reduce(f"_dask_{family}")(name, data, keywords, is_quiet)
        return getattr(_core, name)(a=data, **keywords)
    except (TypeError, ValueError) as error:
        raise PassOn("an error, which the library words itself") from error


def compute_groups(data: Any, labels: Any, axes: tuple[int, ...], count: int, op: str, /, **keywords: Any) -> Any:
    """`labels` broadcast to the axes, which are in rising order."""
    if op in QUANTILES and is_lazy(data) and any(data.numblocks[axis] > 1 for axis in axes):
        raise PassOn("quantiles of groups along a chunked dimension")
    labels = np.broadcast_to(labels, [data.shape[axis] for axis in axes])
    return compute("grouped", data, op=op, labels=labels, axis=axes, groups=count, **keywords)


def blank(result: Any, where: Any) -> Any:
    """A float result, with NaN in the places given."""
    return np.where(where, result.dtype.type(np.nan), result)
