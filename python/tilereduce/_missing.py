"""Reductions as pandas and xarray mean them: NaN and NaT are missing values, and a slice of them draws no warning."""

from typing import Any

import numpy as np

from tilereduce import _core
from tilereduce._glue import convert_operand
from tilereduce._tables import NAN_FORMS, Operator


def skip_missing(op: Operator, data: Any, keywords: dict[str, Any]) -> Any:
    """`data` is a NumPy or Dask array. Returns NotImplemented if the engine has no kernel."""
    if data.dtype.kind in "fc" and op.name in NAN_FORMS:
        op = NAN_FORMS[op.name]
    elif data.dtype.kind in "fcm" and not op.skips_nan and op.name != "ptp":  # NumPy's ptp lets NaN spread.
        is_there = data == data
        where = keywords.get("where", True)
        keywords = keywords | {"where": is_there & (convert_operand(where) if isinstance(data, np.ndarray) else where)}
    # A slice with no index to give is an error all the same.
    if op.indexes or not isinstance(data, np.ndarray):
        return getattr(_core, op.name)(data, **keywords)
    return _core._reduce_quietly(op.name, data, **keywords)
