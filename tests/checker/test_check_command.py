"""tilereduce-check as a user runs it, with NumPy as a second opinion on the kernels."""

import io
import shlex
import subprocess

import ml_dtypes
import numpy as np
import pytest

from checkout import BUILD

COMMAND = BUILD / "tilereduce-check"


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(line, status=0, data=b""):
    done = subprocess.run([COMMAND, *shlex.split(line)], input=data, capture_output=True, timeout=120)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def result(array, line):
    np.save("x.npy", array)
    text = check(f"{line} x.npy -o y.npy").stdout.decode()
    assert text.splitlines()[-1].startswith("ok: ")
    return np.load("y.npy").view(array.dtype.newbyteorder("=")), text


@pytest.mark.parametrize(
    ("shape", "axes", "method", "template"),
    [
        ((300, 5, 33), (1,), "balanced", "Base"),
        ((3, 4, 5, 6, 7, 8, 9), (1, 3, 5), "binary", "Base"),
        ((20000, 3), (0,), "binary", "Group"),
        ((70, 100), (1,), "branch", "AR full load"),
        ((2, 70001), (1,), "branch", "AR column split"),
        ((3, 50, 130), (1,), "branch", "ARA full load"),
        ((2, 600, 70), (1,), "branch", "ARA row split"),
        ((5000, 0), (1,), "balanced", "Empty"),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_sums_of_small_integers_are_exact(shape, axes, method, template, dtype):
    x = np.random.default_rng(1).integers(-3, 4, shape).astype(dtype)
    y, text = result(x, f"sum --axes '{axes}' --chip a2 --method {method} --dtype {x.dtype}")
    assert f": {template} on " in text
    np.testing.assert_array_equal(y, x.astype(np.float64).sum(axes).astype(dtype), strict=True)


@pytest.mark.parametrize("op", ["mean", "max", "min", "prod", "any", "all"])
@pytest.mark.parametrize("axis", [0, 1])
def test_operators(op, axis):
    x = np.random.default_rng(2).uniform(0.8, 1.25, (37, 45)).astype(np.float32)
    x = {"any": x > 1.24, "all": x < 1.24}.get(op, -x)
    y, _ = result(x, f"{op} --axes {axis} --chip 950")
    np.testing.assert_allclose(y, getattr(np, op)(x, axis), rtol=1e-5, strict=True)


@pytest.mark.parametrize(("op", "value"), [("max", -np.inf), ("min", np.inf), ("mean", np.nan), ("prod", 1)])
def test_empty_reductions(op, value):
    y, _ = result(np.zeros((0, 3), np.float16), f"{op} --axes 0 --chip a3")
    np.testing.assert_array_equal(y, [value] * 3)


def test_any_layout_of_a_file_gives_the_same_result():
    x = np.random.default_rng(3).normal(size=(9, 70, 11)).astype(np.float32)
    plain, _ = result(x, "sum --axes=-2 --chip 950 --keepdims")
    assert plain.shape == (9, 1, 11)
    for variant in np.asfortranarray(x), x.astype(">f4"):
        np.testing.assert_array_equal(result(variant, "sum --axis 1 --chip Ascend950PR_9589 -k")[0], plain)
    piped = check("sum --dtype fp32 --shape 9x70x11 --axes 1 --chip 950 -k -o -", data=x.tobytes())
    np.testing.assert_array_equal(np.load(io.BytesIO(piped.stdout)), plain)
    assert b"ok: " in piped.stderr


def test_the_outputs_name_chooses_its_format():
    np.save("x.npy", np.ones((2, 3), np.float32))
    check("sum x.npy --axes 1 --chip a2 -o y.csv")
    assert np.loadtxt("y.csv").tolist() == [3, 3]
    assert b"promises a zip archive" in check("sum x.npy --chip a2 -o y.npz", status=2).stderr


@pytest.mark.parametrize("op", ["sum", "max", "min", "argmax", "argmin"])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.int32, np.int64])
def test_integers_and_indices_are_numpys(op, dtype):
    limits = np.iinfo(dtype)
    x = np.random.default_rng(4).integers(limits.min, limits.max, (40, 500, 3), dtype, endpoint=True)
    np.save("x.npy", x)
    check(f"{op} x.npy --axes 1 --chip {'950' if dtype is np.int64 else '910B4'} --schedule cyclic -o y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), getattr(np, op)(x, 1), strict=True)


def test_scalars_and_tensors_without_results():
    assert result(np.array(2.5, np.float32), "sum --chip a2")[0] == 2.5
    assert result(np.zeros((0, 3), np.float32), "max --axes 1 --chip a2")[0].shape == (0,)


@pytest.mark.parametrize(("op", "values"), [("mean", [3e38, 3e38]), ("prod", [1e30, 1e-30, 1e30, 1e-30])])
def test_overflow_on_the_way_is_a_warning(op, values):
    y, text = result(np.array(values, np.float32), f"{op} --chip 950")
    assert not np.isfinite(y)
    assert "warning: 1 of 1 results differ" in text


def test_a_sweep_keeps_what_is_fixed():
    text = check("all --sweep 20 --chip a3 --method branch --cores 5").stdout.decode()
    for line in "all 20", "bool 20", "a3 20", "branch 20", "20 of 20 cases pass":
        assert line in text


def test_a_sweep_that_checks_nothing_fails():
    text = check("--sweep 3 --method binary --ub-bytes 1K", 1).stdout.decode()
    assert "the planner refused 3 cases" in text


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("", 2, "name an operator"),
        ("median x.npy --chip a2", 2, "'median'"),
        ("sum x.npy", 2, "--chip is needed"),
        ("sum x.npy --chip 310", 2, "'310'"),
        ("sum x.npy --chip a2 --method best", 2, "'best'"),
        ("sum x.npy --chip a2 --cores 0", 2, "--cores"),
        ("sum x.npy --chip a2 --axes 3", 2, "axis 3"),
        ("sum x.npy --chip a2 --seed 1", 2, "--seed"),
        ("sum --chip a2 --seed 1", 2, "--dtype and --shape"),
        ("sum x.npy --sweep 5", 2, "'x.npy'"),
        ("--sweep 0", 2, "--sweep"),
        ("--sweep 5 --dtype uint32", 2, "uint32"),
        ("var --sweep 5", 2, "var is not supported"),
        ("any x.npy --chip a2", 1, "any of float32"),
        ("sum missing.npy --chip a2", 1, "missing.npy"),
        ("sum x.npy --chip a2 --axes 0,2 --method branch", 1, "branch"),
        ("sum --seed 1 --dtype f4 --shape 1000000,1000000 --chip a2", 1, "too many to check"),
        ("sum --seed 1 --dtype f4 --shape 0,1000000000000 --axes 0 --chip a2", 1, "too many to check"),
    ],
)
def test_refusals(line, status, words):
    np.save("x.npy", np.ones((2, 3, 4), np.float32))
    done = check(line, status)
    (message,) = done.stderr.decode().splitlines()
    assert message.startswith("tilereduce-check: ")
    assert words in message
    assert not done.stdout


def test_the_helps_examples_run(tmp_path):
    (tmp_path / "sample.asc").write_text("int main() {}")
    np.save("x.npy", np.ones((2, 3), np.float32))
    examples = check("--help").stdout.decode().split("Examples:\n")[1].split("\n\n")[0].splitlines()
    assert len(examples) == 4
    for example in examples:
        check(example.split(maxsplit=1)[1].replace("--sweep 500", "--sweep 5"))
