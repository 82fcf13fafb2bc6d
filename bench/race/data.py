"""A case's input, which every process builds alike, and the check of its answer."""

import functools
import math
import warnings
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from .cases import FLOATS, OPERATORS, PLAIN, Case
from .families import reducer

Array = NDArray[Any]

# The input repeats a random block, which is far quicker than drawing it all. A prime length matches no row.
BLOCK_ELEMENTS = 65521
# Selection branches on its data, so the wide families get a block too long for a branch predictor to learn.
WIDE_BLOCK_ELEMENTS = 1048573
CHECKED_RESULTS = 1 << 14
# NumPy takes far longer over the other operators, so fewer of their long slices are checked.
CHECKED_ELEMENTS = 1 << 22
MASKED_SHARE = 0.25
CACHE_LINE = 64
INSET_BYTES = 16
FILLS = {"nan": math.nan, "zero": 0.0}


def takes_fill(case: Case, fill: str) -> bool:
    """NaN needs floats, and no fill may decide any or all early, or leave an index undefined."""
    if fill == "nan" and case.op.startswith("nanarg"):
        return False
    return case.dtype in FLOATS and case.op != "any" if fill == "nan" else case.op != "all"


@functools.cache
def _wide_draws() -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    return rng.standard_normal(WIDE_BLOCK_ELEMENTS), rng.random(WIDE_BLOCK_ELEMENTS)


def _wide_block(case: Case) -> Array:
    """Normally distributed: floats around 0, and integers over the middle half of their range, or of 32 bits."""
    values, chances = (draws[: 3 * math.prod(case.shape)] for draws in _wide_draws())
    if case.dtype in FLOATS:
        return np.where(chances < case.nan_share, math.nan, values) if case.op.startswith("nan") else values
    span = 2.0 ** min(8 * case.numpy_dtype.itemsize, 32)
    return values * (span / 16) + (span / 2 if case.dtype.startswith("u") else 0)


def _block(case: Case) -> Array:
    if case.family != PLAIN:
        return _wide_block(case)
    rng = np.random.default_rng(0)
    if case.op in ("any", "all"):  # nothing that would allow an early exit
        return np.full(BLOCK_ELEMENTS, case.op == "all")
    if case.dtype == "bool":  # on which max, min and prod are any or all
        return rng.random(BLOCK_ELEMENTS) < {"max": 0, "min": 1, "prod": 1}.get(case.op.removeprefix("arg"), 0.5)
    if case.op in ("count_nonzero", "norm0"):
        return rng.integers(0, 3, BLOCK_ELEMENTS)
    if case.dtype not in FLOATS:  # odd, so that a product never settles at 0
        return rng.integers(0 if case.dtype.startswith("u") else -100, 100, BLOCK_ELEMENTS) | 1
    values = rng.uniform(-1, 1, BLOCK_ELEMENTS)
    if case.op.endswith("prod"):  # stays near 1 or -1, as subnormals would slow the peers
        values = rng.choice([-1, 1], BLOCK_ELEMENTS) * (1 + values / (2 * case.reduced_count))
    if case.op.startswith("nan"):
        values[rng.random(BLOCK_ELEMENTS) < case.nan_share] = math.nan
    return values


def _margin(case: Case) -> int:
    """The elements that the view leaves out at each end of the last axis."""
    return {"crop": 1, "inset": INSET_BYTES // case.numpy_dtype.itemsize}.get(case.layout, 0)


def _view(case: Case, memory: Array, stored: tuple[int, ...]) -> Array:
    if case.layout == "transposed":
        return np.moveaxis(memory.reshape(*stored[1:], stored[0]), -1, 0)
    if case.layout == "swapped":
        return memory.byteswap(inplace=True).view(memory.dtype.newbyteorder()).reshape(stored)
    if case.layout in ("broadcast", "repeated"):  # which use only the start of the memory
        distinct = (1, *stored[1:]) if case.layout == "broadcast" else (*stored[:-1], 1)
        return np.broadcast_to(memory[: math.prod(distinct)].reshape(distinct), stored)
    view = memory.reshape(stored, order="F" if case.layout == "F" else "C")
    margin = _margin(case)
    cuts = {"step2": np.s_[::2], "reversed": np.s_[::-1]}
    return view[..., cuts.get(case.layout, np.s_[margin : stored[-1] - margin])]


def make_keywords(case: Case) -> dict[str, Any]:
    """A masked case's mask, which leaves every slice its first element."""
    if case.layout != "masked":
        return {}
    mask = np.resize(np.random.default_rng(1).random(BLOCK_ELEMENTS) >= MASKED_SHARE, case.shape)
    mask[_first_of_each_slice(case)] = True
    return {"where": mask} | ({"initial": 0} if case.op in ("max", "min") else {})


def _first_of_each_slice(case: Case) -> tuple[slice, ...]:
    return tuple(slice(1 if axis in case.axes else None) for axis in range(len(case.shape)))


def make_input(case: Case, fill: str | None = None, aligned: bool = False) -> tuple[Array, Array]:
    """Return the case's view, and the flat memory under it."""
    *outer, last = case.shape
    stored = (*outer, 2 * last if case.layout == "step2" else last + 2 * _margin(case))
    nbytes = math.prod(stored) * case.numpy_dtype.itemsize
    raw = np.empty(nbytes + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE if aligned else 0
    memory = raw[start : start + nbytes].view(case.numpy_dtype)

    block = (np.full(BLOCK_ELEMENTS, FILLS[fill]) if fill else _block(case)).astype(case.numpy_dtype)
    whole = memory.size - memory.size % block.size
    memory[:whole].reshape(-1, block.size)[:] = block
    memory[whole:] = block[: memory.size - whole]

    view = _view(case, memory, stored)
    if case.op in ("any", "all") and math.prod(case.result_shape) >= 100:
        # One result differs, so that a constant answer is caught.
        view[(-1,) * view.ndim] = case.op == "any"
    if case.op.startswith("nan") and not fill:  # every slice gets a number
        first = view[_first_of_each_slice(case)]
        first[np.isnan(first)] = 1
    return view, memory


def _checked_indices(case: Case) -> tuple[Array, ...] | None:
    """None for all of them; of a large result, a random sample and both ends."""
    count = math.prod(case.result_shape)
    checked = CHECKED_RESULTS
    if case.op not in OPERATORS:
        checked = min(checked, max(2, CHECKED_ELEMENTS // case.reduced_count))
    if count <= checked:
        return None
    flat = np.sort(np.random.default_rng(0).integers(count, size=checked))
    flat[0], flat[-1] = 0, count - 1
    return np.unravel_index(flat, case.result_shape)


def sample_answer(case: Case, result: Array) -> Array:
    if result.shape != case.result_shape:
        raise ValueError(f"the result has shape {result.shape}, not {case.result_shape}")
    indices = _checked_indices(case)
    return result.flatten() if indices is None else result[indices]


def _tolerance(case: Case, magnitude: Array) -> Array:
    """One rounding to the result's type, and the errors of float32 work on data of about unit size."""
    result, count = ml_dtypes.finfo(case.result_dtype), case.reduced_count
    # float64 gets more than its own epsilon, because the reference adds in sequence along outer axes.
    step = 1e-10 if case.result_dtype == np.float64 else 1e-7
    op = case.op.removeprefix("nan")
    if op == "prod":  # every multiplication rounds, in any order, and on this data they mostly round one way
        work = magnitude * min(count * step, 0.5)
    else:
        work = 32 * step * (magnitude + {"sum": math.sqrt(count), "mean": 1 / math.sqrt(count)}.get(op, 1))
    tolerance: Array = work + magnitude * float(result.eps) + float(result.smallest_subnormal)
    return tolerance


class Reference:
    """The answer from NumPy working in float64, and the error allowed around it."""

    def __init__(self, case: Case, fill: str | None) -> None:
        view, _ = make_input(case, fill)
        axes, keywords = case.axes, make_keywords(case)
        if indices := _checked_indices(case):
            view = view.transpose(case.kept_axes + axes)[indices]
            if keywords:
                keywords["where"] = keywords["where"].transpose(case.kept_axes + axes)[indices]
            axes = tuple(range(1, view.ndim))
        self.dtype = case.result_dtype
        self.exact = self.dtype.name not in FLOATS or case.op.endswith(("max", "min", "inf"))
        if case.dtype in ("float16", "bfloat16"):  # for which NumPy's own loops are slow
            view = view.astype(np.float32)
        reduce = functools.partial(reducer(case.op), **keywords)
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):  # a fill empties slices
            if self.exact:
                expected = np.ravel(reduce(view, axes))
            elif case.op in OPERATORS:  # which cast as they go
                expected = np.ravel(getattr(np, case.op)(view, axes, np.float64, **keywords))
            else:
                expected = np.ravel(reduce(view.astype(np.float64), axes))
            self.expected = expected.astype(self.dtype)
        if not self.exact:
            self.tolerance = _tolerance(case, np.abs(expected))

    def matches(self, answer: Array) -> bool:
        floats = self.dtype.name in FLOATS
        got, expected = (a.astype(np.float64) if floats else a for a in (answer, self.expected))
        if self.exact:
            return np.array_equal(got, expected, equal_nan=floats)
        with np.errstate(invalid="ignore"):
            close = np.abs(got - expected) <= self.tolerance
        return bool(np.all(close | (got == expected) | (np.isnan(got) & np.isnan(expected))))
