"""A rehearsal of bench/cuda/run on the emulator, with failures planted in its programs."""

import os
import subprocess
import sys

import pytest

from checkout import ROOT
from cuda_build import BUILD, EMULATED, needs_cuda

pytestmark = needs_cuda

# Passes each row to the emulated benchmark, but for the cases that are named after a way to fail.
BENCH = f"""
while read -r row; do
    case $row in
    crash,*) echo 'an illegal memory access' >&2; exit 1 ;;
    hang,*) sleep 600 ;;
    wrong,*) echo "$row" | {EMULATED}/tilereduce-bench-cuda | sed 's/,1$/,0/' ;;
    *) echo "$row" | {EMULATED}/tilereduce-bench-cuda ;;
    esac
done
"""
PROGRAMS = {
    "tilereduce-bench-cuda": BENCH,
    "tests/gpu/gpu_tiles": "echo 'the result differs'; exit 1",
    "tests/gpu/gpu_random": "echo 'passed: the first test'; sleep 600",
    "tests/gpu/gpu_shapes": 'echo "GPU: 0 results equal to the CPU\'s"',
    "tests/gpu/gpu_values": f"exec {BUILD}/tests/test_cuda_api",
    "tests/gpu/gpu_driver": f"exec {BUILD}/tests/test_cuda_api",
}


@pytest.fixture
def rehearse(tmp_path):
    for name, text in PROGRAMS.items():
        program = tmp_path / name
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_text(f"#!/bin/sh\n{text}\n")
        program.chmod(0o755)
    (tmp_path / "torch.py").write_text("raise RuntimeError('a planted fault')")

    def run(stages, names, **variables):
        rows = "".join(f"{name},sum,float32,20x96,1,inset\n" for name in names)
        (tmp_path / "cases.csv").write_text("name,op,dtype,shape,axes,layout\n" + rows)
        options = f"--cases {tmp_path}/cases.csv --mib 0.01 --peers torch"
        variables |= {"BUILD": str(tmp_path), "PYTHON": sys.executable, "BENCH_OPTIONS": options}
        variables["PYTHONPATH"] = f"{tmp_path}:{BUILD}/python"
        done = subprocess.run([ROOT / "bench/cuda/run", *stages], env=os.environ | variables, capture_output=True)
        return done, {log.stem: log.read_text() for log in (tmp_path / "logs").glob("*.log")}

    return run


def verdicts(logs):
    return {line.split()[0]: line.partition(" s  ")[2] for line in logs["summary"].splitlines()}


def rows_of(log):
    """The case and tilereduce's time in each row of the tables."""
    cells = (line.split(" | ") for line in log.splitlines() if " | sum float32" in line)
    return [(row[0].removeprefix("| "), row[2] != "-") for row in cells]


def test_a_crash_a_wrong_result_and_a_peers_exception_cost_no_other_row(rehearse):
    done, logs = rehearse(["bench"], ["first", "crash", "wrong", "last"])
    assert (done.returncode, verdicts(logs)) == (1, {"bench": "FAILED"})
    assert rows_of(logs["bench"]) == 2 * [("first", True), ("crash", False), ("wrong", True), ("last", True)]
    for text in (
        "illegal memory access",
        "crash: FAILED",
        "wrong: NOT THE CPU'S BITS",
        "RuntimeError: a planted fault",
    ):
        assert text in logs["bench"]


def test_a_failure_and_a_time_out_cost_no_other_log(rehearse):
    done, logs = rehearse(["quick", "bench", "tests"], ["first", "hang"], LIMIT_SECONDS="8")
    assert done.returncode == 1
    found = verdicts(logs)
    del found["python"]  # which skips its tests or runs out of time, by whether there is a GPU
    late = "FAILED: out of time"
    assert found == {
        "tiles": "FAILED",
        "bench": late,
        "random": late,
        "shapes": "FAILED",
        "values": "passed",
        "driver": "passed",
    }
    assert rows_of(logs["bench"]) == [("first", True)]
    assert "the result differs" in logs["tiles"]
    assert "passed: the first test" in logs["random"]
    assert "bad_operands_launch_nothing" in logs["values"]


def test_an_unknown_stage_is_named(rehearse):
    done, logs = rehearse(["quick", "benchmark"], [])
    assert (done.returncode, logs) == (2, {})
    assert b"'benchmark'" in done.stderr
