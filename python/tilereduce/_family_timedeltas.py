"""Quantiles, weights, groups and scans of timedeltas: those of their ticks, with NaT in the role of NaN."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilereduce import _core
from tilereduce._family_call import Call, each
from tilereduce._family_masked import reduce_unmasked, windows_with

# The statistics that have the unit of their input.
_DURATIONS = ("median", "quantile", "percentile", "average", "cumsum", "sum", "mean", "max", "min", "std")
_MOST_WARNINGS = 8  # NumPy warns once for each slice of NaT, and so do the quantiles of floats, up to this many.
_NAT = np.iinfo(np.int64).min
_LARGEST_FLOAT = np.nextafter(2.0**63, 0)


def _spoiled(call: Call, is_nat: NDArray[Any]) -> Any:
    """Which results have a NaT among their elements."""
    if call.name == "moving":
        return windows_with(call, is_nat)
    if call.family == "scans":
        return np.logical_or.accumulate(is_nat.ravel() if "axis" not in call.keywords else is_nat, call.axes[0])
    shared = {
        key: call.keywords[key] for key in call.keywords.keys() & {"axis", "keepdims", "where", "labels", "groups"}
    }
    if call.name == "grouped":
        return _core._reduce_quietly("grouped", "any", is_nat, **shared)
    return _core._reduce_quietly("any", is_nat, **shared)


def _as_timedeltas(ticks: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    if ticks.dtype.kind != "f":
        return ticks.view(dtype)
    with np.errstate(invalid="ignore"):  # The cast truncates, as NumPy's own means do, and makes NaT of NaN.
        return np.clip(ticks, -_LARGEST_FLOAT, _LARGEST_FLOAT, out=ticks).astype(dtype)


def _reduce_ticks(call: Call, dtype: np.dtype[Any]) -> Any:
    if call.plain_statistic == "median":  # The mean of timedeltas is exact, where float64 has too few digits.
        quantile = call.computing(call.statistic.replace("median", "quantile")).given(q=0.5)
        middle = [_reduce_ticks(quantile.given(method=method), dtype) for method in ("lower", "higher")]
        return _core._reduce_quietly("mean", np.stack(middle), axis=0)
    lacking: Any
    has_nat = _core._reduce_quietly("min", call.a, initial=0) == _NAT
    if not (has_nat or "where" in call.keywords or call.name == "grouped"):  # No result of integers lacks elements.
        result, lacking = call.run(), False
    else:
        is_nat = call.a == _NAT if has_nat else np.broadcast_to(False, call.a.shape)
        result, lacking = reduce_unmasked(call, is_nat)
        if call.plain_statistic in ("sum", "cumsum") and call.name != "moving":
            lacking = False
        if has_nat and not call.skips_nan:
            lacking = lacking | _spoiled(call, is_nat)
    durations = _as_timedeltas(result[0] if isinstance(result, tuple) else result, dtype)
    if lacking is not False:
        np.copyto(durations, np.array("NaT", dtype), where=lacking)
    return (durations, result[1]) if isinstance(result, tuple) else durations


def reduce(call: Call) -> Any:
    """Return NotImplemented for a statistic that is no duration."""
    if (
        call.plain_statistic not in _DURATIONS
        or "dtype" in call.keywords
        or (not call.a.size and hasattr(np, call.name))
    ):
        return NotImplemented
    dtype = call.a.dtype.newbyteorder("=")
    ticks = call.a.view(np.dtype(np.int64).newbyteorder(call.a.dtype.byteorder))
    values = {key: np.array(call.keywords[key], dtype) for key in call.keywords.keys() & {"initial", "fill_value"}}
    inner = call.of(ticks).without("out").given(**{key: int(x.view(np.int64)) for key, x in values.items()})
    result = _reduce_ticks(inner.quietly(), dtype)
    if call.family == "quantiles" and call.skips_nan and not call.is_quiet:
        empty_slices = int(np.count_nonzero(np.isnat(result))) // max(np.size(call.keywords.get("q", 0)), 1)
        for _ in range(min(empty_slices, _MOST_WARNINGS)):
            warnings.warn("All-NaN slice encountered", RuntimeWarning, stacklevel=1)
    return each(call.finished, result)
