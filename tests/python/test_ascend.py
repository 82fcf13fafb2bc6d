import pickle

import numpy as np
import pytest

import tilereduce
from support import BFLOAT16
from tilereduce.ascend import plan


def test_a_plan_is_a_mapping_of_its_fields():
    found = plan((32, 256, 56, 56), (0, 2, 3), chip="950", dtype="float16", op="mean", method="binary")
    assert found["axisShape"] == (1, 32, 256, 3136)
    assert (found["rUbFactor"], found["usedCoreNum"], found["workspace"]) == (6, 64, 16 << 20)
    assert found["invRTotal"] == np.float32(1 / (32 * 3136))
    assert [word.split("=")[0] for word in str(found).split()] == list(found)
    assert found.ub_map == (("input", 2, 75264), ("partner", 1, 75264), ("output", 1, 32), ("tree", 1, 16384))
    assert (found.template, found.tile_bytes, found.burst_bytes, found.balance) == ("Base", 37632, 6272, 1)
    assert pickle.loads(pickle.dumps(found)) == found


def test_every_template():
    assert plan(10**6, chip="a2").template == "Group"
    assert plan(10**6, chip="Ascend910B3") == plan(10**6, chip="a2", cores=40) != plan(10**6, chip="950PR_9589")
    assert plan((10**6, 3), 0, chip="a2").template == "Dense"
    assert plan((10**6, 3), 0, chip="a2", buffers=(2, 1, 1)).template == "Group"
    assert plan((5, 0), 1, chip="a3")["aUbFactor"] == 5
    assert plan((4, 300, 70), 1, chip=950, method="branch")["rChunk"] == 255


def test_schedules_and_kernels():
    found = plan(10**8, chip="950", op=tilereduce.argmax, dtype="int64", schedule="dynamic", combine="tree")
    assert (found["schedule"], found["combine"], found.has_kernel) == (3, 1, True)
    with pytest.raises(ValueError, match="foldLen is 2, but must be 8"):
        found.replace(foldLen=2)
    assert not plan(100, chip="950", dtype="uint16", buffers=(2, 1, 1)).has_kernel


def test_axes_are_as_in_numpy():
    outputs = [plan(np.array([5, 7]), axes, chip="A2")["aTotal"] for axes in (None, (), -1, np.int8(0), [1, 0])]
    assert outputs == [1, 35, 5, 7, 1]


@pytest.mark.parametrize("dtype", ["fp16", "half", "bfloat16", BFLOAT16, np.int16, np.dtype("<f2")])
def test_types(dtype):
    assert plan(100, chip="950", dtype=dtype).burst_bytes == 200


def test_platform_overrides():
    sizes = {"cores": 24, "ub_bytes": 32768, "block_bytes": 64, "cache_line_bytes": 64}
    found = plan((2, 371, 2, 2, 951, 21), (0, 2, 4), chip="950", dtype="fp16", method="binary", **sizes)
    assert (found["blockDim"], found["preBufSize"], found["innerAProdAlign"]) == (24, 5376, 32)
    assert plan((404, 48), 1, chip="950", method="binary", buffers=[2, 1, 3])["aUbFactor"] == 403


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"chip": "cpu"}, ValueError, "'cpu' is not an Ascend chip; choose from a2, a3, 950"),
        ({"method": "best"}, ValueError, "method is 'best'"),
        (
            {"op": tilereduce.var},
            ValueError,
            "op is 'var', but must be one of sum, mean, max, min, prod, any, all, argmax, argmin$",
        ),
        ({"dtype": "float64"}, ValueError, "no kernel for sum of float64"),
        ({"chip": "910B"}, ValueError, "core count of '910B' is not known"),
        ({"schedule": "guided"}, ValueError, "must be one of block, cyclic, dynamic, steal"),
        ({"dtype": "complex64"}, ValueError, "dtype is 'complex64'"),
        ({"cores": 0}, ValueError, "cores is 0"),
        ({"cores": 2**70}, ValueError, "out of range for cores"),
        ({"ub_bytes": 2e5}, TypeError, "ub_bytes needs integers, not 200000.0"),
        ({"shape": (8, -1)}, ValueError, "size -1 of axis 1"),
        ({"shape": "8,8"}, TypeError, "shape needs integers"),
        ({"shape": [1] * 65}, ValueError, "shape has 65 entries"),
        ({"axes": 2}, ValueError, "axis 2 is out of range"),
        ({"axes": 2**32}, ValueError, "out of range for axes"),
        ({"buffers": (0, 0, 0)}, ValueError, "three counts"),
        ({"buffers": (2, 1)}, ValueError, "three counts"),
    ],
)
def test_refusal(change, error, words):
    with pytest.raises(error, match=words):
        plan(**{"shape": (8, 8), "chip": "950"} | change)


def test_replace_verifies():
    binary, balanced, branch = (plan((4096, 512), 0, chip="950", method=m) for m in ("binary", "balanced", "branch"))
    assert binary != balanced
    assert binary.replace(**balanced) == balanced
    assert binary.replace(**branch).model_cost == branch.model_cost
    assert branch.replace(**binary) == binary
    with pytest.raises(ValueError, match="preBufSize is 32, but"):
        binary.replace(preBufSize=32)
    with pytest.raises(ValueError, match="usedCoreNum cannot be"):
        binary.replace(usedCoreNum=2**40)
    with pytest.raises(ValueError, match="axisShape cannot be"):
        binary.replace(axisShape=[1] * 10)
    with pytest.raises(TypeError, match="no field 'rChunk'"):
        binary.replace(rChunk=1)
