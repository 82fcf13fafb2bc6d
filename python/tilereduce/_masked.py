"""Masked arrays: the engine leaves out the masked elements, and a result that has too few of the others is masked."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilereduce import _core, _subclasses

Array = NDArray[Any]

# Operators that have a result for no elements, which serves where a result cannot be masked.
TOTALS = ("sum", "prod", "nansum", "nanprod", "any", "all")

# NumPy's functions would include the masked elements in these, so they never see the masked array itself.
_BLIND_TO_MASKS = ("count_nonzero", "vector_norm", "logsumexp")


def neutral_initial(name: str, dtype: np.dtype[Any]) -> dict[str, Any]:
    """The keyword that lets an extreme take `where`, and changes no result that has an element."""
    if name not in ("max", "min", "nanmax", "nanmin"):
        return {}
    is_max = name.endswith("max")
    if dtype.kind == "b":
        return {"initial": not is_max}
    if dtype.kind in "iu":
        return {"initial": np.iinfo(dtype).min if is_max else np.iinfo(dtype).max}
    return {"initial": np.nan if name.startswith("nan") else -np.inf if is_max else np.inf}


def too_few(keywords: dict[str, Any]) -> Any:
    """The largest count of elements for which a result is masked."""
    return max(keywords.get("correction", keywords.get("ddof", 0)), 0)


def _report_short_slices(name: str, data: Array, lacking: Array, result: Array, keywords: dict[str, Any]) -> None:
    """Warn or raise as for a plain array if NaNs or `where`, and not the mask, left a slice too short."""
    suspects = result < 0 if "arg" in name else ~np.isfinite(result)
    if _core.any(suspects, where=~lacking.reshape(result.shape)):
        filled = np.where(lacking, np.ones((), data.dtype), data)
        getattr(_core, name)(filled, **keywords | {"where": keywords["where"] | lacking})


def reduce_unmasked(name: str, data: Array, mask: Array, keywords: dict[str, Any]) -> Any:
    """Return the results and which of them lack elements, or NotImplemented if the engine has no kernel."""
    unmasked = ~mask
    if "where" in keywords:
        call = keywords | {"where": unmasked & np.asarray(keywords["where"])}
    else:
        call = neutral_initial(name, data.dtype) | keywords | {"where": unmasked}
    result = _core._reduce_partial(name, data, **call)
    if result is NotImplemented:
        if name not in _BLIND_TO_MASKS:
            return NotImplemented
        result = np.asarray(getattr(_core, name)(data, **call))
    counts = _core._reduce_partial("count_nonzero", unmasked, axis=keywords.get("axis"), keepdims=True)
    lacking = np.asarray(counts <= too_few(keywords))
    if name not in TOTALS and (name.startswith("nan") or "where" in keywords):
        _report_short_slices(name, data, lacking, result, call)
    return result, lacking.reshape(result.shape)


def _widened(name: str, dtype: np.dtype[Any]) -> dict[str, Any]:
    """np.ma divides by an int64 count, so its averages have 64 bits, all but the mean of float16."""
    is_widened = dtype.char in "fF" or (dtype.char == "e" and name != "mean")
    return {"dtype": np.result_type(dtype, np.float64)} if is_widened and name in ("mean", "var", "std") else {}


def _fill(out: Any, name: str, result: Array, lacking: Any) -> Any:
    if isinstance(out, np.ma.MaskedArray):
        out.mask = lacking
    elif name not in TOTALS and np.any(lacking):
        if out.dtype.kind in "biu":
            raise np.ma.MaskError(f"some results are masked, which an out of {out.dtype} cannot show")
        result[lacking] = "nan"
    np.copyto(np.asarray(out), result)
    return out


def reduce(name: str, a: Any, keywords: dict[str, Any]) -> Any:
    base = a.data
    is_plain = _subclasses.is_plain(name, base) and not _subclasses.overrides(name, type(a), np.ma.MaskedArray)
    out = keywords.get("out")
    if not is_plain or a.dtype.names or not isinstance(out, np.ndarray | None):
        return NotImplemented
    # `out` is filled last, so that a call that fails leaves it as it was.
    call = keywords if out is None else keywords | {"out": np.empty(out.shape, out.dtype)}

    if np.ma.getmask(a) is np.ma.nomask:
        result, lacking = np.asarray(getattr(_core, name)(np.asarray(base), **call)), np.ma.nomask
    else:
        widened = {} if call.keys() & {"dtype", "out"} else _widened(name, a.dtype)
        outcome = reduce_unmasked(name, np.asarray(base), np.asarray(a.mask), call | widened)
        if outcome is NotImplemented:
            return NotImplemented
        result, lacking = outcome
        if widened and name != "mean":
            result = result.real

    if "arg" in name:  # np.ma's indices have no mask. That of a masked slice is 0, and so picks a masked element.
        result, lacking = np.where(lacking, 0, result).astype(result.dtype), np.ma.nomask
    if out is not None:
        return _fill(out, name, result, lacking)
    if result.ndim == 0:
        return np.ma.masked if lacking else result[()]
    if "arg" in name:
        return result
    masked = _subclasses.wrap(name, base, result, keywords).view(type(a))
    if lacking is not np.ma.nomask:
        masked.mask = lacking.reshape(masked.shape)
    return masked
