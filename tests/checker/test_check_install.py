"""What the installed checker does not model, it refuses at compile time."""

import subprocess

import pytest


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("Exp(t, t, 8)", None),
        ("Lgamma(t, t, 8)", "Lgamma"),
        ("Adds(t, t, 1.0, 8)", "no matching function"),
        ("PipeBarrier<PIPE_S>()", "scalar pipe"),
        ("TQue<TPosition::A1, 1> cube", "A1"),
        ("(void)static_cast<float>(bfloat16_t(1))", "bfloat16_t"),
    ],
)
def test_an_unsupported_call_does_not_compile(prefix, statement, complaint):
    source = f'#include "kernel_operator.h"\nusing namespace AscendC;\nvoid f(LocalTensor<float> t) {{ {statement}; }}'
    includes = [f"-I{prefix}/include", f"-I{prefix}/include/tilereduce-checker"]
    command = ["c++", "-std=c++17", "-fsyntax-only", *includes, "-xc++", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    errors = [line for line in done.stderr.splitlines() if "error" in line]
    assert (done.returncode == 0) == (complaint is None), done.stderr
    assert complaint is None or complaint in errors[0]
