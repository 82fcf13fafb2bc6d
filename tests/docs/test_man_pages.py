"""The installed man pages are well formed, and in step with --help."""

import re
import subprocess

import pytest

pytestmark = pytest.mark.parametrize("command", ["tilereduce", "tilereduce plan", "tilereduce-check"])


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def page(prefix, command):
    return prefix / f"share/man/man1/{command.replace(' ', '-')}.1"


@pytest.fixture
def manual(page):
    return re.sub(r".\x08", "", output("mandoc", "-Tascii", "-Owidth=200", page))


@pytest.fixture
def usage(prefix, command):
    program, *words = command.split()
    return output(prefix / "bin" / program, *words, "--help")


def test_lint(page):
    assert output("mandoc", "-Tlint", page) == ""


def test_the_same_options_and_values(manual, usage):
    def options(text):
        return set(re.findall(r"^ {2,7}((?:-\w, )?--[\w-]+(?: [A-Z,]+\b)?)", text, re.MULTILINE))

    assert "-h, --help" in options(usage)
    assert options(manual) == options(usage)


def test_the_same_operators_variables_and_examples(manual, usage):
    operators = "".join(re.findall(r"^Operators:(.*?)\n\n", usage, re.MULTILINE | re.DOTALL))
    assert set(re.findall(r"\w+", operators) + re.findall(r"TILEREDUCE_\w+", usage)) <= set(re.findall(r"\w+", manual))
    (examples,) = re.findall(r"^Examples:\n(.*?)\n\n", usage, re.MULTILINE | re.DOTALL)
    assert {line.strip() for line in examples.splitlines()} <= {line.strip() for line in manual.splitlines()}


def test_the_version(prefix, manual):
    assert output(prefix / "bin/tilereduce", "--version").strip() in manual
