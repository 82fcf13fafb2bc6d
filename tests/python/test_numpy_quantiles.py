"""NumPy's own tests of its medians, quantiles and percentiles, from the installed NumPy, with ours in their place."""

import types
from pathlib import Path

import numpy as np

import tilereduce

NAMES = [prefix + name for prefix in ("", "nan") for name in ("median", "quantile", "percentile")]
SUITES = {
    "test_function_base.py": ["TestMedian", "TestQuantile", "TestPercentile"],
    "test_nanfunctions.py": [f"TestNanFunctions_{name}" for name in ("Median", "Quantile", "Percentile")],
}
# Our functions give no warning of an invalid operation, so the median of nothing draws one warning and not two.
DEPARTURE = ("assert_equal(len(w), 2)", "assert_equal(len(w), 1)")


def load_suites(file_name):
    # NumPy itself stays as it is, because some calls go on to it.
    stand_in = types.ModuleType("numpy")
    stand_in.__getattr__ = lambda name: getattr(tilereduce if name in NAMES else np, name)
    path = Path(np.__file__).parent / "lib/tests" / file_name
    namespace = {"__name__": __name__, "np": stand_in}
    source = path.read_text().replace("import numpy as np\n", "\n").replace(*DEPARTURE)
    exec(compile(source, path, "exec"), namespace)
    return {name: namespace[name] for name in SUITES[file_name]}


globals().update(suites := {name: suite for file_name in SUITES for name, suite in load_suites(file_name).items()})


def test_the_suites_call_our_functions():
    for suite in suites.values():
        test = next(value for name, value in vars(suite).items() if name.startswith("test"))
        assert all(getattr(test.__globals__["np"], name) is getattr(tilereduce, name) for name in NAMES)
