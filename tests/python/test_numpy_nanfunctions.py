"""NumPy's own tests of its nan functions, from the installed NumPy, with our functions in their place."""

import types
from pathlib import Path

import numpy as np

import tilereduce
from support import NAN_FORMS

SUITES = ["MinMax", "ArgminArgmax", "NumberTypes", "SumProd", "MeanVarStd"]


def load_suites():
    # NumPy itself stays as it is, because some calls go on to it.
    stand_in = types.ModuleType("numpy")
    stand_in.__getattr__ = lambda name: getattr(tilereduce if name in NAN_FORMS else np, name)
    path = Path(np.__file__).parent / "lib/tests/test_nanfunctions.py"
    namespace = {"__name__": __name__, "np": stand_in}
    exec(compile(path.read_text().replace("import numpy as np", ""), path, "exec"), namespace)
    return {name: namespace[name] for name in (f"TestNanFunctions_{suite}" for suite in SUITES)}


globals().update(suites := load_suites())


def test_the_suites_call_our_functions():
    called = {function for suite in suites.values() for function in suite.nanfuncs}
    assert {getattr(tilereduce, name) for name in NAN_FORMS} <= called
    assert not {getattr(np, name) for name in NAN_FORMS} & called
