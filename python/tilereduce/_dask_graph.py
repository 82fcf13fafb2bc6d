"""The graph that reduces a Dask array. Each leaf feeds a few chunks to an accumulator, and a tree merges those.

The leaves and the order of the merges follow from the chunks alone, so Dask's settings change no bit.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from dask.highlevelgraph import MaterializedLayer

from tilereduce import _core
from tilereduce._dask_tasks import Call, Leaf, accumulate, finalize, merge, reduce_one

Block = tuple[int, ...]  # a chunk's place in the grid of chunks
Key = tuple[Any, ...]
Task = tuple[Any, ...]  # a function and its arguments, among which may be keys and other tasks

# A state has several times the bytes of one element for each result. So a leaf takes chunks until it has this many
# elements for each result, and enough bytes to be worth a task...
LEAF_ELEMENTS_PER_RESULT = 8
LEAF_LEAST_BYTES = 1 << 20
# ...but stops at these, as all its chunks are in memory together.
LEAF_MOST_BYTES = 32 << 20
LEAF_MOST_CHUNKS = 16
# States are merged in runs: the first of a run takes in the others in turn. The runs are then merged in the same way.
RUN_LENGTH = 7
# A task merges two leaves into their run, unless the states that would wait for it have more results than this.
MERGED_IN_TWOS_UP_TO_RESULTS = 1 << 16
# Dask takes about as long to schedule a task as a leaf of a few MiB takes to run. So if the chunks are in memory
# already, and holding many costs nothing, a whole run of leaves of up to this size is one task.
SMALL_LEAF_BYTES = 8 << 20


def _leaves(blocks: list[Block], a: Any, axes: tuple[int, ...], results: float) -> Iterator[list[Block]]:
    """Divide the chunks behind one chunk of `results` results among leaves. Sizes that Dask does not know are NaN."""
    leaf: list[Block] = []
    elements = 0
    chunks, bytes_of_one_each = a.chunks, results * a.dtype.itemsize
    for block in blocks:
        leaf.append(block)
        elements += math.prod(chunks[axis][block[axis]] for axis in axes)
        size = elements * bytes_of_one_each
        wants_more = elements < LEAF_ELEMENTS_PER_RESULT or size < LEAF_LEAST_BYTES
        if not (wants_more and size < LEAF_MOST_BYTES and len(leaf) < LEAF_MOST_CHUNKS):
            yield leaf
            leaf, elements = [], 0
    if leaf:
        yield leaf


def _batches(items: list[Task], size: int) -> list[list[Task]]:
    return [items[first : first + size] for first in range(0, len(items), size)]


def _merge_runs(states: list[Task], at_once: int, add: Callable[[Task], Key | Task]) -> list[Task]:
    """Return a task for each run. `add` gives what stands for a task in the arguments of another."""
    runs = []
    for run, *others in _batches(states, RUN_LENGTH):
        for batch in _batches(others, at_once):
            run = (merge, add(run), *map(add, batch))
        runs.append(run)
    return runs


def _merge_leaves(graph: dict[Key, Task], prefix: Key, leaves: list[Task], results: float, whole_runs: bool) -> Task:
    """Return the task that gives the state of all the leaves, and add those that it needs to the graph."""
    numbers = itertools.count()

    def add(task: Task) -> Key:
        key = (*prefix, next(numbers))
        graph[key] = task
        return key

    if whole_runs:
        states = _merge_runs(leaves, 1, lambda task: task)
    else:
        states = _merge_runs(leaves, 2 if results <= MERGED_IN_TWOS_UP_TO_RESULTS else 1, add)
    while len(states) > 1:
        states = _merge_runs(states, 1, add)
    return states[0]


def _is_in_memory(a: Any) -> bool:
    """Whether the graph holds the chunks themselves, as after `from_array` or a local `persist`."""
    layer = a.dask.layers.get(a.name)
    return isinstance(layer, MaterializedLayer) and isinstance(layer.get((a.name, *[0] * a.ndim)), np.ndarray)


def tasks(call: Call, name: str, a: Any, where: Any, weights: Any, mean: Any) -> dict[Key, Task]:
    """The key `(name, *block)` gives a chunk of the result, or a pair of them.

    `where` is None, or chunked like `a`. So are `weights`, but for any axes along which they have size 1. `mean` is
    None, or chunked like a result that keeps the reduced axes.
    """
    starts = [[0, *itertools.accumulate(sizes)] for sizes in a.chunks]

    def weights_of(block: Block) -> Key:
        return (weights.name, *(at if count > 1 else 0 for at, count in zip(block, weights.numblocks, strict=True)))

    def leaf_task(function: Any, number: int, blocks: list[Block], corner: Block) -> Task:
        origins = [
            call.whole_shape and tuple(starts[axis][at] if axis in call.axes else 0 for axis, at in enumerate(block))
            for block in blocks
        ]
        return (
            functools.partial(function, Leaf(call, number, origins)),
            [(a.name, *block) for block in blocks],
            [True if where is None else (where.name, *block) for block in blocks],
            [None if weights is None else weights_of(block) for block in blocks],
            None if mean is None else (mean.name, *corner),
        )

    graph: dict[Key, Task] = {}
    in_memory = where is None and _is_in_memory(a) and (weights is None or _is_in_memory(weights))
    # Only one call at a time has the library's threads. A few large chunks are therefore quickest one after another.
    takes_turns = a.npartitions <= RUN_LENGTH and _core.get_num_threads() > 1
    bytes_per_result = math.prod(a.shape[axis] for axis in call.axes) * a.dtype.itemsize
    is_reduced = [axis in call.axes for axis in range(a.ndim)]
    keepdims = call.keywords.get("keepdims")
    for corner in itertools.product(*(range(1 if is_reduced[axis] else n) for axis, n in enumerate(a.numblocks))):
        root = (name, *(at for axis, at in enumerate(corner) if keepdims or not is_reduced[axis]))
        spans = (range(n) if is_reduced[axis] else [corner[axis]] for axis, n in enumerate(a.numblocks))
        blocks = list(itertools.product(*spans))
        if len(blocks) == 1:
            graph[root] = leaf_task(reduce_one, 0, blocks, corner)
            continue
        results = math.prod(a.chunks[axis][at] for axis, at in enumerate(corner) if not is_reduced[axis])
        numbered = enumerate(_leaves(blocks, a, call.axes, results))
        leaves = [leaf_task(accumulate, number, leaf, corner) for number, leaf in numbered]
        whole_runs = in_memory and (takes_turns or results * bytes_per_result / len(leaves) <= SMALL_LEAF_BYTES)
        state = _merge_leaves(graph, (f"partial-{name}", *corner), leaves, results, whole_runs)
        graph[root] = (functools.partial(finalize, call), state)
    return graph
