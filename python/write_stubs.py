"""Writes the functions' type stubs, from the extension that the build has just made: write_stubs.py FOLDER."""

import importlib
import inspect
import sys
from pathlib import Path
from typing import Any

HEAD = "from collections.abc import Sequence\nfrom typing import Any, SupportsIndex\n\n"
# The other parameters, and the results, are left open, as they may be NumPy's, PyTorch's or JAX's.
TYPES = {
    "axis": "SupportsIndex | Sequence[SupportsIndex] | None",
    "keepdims": "bool",
    "ddof": "float",
    "correction": "float | None",
    "ord": "float",
    "returned": "bool",
    "method": "str",
    "overwrite_input": "bool",
    "groups": "SupportsIndex | None",
    "window": "SupportsIndex",
    "min_count": "SupportsIndex | None",
    "center": "bool",
}


def stub(function: Any, outputs: int) -> str:
    words = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind == parameter.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}".replace("Ellipsis", "...")
        words.append(f"{name}: {TYPES.get(name, 'object')}{default}")
    return f"def {function.__name__}({', '.join(words)}) -> {'Any' if outputs == 1 else 'tuple[Any, Any]'}: ...\n"


if __name__ == "__main__":
    # The extension is imported alone, as the rest of the package may not be built yet.
    sys.path.insert(0, sys.argv[1])
    core = importlib.import_module("_core")
    stubs = [stub(getattr(core, row["name"]), len(row["outputs"])) for row in core._operators]
    stubs += [stub(getattr(core, name), 1) for name in core._families]
    Path(sys.argv[1], "_operators.pyi").write_text(HEAD + "".join(stubs))
