"""Calls of the functions that are no operators, when the extension cannot take them as they are."""

import importlib
from typing import Any

import numpy as np

from tilereduce import _core
from tilereduce._fallback import adapter_for


def reduce_quietly(name: str, a: Any, **keywords: Any) -> Any:
    """For a Dask task: a chunk's result as an array, with no warning about slices that have too few elements."""
    result = _core._reduce_quietly(name, a=a, **keywords)
    return reduce(name, keywords | {"a": a}) if result is NotImplemented else result


def reduce(name: str, keywords: dict[str, Any]) -> Any:
    a = keywords.pop("a")
    if adapter_for(a) == "_dask":
        result = importlib.import_module(f"tilereduce._dask_{_core._families[name]}").reduce(name, a, keywords)
        if result is not NotImplemented:
            return result
    if any(isinstance(each, np.ma.MaskedArray) for each in (a, *keywords.values())) or not hasattr(np, name):
        raise TypeError(f"tilereduce has no {name} of {type(a).__name__} with these types")
    return getattr(np, name)(a, **keywords)
