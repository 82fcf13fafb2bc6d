"""PyTorch, CuPy and JAX arrays on a real GPU. Skipped where there is none."""

import shutil

import numpy as np
import pytest

import tilereduce
from cuda_build import needs_cuda

pytestmark = [
    needs_cuda,
    pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="no GPU"),
    pytest.mark.filterwarnings("default"),
]

VALUES = np.random.default_rng(0).uniform(-2, 2, (3000, 6, 50))


@pytest.fixture(params=["torch", "cupy", "jax"])
def mover(request):
    """A function that moves an array to the GPU, and one that moves it back."""
    module = pytest.importorskip(request.param)
    if request.param == "torch":
        return lambda values: module.from_numpy(values).cuda(), lambda tensor: tensor.cpu().numpy()
    if request.param == "cupy":
        return module.asarray, module.asnumpy
    if module.default_backend() != "gpu":
        pytest.skip("JAX is not using the GPU")
    return module.device_put, np.asarray


@pytest.mark.parametrize("operator", ["sum", "mean", "max", "min", "prod", "any", "all"])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_results_are_the_cpus(mover, operator, dtype):
    there, back = mover
    values = VALUES.astype(dtype)
    array = there(values)
    reduce = getattr(tilereduce, operator)
    for axis in (None, 0, (0, 2), 2):
        result = reduce(array, axis=axis)
        assert type(result) is type(array)
        assert back(result).tobytes() == reduce(values, axis=axis).tobytes()


def test_counts(mover):
    there, back = mover
    assert back(tilereduce.sum(there(VALUES > 0))) == np.count_nonzero(VALUES > 0)


def test_torch_tensors_that_are_more_than_their_memory():
    torch = pytest.importorskip("torch")
    parameter = torch.nn.Parameter(torch.ones(5, device="cuda"))
    with pytest.raises(RuntimeError, match="gradient"):
        tilereduce.sum(parameter)
    with torch.no_grad():
        assert tilereduce.sum(parameter).item() == 5
    assert tilereduce.max(torch._neg_view(parameter.detach())).item() == -1
    assert (tilereduce.sum(torch.full((3,), 200, dtype=torch.uint8, device="cuda")) + 1).item() == 601
    with pytest.raises(TypeError, match="'where' is on a GPU"):
        tilereduce.sum(np.ones(5), where=parameter > 0)


def test_torch_work_follows_the_current_stream():
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.zeros(1 << 24, device="cuda")
        torch.cuda._sleep(200_000_000)
        tensor += 1
        assert tilereduce.sum(tensor[::2]).item() == 1 << 23


def test_cupy_work_follows_the_current_stream():
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        array = cupy.zeros(1 << 26, np.int32)
        for _ in range(200):
            array += 1
        assert tilereduce.min(array[::-1]).item() == 200


def test_a_torch_graph_captures_the_call():
    torch = pytest.importorskip("torch")
    tensor = torch.zeros(1 << 22, device="cuda")
    tilereduce.sum(tensor)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total = tilereduce.sum(tensor)
    tensor += 2
    graph.replay()
    assert total.item() == 1 << 23
