"""Programs build against an installed copy."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from checkout import ROOT

EXAMPLE = ROOT / "examples/c"
EXAMPLE_OUTPUT = "row sums: 6 15\ncolumn maxima: 4 5 6\ncolumn maxima: 9 8 7\n"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def run(*command, **environment):
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pkg_config(libdir, *options):
    return shlex.split(run("pkg-config", *options, "tilereduce", PKG_CONFIG_PATH=libdir / "pkgconfig"))


def needs_shared_library(program):
    return "libtilereduce.so" in run("readelf", "--dynamic", program)


def test_cmake_package(prefix, tmp_path):
    run("cmake", "-S", EXAMPLE, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "reduce") == run(tmp_path / "reduce_static") == EXAMPLE_OUTPUT
    assert needs_shared_library(tmp_path / "reduce")
    assert not needs_shared_library(tmp_path / "reduce_static")


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(libdir, tmp_path, static):
    flags = pkg_config(libdir, "--cflags", "--libs", *["--static"] * static) + ["-static"] * static
    run("cc", "-std=c99", *STRICT, EXAMPLE / "reduce.c", "-o", tmp_path / "reduce", *flags)
    assert run(tmp_path / "reduce", LD_LIBRARY_PATH=libdir) == EXAMPLE_OUTPUT
    assert needs_shared_library(tmp_path / "reduce") != static


def test_headers_from_cpp(prefix, libdir, tmp_path):
    every_header = [f"-include{header}" for header in (prefix / "include/tilereduce").glob("*.h")]
    source = Path(__file__).with_name("from_cpp.cpp")
    flags = pkg_config(libdir, "--cflags", "--libs")
    run("c++", "-std=c++11", *STRICT, *every_header, source, "-o", tmp_path / "least", *flags)
    assert run(tmp_path / "least", LD_LIBRARY_PATH=libdir) == "-7\n"


def test_exports_are_the_public_api(prefix, libdir):
    headers = "".join(header.read_text() for header in (prefix / "include/tilereduce").glob("*.h"))
    declared = set(re.findall(r"^TR_API [^(;]*?(\w+)\(", headers, re.MULTILINE))
    assert "tr_reduce" in declared
    assert set(run("nm", "-D", "--defined-only", "-j", libdir / "libtilereduce.so").split()) == declared


def test_static_library_keeps_to_its_prefix(libdir):
    names = run("nm", "--extern-only", "--defined-only", "-j", libdir / "libtilereduce.a").split()
    assert [name for name in names if not name.startswith("tr_")] == []


def test_versions_agree(prefix, libdir):
    (version,) = pkg_config(libdir, "--modversion")
    assert run(prefix / "bin/tilereduce", "--version") == f"tilereduce {version}\n"
    soname = f"libtilereduce.so.{version.rpartition('.')[0]}"
    assert f"soname: [{soname}]" in run("readelf", "--dynamic", libdir / soname)
    assert re.search(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1] in (version, "Unreleased")
