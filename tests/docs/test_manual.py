"""Runs every fenced block of the Markdown pages against an installed copy, and compares the output that it shows.

console   each `$ ` line prints what follows it
pycon     a doctest, with `np` and `tilereduce` imported
sh        succeeds
c, cpp    the body of a main(), with its includes; it prints the `text` block that comes next, or nothing

A block that opens with a comment holding only a file name is that file, for the other blocks of its page. Each block
runs in a new folder with those files and x.npy. Any other block fails, unless NOT_RUN gives a reason.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import tilereduce
from checkout import ROOT

# By page, and by words that only that block holds.
NOT_RUN = {
    ("README.md", "pip install ."): "installs: test_packaging.py does that, and `make test` runs the demo",
    ("docs/c-api.md", "cmake --install"): "installs: the `prefix` fixture does that",
    ("docs/performance.md", "bench.race"): "a benchmark",
    ("docs/cuda.md", "-DTILEREDUCE_CUDA=ON"): "installs, and needs nvcc",
    ("docs/cuda.md", "tr_cuda_reduce("): "needs a GPU",
    ("docs/cuda.md", "bench/cuda/run"): "needs a GPU",
    ("docs/ascend-kernels.md", "<<<"): "needs CANN",
    ("docs/scheduling.md", "imbalance 1.00"): "a timeline differs from run to run",
}
# These follow the CPU planner's tuning, so only their words are compared.
FIGURES_VARY = [("docs/scheduling.md", "--chip cpu")]

BUILD_FLAGS = "-Wall -Wextra -Werror $(pkg-config --cflags --libs tilereduce)"
COMPILE = {
    "c": f"cc -std=c11 main.c {BUILD_FLAGS}",
    "cpp": f"c++ -std=c++17 main.cpp -I$PREFIX/include/tilereduce-checker -ltilereduce_checker {BUILD_FLAGS}",
}


class Block(NamedTuple):
    page: str
    line: int
    language: str
    text: str
    output: str

    def is_among(self, keys):
        return any(page == self.page and words in self.text for page, words in keys)

    @property
    def file_name(self):
        found = re.match(r"(?://|#) (\w+\.\w+)\n", self.text)
        return found and found[1]


def read_blocks(path):
    page, text = str(path.relative_to(ROOT)), path.read_text(encoding="utf-8")
    blocks = []
    for found in re.finditer(r"^ *(```|~~~)(.*?)\n(.*?)^ *\1", text, re.MULTILINE | re.DOTALL):
        if found[2] == "text" and blocks and blocks[-1].language in COMPILE and not blocks[-1].output:
            blocks[-1] = blocks[-1]._replace(output=found[3])
        else:
            blocks.append(Block(page, text.count("\n", 0, found.start()) + 1, found[2], found[3], ""))
    return blocks


BLOCKS = [block for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]) for block in read_blocks(path)]
FILES = [block for block in BLOCKS if block.file_name]
EXAMPLES = [block for block in BLOCKS if not block.file_name and not block.is_among(NOT_RUN)]


def shell(script, *options):
    return subprocess.run(["bash", *options, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def run_console(block):
    before, *steps = re.split(r"^\$ ", block.text, flags=re.MULTILINE)
    assert not before
    for step in steps:
        line, expected = step.split("\n", 1)
        shown = shell(line).stdout
        if block.is_among(FIGURES_VARY):
            shown, expected = (re.sub(r"[\d.]+", "N", text) for text in (shown, expected))
        assert shown == expected


def run_pycon(block):
    for framework in re.findall(r"import (torch|jax|xarray|dask)", block.text):
        pytest.importorskip(framework)
    names = {"np": np, "tilereduce": tilereduce}
    test = doctest.DocTestParser().get_doctest(block.text, names, block.page, block.page, block.line)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted
    assert not failed


def run_sh(block):
    done = shell(block.text, "-e")
    assert done.returncode == 0, done.stdout


def run_program(block):
    includes, body = re.fullmatch(r"((?:#include.*\n)*)((?s:.*))", block.text).groups()
    Path(f"main.{block.language}").write_text(f"{includes}int main(void)\n{{\n{body}}}\n")
    done = shell(f"{COMPILE[block.language]} && ./a.out")
    assert (done.stdout, done.returncode) == (block.output, 0)


RUNNERS = {"console": run_console, "pycon": run_pycon, "sh": run_sh, "c": run_program, "cpp": run_program}


@pytest.mark.parametrize("block", EXAMPLES, ids=lambda block: f"{block.page}:{block.line}")
def test_example(block, prefix, libdir, tmp_path, monkeypatch):
    assert block.language in RUNNERS, "give the block a language that runs, or a line in NOT_RUN"
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")
    monkeypatch.setenv("PREFIX", str(prefix))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PATH", str(prefix / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("PKG_CONFIG_PATH", str(libdir / "pkgconfig"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(libdir), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", np.arange(6, dtype=np.float32).reshape(2, 3))
    for file in FILES:
        if file.page == block.page:
            Path(file.file_name).write_text(file.text)
    RUNNERS[block.language](block)


def test_every_file_is_used():
    for file in FILES:
        use = "cmake -B" if file.file_name == "CMakeLists.txt" else file.file_name
        users = [block for block in FILES + EXAMPLES if block != file and block.is_among([(file.page, use)])]
        assert users, file.file_name


@pytest.mark.parametrize("key", [*NOT_RUN, *FIGURES_VARY], ids=": ".join)
def test_each_exception_names_one_block(key):
    assert sum(block.is_among([key]) for block in BLOCKS) == 1
