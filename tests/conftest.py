import subprocess

import pytest

from checkout import BUILD


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installed copy of the build, which has been moved since, as packagers do."""
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "staged"], check=True, stdout=subprocess.PIPE)
    return (folder / "staged").rename(folder / "moved")


@pytest.fixture(scope="session")
def libdir(prefix):
    return next(prefix.rglob("libtilereduce.so")).parent
