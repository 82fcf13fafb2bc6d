"""A pytest plug-in that makes each of numbagg's grouped functions a call of tilereduce.grouped."""

import numpy as np
from numbagg.decorators import groupndreduce

import tilereduce


def first_or_last(name, values, labels, axes, groups):
    """We have neither, so this asks for the least or the greatest position of a number, and takes its element."""
    positions = np.broadcast_to(np.arange(labels.size).reshape(labels.shape), values.shape)
    op, nowhere = ("min", labels.size) if name == "nanfirst" else ("max", -1)
    found = tilereduce.grouped(op, positions, labels, axes, groups=groups, where=values == values, initial=nowhere)
    flat = values.reshape(*values.shape[: axes[0]], labels.size)
    padding = np.full((*flat.shape[:-1], 1), np.nan if values.dtype.kind == "f" else 0, values.dtype)
    return np.take_along_axis(np.concatenate([flat, padding], -1), found, -1)


def reduce(self, values, labels, *, ddof, num_labels, axis):
    """numbagg puts the group axis last, has a ddof of 1, and gives the index -1 where a group has no number."""
    name, values, labels = self.func.__name__.removeprefix("group_"), np.asarray(values), np.asarray(labels)
    given = range(values.ndim) if axis is None else np.atleast_1d(axis).tolist()
    axes = tuple(range(values.ndim - len(given), values.ndim))
    values = np.moveaxis(values, given, axes)
    keywords = {"groups": num_labels} | ({"ddof": ddof} if self.supports_ddof else {})
    if name in ("nanfirst", "nanlast"):
        return first_or_last(name, values, labels, axes, num_labels)
    if name in ("nanany", "nanall"):
        name, keywords["where"] = name.removeprefix("nan"), values == values
    if name == "nansum_of_squares":
        name, values = "nansum", np.square(values, dtype=np.sum(values[..., :0]).dtype)
    if name.startswith("nanarg"):
        keywords["fill_value"] = -1
    return tilereduce.grouped(name, values, labels, axes, **keywords)


def call(self, values, labels, *, ddof=1, num_labels=None, axis=None):
    """The tests match the words of numbagg's errors, so ours are put into those."""
    try:
        return reduce(self, values, labels, ddof=ddof, num_labels=num_labels, axis=axis)
    except ValueError as error:
        if "the reduced axes have shape" in str(error):
            raise ValueError("axis required" if axis is None else "must have same shape") from error
        if "is not below the number of groups" in str(error):
            raise ValueError("num_labels here must be greater than that") from error
        raise


groupndreduce.__call__ = call
groupndreduce.gufunc = None  # None of numbagg's own loops can run.
