"""Lets threadpoolctl read and limit the thread count, whichever of the two packages is imported first.

threadpoolctl has no entry points, so a library must call its `register`. We never import it for that purpose: importing
it sets KMP_DUPLICATE_LIB_OK, which turns off a safety check of Intel's OpenMP in this process and in its children.
"""

import contextlib
import importlib
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from tilereduce import _core

NAME = "threadpoolctl"


def register(threadpoolctl: Any) -> None:
    if not hasattr(threadpoolctl, "register"):  # before version 3.2
        return

    class Controller(threadpoolctl.LibController):  # type: ignore[misc]
        user_api = internal_api = "tilereduce"
        filename_prefixes = (os.path.basename(_core.__file__),)
        check_symbols = ("tilereduce_core_module",)

        def get_version(self) -> str:
            return _core.__version__

        def get_num_threads(self) -> int:
            return _core.get_num_threads()

        def set_num_threads(self, num_threads: int) -> None:
            # A limit goes to every library at once, so one that is out of our range must not fail the others.
            with contextlib.suppress(ValueError, OverflowError):
                _core.set_num_threads(num_threads)

    threadpoolctl.register(Controller)


class RegisteringLoader:
    """Stands in for threadpoolctl's own loader until the module runs, and registers with it afterwards."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        register(module)


class ImportWatcher:
    """A finder for `sys.meta_path` that leaves the finding to the others."""

    def find_spec(self, name: str, path: Any = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != NAME:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec: Any = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                spec.loader = spec.loader and RegisteringLoader(spec.loader)
                return spec  # type: ignore[no-any-return]
        return None


def connect() -> None:
    if sys.modules.get(NAME):
        register(importlib.import_module(NAME))  # which waits if another thread is still importing it
    else:
        sys.meta_path.insert(0, ImportWatcher())
