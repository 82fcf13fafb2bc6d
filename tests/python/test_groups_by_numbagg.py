"""numbagg's own tests of its grouped functions, from the installed numbagg, through the adapter numbagg_groups.py."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

# numbagg refuses these two the input of bools, and we give its variance.
DEPARTURES = {f"test_bool_input_with_supports_bool_false[group_{name}]" for name in ("nanvar", "nanstd")}


@pytest.mark.skipif(not importlib.util.find_spec("numbagg"), reason="numbagg is not installed")
def test_numbaggs_tests_pass_but_for_the_departures(tmp_path):
    report = tmp_path / "report.xml"
    path = os.pathsep.join([str(Path(__file__).parent), *map(os.path.abspath, sys.path)])
    options = ["-p", "numbagg_groups", "-p", "no:cacheprovider", "--tb=line", f"--junitxml={report}"]
    command = [sys.executable, "-m", "pytest", "--pyargs", "numbagg.test.test_grouped", *options]
    environment = os.environ | {"PYTHONPATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
    cases = list(ElementTree.parse(report).iter("testcase"))
    failed = {case.get("name") for case in cases if any(outcome.tag != "skipped" for outcome in case)}
    assert failed == DEPARTURES, done.stdout
    assert sum(len(case) == 0 for case in cases) > 300
