"""Fast, accurate and reproducible drop-ins for NumPy's reductions.

>>> tilereduce.sum(np.ones((3000, 2), np.float16), axis=0).tolist()
[3000.0, 3000.0]
"""

from tilereduce import ascend
from tilereduce._core import (
    __version__,
    all,
    any,
    get_isa,
    get_num_threads,
    get_schedule,
    max,
    mean,
    min,
    prod,
    set_isa,
    set_num_threads,
    set_schedule,
    sum,
)
from tilereduce._insight import Event, Explanation, Trace, explain

__all__ = [
    "Event",
    "Explanation",
    "Trace",
    "__version__",
    "all",
    "any",
    "ascend",
    "explain",
    "get_isa",
    "get_num_threads",
    "get_schedule",
    "max",
    "mean",
    "min",
    "prod",
    "set_isa",
    "set_num_threads",
    "set_schedule",
    "sum",
]
