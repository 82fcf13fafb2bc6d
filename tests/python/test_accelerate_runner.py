"""python -m tilereduce against plain Python."""

import os
import subprocess
import sys

import pytest

DESCRIBE = """
import atexit, pickle, sys
class Point: pass
print(sys.argv, sys.path, sorted(globals()), __name__, __file__, __package__, __spec__ and __spec__.name)
print(type(__loader__).__name__, type(__builtins__).__name__, sys.stdin.read())
atexit.register(lambda: print(pickle.loads(pickle.dumps(Point())).__class__))
"""
ENDINGS = {
    "status": "import sys; sys.exit(3)",
    "message": "raise SystemExit('goodbye')",
    "error": "import numpy as np\ndef f():\n    np.nanmean([1.0], axis=2)\nf()",
    "own hook": "import sys, traceback\nsys.excepthook = lambda *e: traceback.print_tb(e[2])\n1 / 0",
    "interruption": "raise KeyboardInterrupt",
    "syntax": "def (",
}


def run(folder, *words):
    done = subprocess.run([sys.executable, *words], cwd=folder, input="in", capture_output=True, text=True, timeout=60)
    return done.returncode, done.stdout, done.stderr


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "package").mkdir()
    (tmp_path / "package/__main__.py").write_text(DESCRIBE)
    os.symlink("package/__main__.py", tmp_path / "link.py")
    return tmp_path


@pytest.mark.parametrize(
    ("flags", "program"),
    [
        ([], ["link.py"]),
        ([], ["package"]),
        ([], ["-m", "package"]),
        (["-P"], ["./link.py"]),
        ([], ["absent.py"]),
        ([], ["-m", "absent"]),
    ],
    ids=" ".join,
)
def test_the_program_sees_what_it_would(folder, flags, program):
    words = [*program, "--report", "-m", "--", "-h"]
    assert run(folder, *flags, "-m", "tilereduce", *words) == run(folder, *flags, *words)


@pytest.mark.parametrize(("ending", "program"), [*((name, ["job.py"]) for name in ENDINGS), ("error", ["-m", "job"])])
def test_the_program_ends_as_it_would(folder, ending, program):
    (folder / "job.py").write_text(ENDINGS[ending])
    expected = run(folder, *program)
    assert expected[0] != 0
    assert run(folder, "-m", "tilereduce", *program) == expected


def test_calls_are_served_and_reported(folder):
    (folder / "job.py").write_text(
        "import numpy as np\nprint(np.ones((3000, 2), 'f2').sum(0)[0] == 3000)\nraise SystemExit(4)"
    )
    status, output, report = run(folder, "-m", "tilereduce", "--report", "job.py")
    assert (status, output) == (4, "True\n")
    assert report.splitlines()[2].split()[:2] == ["numpy.sum", "1"]


@pytest.mark.parametrize(("words", "message"), [([], "name a script"), (["--fast", "link.py"], "--fast")])
def test_misuse(folder, words, message):
    status, output, error = run(folder, "-m", "tilereduce", *words)
    assert (status, output) == (2, "")
    assert message in error
