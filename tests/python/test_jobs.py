"""The whole jobs of bench/jobs, at a small size. Nothing here depends on a time."""

import subprocess
import sys

import numpy as np
import pytest

from checkout import ROOT
from jobs.__main__ import JOBS, difference


@pytest.mark.parametrize("job", JOBS)
def test_a_job_does_not_know_of_tilereduce(job):
    assert "tilereduce" not in (ROOT / f"bench/jobs/{job}.py").read_text()


def run_jobs(*jobs):
    command = [sys.executable, "-m", "bench.jobs", *jobs, "--scale", "0.01", "--repeats", "1"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stdout.count("whole job")) == (0, len(jobs)), done.stdout + done.stderr
    return done.stderr


def test_the_numpy_jobs_give_the_same_answers():
    assert run_jobs("frames", "small") == ""


@pytest.mark.slow
def test_the_climate_job_gives_the_same_answers():
    run_jobs("climate", "climate:dask")


@pytest.mark.parametrize(
    ("ours", "expected"),
    [
        (np.array([100.001, np.nan, -np.inf]), None),
        (np.array([101, np.nan, -np.inf]), "1 of 3 values"),
        (np.array([100, 0, np.inf]), "2 of 3 values"),
        (np.float32([100, np.nan, -np.inf]), "dtype float32 for float64"),
        (np.array([[100, np.nan, -np.inf]]), "shape (1, 3) for (3,)"),
    ],
)
def test_answers_are_compared(ours, expected):
    assert difference(ours, np.array([100, np.nan, -np.inf]), 1e-4) == expected
