"""Each way of installing works in a clean environment outside the checkout."""

import os
import subprocess
import sys
import venv
import zipfile

import pytest

from support import ROOT, run_python

pytestmark = pytest.mark.slow
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, env=CLEAN, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    return folder


def test_the_wheel_holds_the_package_and_the_command_only(dist):
    (wheel,) = dist.glob("*-cp311-abi3-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name and not name.endswith("/")}
    assert {"tilereduce/_core.abi3.so", "tilereduce/_core.pyi", "tilereduce/py.typed"} <= names
    assert [name.split("/", 1)[1] for name in names if not name.startswith("tilereduce/")] == ["scripts/tilereduce"]


@pytest.mark.parametrize("kind", ["whl", "tar.gz", "git"])
def test_install(kind, dist, tmp_path):
    if kind == "git" and not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    venv.create(tmp_path / "env", with_pip=True)
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/tilereduce"
    source = f"git+{ROOT.as_uri()}" if kind == "git" else next(dist.glob(f"*.{kind}"))
    run(python, "-m", "pip", "install", source, cwd=tmp_path)
    code = """
        import numpy as np, tilereduce
        np.save("x.npy", np.ones((3000, 2), np.float16))
        print(tilereduce.sum(np.load("x.npy"), axis=0).tolist(), tilereduce.sum(range(4)))
    """
    assert run_python(code, python, cwd=tmp_path, env=CLEAN) == "[3000.0, 3000.0] 6"
    assert "3000" in run(command, "sum", "x.npy", "--axes", "0", cwd=tmp_path)
