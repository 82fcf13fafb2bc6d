"""The seams in NumPy. What is served at each is decided in C, by python/src/accelerate.c."""

import inspect

import numpy as np

from tilereduce import _core
from tilereduce._accelerate_seams import PassOn, Seam, find

# The functions of numpy._core._methods, which the array's methods call, by our names.
_METHODS = {"max": "_amax", "min": "_amin"} | {
    name: f"_{name}" for name in ("sum", "prod", "any", "all", "mean", "var", "std", "ptp")
}
# np.mean, np.var, np.std and np.ptp need no seams of their own, as they call the functions above.
_FUNCTIONS = [
    *("sum", "prod", "max", "min", "amax", "amin", "any", "all", "argmax", "argmin", "count_nonzero"),
    *("nansum", "nanprod", "nanmean", "nanvar", "nanstd", "nanmax", "nanmin", "nanargmax", "nanargmin"),
    *("median", "quantile", "percentile", "nanmedian", "nanquantile", "nanpercentile"),
    *("average", "cumsum", "nancumsum", "linalg.vector_norm"),
]


def _seam(public_name: str, module: str, path: str) -> Seam:
    function = find(module, path)
    if not function.__globals__["__name__"].startswith("numpy."):
        raise TypeError(f"{module}.{path} has been replaced")
    parameters = inspect.signature(function).parameters.values()
    if any(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in parameters):
        raise TypeError(f"{module}.{path} takes any number of arguments")
    name = public_name.rpartition(".")[2].replace("amax", "max").replace("amin", "min")
    # NumPy keeps the settings of np.errstate in this variable.
    errstate = np._core.umath._extobj_contextvar  # type: ignore[attr-defined]
    defaults = [(each.name, each.default) for each in parameters]
    gate = _core._make_gate(name, defaults, PassOn, errstate.get, np.lib.NumpyVersion(np.__version__) < "2.5.0")
    return Seam(f"numpy.{public_name}", function, gate)


def seams() -> list[Seam]:
    found = [_seam(name, "numpy._core._methods", path) for name, path in _METHODS.items()]
    # Before NumPy 2.3, a count over every axis is a Python integer. The others reach the seam of the method `sum`.
    left_out = set() if isinstance(np.count_nonzero([]), np.integer) else {"count_nonzero"}
    return found + [_seam(name, "numpy", name) for name in _FUNCTIONS if name not in left_out]
