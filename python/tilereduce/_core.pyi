from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

from numpy.typing import NDArray

# Operands, types and results are left open, as they may be NumPy's, PyTorch's or JAX's.
_Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None

__version__: str
_operators: list[dict[str, Any]]
_dtypes: list[dict[str, Any]]

def sum(
    a: object,
    axis: _Axes = None,
    dtype: object = None,
    out: object = None,
    keepdims: bool = False,
    initial: object = ...,
    where: object = True,
) -> Any: ...

prod = nansum = nanprod = sum

def mean(
    a: object,
    axis: _Axes = None,
    dtype: object = None,
    out: object = None,
    keepdims: bool = False,
    *,
    where: object = True,
) -> Any: ...

nanmean = mean

def max(
    a: object,
    axis: _Axes = None,
    out: object = None,
    keepdims: bool = False,
    initial: object = ...,
    where: object = True,
) -> Any: ...

min = nanmax = nanmin = max

def any(a: object, axis: _Axes = None, out: object = None, keepdims: bool = False, *, where: object = True) -> Any: ...

all = any

def var(
    a: object,
    axis: _Axes = None,
    dtype: object = None,
    out: object = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: object = True,
    mean: object = None,
    correction: float | None = None,
) -> Any: ...

std = nanvar = nanstd = var

def argmax(
    a: object, axis: _Axes = None, out: object = None, *, keepdims: bool = False, where: object = True
) -> Any: ...

argmin = nanargmax = nanargmin = argmax

def count_nonzero(a: object, axis: _Axes = None, *, keepdims: bool = False, where: object = True) -> Any: ...

logsumexp = count_nonzero

def vector_norm(
    a: object, *, axis: _Axes = None, keepdims: bool = False, ord: float = 2, dtype: object = None, where: object = True
) -> Any: ...
def minmax(a: object, axis: _Axes = None, *, keepdims: bool = False) -> tuple[Any, Any]: ...
def mean_var(
    a: object,
    axis: _Axes = None,
    dtype: object = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: object = True,
    correction: float | None = None,
) -> tuple[Any, Any]: ...
def set_num_threads(threads: int, /) -> None: ...
def get_num_threads() -> int: ...
def set_isa(name: str | None, /) -> None: ...
def get_isa() -> str: ...
def set_schedule(name: str | None, /) -> None: ...
def get_schedule() -> str: ...
def _explain(operator: str, cores: int, /, *arguments: object, **keywords: object) -> dict[str, Any]: ...
def _start_trace() -> object: ...
def _stop_trace(trace: object, /) -> None: ...
def _trace_events(trace: object, /) -> list[tuple[str, int, int, int, int, int, int, int]]: ...
def _trace_json(trace: object, /) -> str: ...
def _trace_timeline(trace: object, columns: int, /) -> str: ...
def _reduce_partial(operator: str, /, *arguments: object, **keywords: object) -> Any: ...

# `a - centres` in float64 or complex128, rounded once even for 64-bit integers.
def _deviations(a: NDArray[Any], centres: object, /) -> NDArray[Any]: ...

# The product of float64 factors as a fraction and an int64 power of two. Both keep the reduced axes.
def _split_product(factors: NDArray[Any], axes: tuple[int, ...], /) -> tuple[NDArray[Any], NDArray[Any]]: ...

# The exact means of int64 ticks, from the fields "least", "sum" (wrapped), "count" and "mean" (in float64).
def _exact_mean_ticks(state: dict[str, NDArray[Any]], /) -> NDArray[Any]: ...
def _view_capsule(capsule: object, /) -> NDArray[Any]: ...
def _connect_torch(tensor_type: type, exchange_api: object, forward_ad: object, watchers: object, /) -> None: ...
