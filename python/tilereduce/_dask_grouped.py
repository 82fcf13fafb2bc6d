"""Lazy reductions by group.

Where the labelled axes are cut, each chunk of the result comes from a tree of partial states. If the labels are known,
and each chunk has only some of the groups, the group axis is cut too, and a chunk feeds only the ranges that it has.
"""

import functools
import itertools
import math
import operator
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from numpy.lib.array_utils import normalize_axis_tuple

from tilereduce import _core
from tilereduce._dask import _broadcast, _chunked_like
from tilereduce._dask_graph import Block, Key, Task, _batches, _leaves
from tilereduce._family_call import Call
from tilereduce._tables import OPERATORS

_grouped = vars(_core)["grouped"]  # The build writes its type stub, so the source has none.

# A range of groups has at least this many results, so that its tasks are worth scheduling.
LEAST_RESULTS = 1 << 18
# A task merges this many states.
FAN_IN = 4


@dataclass(frozen=True)
class Part:
    """What the tasks behind one chunk of the result need to know."""

    keywords: dict[str, Any]  # those of `grouped`, without the operands that come in chunks
    first_group: int | None  # None if the chunk has all the groups
    no_elements: tuple[int, ...]  # the shape of an input chunk that is empty along the labelled axes
    dtype: np.dtype[Any]

    def operands(self, chunk: Any, labels: Any, where: Any, mean: Any) -> dict[str, Any]:
        if self.first_group is not None:
            labels = labels.astype(np.int64) - self.first_group
            labels[labels >= self.keywords["groups"]] = -1
        if isinstance(labels, np.ma.MaskedArray):
            labels = np.where(np.ma.getmaskarray(labels), -1, labels.data.astype(np.int64))
        operands = {"a": np.asanyarray(chunk).astype(self.dtype, copy=False), "labels": np.asarray(labels)}
        return self.keywords | operands | {key: x for key, x in (("where", where), ("mean", mean)) if x is not None}

    def act(self, action: str, state: Any, other: Any, mean: Any) -> Any:
        labels = np.empty([0] * len(self.keywords["axis"]), np.int8)
        operands = self.operands(np.empty(self.no_elements, self.dtype), labels, None, mean)
        return _core._grouped_state(action, state, other, **operands)


def _reduce_one(part: Part, chunk: Any, labels: Any, where: Any, mean: Any) -> Any:
    return _grouped(**part.operands(chunk, labels, where, mean))


def _check_takes_masks(keywords: dict[str, Any]) -> None:
    """No partial state of an extreme can say that a group had only masked elements."""
    if OPERATORS[keywords["op"]].gives in ("element", "distance") and "initial" not in keywords:
        raise ValueError(
            f"a chunk is masked, but the Dask array's meta is not, and a grouped {keywords['op']} must know that "
            "beforehand: pass dask.array.ma.masked_array(a)"
        )


def _accumulate(part: Part, places: list[Any], sources: list[list[Any]], mean: Any) -> Any:
    state = part.act("start", None, None, mean)
    for place, (chunk, labels, where) in zip(places, sources, strict=True):
        if np.ma.is_masked(chunk):  # Any chunk may be, whatever the array's meta says.
            _check_takes_masks(part.keywords)
            where = ~chunk.mask if where is None else where & ~chunk.mask
        where = None if where is None else np.ma.filled(where, False)
        _core._grouped_state("update", state, place, **part.operands(np.ma.getdata(chunk), labels, where, mean))
    return state


def _merge(part: Part, states: list[Any], mean: Any) -> Any:
    merged = states[0].copy()  # Dask may run a task again on the same inputs.
    for later in states[1:]:
        part.act("merge", merged, later, mean)
    return merged


def _finalize(part: Part, state: Any, mean: Any) -> Any:
    return part.act("result", state, None, mean)


def _rehearse(a: da.Array, labels: Any, axes: tuple[int, ...], keywords: dict[str, Any]) -> Any:
    """Run the call on one slice of ones. That checks the keywords and known labels now, and shows the result."""
    shape = tuple(a.shape[axis] for axis in axes)
    if labels.shape != shape:
        raise ValueError(f"labels has shape {labels.shape}, but the reduced axes have shape {shape}")
    if isinstance(labels, da.Array):
        if "groups" not in keywords:
            raise ValueError("lazy labels need `groups`, since the shape of the result depends on it")
        _grouped("sum", np.empty((0, 0)), np.empty(0, np.int8), groups=keywords["groups"])
        labels, keywords = np.full([1] * len(axes), 0, labels.dtype), keywords | {"groups": 1}
    sizes = iter(labels.shape)
    ones = np.broadcast_to(np.ones((), a.dtype), [next(sizes) if axis in axes else 1 for axis in range(a.ndim)])
    small = {key: np.ones((), x.dtype) for key, x in keywords.items() if isinstance(x, da.Array)}
    call = Call("grouped", np.ma.array(ones) if _is_masked(a) else ones, keywords | small | {"labels": labels})
    return call.quietly().run()


def _is_masked(a: da.Array) -> bool:
    return isinstance(a._meta, np.ma.MaskedArray)


def _cut_groups(labels: Any, chunks: Any, groups: int, slices: float) -> tuple[int, list[list[Block]]]:
    """Return the length of the ranges of groups, and for each range the chunks of labels that have some of them.

    If most chunks fed several ranges, Dask would hold them all while it works on the first, so the ranges then grow.
    """
    blocks = list(itertools.product(*(range(len(sizes)) for sizes in chunks)))
    length = max(1, groups // len(blocks), int(LEAST_RESULTS / max(1, slices)))
    if isinstance(labels, da.Array) or length >= groups or len(blocks) == 1:
        return max(1, groups), [blocks]
    pieces = (labels[index].astype(np.int64) for index in da.core.slices_from_chunks(chunks))
    fed = [np.unique(piece[piece >= 0] // length) for piece in pieces]
    while sum(map(len, fed)) > 2 * (len(blocks) + groups // length):
        length, fed = 2 * length, [np.unique(ranges // 2) for ranges in fed]
    feeders: list[list[Block]] = [[] for _ in range(0, groups, length)]
    for block, ranges in zip(blocks, fed, strict=True):
        for number in ranges:
            feeders[number].append(block)
    return length, feeders


class _Graph:
    """The tasks of one call. `where` is None or chunked like `a`, and `mean` None or chunked like the result."""

    def __init__(self, name: str, a: da.Array, axes: tuple[int, ...], operands: list[Any], indexes: bool) -> None:
        self.name, self.a, self.axes, self.indexes = name, a, axes, indexes
        self.labels, self.where, self.mean = operands
        self.starts = [[0, *itertools.accumulate(sizes)] for sizes in a.chunks]
        self.tasks: dict[Key, Task] = {}

    def source(self, block: Block) -> list[Key | None]:
        labels = (self.labels.name, *(block[axis] for axis in self.axes))
        return [(self.a.name, *block), labels, None if self.where is None else (self.where.name, *block)]

    def place(self, block: Block) -> Any:
        if not self.indexes:
            return None
        whole = [size if axis in self.axes else 0 for axis, size in enumerate(self.a.shape)]
        origin = [self.starts[axis][at] if axis in self.axes else 0 for axis, at in enumerate(block)]
        return np.array([whole, origin], np.int64)

    def add(self, task: Task) -> Key:
        key = (f"partial-{self.name}", len(self.tasks))
        self.tasks[key] = task
        return key

    def reduce(self, part: Part, blocks: list[Block], target: Block) -> Task:
        """Return the task that gives the result's chunk `target` from those chunks of the input."""
        mean = None if self.mean is None else (self.mean.name, *target)
        is_whole = all(self.a.numblocks[axis] == 1 for axis in self.axes)
        if len(blocks) == 1 and (is_whole or not self.indexes):
            return (functools.partial(_reduce_one, part), *self.source(blocks[0]), mean)
        slices = math.prod(size for axis, size in enumerate(part.no_elements) if axis not in self.axes)
        states: list[Task] = [
            (functools.partial(_accumulate, part, list(map(self.place, leaf))), list(map(self.source, leaf)), mean)
            for leaf in list(_leaves(blocks, self.a, self.axes, slices)) or [[]]
        ]
        while len(states) > 1:
            batches = _batches(states, FAN_IN)
            states = [(functools.partial(_merge, part), list(map(self.add, batch)), mean) for batch in batches]
        return (functools.partial(_finalize, part), states[0], mean)


def _with_group_axis(items: Any, axes: tuple[int, ...], own: Any) -> tuple[Any, ...]:
    """Turn one item for each axis of the input into one for each of the result."""
    return tuple(own if axis == axes[0] else item for axis, item in enumerate(items) if axis not in axes[1:])


def _lazy_results(a: da.Array, labels: Any, keywords: dict[str, Any], samples: list[Any]) -> list[da.Array]:
    axes, groups = keywords["axis"], keywords["groups"]
    name = f"grouped-{keywords['op']}-{tokenize(a, labels, keywords)}"
    label_chunks = tuple(a.chunks[axis] for axis in axes)
    slices = math.prod(max(sizes) for axis, sizes in enumerate(a.chunks) if axis not in axes)
    length, feeders = _cut_groups(labels, label_chunks, groups, slices)
    lengths = tuple(min(length, groups - first) for first in range(0, groups, length)) or (0,)
    chunks = _with_group_axis(a.chunks, axes, lengths)

    where = _chunked_like(keywords.pop("where"), a) if "where" in keywords else None
    is_lazy = isinstance(keywords.get("mean"), da.Array)
    mean = _broadcast(keywords.pop("mean"), tuple(map(sum, chunks)), chunks) if is_lazy else None
    labels = da.asanyarray(labels)
    operands = [
        labels.rechunk(label_chunks) if labels.size else da.empty_like(labels, chunks=label_chunks),
        where,
        mean,
    ]
    op = OPERATORS.get(keywords["op"])
    graph = _Graph(name, a, axes, operands, bool(op and op.indexes))
    leading = samples[0].shape[: samples[0].ndim - len(chunks)]  # the axes of several quantiles
    for corner in itertools.product(*(range(1 if axis in axes else n) for axis, n in enumerate(a.numblocks))):
        shape = tuple(0 if axis in axes else a.chunks[axis][at] for axis, at in enumerate(corner))
        for number, label_blocks in enumerate(feeders):
            first_group = number * length if len(feeders) > 1 else None
            part = Part(keywords | {"groups": lengths[number]}, first_group, shape, a.dtype)
            placed = [dict(zip(axes, block, strict=True)) for block in label_blocks]
            blocks = [tuple(own.get(axis, at) for axis, at in enumerate(corner)) for own in placed]
            target = _with_group_axis(corner, axes, number)
            graph.tasks[(name, *[0] * len(leading), *target)] = graph.reduce(part, blocks, target)

    layers = HighLevelGraph.from_collections(name, graph.tasks, [x for x in (a, *operands) if x is not None])
    metas = [(np.ma.empty if _is_masked(a) else np.empty)((0,) * each.ndim, each.dtype) for each in samples]
    whole = da.Array(layers, name, (*((size,) for size in leading), *chunks), meta=metas[0])
    if len(samples) == 1:
        return [whole]
    return [whole.map_blocks(operator.getitem, index, meta=meta) for index, meta in enumerate(metas)]


def reduce(name: str, a: da.Array, keywords: dict[str, Any]) -> Any:
    if any(map(math.isnan, a.shape)):
        raise ValueError(f"{name} needs the sizes of the chunks: call compute_chunk_sizes() first")
    axis = keywords.get("axis")
    axes = tuple(range(a.ndim) if axis is None else sorted(normalize_axis_tuple(axis, a.ndim)))
    labels = keywords.pop("labels")
    labels = labels if isinstance(labels, da.Array) else np.asarray(labels)
    lazy = ["where"] if type(keywords.get("mean")) in (int, float) else ["where", "mean"]
    keywords = keywords | {key: da.asarray(keywords[key]) for key in lazy if key in keywords} | {"axis": axes}
    sample = _rehearse(a, labels, axes, keywords)
    samples = list(sample) if isinstance(sample, tuple) else [sample]
    group_axis = samples[0].ndim - (a.ndim - len(axes) + 1) + axes[0]
    keywords["groups"] = operator.index(keywords.get("groups", samples[0].shape[group_axis]))

    # Quantiles have no partial state, and none keeps the mask of a result, so each task must have whole slices.
    if (keywords["op"] not in OPERATORS or _is_masked(a)) and a.size and any(a.numblocks[axis] > 1 for axis in axes):
        a = a.rechunk({axis: -1 if axis in axes else "auto" for axis in range(a.ndim)})
    results = _lazy_results(a, labels, keywords, samples)
    return tuple(results) if isinstance(sample, tuple) else results[0]
