"""The command's --device."""

import os
import subprocess

import numpy as np
import pytest

from cuda_build import BUILD, EMULATED, needs_cuda


@pytest.fixture(autouse=True)
def values(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    array = np.random.default_rng(0).standard_normal((3000, 7, 5), np.float32)
    np.save("x.npy", array)
    return array


def run(folder, *arguments):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    return subprocess.run([folder / "tilereduce", *arguments], env=hidden, capture_output=True, text=True)


@needs_cuda
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("arguments", [["sum"], ["mean", "-a", "0,2", "-k"], ["max", "-a", "1", "--full"]])
def test_the_emulated_gpu_prints_what_the_cpu_does(values, order, arguments):
    np.save("x.npy", np.asarray(values, order=order))
    on_gpu = run(EMULATED, *arguments, "x.npy", "--device", "cuda")
    assert (on_gpu.returncode, on_gpu.stdout) == (0, run(BUILD, *arguments, "x.npy", "--device", "CPU").stdout)


@needs_cuda
def test_what_the_gpu_does_not_take_is_named(values):
    np.save("x.npy", values.astype(">f4"))
    done = run(EMULATED, "sum", "x.npy", "--device", "cuda")
    assert (done.returncode, done.stderr) == (1, "tilereduce: the GPU does not take byte-swapped input\n")


def test_with_no_gpu_it_says_why_and_writes_nothing():
    done = run(BUILD, "sum", "x.npy", "--device", "cuda", "-o", "y.npy")
    assert done.returncode == 1
    assert done.stderr.startswith("tilereduce: cannot use the GPU: ")
    assert os.listdir() == ["x.npy"]


@pytest.mark.parametrize(("arguments", "text"), [(["cuda:1"], "'cuda:1'"), (["cuda", "--timeline"], "--timeline")])
def test_bad_usage(arguments, text):
    done = run(BUILD, "sum", "x.npy", "--device", *arguments)
    assert done.returncode == 2
    assert text in done.stderr
