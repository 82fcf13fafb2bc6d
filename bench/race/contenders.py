"""How each library is asked for a reduction. Each is imported only in its own process."""

import ctypes
import functools
import importlib
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .cases import FLOATS, Case
from .data import Array, make_input

Call = Callable[[], Any]


@dataclass(frozen=True)
class Settings:
    threads: int
    isa: str | None
    fill: str | None
    cold_bytes: int
    gap_seconds: float
    limit_library: str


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

    def prepare(self, case: Case, copies: int) -> list[Call]:
        """Return a call for each copy of the input."""
        raise NotImplementedError

    def as_array(self, case: Case, result: Any) -> Array:
        return np.asarray(result)


class NumPy(Contender):
    module_name = "numpy"
    aligned = False

    def prepare(self, case: Case, copies: int) -> list[Call]:
        axis = None if not case.kept_axes else case.axes[0] if len(case.axes) == 1 else case.axes
        return [self.bind(case, self.make_input(case)[0], axis) for _ in range(copies)]

    def bind(self, case: Case, x: Array, axis: object) -> Call:
        return functools.partial(getattr(x, case.op), axis)  # the method is quicker than the function


class TileReduce(NumPy):
    module_name = "tilereduce"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.module.set_num_threads(settings.threads)
        self.module.set_isa(settings.isa)

    def version(self) -> str:
        return f"{super().version()} ({self.module.get_isa()})"

    def bind(self, case: Case, x: Array, axis: object) -> Call:
        return functools.partial(getattr(self.module, case.op), x, axis)


class Ordinary(TileReduce):
    """tilereduce on ordinary data, as the opponent of tilereduce on NaNs or zeros."""

    def make_input(self, case: Case) -> tuple[Array, Array]:
        return make_input(case)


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
        torch = self.module
        bfloat16 = case.dtype == "bfloat16"
        tensor = torch.from_numpy(x.view(np.int16)).view(torch.bfloat16) if bfloat16 else torch.from_numpy(x)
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

    def as_array(self, case: Case, result: Any) -> Array:
        return np.asarray(result.float() if result.dtype == self.module.bfloat16 else result)


class DenseOnly(Contender):
    """A library without strides. It sees Fortran order as the transposed problem, and sits out the views."""

    def prepare(self, case: Case, copies: int) -> list[Call]:
        if case.layout not in ("C", "F"):
            raise NotImplementedError("no strides")
        inputs = [self.make_input(case)[0] for _ in range(copies)]
        if case.layout == "C":
            return self.bind_all(case, inputs, case.axes)
        return self.bind_all(case, [x.T for x in inputs], tuple(sorted(len(case.shape) - 1 - a for a in case.axes)))

    def bind_all(self, case: Case, inputs: list[Array], axes: tuple[int, ...]) -> list[Call]:
        raise NotImplementedError

    def as_array(self, case: Case, result: Any) -> Array:
        return np.asarray(result).T if case.layout == "F" else np.asarray(result)


class Jax(DenseOnly):
    module_name = "jax"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.module.config.update("jax_platforms", "cpu")
        self.module.config.update("jax_enable_x64", True)

    def bind_all(self, case: Case, inputs: list[Array], axes: tuple[int, ...]) -> list[Call]:
        jax = self.module
        arrays = jax.block_until_ready(jax.device_put(inputs))
        function = jax.jit(lambda x: getattr(jax.numpy, case.op)(x, axis=axes))
        function.lower(arrays[0]).compile()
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
    """A bare pass that reads the memory under the input and writes as many bytes as the result has."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.library = ctypes.CDLL(settings.limit_library)
        for function, result in ((self.library.limit_pass, None), (self.library.limit_seconds, ctypes.c_double)):
            function.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
            function.restype = result

    def version(self) -> str:
        return ""

    def prepare(self, case: Case, copies: int) -> list[Call]:
        """With warm data and no gaps, the call times itself and returns the seconds."""
        timed_outside = self.settings.cold_bytes or self.settings.gap_seconds
        function = self.library.limit_pass if timed_outside else self.library.limit_seconds
        output = np.ones(math.prod(case.result_shape) * case.result_dtype.itemsize, np.uint8)

        def bind(memory: Array) -> Call:
            arguments = (memory.ctypes.data_as(ctypes.c_void_p), memory.nbytes)
            target = (output.ctypes.data_as(ctypes.c_void_p), output.nbytes)
            return functools.partial(function, *arguments, *target, self.settings.threads)

        return [bind(self.make_input(case)[1]) for _ in range(copies)]


OURS = "tilereduce"
LIMIT = "limit"
ORDINARY = "ordinary"
PEERS: dict[str, type[Contender]] = {"numpy": NumPy, "torch": Torch, "jax": Jax, "onnxruntime": OnnxRuntime}
CONTENDERS: dict[str, type[Contender]] = {OURS: TileReduce, LIMIT: Limit, ORDINARY: Ordinary, **PEERS}
