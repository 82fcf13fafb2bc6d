"""Weighted, grouped, moving and running sums and means of complex numbers: those of their two parts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilereduce._family_call import Call, each, is_lazy

_LINEAR = ("sum", "mean", "cumsum", "average")
_COMPLEX_KEYWORDS = {"initial", "fill_value"}


def _as_complex(parts: NDArray[Any]) -> Any:
    """`parts` has a last axis of the real and imaginary part."""
    if parts.strides[-1] != parts.itemsize:
        parts = np.ascontiguousarray(parts)
    return parts.view(np.result_type(parts.dtype, np.complex64))[..., 0]


def _joined(real: Any, imaginary: Any) -> Any:
    """Unlike real + 1j * imaginary, this keeps an infinity or a NaN in its own part."""
    result = np.asanyarray(real).astype(np.result_type(real.dtype, np.complex64))
    np.asarray(result).imag = imaginary
    return result


def _with_whole_nans(a: Any) -> Any:
    """An element that is NaN in one part becomes NaN in both."""
    is_nan = np.isnan(np.asarray(a))
    if is_nan.any():
        a = a.copy(order="K")
        np.asarray(a)[is_nan] = complex(np.nan, np.nan)
    return a


def _leaving_out_nans(call: Call) -> Call:
    if call.family != "scans":
        return call.only(call.a == call.a)
    return call.of(
        call.a.map_blocks(_with_whole_nans, meta=call.a._meta) if is_lazy(call.a) else _with_whole_nans(call.a)
    )


def _in_one_pass(call: Call) -> Any:
    """The two parts become a last axis, which is kept."""
    if call.plain_statistic == "cumsum" and "axis" not in call.keywords:
        call = call.of(call.a.reshape(-1))
    keywords: dict[str, Any] = {"axis": call.axes[0] if len(call.axes) == 1 else call.axes}
    parts = call.a[..., None].view(call.a.real.dtype)
    if "where" in call.keywords:
        keywords["where"] = call.keywords["where"][..., None]
    if "weights" in call.keywords:
        keywords["weights"] = np.broadcast_to(call.spread(call.keywords["weights"])[..., None], parts.shape)
    result = call.of(parts).given(**keywords).run()
    if not isinstance(result, tuple):
        return _as_complex(result)
    means = _as_complex(result[0])
    return means, result[1][..., 0].astype(means.dtype)


def _in_two_passes(call: Call) -> Any:
    def reduce_part(part: Any) -> Any:
        keywords = {key: part(call.keywords[key]) for key in call.keywords.keys() & _COMPLEX_KEYWORDS}
        return call.of(part(call.a)).given(**keywords).run()

    real, imaginary = reduce_part(np.real), reduce_part(np.imag)
    if isinstance(real, tuple):
        (real, total), imaginary = real, imaginary[0]
    dtype = np.result_type(real.dtype, np.complex64)
    result = real.map_blocks(_joined, imaginary, dtype=dtype) if is_lazy(real) else _joined(real, imaginary)
    return (result, total.astype(dtype)) if call.keywords.get("returned") else result


def reduce(call: Call) -> Any:
    """Return NotImplemented for a statistic that is not linear, or arithmetic that is not complex64 or complex128."""
    out, weights = call.keywords.get("out"), call.keywords.get("weights")
    widened = call.a.dtype if out is None else np.result_type(call.a.dtype, out.dtype)
    dtype = np.empty(0, call.keywords.get("dtype", widened)).dtype  # np.dtype takes no class of dtypes
    if call.plain_statistic not in _LINEAR or call.a.dtype.char not in "FD" or dtype.char not in "FD":
        return NotImplemented
    if weights is not None and weights.dtype.char in "FDgGO":
        return NotImplemented
    inner = (_leaving_out_nans(call) if call.skips_nan else call).without("out")
    if "dtype" in call.keywords or dtype.char != call.a.dtype.char:
        inner = inner.given(dtype=dtype.char.lower())
    if any(map(is_lazy, (call.a, *call.keywords.values()))):
        return _in_two_passes(inner) if out is None else NotImplemented
    return each(call.finished, (_in_two_passes if call.keywords.keys() & _COMPLEX_KEYWORDS else _in_one_pass)(inner))
