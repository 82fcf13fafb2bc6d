"""The Python package's GPU path, with the extension linked to the emulator.

CuPy is played by a class that keeps to DLPack's rules. PyTorch's and JAX's parts run on their CPU arrays, which shows
that the calls exist and no more.
"""

import contextlib
import copy
import ctypes
import importlib.util
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import tilereduce
from cuda_build import EMULATED, needs_cuda

pytestmark = needs_cuda


class Gpu(ctypes.Structure):
    """The emulated_gpu of emulator.h."""

    _fields_ = (
        *((name, ctypes.c_int) for name in ("processors", "capability")),
        ("largest_allocation", ctypes.c_size_t),
        *((name, ctypes.c_bool) for name in ("last_block_only", "capturing", "peer_access", "has_context")),
        *((name, ctypes.c_int) for name in ("started_devices", "device", "launch_device")),
        *((name, ctypes.c_long) for name in ("launches", "waits", "allocations")),
        ("stream", ctypes.c_void_p),
    )


@pytest.fixture(scope="module")
def library():
    return ctypes.CDLL(EMULATED / "_core.so")


@pytest.fixture
def gpu(library):
    return Gpu.in_dll(library, "emulated")


@pytest.fixture(scope="module")
def core():
    return importlib.util.module_from_spec(importlib.util.spec_from_file_location("_core", EMULATED / "_core.so"))


@pytest.fixture(scope="module")
def cupy(library):
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    module = SimpleNamespace(stream=SimpleNamespace(ptr=0), device=0)

    class Memory(ctypes.c_void_p):
        def __del__(self):
            library.cudaFree(self)

    class Array:
        def __init__(self, shape, dtype):
            memory, nbytes = Memory(), max(1, int(np.prod(shape)) * dtype.itemsize)
            assert library.cudaMalloc(ctypes.byref(memory), ctypes.c_size_t(nbytes)) == 0
            buffer = (ctypes.c_char * nbytes).from_address(memory.value)
            buffer.owner = memory
            self.values, self.data = np.ndarray(shape, dtype, buffer), SimpleNamespace(ptr=memory.value)

        def __getitem__(self, index):
            view = copy.copy(self)
            view.values = self.values[index]
            return view

        def __dlpack__(self, *, stream):
            assert stream == -1
            capsule = self.values.__dlpack__()
            tensor = pointer_of(capsule, b"dltensor")
            (ctypes.c_int32 * 2).from_address(tensor + 8)[:] = 2, module.device
            if strides := ctypes.c_void_p.from_address(tensor + 32).value:  # which CuPy divides as unsigned numbers
                unsigned = [stride % 2**64 // self.values.itemsize for stride in self.values.strides]
                (ctypes.c_uint64 * self.values.ndim).from_address(strides)[:] = unsigned
            return capsule

    def asarray(values):
        array = Array(values.shape, values.dtype)
        array.values[...] = values
        return array

    vars(module).update(ndarray=Array, asarray=asarray)
    module.cuda = SimpleNamespace(get_current_stream=lambda: module.stream)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "cupy", module)
        yield module
    # Tests on a real GPU must not find the adapter bound to this stand-in.
    sys.modules.pop("tilereduce._cupy", None)
    importlib.import_module("tilereduce._glue")._adapter.cache_clear()


VALUES = np.random.default_rng(0).uniform(-2, 2, (900, 6, 50))


@pytest.mark.parametrize("operator", ["sum", "mean", "max", "min", "prod", "any", "all"])
@pytest.mark.parametrize(
    ("dtype", "index"), [("f4", np.s_[:]), ("f2", np.s_[::-7, 1:, ::2]), ("i2", np.s_[3, 2, 1, ...])]
)
@pytest.mark.parametrize("keywords", [{}, {"axis": 0}, {"axis": (0, -1), "keepdims": True}])
def test_results_are_the_cpus(core, cupy, operator, dtype, index, keywords):
    values = VALUES.astype(dtype)
    keywords = keywords if values[index].ndim else {}
    result = getattr(core, operator)(cupy.asarray(values)[index], **keywords)
    expected = np.asarray(getattr(tilereduce, operator)(values[index], **keywords))
    assert isinstance(result, cupy.ndarray)
    assert (result.values.shape, result.values.dtype) == (expected.shape, expected.dtype)
    assert result.values.tobytes() == expected.tobytes()


def test_options_and_empty_arrays(core, cupy):
    ones = cupy.asarray(np.ones(70000, np.float16))
    assert core.sum(ones, dtype=np.float32, initial=0.5).values[()].item() == 70000.5
    assert core.max(ones[:0], initial=3).values[()].item() == 3
    assert core.sum(ones[:0], axis=()).values.shape == (0,)
    with pytest.warns(RuntimeWarning, match="empty"):
        result = core.mean(ones[:0])
    assert np.isnan(result.values)


@pytest.mark.parametrize("stream", [0, 2, 0x7F0012345678])
def test_work_goes_to_the_arrays_stream_and_device(core, cupy, gpu, monkeypatch, stream):
    monkeypatch.setattr(cupy.stream, "ptr", stream)
    monkeypatch.setattr(cupy, "device", 1)
    gpu.device, gpu.started_devices = 1, 0
    array = cupy.asarray(VALUES)
    gpu.device = 0
    before = gpu.waits, gpu.allocations
    core.sum(array)
    assert (gpu.stream or 0, gpu.launch_device, gpu.device) == (stream, 1, 0)
    assert (gpu.started_devices, gpu.has_context) == (1 << 1, False)
    assert (gpu.waits, gpu.allocations) == before


def test_a_framework_without_a_stream_is_waited_for(core, cupy, gpu, monkeypatch):
    adapter = importlib.import_module("tilereduce._cupy")
    monkeypatch.setattr(adapter, "GPU", adapter.GPU._replace(finish=lambda _: gpu.waits))
    before = gpu.waits
    assert core.sum(cupy.asarray(VALUES)) == before + 1


def test_refusals_name_their_cause(core, cupy, gpu):
    array = cupy.asarray(np.ones(4, np.float32))
    launches = gpu.launches
    for call, error, text in [
        (lambda: core.sum(array, where=np.ones(4, bool)), TypeError, "'where'"),
        (lambda: core.sum(array, out=array), TypeError, "'out'"),
        (lambda: core.sum(array, initial=None), TypeError, "initial=None"),
        (lambda: core.sum(array, dtype=np.float64), RuntimeError, "float32 to float64"),
        (lambda: core.sum(array, axis=1), np.exceptions.AxisError, "axis 1"),
        (lambda: core.max(array[:0]), ValueError, "no elements"),
        (lambda: core.sum(cupy.asarray(np.ones(4, np.complex64))), TypeError, "complex64"),
        (lambda: core.sum(np.ones(4), where=array), TypeError, "on a GPU"),
        (lambda: core.sum(np.ones(4), out=array), TypeError, "on a GPU"),
    ]:
        with pytest.raises(error, match=text):
            call()
    assert gpu.launches == launches


@pytest.mark.parametrize("operator", ["var", "argmax", "nansum", "minmax", "count_nonzero", "logsumexp", "vector_norm"])
def test_other_operators_are_refused(core, cupy, operator):
    with pytest.raises(RuntimeError, match=f"the GPU does not do {operator}"):
        getattr(core, operator)(cupy.asarray(VALUES))


@pytest.mark.parametrize("jit_is_disabled", [False, True])
def test_jax_results_are_fresh_and_narrowed(jit_is_disabled):
    jax = importlib.import_module("jax")
    framework = importlib.import_module("tilereduce._jax").GPU
    array = jax.device_put(np.ones(3), jax.devices("cpu")[0])
    with jax.disable_jit(jit_is_disabled):
        (first, at_first), (second, at_second) = (framework.empty(array, (), np.dtype(np.int64)) for _ in range(2))
    assert first.dtype == np.int64
    assert at_first != at_second
    ctypes.c_int64.from_address(at_first).value = 7
    ctypes.c_int64.from_address(at_second).value = 1 << 40
    assert (framework.finish(first).dtype, framework.finish(first)) == (np.int32, 7)
    with pytest.raises(OverflowError, match=str(1 << 40)):
        framework.finish(second)


def test_torch_allocates_and_exports(monkeypatch):
    torch = importlib.import_module("torch")
    bfloat16 = np.dtype(importlib.import_module("ml_dtypes").bfloat16)
    monkeypatch.setattr(torch.cuda, "device", contextlib.nullcontext)
    framework = importlib.import_module("tilereduce._torch").GPU
    tensor, address = framework.empty(torch.ones(3), (2, 3), bfloat16)
    view = tilereduce._core._view_capsule(framework.export(tensor))
    assert (view.ctypes.data, view.shape, view.dtype) == (address, (2, 3), bfloat16)
