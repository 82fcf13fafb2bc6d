"""A pytest plug-in that makes numbagg's and Bottleneck's moving sums, means, variances and extremes call ours."""

import bottleneck
from numbagg.decorators import ndmove

import tilereduce

OURS = ("move_sum", "move_mean", "move_var", "move_std", "move_max", "move_min")
numbaggs_call = ndmove.__call__


def as_numbagg(self, *arrays, window, min_count=None, axis=-1):
    """numbagg skips NaNs, and has a ddof of 1."""
    name = self.func.__name__
    if name not in OURS:
        return numbaggs_call(self, *arrays, window=window, min_count=min_count, axis=axis)
    ddof = int(name in ("move_var", "move_std"))
    return tilereduce.moving(name.replace("move_", "nan"), *arrays, window, axis, min_count=min_count, ddof=ddof)


def as_bottleneck(name):
    op = name.replace("move_", "nan")

    def move(a, window, min_count=None, axis=-1):
        return tilereduce.moving(op, a, window, axis, min_count=min_count)

    def move_with_ddof(a, window, min_count=None, axis=-1, ddof=0):
        return tilereduce.moving(op, a, window, axis, min_count=min_count, ddof=ddof)

    function = move_with_ddof if op in ("nanvar", "nanstd") else move
    function.__name__ = name
    return function


def pytest_addoption(parser):
    parser.addoption("--replace", choices=["numbagg", "bottleneck"])


def pytest_configure(config):
    """Only one is replaced, since numbagg's tests compare it with Bottleneck."""
    if config.getoption("replace") == "numbagg":
        ndmove.__call__ = as_numbagg
    else:
        vars(bottleneck).update({name: as_bottleneck(name) for name in OURS})
