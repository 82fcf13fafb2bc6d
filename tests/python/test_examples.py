"""Runs the examples in the docstrings, and holds the stubs to the functions."""

import doctest
import inspect
from pathlib import Path

import numpy as np
import pytest

import tilereduce
from support import OPERATORS, STATISTICS

FUNCTIONS = [*OPERATORS, *STATISTICS, *tilereduce._core._families]
SETTINGS = ["set_num_threads", "get_num_threads", "set_isa", "get_isa", "set_schedule", "get_schedule"]


def run_examples(text):
    test = doctest.DocTestParser().get_doctest(text, {"np": np, "tilereduce": tilereduce}, "examples", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted
    assert not failed


@pytest.mark.parametrize(
    "name", [*FUNCTIONS, *SETTINGS, "Accumulator", "explain", "Trace", "ascend", "accelerate", "decelerate"]
)
def test_docstring(name):
    run_examples(getattr(tilereduce, name).__doc__)


def test_package_docstring():
    run_examples(tilereduce.__doc__)


def test_the_stubs_match():
    stubs = {}
    for file in ("_operators.pyi", "_core.pyi"):
        text = Path(tilereduce.__file__).with_name(file).read_text()
        exec(text.replace("from tilereduce._operators import *", ""), stubs)
    for name, function in inspect.getmembers(tilereduce._core, inspect.isbuiltin):
        if not name.startswith("_"):
            real, stub = (inspect.signature(f).parameters.values() for f in (function, stubs[name]))
            assert [p.replace(annotation=p.empty) for p in stub] == list(real)
