"""Masked arrays: the engine leaves out the masked elements, and a result that has too few of the others is masked."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilereduce import _core, _subclasses
from tilereduce._glue import convert_operand, store
from tilereduce._tables import OPERATORS, Operator

Array = NDArray[Any]


def neutral_initial(op: Operator, dtype: np.dtype[Any]) -> dict[str, Any]:
    """The keyword that lets an extreme take `where`, and changes no result that has an element."""
    if not (op.needs_elements and op.takes_initial):
        return {}
    is_max = bool(getattr(_core, op.name)([False, True]))
    if dtype.kind == "b":
        return {"initial": not is_max}
    if dtype.kind in "iu":
        return {"initial": np.iinfo(dtype).min if is_max else np.iinfo(dtype).max}
    return {"initial": np.nan if op.skips_nan else -np.inf if is_max else np.inf}


def too_few(keywords: dict[str, Any]) -> Any:
    """The largest count of elements for which a result is masked."""
    return max(keywords.get("correction", keywords.get("ddof", 0)), 0)


def _report_short_slices(op: Operator, data: Array, lacking: Array, result: Array, keywords: dict[str, Any]) -> None:
    """Warn or raise as for a plain array if NaNs or `where`, and not the mask, left a slice too short."""
    suspects = result < 0 if op.indexes else ~np.isfinite(result)
    if _core._reduce_quietly("any", suspects, where=~lacking.reshape(result.shape)):
        filled = np.where(lacking, np.ones((), data.dtype), data)
        getattr(_core, op.name)(filled, **keywords | {"where": keywords["where"] | lacking})


def extent(low: Any, high: Any) -> Any:
    """The ptp of slices with these ends, which may be masked."""
    if low is np.ma.masked:
        return low
    distance = _core._reduce_quietly("ptp", np.stack([np.asarray(low), np.asarray(high)]), axis=0)[()]
    return np.ma.array(distance, mask=low.mask) if isinstance(low, np.ma.MaskedArray) else distance


def reduce_unmasked(op: Operator, data: Array, mask: Array, keywords: dict[str, Any]) -> Any:
    """Return the results and which of them lack elements, or NotImplemented if the engine has no kernel."""
    if op.gives == "distance":  # which takes no mask, as no element could stand in for those left out
        slices = {key: keywords[key] for key in keywords.keys() & {"axis", "keepdims"}}
        low, high = (reduce_unmasked(OPERATORS[end], data, mask, slices) for end in ("min", "max"))
        if low is NotImplemented:
            return NotImplemented
        distance = np.asarray(extent(low[0], high[0]))
        return store(distance, keywords["out"]) if "out" in keywords else distance, low[1]
    unmasked = ~mask
    if "where" in keywords:
        call = keywords | {"where": unmasked & convert_operand(keywords["where"])}
    else:
        call = neutral_initial(op, data.dtype) | keywords | {"where": unmasked}
    result = _core._reduce_quietly(op.name, data, **call)
    if result is NotImplemented:
        if op.is_array_method:
            return NotImplemented
        # NumPy's function would include the masked elements, so it must not see the masked array itself.
        result = np.asarray(getattr(_core, op.name)(data, **call))
    counts = _core._reduce_quietly("count_nonzero", unmasked, axis=keywords.get("axis"), keepdims=True)
    lacking = np.asarray(counts <= too_few(keywords))
    if not op.is_total and (op.skips_nan or "where" in keywords):
        _report_short_slices(op, data, lacking, result, call)
    return result, lacking.reshape(result.shape)


def _widened(op: Operator, dtype: np.dtype[Any]) -> dict[str, Any]:
    """np.ma divides by an int64 count, so its averages have 64 bits, all but the mean of float16."""
    is_widened = dtype.char in "fF" or (dtype.char == "e" and op.takes_ddof)
    return {"dtype": np.result_type(dtype, np.float64)} if is_widened and op.averages and not op.skips_nan else {}


def fill(out: Any, is_total: bool, result: Array, lacking: Any) -> Any:
    if isinstance(out, np.ma.MaskedArray):
        out.mask = lacking
    elif not is_total and np.any(lacking):
        if out.dtype.kind in "biu":
            raise np.ma.MaskError(f"some results are masked, which an out of {out.dtype} cannot show")
        result[lacking] = "nan"
    np.copyto(np.asarray(out), result)
    return out


def reduce(op: Operator, a: Any, keywords: dict[str, Any]) -> Any:
    base = a.data
    is_plain = _subclasses.is_plain(op, base) and not _subclasses.overrides(op, type(a), np.ma.MaskedArray)
    out = keywords.get("out")
    if not is_plain or a.dtype.names or not isinstance(out, np.ndarray | None):
        return NotImplemented
    # `out` is filled last, so that a call that fails leaves it as it was.
    call = keywords if out is None else keywords | {"out": np.empty(out.shape, out.dtype)}

    if np.ma.getmask(a) is np.ma.nomask:
        result, lacking = np.asarray(getattr(_core, op.name)(np.asarray(base), **call)), np.ma.nomask
    else:
        widened = {} if call.keys() & {"dtype", "out"} else _widened(op, a.dtype)
        outcome = reduce_unmasked(op, np.asarray(base), np.asarray(a.mask), call | widened)
        if outcome is NotImplemented:
            return NotImplemented
        result, lacking = outcome
        if widened and op.takes_ddof:
            result = result.real

    if op.indexes:  # np.ma's indices have no mask. That of a masked slice is 0, and so picks a masked element.
        result, lacking = np.where(lacking, keywords.get("fill_value", 0), result).astype(result.dtype), np.ma.nomask
    if out is not None:
        return fill(out, op.is_total, result, lacking)
    if result.ndim == 0:
        return np.ma.masked if lacking else result[()]
    if op.indexes:
        return result
    masked = _subclasses.wrap(op, base, result, keywords).view(type(a))
    if lacking is not np.ma.nomask:
        masked.mask = lacking.reshape(masked.shape)
    return masked
