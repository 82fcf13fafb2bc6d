"""Reductions as pandas and xarray mean them: NaN and NaT are missing values, and a slice of them draws no warning."""

from typing import Any

import numpy as np

from tilereduce import _core


def skip_missing(name: str, data: Any, keywords: dict[str, Any]) -> Any:
    """`data` is a NumPy or Dask array. Returns NotImplemented if the engine has no kernel."""
    if data.dtype.kind in "fc" and name not in ("any", "all"):
        name = "nan" + name
    elif data.dtype.kind in "fcm":
        is_there = data == data
        where = keywords.get("where", True)
        keywords = keywords | {"where": is_there & (np.asarray(where) if isinstance(data, np.ndarray) else where)}
    # A slice with no index to give is an error all the same.
    if "arg" in name or not isinstance(data, np.ndarray):
        return getattr(_core, name)(data, **keywords)
    return _core._reduce_partial(name, data, **keywords)
