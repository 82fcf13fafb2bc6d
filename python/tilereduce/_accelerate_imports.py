"""Tells the switch when a library has been imported."""

import sys
from collections.abc import Callable, Collection
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _NotifyingLoader:
    def __init__(self, loader: Any, notify: Callable[[], None]) -> None:
        self._loader = loader
        self._notify = notify

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._notify()


class ImportWatcher:
    """Calls `notify` each time one of the libraries has run its last statement, while it is switched on."""

    def __init__(self, libraries: Collection[str], notify: Callable[[], None]) -> None:
        self._libraries = libraries
        self._notify = notify

    def find_spec(self, name: str, path: Any = None, target: ModuleType | None = None) -> ModuleSpec | None:
        finders = sys.meta_path
        if name not in self._libraries or self not in finders:
            return None
        for finder in finders[finders.index(self) + 1 :]:
            spec: Any = finder.find_spec(name, path, target)
            if spec:
                spec.loader = spec.loader and _NotifyingLoader(spec.loader, self._notify)
                return spec  # type: ignore[no-any-return]
        return None

    def switch(self, *, is_on: bool) -> None:
        # The list is replaced, as an import in another thread would skip a finder if it changed in place.
        if is_on != (self in sys.meta_path):
            sys.meta_path = [self, *sys.meta_path] if is_on else [each for each in sys.meta_path if each is not self]
