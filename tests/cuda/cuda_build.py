"""What a build with CUDA adds."""

import pytest

from checkout import BUILD

EMULATED = BUILD / "tests/emulated"

_cache = BUILD / "CMakeCache.txt"
needs_cuda = pytest.mark.skipif(
    not _cache.exists() or "TILEREDUCE_CUDA:BOOL=ON" not in _cache.read_text(), reason="built without CUDA"
)
