"""The examples of partial states build against an installed copy, and give accurate results."""

import re
import subprocess

import numpy as np
import pytest
from test_install import EXAMPLE, STRICT, pkg_config, run

from checkout import ROOT


def build(compiler, source, libdir, folder):
    flags = pkg_config(libdir, "--cflags", "--libs")
    run(compiler, "-std=c99", *STRICT, source, "-o", folder / source.stem, *flags, f"-Wl,-rpath,{libdir}")
    return folder / source.stem


@pytest.mark.parametrize("rows", [1, 512, 100_001])
def test_streaming_a_file(libdir, tmp_path, rows):
    program = build("cc", EXAMPLE / "stream.c", libdir, tmp_path)
    x = np.random.default_rng(0).normal(3e5, 2, (rows, 3)).astype(np.float32)
    x.tofile(tmp_path / "x.bin")
    printed = re.findall(r"mean (.*), variance (.*)", run(program, tmp_path / "x.bin", "3"))
    np.testing.assert_allclose(np.float32(printed).T, [x.mean(0, float), x.var(0, float)], 4 * 2.0**-23)
    refused = subprocess.run([program, tmp_path / "x.bin", "7"], capture_output=True, text=True)
    assert (refused.returncode, refused.stdout, refused.stderr) == (1, "", "stream: the file ends inside a row\n")


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [1, 3, 4])
def test_merging_ranks_under_open_mpi(libdir, tmp_path, ranks):
    program = build("mpicc", ROOT / "examples/mpi/ranks.c", libdir, tmp_path)
    # The ranks stay on this machine, and talk through shared memory and the loopback interface.
    local = ["--host", f"localhost:{ranks}", "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
    local += ["--mca", "oob_tcp_if_include", "lo"]
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}  # as in a container
    printed = run("mpirun", *local, "-n", str(ranks), program, **as_root)
    assert printed.startswith(f"variances over {ranks} ranks: ")
    expected = [((1000 * ranks) ** 2 - 1) / 12, (ranks**2 - 1) / 12]
    np.testing.assert_allclose(np.float64(printed.split()[-2:]), expected, 4 * 2.0**-52)
