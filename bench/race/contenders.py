"""How each library is asked for a reduction. Each is imported only in its own process."""

import ctypes
import functools
import importlib
import importlib.metadata
import math
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import tables, wide
from .cases import FLOATS, OPERATORS, PLAIN, Case
from .data import Array, make_input, make_keywords, sample_answer
from .families import FAMILIES, NORMS, Reducer, over_one_axis, reducer

Call = Callable[[], Any]


@dataclass(frozen=True)
class Settings:
    threads: int
    isa: str | None
    fill: str | None
    cold_bytes: int
    gap_seconds: float
    limit_library: str
    brief: bool = False  # for sweeps, which have thousands of cases


@dataclass(frozen=True)
class Entry:
    """One way to ask a library for a case's answer."""

    way: str
    calls: list[Call]  # one for each copy of the input
    sample: Callable[[Any], Array]  # picks the part of a call's result that is checked


class Contender:
    """`prepare` raises, or the call does, if the library has no such kernel."""

    module_name: str
    # Tensor libraries align their own memory to a cache line, so they get that. NumPy does not.
    aligned = True

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.module = importlib.import_module(self.module_name)

    def version(self) -> str:
        return str(self.module.__version__)

    def make_input(self, case: Case) -> tuple[Array, Array]:
        return make_input(case, self.settings.fill, self.aligned)

    def entries(self, case: Case, copies: int) -> list[Entry]:
        if case.family == PLAIN:
            return [Entry("", self.prepare(case, copies), functools.partial(self.sample, case))]
        ways = [self.ways(case) for _ in range(copies)]
        return [
            Entry(name, [each[name].call for each in ways], functools.partial(wide.sample_answer, case, way))
            for name, way in ways[0].items()
        ]

    def ways(self, case: Case) -> dict[str, wide.Way]:
        """Return the ways to compute a case of a wide family, on one new copy of its input."""
        find = wide.FAMILIES[case.family].libraries.get(self.module_name)
        if not find:
            raise NotImplementedError("it has no such function")
        return dict(find(self.module, case, self.make_input(case)[0]))

    def prepare(self, case: Case, copies: int) -> list[Call]:
        """Return a call of a plain reduction for each copy of the input."""
        raise NotImplementedError

    def sample(self, case: Case, result: Any) -> Array:
        parts = result if case.outputs == 2 else [result]
        return np.concatenate([sample_answer(case, self.as_array(case, part)) for part in parts])

    def as_array(self, case: Case, result: Any) -> Array:
        return np.asarray(result)


class NumPy(Contender):
    module_name = "numpy"
    aligned = False

    def prepare(self, case: Case, copies: int) -> list[Call]:
        return [self.bind(case, self.make_input(case)[0], case.axis) for _ in range(copies)]

    def bind(self, case: Case, x: Array, axis: object) -> Call:
        if case.dtype == "bfloat16" and case.op.startswith("nanarg"):
            raise NotImplementedError("it stops at the first NaN, which it should leave out")
        if hasattr(x, case.op) and not (case.op in FAMILIES["arg"] and isinstance(axis, tuple)):
            return functools.partial(getattr(x, case.op), axis, **make_keywords(case))  # quicker than the function
        return functools.partial(reducer(case.op), x, axis)


class TileReduce(NumPy):
    module_name = "tilereduce"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.module.set_num_threads(settings.threads)
        self.module.set_isa(settings.isa)

    def version(self) -> str:
        return f"{super().version()} ({self.module.get_isa()})"

    def bind(self, case: Case, x: Array, axis: object) -> Call:
        if case.op in NORMS:
            return functools.partial(self.module.vector_norm, x, axis=axis, ord=NORMS[case.op])
        return functools.partial(getattr(self.module, case.op), x, axis, **make_keywords(case))


class Ordinary(TileReduce):
    """tilereduce on ordinary data, as the opponent of tilereduce on NaNs or zeros."""

    def make_input(self, case: Case) -> tuple[Array, Array]:
        return make_input(case)


class ShortWindow(TileReduce):
    """tilereduce with a window of 10, as the opponent of tilereduce with a long one."""

    def ways(self, case: Case) -> dict[str, wide.Way]:
        if case.family != "long-window":
            raise NotImplementedError("it races only long windows")
        return super().ways(replace(case, parameter="10"))


class Copy(NumPy):
    """NumPy's copy of the input, as the opponent of a running total."""

    def entries(self, case: Case, copies: int) -> list[Entry]:
        if case.family != "cumsum":
            raise NotImplementedError("it races only running totals")
        calls: list[Call] = [functools.partial(self.make_input(case)[0].copy, "K") for _ in range(copies)]
        return [Entry("", calls, lambda result: np.empty(0))]


class NanSkipper(NumPy):
    """A library with only nan forms. They also race as the plain ones, whose data has no NaN."""

    def find(self, name: str) -> Reducer:
        raise NotImplementedError

    def bind(self, case: Case, x: Array, axis: object) -> Call:
        if case.dtype not in ("float32", "float64", "int32", "int64") or case.layout == "masked":
            raise NotImplementedError("no kernel for the type, or no masks")
        names = {"minmax": ("min", "max"), "mean_var": ("mean", "var")}.get(case.op, (case.op.removeprefix("nan"),))
        functions = [self.find("nan" + name) for name in names]
        for function in functions:  # compiles it, if need be
            function(x[(slice(2),) * x.ndim], axis)
        if len(functions) == 1:
            return functools.partial(functions[0], x, axis)
        return lambda: tuple(function(x, axis) for function in functions)


class Bottleneck(NanSkipper):
    module_name = "bottleneck"

    def find(self, name: str) -> Reducer:
        return over_one_axis(getattr(self.module, name))

    def bind(self, case: Case, x: Array, axis: object) -> Call:
        if case.op == "norm2" and case.dtype in ("float32", "float64"):
            squares = self.find("ss")
            return lambda: np.sqrt(squares(x, axis))
        return super().bind(case, x, axis)


@functools.cache
def _cache_numba_code() -> None:
    """numbagg asks for no cache, and takes seconds to compile. Numba can cache the functions that have a file."""
    numba: Any = importlib.import_module("numba")
    guvectorize = numba.guvectorize

    def cached(*arguments: Any, **keywords: Any) -> Any:
        return lambda f: guvectorize(*arguments, cache=os.path.exists(f.__code__.co_filename), **keywords)(f)

    numba.guvectorize = cached


class Numbagg(NanSkipper):
    module_name = "numbagg"

    def __init__(self, settings: Settings) -> None:
        os.environ |= {"NUMBA_NUM_THREADS": str(settings.threads), "OMP_PROC_BIND": "true"}  # as for PyTorch
        super().__init__(settings)
        if self.module_name == "numbagg":
            _cache_numba_code()

    def find(self, name: str) -> Reducer:
        function = getattr(self.module, name)
        keywords = {"ddof": 0} if name in FAMILIES["variance"] else {}
        return lambda x, axis: function(x, axis=axis, **keywords)


class Mojagg(Numbagg):
    """It has numbagg's interface."""

    module_name = "mojagg"

    def __init__(self, settings: Settings) -> None:
        os.environ["MOJAGG_THREADS"] = str(settings.threads)
        super().__init__(settings)

    def version(self) -> str:
        return importlib.metadata.version(self.module_name)


class Reducers(NumPy):
    """It takes the first axis, the last or all, so a run of axes at either end is merged into one."""

    module_name = "reducers"

    def __init__(self, settings: Settings) -> None:
        os.environ["RAYON_NUM_THREADS"] = str(settings.threads)
        super().__init__(settings)

    def bind(self, case: Case, x: Array, axis: object) -> Call:
        if case.dtype in ("float16", "bfloat16") or case.layout == "masked":
            raise NotImplementedError("no kernel for the type, or no masks")
        if case.op == "mean_var":
            with_mean = over_one_axis(functools.partial(self.module.var, return_mean=True))
            return lambda: with_mean(x, axis)[::-1]
        function = getattr(self.module, case.op)
        return functools.partial(over_one_axis(function) if isinstance(axis, tuple) else function, x, axis)


class Flox(Contender):
    module_name = "flox"
    aligned = False


class Polars(Contender):
    """A plain reduction is bound by memory, so Polars races only those that need no reordering to become a table."""

    module_name = "polars"

    def __init__(self, settings: Settings) -> None:
        os.environ["POLARS_MAX_THREADS"] = str(settings.threads)
        super().__init__(settings)

    def prepare(self, case: Case, copies: int) -> list[Call]:
        if case.layout == "masked" or not tables.has_dense_slices(case):
            raise NotImplementedError("no strides, and no masks")
        if case.dtype == "bool":
            raise NotImplementedError("making a column of bools packs and counts them, outside the timing")
        op = case.op.removeprefix("nan")
        name = {"prod": "product", "argmax": "arg_max", "argmin": "arg_min"}.get(op, op)
        keywords = {"ddof": 0} if op in ("var", "std") else {}
        inputs = (self.make_input(case)[0] for _ in range(copies))
        return [tables.reduce_slices(self.module, case, x, name, **keywords) for x in inputs]

    def as_array(self, case: Case, result: Any) -> Array:
        return tables.as_array(result).reshape(case.result_shape)


class Torch(Contender):
    module_name = "torch"

    def __init__(self, settings: Settings) -> None:
        # Unbound, two OpenMP threads can wake on one core and spin against each other for milliseconds.
        os.environ["OMP_PROC_BIND"] = "true"
        super().__init__(settings)
        self.module.set_num_threads(settings.threads)

    def prepare(self, case: Case, copies: int) -> list[Call]:
        return [self.bind(case, self.make_input(case)[0]) for _ in range(copies)]

    def bind(self, case: Case, x: Array) -> Call:
        if case.layout in ("masked", "swapped"):
            raise NotImplementedError("no masks, and one byte order")
        torch = self.module
        bfloat16 = case.dtype == "bfloat16"
        tensor = torch.from_numpy(x.view(np.int16)).view(torch.bfloat16) if bfloat16 else torch.from_numpy(x)
        if case.op not in OPERATORS:
            return functools.partial(self.find(case), tensor, case.axis)
        method = getattr(tensor, {"max": "amax", "min": "amin"}.get(case.op, case.op))
        if case.op == "mean" and case.dtype not in FLOATS:
            method = functools.partial(method, dtype=torch.float64)
        if not case.kept_axes:
            return functools.partial(method)
        if len(case.axes) == 1:
            return functools.partial(method, case.axes[0])
        if case.op != "prod":
            return functools.partial(method, case.axes)
        # prod takes one axis at a time. The longest goes first, which leaves the least for the others.
        order = sorted(case.axes, key=lambda axis: -case.shape[axis])
        return lambda: functools.reduce(lambda t, axis: t.prod(axis, True), order, tensor).squeeze(case.axes)

    def find(self, case: Case) -> Reducer:
        torch, op = self.module, case.op
        if op in FAMILIES["arg"]:
            return over_one_axis(getattr(torch, op), torch)
        if op == "minmax" and isinstance(case.axis, tuple):
            return lambda x, axis: (x.amin(axis), x.amax(axis))
        if op == "minmax":
            return lambda x, axis: torch.aminmax(x, dim=axis)
        of_floats: dict[str, Reducer] = {
            "var": lambda x, axis: torch.var(x, axis, correction=0),
            "std": lambda x, axis: torch.std(x, axis, correction=0),
            "mean_var": lambda x, axis: torch.var_mean(x, axis, correction=0)[::-1],
            "logsumexp": lambda x, axis: torch.logsumexp(x, case.axes),
            **dict.fromkeys(NORMS, lambda x, axis: torch.linalg.vector_norm(x, NORMS[op], axis)),
        }
        function: Reducer = of_floats.get(op) or getattr(torch, op)
        return function if case.dtype in FLOATS or op not in of_floats else lambda x, axis: function(x.double(), axis)

    def as_array(self, case: Case, result: Any) -> Array:
        return np.asarray(result.float() if result.dtype == self.module.bfloat16 else result)


class DenseOnly(Contender):
    """A library without strides. It sees Fortran order as the transposed problem, and sits out the views."""

    layouts: tuple[str, ...] = ("C", "F")

    def prepare(self, case: Case, copies: int) -> list[Call]:
        if case.layout not in self.layouts:
            raise NotImplementedError("no strides")
        if case.layout == "F" and case.op in FAMILIES["arg"] and len(case.axes) > 1:
            raise NotImplementedError("the transposed problem has other indices")
        inputs = [self.make_input(case)[0] for _ in range(copies)]
        if case.layout != "F":
            return self.bind_all(case, inputs, case.axes)
        return self.bind_all(case, [x.T for x in inputs], tuple(sorted(len(case.shape) - 1 - a for a in case.axes)))

    def bind_all(self, case: Case, inputs: list[Array], axes: tuple[int, ...]) -> list[Call]:
        raise NotImplementedError

    def as_array(self, case: Case, result: Any) -> Array:
        return np.asarray(result).T if case.layout == "F" else np.asarray(result)


class Jax(DenseOnly):
    module_name = "jax"
    layouts = ("C", "F", "masked")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.module.config.update("jax_platforms", "cpu")
        self.module.config.update("jax_enable_x64", True)

    def bind_all(self, case: Case, inputs: list[Array], axes: tuple[int, ...]) -> list[Call]:
        jax = self.module
        arrays = jax.block_until_ready(jax.device_put(inputs))
        reduce: Any = jax.nn.logsumexp if case.op == "logsumexp" else reducer(case.op, jax.numpy)
        keywords = make_keywords(case)
        mask = jax.block_until_ready(jax.device_put(keywords.pop("where", None)))
        if mask is None:
            function = jax.jit(lambda x: reduce(x, axes))
        else:
            function = functools.partial(jax.jit(lambda mask, x: reduce(x, axes, where=mask, **keywords)), mask)
        jax.block_until_ready(function(arrays[0]))  # compiles it
        if case.outputs == 2:
            return [functools.partial(lambda x: jax.block_until_ready(function(x)), x) for x in arrays]
        return [functools.partial(lambda x: function(x).block_until_ready(), x) for x in arrays]


class OnnxRuntime(DenseOnly):
    module_name = "onnxruntime"

    def bind_all(self, case: Case, inputs: list[Array], axes: tuple[int, ...]) -> list[Call]:
        from onnx import helper, numpy_helper

        if case.result_dtype != case.numpy_dtype:
            raise NotImplementedError("its result has the type of its input")
        kind = {"any": "Max", "all": "Min"}.get(case.op, case.op.title())
        element = helper.np_dtype_to_tensor_dtype(case.numpy_dtype)
        graph = helper.make_graph(
            [helper.make_node(f"Reduce{kind}", ["x", "axes"], ["y"], keepdims=0)],
            case.name,
            [helper.make_tensor_value_info("x", element, inputs[0].shape)],
            [helper.make_tensor_value_info("y", element, None)],
            [numpy_helper.from_array(np.array(axes, np.int64), "axes")],
        )
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 20)])
        options = self.module.SessionOptions()
        options.intra_op_num_threads = self.settings.threads
        options.log_severity_level = 4
        session = self.module.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        return [functools.partial(lambda feed: session.run(["y"], feed)[0], {"x": x}) for x in inputs]


class Limit(Contender):
    """A bare pass that reads the input's memory and any mask, weights or labels, and writes as much as the result."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.library = ctypes.CDLL(settings.limit_library)
        for function, result in ((self.library.limit_pass, None), (self.library.limit_seconds, ctypes.c_double)):
            function.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
            function.restype = result

    def version(self) -> str:
        return ""

    def entries(self, case: Case, copies: int) -> list[Entry]:
        """With warm data and no gaps, the call times itself and returns the seconds."""
        timed_outside = self.settings.cold_bytes or self.settings.gap_seconds
        function = self.library.limit_pass if timed_outside else self.library.limit_seconds
        if case.family == PLAIN:
            slice_bytes = case.outputs * case.result_dtype.itemsize
            operands = [mask for mask in make_keywords(case).values() if np.ndim(mask)]
        else:
            family = wide.FAMILIES[case.family]
            slice_bytes, operands = family.outputs(case) * wide.result_dtype(case).itemsize, family.operands(case)
        output = np.ones(math.prod(case.result_shape) * slice_bytes, np.uint8)

        def bind(memory: Array) -> Call:
            arguments = (memory.ctypes.data_as(ctypes.c_void_p), memory.nbytes)
            target = (output.ctypes.data_as(ctypes.c_void_p), output.nbytes)
            return functools.partial(function, *arguments, *target, self.settings.threads)

        others = [operand.ravel().view(np.uint8) for operand in operands]
        memories = (self.make_input(case)[1].view(np.uint8) for _ in range(copies))
        calls = [bind(np.concatenate([memory, *others]) if others else memory) for memory in memories]
        return [Entry("", calls, lambda result: np.empty(0))]


OURS = "tilereduce"
LIMIT = "limit"
ORDINARY = "ordinary"
COPY = "copy"
SHORT_WINDOW = "window-10"
# These compute something other than the case, so their answers are not checked.
YARDSTICKS = (ORDINARY, COPY, SHORT_WINDOW)
PEERS: dict[str, type[Contender]] = {
    "numpy": NumPy,
    "torch": Torch,
    "jax": Jax,
    "onnxruntime": OnnxRuntime,
    "bottleneck": Bottleneck,
    "numbagg": Numbagg,
    "mojagg": Mojagg,
    "reducers": Reducers,
    "flox": Flox,
    "polars": Polars,
    COPY: Copy,
    SHORT_WINDOW: ShortWindow,
}
BASIC_PEERS = ("numpy", "torch", "jax", "onnxruntime", "mojagg", "reducers", "polars")
FAMILY_PEERS = ("numpy", "torch", "jax", "bottleneck", "numbagg", "mojagg", "reducers", "polars")
CONTENDERS: dict[str, type[Contender]] = {OURS: TileReduce, LIMIT: Limit, ORDINARY: Ordinary, **PEERS}


def wide_peers(family: str) -> list[str]:
    yardsticks = {"cumsum": [COPY], "long-window": [SHORT_WINDOW]}.get(family, [])
    return yardsticks + [name for name in wide.FAMILIES[family].libraries if name != OURS]
