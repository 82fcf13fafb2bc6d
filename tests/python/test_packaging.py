"""The wheel works in a clean environment outside the checkout."""

import os
import subprocess
import sys
import venv
import zipfile

import pytest

from checkout import ROOT
from support import run_python

pytestmark = pytest.mark.slow
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, env=CLEAN, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source archive, so that a file missing there is noticed."""
    folder = tmp_path_factory.mktemp("dist")
    quickly = "-Ccmake.define.TILEREDUCE_SIMD=OFF"
    run(sys.executable, "-m", "build", quickly, "--outdir", folder, ROOT, cwd=folder)
    (wheel,) = folder.glob("*-cp311-abi3-*.whl")
    return wheel


def test_the_wheel_holds_the_package_and_the_command_only(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name and not name.endswith("/")}
    assert {f"tilereduce/{name}" for name in ("_core.abi3.so", "_core.pyi", "_operators.pyi", "py.typed")} <= names
    others = {name.split("/", 1)[1] for name in names if not name.startswith("tilereduce/")}
    assert others == {"scripts/tilereduce", "data/share/man/man1/tilereduce.1", "data/share/man/man1/tilereduce-plan.1"}


def test_the_wheel_needs_only_the_stable_abi_and_the_c_library(wheel):
    run(sys.executable, "-m", "abi3audit", "--strict", wheel, cwd=wheel.parent)
    verdict = " ".join(run(sys.executable, "-m", "auditwheel", "show", wheel, cwd=wheel.parent).split())
    assert 'is consistent with the following platform tag: "manylinux_' in verdict


def test_install(wheel, tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/tilereduce"
    run(python, "-m", "pip", "install", wheel, cwd=tmp_path)
    code = """
        import numpy as np, tilereduce
        np.save("x.npy", np.ones((3000, 2), np.float16))
        print(tilereduce.sum(np.load("x.npy"), axis=0).tolist(), tilereduce.sum(range(4)))
    """
    assert run_python(code, python, cwd=tmp_path, env=CLEAN) == "[3000.0, 3000.0] 6"
    assert "3000" in run(command, "sum", "x.npy", "--axes", "0", cwd=tmp_path)
