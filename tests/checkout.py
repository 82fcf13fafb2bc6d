"""Where the tests find the sources, and the build that TILEREDUCE_BUILD names."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("TILEREDUCE_BUILD", ROOT / "build")).resolve()
