"""The manual's examples print what it says."""

import os
import re
import subprocess

from command_line import COMMAND, ROOT


def test_examples():
    manual = (ROOT / "docs/command.md").read_text()
    examples = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", manual, re.MULTILINE)
    assert examples
    environment = os.environ | {"PATH": f"{COMMAND.parent}:{os.environ['PATH']}"}
    for line, expected in examples:
        done = subprocess.run(line, shell=True, env=environment, capture_output=True, text=True)
        assert done.stdout + done.stderr == expected
