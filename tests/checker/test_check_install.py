"""Users check their own kernels with an installed copy."""

import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("TILEREDUCE_BUILD", Path(__file__).parents[2] / "build"))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True, capture_output=True)
    return prefix


def test_softmax_and_rms_norm_in_one_command(installed, tmp_path):
    example = installed / "share/tilereduce/ascend/own_kernels"
    command = ["ctest", "--build-and-test", example, tmp_path, "--build-generator", "Unix Makefiles"]
    command += ["--build-options", f"-DCMAKE_PREFIX_PATH={installed}", "--test-command", "check_kernels"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("all 100 cases pass") == 4


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("Exp(t, t, 8)", None),
        ("Tanh(t, t, 8)", "Tanh"),
        ("SetAtomicAdd<float>()", "SetAtomicAdd"),
        ("Adds(t, t, 1.0, 8)", "no matching function"),
        ("Add<float, false>(t, t, t, 64, 1, {})", "SetVectorMask"),
        ("PipeBarrier<PIPE_S>()", "scalar pipe"),
        ("TQue<TPosition::A1, 1> cube", "A1"),
        ("(void)static_cast<float>(bfloat16_t(1))", "bfloat16_t"),
    ],
)
def test_an_unsupported_call_does_not_compile(installed, statement, complaint):
    source = f'#include "kernel_operator.h"\nusing namespace AscendC;\nvoid f(LocalTensor<float> t) {{ {statement}; }}'
    includes = [f"-I{installed}/include", f"-I{installed}/include/tilereduce-checker"]
    command = ["c++", "-std=c++17", "-fsyntax-only", *includes, "-xc++", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    errors = [line for line in done.stderr.splitlines() if "error" in line]
    assert (done.returncode == 0) == (complaint is None), done.stderr
    assert complaint is None or complaint in errors[0]
