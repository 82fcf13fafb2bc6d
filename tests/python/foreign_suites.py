"""Runs another library's own tests, from its installed package, with tilereduce.accelerate() on."""

import importlib
import re
import subprocess
import sys
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path
from xml.etree import ElementTree


def run_suite(modules, differences, *options):
    """Assert that calls are served, and that the tests that fail are just those that `differences` explains.

    `modules` are as pytest's --pyargs takes them, and `options` are pytest's. `differences` has a reason for each
    pattern of names such as "test_module.TestClass.test_function[parameters]", in which `*` stands for anything.
    """
    root = Path(importlib.import_module(modules[0].partition(".")[0]).__file__).parents[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pytest.ini").touch()
        command = [
            sys.executable,
            "-m",
            "tilereduce",
            "--report",
            "-m",
            "pytest",
            "-c",
            "pytest.ini",
            "--rootdir",
            root,
            "-q",
        ]
        command += ["--tb=short", "--junit-xml=results.xml", "-p", "no:cacheprovider", *options, "--pyargs", *modules]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=1500)
        assert done.returncode in (0, 1), done.stdout + done.stderr
        cases = ElementTree.parse(Path(folder, "results.xml")).iter("testcase")
    print(done.stdout.splitlines()[-1], done.stderr, sep="\n")
    failures = {
        f"{case.get('classname').rpartition('tests.')[2]}.{case.get('name')}": fault.text
        for case in cases
        for fault in [*case.iter("failure"), *case.iter("error")]
    }
    matches = {
        pattern: [name for name in failures if fnmatchcase(name, pattern.replace("[", "[[]"))]
        for pattern in differences
    }
    unexplained = sorted(set(failures).difference(*matches.values()))
    assert not unexplained, "\n".join([*unexplained, *(failures[name] for name in unexplained[:10])])
    assert all(matches.values()), "a listed difference is gone"
    assert int(re.search(r"^Served by tilereduce +(\d+)", done.stderr, re.MULTILINE)[1]) > 100
