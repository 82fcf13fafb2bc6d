"""numbagg's and Bottleneck's own tests of their moving functions, as installed, through the adapter peer_windows.py."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

pytestmark = pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ("numbagg", "bottleneck"))), reason="numbagg or Bottleneck is not installed"
)

# For each peer: its tests, the words in those of functions that we lack, and the tests that fail on purpose.
SUITES = {
    "numbagg": (
        ["numbagg.test.test_moving", "numbagg.test.test_property::test_moving_bigger_arrays_have_same_beginning"],
        "not matrix and not corr and not cov",
        # It refuses a window that is longer than the axis, and returns its input if no axis is named.
        {"test_move_mean_window[shape0]", *(f"test_move_axis_empty[axis{i}]" for i in range(4))},
    ),
    "bottleneck": (
        [f"bottleneck.tests.{name}_test" for name in ("move", "list_input", "input_modification")],
        "move and not median and not rank and not argm",
        set(),
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("peer", SUITES)
def test_a_peers_tests_pass_but_for_the_departures(peer, tmp_path):
    modules, words, departures = SUITES[peer]
    report = tmp_path / "report.xml"
    options = ["-p", "peer_windows", f"--replace={peer}", "-p", "no:cacheprovider", "--tb=line", f"--junitxml={report}"]
    command = [sys.executable, "-m", "pytest", "--pyargs", *modules, "-k", words, *options]
    path = os.pathsep.join([str(Path(__file__).parent), *map(os.path.abspath, sys.path)])
    environment = os.environ | {"PYTHONPATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
    cases = list(ElementTree.parse(report).iter("testcase"))
    failed = {case.get("name") for case in cases if any(outcome.tag != "skipped" for outcome in case)}
    assert failed == departures, done.stdout
    assert sum(len(case) == 0 for case in cases) > 30
