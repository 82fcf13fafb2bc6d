"""A pytest plug-in that makes numbagg's and Bottleneck's moving sums, means, variances and extremes call ours."""

import bottleneck
import numbagg
import numpy as np
from numbagg.decorators import ndmove

import tilereduce

OURS = ("move_sum", "move_mean", "move_var", "move_std", "move_max", "move_min")
numbaggs_call = ndmove.__call__


def as_numbagg(self, *arrays, window, min_count=None, axis=-1):
    """numbagg skips NaNs, has a ddof of 1, widens float16, and takes any sequence as an axis. Its tests match the words
    of its errors, so ours are put into those."""
    name = self.func.__name__
    if name not in OURS:
        return numbaggs_call(self, *arrays, window=window, min_count=min_count, axis=axis)
    (a,) = (np.float32(a) if a.dtype == np.float16 else a for a in arrays)
    op, ddof = name.replace("move_", "nan"), int(name in ("move_var", "move_std"))
    try:
        return tilereduce.moving(op, a, window, np.ravel(axis).tolist(), min_count=min_count, ddof=ddof)
    except ValueError as error:
        words = "only one axis can be passed" if "one axis" in str(error) else "cannot be greater than window"
        raise ValueError(words) from error


def as_bottleneck(name):
    op = name.replace("move_", "nan")

    def call(a, *arguments, **keywords):
        """Bottleneck keeps the byte order of floats."""
        result, dtype = tilereduce.moving(op, a, *arguments, **keywords), np.asarray(a).dtype
        return result.astype(dtype) if dtype.kind == "f" and not dtype.isnative else result

    def move(a, window, min_count=None, axis=-1):
        return call(a, window, axis, min_count=min_count)

    def move_with_ddof(a, window, min_count=None, axis=-1, ddof=0):
        return call(a, window, axis, min_count=min_count, ddof=ddof)

    function = move_with_ddof if op in ("nanvar", "nanstd") else move
    function.__name__ = name
    return function


def pytest_addoption(parser):
    parser.addoption("--replace", choices=["numbagg", "bottleneck"])


def pytest_configure(config):
    """Only one is replaced, since numbagg's tests compare it with Bottleneck."""
    if config.getoption("replace") == "numbagg":
        ndmove.__call__ = as_numbagg
        numbagg.MOVE_FUNCS[:] = [function for function in numbagg.MOVE_FUNCS if function.__name__ in OURS]
    else:
        vars(bottleneck).update({name: as_bottleneck(name) for name in OURS})
