"""What nvcc made of the kernels."""

import functools
import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

from cuda_build import BUILD, needs_cuda

pytestmark = needs_cuda
KERNEL_COUNT = 9
each_architecture = pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])


@functools.cache
def dump(*options):
    folders = [*Path(sysconfig.get_path("purelib")).glob("nvidia/*/bin"), os.environ["PATH"], "/usr/local/cuda/bin"]
    environment = os.environ | {"PATH": os.pathsep.join(map(str, folders))}
    command = ["cuobjdump", *options, BUILD / "src/cuda_kernels.o"]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


@each_architecture
def test_nothing_spills(architecture):
    usage = re.findall(r"STACK:(\d+) SHARED:\d+ LOCAL:(\d+)", dump("-res-usage", "-arch", architecture))
    assert usage == [("0", "0")] * KERNEL_COUNT


@each_architecture
def test_dense_tiles_load_16_bytes_at_a_time(architecture):
    """The loop that copies a tile of whole rows is the one that is unrolled, with no branch between its loads."""
    kernels = dump("-sass", "-arch", architecture).split("Function :")[1:]
    assert len(kernels) == KERNEL_COUNT
    for kernel in kernels:
        assert max(stretch.count("LDGSTS.E.BYPASS.128") for stretch in kernel.split("BRA")) >= 4
        assert not re.search(r"\b(ATOM|ATOMG|ATOMS|RED|REDG)\b", kernel)


def test_every_float_operation_rounds_as_written():
    """An addition or multiplication with a rounding mode is one that the assembler may not fuse."""
    operations = set(re.findall(r"\b(?:add|sub|mul|div|fma|mad|rcp)\.[a-z.]*f(?:32|64)\b", dump("-ptx")))
    assert operations == {f"{name}.rn.f{bits}" for name in ("add", "mul", "div") for bits in (32, 64)}
