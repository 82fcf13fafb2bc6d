"""The switch that sends the reductions of other libraries to tilereduce."""

import functools
import importlib
import os
import sys
import threading
import warnings
from typing import Self

from tilereduce import _accelerate_report
from tilereduce._accelerate_imports import ImportWatcher
from tilereduce._accelerate_report import Calls, Tally, Watch, tabulate
from tilereduce._accelerate_seams import Patch

# Once a module is imported, its adapter is too: tilereduce._accelerate_<value>, whose seams() returns a list of Seam.
_LIBRARIES = {"numpy": "numpy", "xarray": "xarray", "xarray.computation.rolling": "xarray_rolling", "flox": "flox"}

# The lock guards both of these. No module is imported under it, as an import in another thread may be waiting for it.
_lock = threading.RLock()
_switches: list["Switch"] = []
_patches: dict[str, list[Patch]] = {}  # by library; none if its seams have moved
if sys.platform != "win32":
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def _apply() -> None:
    """Bring every patch into line with the switches that are on."""
    with _lock:
        _accelerate_report.tallies = tuple(switch._tally for switch in _switches if switch._tally)
        _import_watcher.switch(is_on=bool(_switches))
        for patches in _patches.values():
            for patch in patches:
                patch.switch(is_on=bool(_switches), is_watched=bool(_accelerate_report.tallies))


def _adapt(library: str) -> None:
    module = importlib.import_module(library)  # This waits for an import that another thread has begun.
    patches, fault = [], None
    try:
        seams = importlib.import_module(f"tilereduce._accelerate_{_LIBRARIES[library]}").seams()
        patches = [Patch(seam, functools.partial(Watch, seam.label)) for seam in seams]
    except Exception as error:
        fault = f"{type(error).__name__}: {error}"
    with _lock:
        is_first = _patches.setdefault(library, patches) is patches
    if fault and is_first:
        version = getattr(module, "__version__", "of this version")
        warnings.warn(f"tilereduce leaves {library} {version} as it is ({fault})", RuntimeWarning, stacklevel=4)


def _adapt_imported_libraries() -> None:
    for library in _LIBRARIES:
        if sys.modules.get(library) and library not in _patches:
            _adapt(library)
    _apply()


_import_watcher = ImportWatcher(_LIBRARIES, _adapt_imported_libraries)


class Switch:
    """What accelerate() returns. As a context manager, it is undone at the end of the block."""

    def __init__(self, tally: Tally | None) -> None:
        self._tally = tally

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.undo()

    def __repr__(self) -> str:
        return f"<tilereduce.Switch, {'on' if self in _switches else 'undone'}>"

    def undo(self) -> None:
        """Turn this switch off, if it is on. The libraries are restored once no switch is."""
        with _lock:
            if self in _switches:
                _switches.remove(self)
                _apply()

    def calls(self) -> list[Calls]:
        """The calls made in any thread while this switch was on, by function and reason, the longest total first."""
        if not self._tally:
            raise ValueError("calls are counted only by accelerate(report=True)")
        return self._tally.calls()

    def report(self) -> str:
        """calls() as a table."""
        return tabulate(self.calls())


def accelerate(*, report: bool = False) -> Switch:
    """Make the reductions of NumPy and xarray use tilereduce, in every thread, until the switch is undone.

    With `report`, the switch counts and times the calls that are served, and those that are passed on.

    >>> with tilereduce.accelerate(report=True) as switch:
    ...     np.ones((3000, 2), np.float16).sum(axis=0).tolist()  # NumPy alone stops at 2048
    [3000.0, 3000.0]
    >>> [(row.function, row.count) for row in switch.calls() if not row.reason]
    [('numpy.sum', 1)]
    """
    switch = Switch(Tally() if report else None)
    try:
        with _lock:
            _switches.append(switch)
            _apply()
        _adapt_imported_libraries()
    except BaseException:
        switch.undo()
        raise
    return switch


def decelerate() -> None:
    """Undo every switch that accelerate() has turned on in this process.

    >>> switch = tilereduce.accelerate()
    >>> tilereduce.decelerate()
    >>> switch
    <tilereduce.Switch, undone>
    """
    with _lock:
        _switches.clear()
        _apply()
