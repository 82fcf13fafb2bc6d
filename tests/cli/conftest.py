import numpy as np
import pytest
from command_line import MATRIX


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Every test runs in a folder of its own, which holds x.npy."""
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", MATRIX)
    return tmp_path
