"""Fast, accurate and reproducible drop-ins for NumPy's reductions.

>>> tilereduce.sum(np.ones((3000, 2), np.float16), axis=0).tolist()
[3000.0, 3000.0]

A call uses every core that the process may, unless TILEREDUCE_NUM_THREADS or else OMP_NUM_THREADS is set.
set_num_threads changes that, and so does threadpoolctl 3.2 or later, with the user_api "tilereduce".
"""

import typing as _typing

from tilereduce import _core, _threadpoolctl
from tilereduce import ascend as ascend
from tilereduce._accelerate import Switch as Switch
from tilereduce._accelerate import accelerate as accelerate
from tilereduce._accelerate import decelerate as decelerate
from tilereduce._accumulator import Accumulator as Accumulator

# The extension has a function for each operator of the library.
from tilereduce._core import *  # noqa: F403
from tilereduce._core import __version__ as __version__
from tilereduce._core import max as _max  # type: ignore[attr-defined, unused-ignore]
from tilereduce._core import min as _min  # type: ignore[attr-defined, unused-ignore]
from tilereduce._insight import Event as Event
from tilereduce._insight import Explanation as Explanation
from tilereduce._insight import Trace as Trace
from tilereduce._insight import explain as explain

amax, amin = _max, _min

_threadpoolctl.connect()

if not _typing.TYPE_CHECKING:  # A type checker cannot read this list, and would hide what it missed.
    __all__ = ["Accumulator", "Event", "Explanation", "Trace", "__version__", "amax", "amin", "ascend", "explain"]
    __all__ += ["Switch", "accelerate", "decelerate"]
    __all__ += [name for name in dir(_core) if not name.startswith("_")]
