"""Quantiles, weights, groups and scans of masked arrays. Masked elements are left out, as in _masked."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilereduce import _core, _masked, _subclasses
from tilereduce._family_call import Call, each

Array = NDArray[Any]


def with_nans(data: Array, unmasked: Array) -> Any:
    """A copy with NaN or NaT for the other elements: the mean of each alone, which is far quicker than np.where."""
    return _core._reduce_quietly("mean", data, axis=(), where=unmasked)


def _with_zeros(data: Array, unmasked: Array) -> Any:
    if data.dtype.kind == "m":
        return np.where(unmasked, data, np.zeros((), data.dtype))
    return _core._reduce_quietly("sum", data, axis=(), dtype=data.dtype.type, where=unmasked)


def _quantiles(call: Call, mask: Array) -> tuple[Any, Array]:
    call = call.only(~mask)
    result = call.run()
    slices = {"axis": call.axes, "keepdims": call.keywords.get("keepdims", False)}
    return result, np.asarray(~_core._reduce_quietly("any", call.keywords["where"], **slices))


def _averages(call: Call, mask: Array) -> tuple[Any, Array]:
    """As in np.ma, a result whose weights add up to 0 is masked."""
    pair = call.only(~mask).given(returned=True).run()
    return pair if call.keywords.get("returned") else pair[0], pair[1] == 0


def _reduce_groups(call: Call, unmasked: Array) -> Any:
    if call.statistic in ("minmax", "ptp"):  # which take no mask
        ends = tuple(_reduce_groups(call.computing(end), unmasked) for end in ("min", "max"))
        return ends if call.statistic == "minmax" else _masked.extent(*ends)
    if call.operator is None or call.operator.needs_elements:  # for which an empty group may be an error
        call = call.given(fill_value=call.keywords.get("fill_value", 0))
    return call.only(unmasked).run()


def _groups(call: Call, mask: Array) -> tuple[Any, Array]:
    op = call.operator
    unmasked = ~mask
    result = _reduce_groups(call, unmasked)
    shared = {key: call.keywords[key] for key in call.keywords.keys() & {"labels", "axis", "groups", "where"}}
    too_few = _masked.too_few(call.keywords)
    counts = Call("grouped", unmasked, shared | {"op": "count_nonzero" if too_few else "any"}, is_quiet=True).run()
    lacking = result < 0 if op and op.indexes else counts <= too_few
    if "fill_value" not in call.keywords:
        return result, lacking | (counts == 0)
    is_empty = counts == 0
    each(lambda part: np.copyto(part, call.keywords["fill_value"], casting="unsafe", where=is_empty), result)
    return result, lacking & ~is_empty


def _running_totals(call: Call, mask: Array) -> tuple[Any, Array]:
    result = call.of(_with_zeros(call.a, ~mask)).run()
    return result, mask.reshape(result.shape).copy()


def windows_with(call: Call, flags: Array) -> Array:
    """Which of the call's windows hold a true element."""
    shared = {key: call.keywords[key] for key in call.keywords.keys() & {"window", "axis", "center"}}
    found: Array = Call("moving", flags, shared | {"op": "max", "min_count": 1}, is_quiet=True).run() > 0
    return found


def _near_zero(data: Array, unmasked: Array) -> Any:
    """64-bit integers less their median, if they are so large that float64 would round their spread away."""
    median = _core._reduce_quietly("quantile", data, 0.5, method="lower", where=unmasked)
    return _core._deviations(data, median) if abs(int(median)) > 2**52 else data


def _windows(call: Call, mask: Array) -> tuple[Any, Array]:
    """The engine's windows take no mask, so NaN stands in for the masked elements."""
    data, unmasked, skipping = call.a, ~mask, call.nan_form()
    is_shifted = data.dtype.kind in "iu" and data.itemsize == 8 and call.plain_statistic in ("var", "std") and data.size
    result = skipping.of(with_nans(_near_zero(data, unmasked) if is_shifted else data, unmasked)).run()
    if data.dtype.kind in "biu" or np.isfinite(_core._reduce_quietly("mean", data, where=unmasked)):
        return result, np.isnan(result)
    # A NaN may come from the data, and then shows no lack of elements.
    if not call.skips_nan:
        result[windows_with(call, np.isnan(data) & unmasked)] = "NaT" if result.dtype.kind == "m" else np.nan
    return result, np.isnan(skipping.of(with_nans(np.broadcast_to(np.float32(0), data.shape), unmasked)).run())


def reduce_unmasked(call: Call, mask: Array) -> tuple[Any, Array]:
    """Return the results, and bools that broadcast to them: which lack elements. `call` has a plain array."""
    if call.family == "scans":
        reduce_family = _windows if call.name == "moving" else _running_totals
    else:
        reduce_family = {"quantiles": _quantiles, "weights": _averages, "grouped": _groups}[call.family]
    return reduce_family(call.quietly(), mask)


def _with_mask(call: Call, result: Array, lacking: Any) -> Any:
    if result.ndim == 0 and not call.is_quiet:
        return np.ma.masked if lacking else result[()]
    masked = _subclasses.rewrap(call.a.data, result, call.keywords.get("axis")).view(type(call.a))
    if lacking is not np.ma.nomask:
        # The constructor adopts a mask, where the attribute's setter would copy it element by element.
        mask = lacking if lacking.shape == result.shape else np.broadcast_to(lacking, result.shape).copy()
        masked = type(call.a)(masked, mask=mask.reshape(masked.shape), copy=False)
    return masked


def reduce(call: Call) -> Any:
    a, out = call.a, call.keywords.get("out")
    has_kernel = a.dtype.kind in "bium" or a.dtype.char in "efdFD" or a.dtype.name == "bfloat16"
    is_own = getattr(type(a), call.name, None) is not getattr(np.ma.MaskedArray, call.name, None)
    if is_own or not has_kernel or not _subclasses.leaves_to_numpy(a.data, call.name):
        return NotImplemented
    # `out` is filled last, so that a call that fails leaves it as it was.
    bare = call.of(np.asarray(a)) if out is None else call.of(np.asarray(a)).given(out=np.empty(out.shape, out.dtype))
    if np.ma.getmask(a) is np.ma.nomask:
        result, lacking = each(np.asarray, bare.run()), np.ma.nomask
    else:
        if call.name == "average" and "weights" not in call.keywords and a.dtype.char in "fF":
            bare = bare.given(weights=np.broadcast_to(1.0, a.shape))  # np.ma's mean has 64 bits.
        result, lacking = reduce_unmasked(bare, np.asarray(a.mask))
    if out is not None:
        lacking = np.broadcast_to(lacking, result.shape)
        return _masked.fill(out, call.plain_statistic == "cumsum", result, lacking)
    if isinstance(result, tuple):
        return _with_mask(call, result[0], lacking), _with_mask(call, result[1], lacking.copy())
    return _with_mask(call, result, lacking)
