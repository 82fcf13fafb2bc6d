"""Tiling plans for reductions on Huawei Ascend chips. Needs no chip and no CANN.

>>> p = tilereduce.ascend.plan((2048, 128), axes=1, chip="950")
>>> p.template, p["usedCoreNum"], p["aUbFactor"], p.balance
('Base', 64, 32, 1.0)
"""

import functools
import operator
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, SupportsIndex

import numpy as np

from tilereduce import _ascend, _glue

__all__ = ["Plan", "Region", "plan"]

_SYNONYMS = {"fp16": "float16", "bf16": "bfloat16", "fp32": "float32"}
_MOST_CODES = 256  # No enumeration of the library reaches this.


class Region(NamedTuple):
    """Buffers of one kind in the Unified Buffer."""

    name: str
    buffers: int
    bytes_each: int


class Plan(Mapping[str, Any]):
    """A verified plan: a read-only mapping from the vendor's field names to their values.

    `str()` gives the line that a tiling function would log. `balance` is 1 when every core reads the same share.
    `model_cost` ranks plans for one request; it is not a measured time. `has_kernel` says whether tilereduce's own
    kernels run the plan.
    """

    def __init__(self, job: tuple[object, ...], data: bytes) -> None:
        self._job, self._data = job, data
        found = _ascend.assess(job, data)
        tiling_key, self._text, self.template, regions = found[:4]
        self.tile_bytes, self.burst_bytes, self.balance, self.model_cost, self.has_kernel = found[4:]
        self.ub_map = tuple(Region(*region) for region in regions)
        self._fields: dict[str, Any] = {}
        for name, offset, layout in _ascend.fields(tiling_key):
            values = struct.unpack_from(layout, data, offset)
            self._fields[name] = values[: self._fields["axisNum"]] if len(values) > 1 else values[0]

    def replace(self, **fields: Any) -> "Plan":
        """Verify a tiling of your own: this plan with some fields changed.

        Nothing is recomputed. Raises ValueError, naming the first fault, unless the result is safe and complete.
        """
        key = fields.get("tilingKey", self["tilingKey"])
        places = {name: (offset, layout) for name, offset, layout in _ascend.fields(key)}
        data = bytearray(self._data)
        for name, value in fields.items():
            if name not in places:
                raise TypeError(f"a plan with tilingKey {key} has no field {name!r}")
            _pack(data, name, value, *places[name])
        return Plan(self._job, bytes(data))

    def __getitem__(self, name: str) -> Any:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<{self.template} plan: {self._text}>"


def _pack(data: bytearray, name: str, value: Any, offset: int, layout: str) -> None:
    try:
        if len(layout) == 1:
            struct.pack_into(layout, data, offset, value)
        elif len(value) <= int(layout[:-1]):
            struct.pack_into(f"{len(value)}{layout[-1]}", data, offset, *value)
        else:
            raise struct.error("too many axes")
    except (struct.error, OverflowError, TypeError) as error:
        raise ValueError(f"{name} cannot be {value!r}: {error}") from None


@functools.cache
def _codes(kind: str) -> dict[str, int]:
    named = ((_ascend.names(value)[kind], value) for value in range(_MOST_CODES))
    return {name: value for name, value in named if name}


def _code(kind: str, given: object) -> int:
    name = str(given).lower().removeprefix("torch.")
    name = _SYNONYMS.get(name, name)
    if kind == "dtype" and name not in _codes(kind):
        name = np.dtype(_glue.numpy_dtype(given)).name  # type: ignore[call-overload]
    if name not in _codes(kind):
        raise ValueError(f"{kind} is {given!r}, but must be one of {', '.join(_codes(kind))}")
    return _codes(kind)[name]


def _integer(name: str, value: Any, bits: int) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} needs integers, not {value!r}")
    number = operator.index(value)
    if number.bit_length() >= bits:
        raise ValueError(f"{number} is out of range for {name}")
    return number


def _integers(name: str, values: Any, bits: int) -> tuple[int, ...]:
    return tuple(_integer(name, value, bits) for value in (values if np.iterable(values) else [values]))


def plan(
    shape: SupportsIndex | Iterable[SupportsIndex],
    axes: SupportsIndex | Iterable[SupportsIndex] | None = None,
    *,
    chip: str | int,
    op: str | Callable[..., object] = "sum",
    dtype: object = "float32",
    method: str = "balanced",
    cores: int | None = None,
    ub_bytes: int | None = None,
    block_bytes: int | None = None,
    cache_line_bytes: int | None = None,
    buffers: Iterable[int] | None = None,
    schedule: str = "block",
    combine: str = "flat",
) -> Plan:
    """Plan the reduction of a dense row-major tensor, or raise ValueError saying why there is no safe plan.

    `axes` is as in NumPy: None reduces every axis and () none. `chip` is "a2", "a3", "950" or a model such as
    "Ascend910B3", which brings its own core count, and the four sizes override its values. `method` is "balanced",
    "binary" or "branch". `dtype` is a name, or a NumPy or PyTorch type. `buffers`, such as (2, 1, 1), asks for a plan
    for a kernel of your own, and counts its input, partner and output buffers. `schedule` is "block", "cyclic", or on a
    950 "dynamic" or "steal". `combine` is "flat" or "tree".
    """
    sizes = _integers("shape", shape, 64)
    reduced = _integers("axes", range(len(sizes)) if axes is None else axes, 32)
    counts = (0, 0, 0) if buffers is None else _integers("buffers", buffers, 32)
    if buffers is not None and (len(counts) != 3 or not any(counts)):
        raise ValueError(f"buffers is {counts}, but must be three counts of 1 or more")
    chip_code, *platform = _ascend.find_platform(str(chip), 0 if cores is None else _integer("cores", cores, 64))
    overrides = {"cores": cores, "ub_bytes": ub_bytes, "block_bytes": block_bytes, "cache_line_bytes": cache_line_bytes}
    for place, (name, value) in enumerate(overrides.items()):
        if value is not None:
            platform[place] = _integer(name, value, 64)
    op_code = _code("op", getattr(op, "__name__", op))
    choices = (_code("method", method), counts, _code("schedule", schedule), _code("combine", combine))
    job = (chip_code, platform, op_code, _code("dtype", dtype), sizes, reduced, *choices)
    return Plan(job, _ascend.make_plan(job))
