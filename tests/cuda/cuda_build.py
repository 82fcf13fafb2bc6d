"""Where the tests find the build, which TILEREDUCE_BUILD names."""

import os
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("TILEREDUCE_BUILD", Path(__file__).parents[2] / "build")).resolve()
EMULATED = BUILD / "tests/emulated"

_cache = BUILD / "CMakeCache.txt"
needs_cuda = pytest.mark.skipif(
    not _cache.exists() or "TILEREDUCE_CUDA:BOOL=ON" not in _cache.read_text(), reason="built without CUDA"
)
