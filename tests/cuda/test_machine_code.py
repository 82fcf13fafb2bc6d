"""What nvcc made of the kernels."""

import functools
import os
import re
import subprocess
import sysconfig
from pathlib import Path
from typing import NamedTuple

import pytest

from cuda_build import BUILD, needs_cuda

pytestmark = needs_cuda
KERNEL_COUNT = 47
LEAVES = 16
each_architecture = pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])


@functools.cache
def dump(*options, files="*"):
    folders = [*Path(sysconfig.get_path("purelib")).glob("nvidia/*/bin"), os.environ["PATH"], "/usr/local/cuda/bin"]
    environment = os.environ | {"PATH": os.pathsep.join(map(str, folders))}
    return "".join(
        subprocess.check_output(["cuobjdump", *options, file], env=environment, text=True)
        for file in BUILD.glob(f"src/cuda_{files}.o")
    )


@each_architecture
def test_nothing_spills(architecture):
    usage = re.findall(r"STACK:(\d+) SHARED:\d+ LOCAL:(\d+)", dump("-res-usage", "-arch", architecture))
    assert usage == [("0", "0")] * KERNEL_COUNT


class Instruction(NamedTuple):
    address: int
    text: str

    @property
    def target(self):
        found = re.search(r"\bBRA\b.*0x(\w+)", self.text)
        return int(found[1], 16) if found else None

    @property
    def reads_shared_memory(self):
        return bool(re.match(r"LDS\S* R\d", self.text))


def kernels(architecture, files="*"):
    return {
        text.split()[0]: [Instruction(int(at, 16), code) for at, code in re.findall(r"/\*(\w{4,5})\*/ +([^;]*);", text)]
        for text in dump("-sass", "-arch", architecture, files=files).split("Function :")[1:]
    }


def inner_loops(code):
    spans = [(jump.target, jump.address) for jump in code if jump.target is not None and jump.target < jump.address]
    for first, last in spans:
        if not any(first <= other[0] and other[1] <= last and other != (first, last) for other in spans):
            yield [instruction for instruction in code if first <= instruction.address <= last]


def copy_cost(code):
    """The instructions a byte of the loop that starts a batch of 16-byte copies. Dense and cropped tiles share it."""
    copies = ((sum("LDGSTS.E.BYPASS.128" in i.text for i in loop), len(loop)) for loop in inner_loops(code))
    count, length = max(copies)
    assert count == 8
    return length / (16 * count)


def full_round(loop):
    """The longest way round a loop that reads 16 values from shared memory with no branch between them."""
    index = {instruction.address: i for i, instruction in enumerate(loop)}

    @functools.cache
    def longest(i, reads):
        instruction = loop[i]
        reads += instruction.reads_shared_memory
        if i == len(loop) - 1:
            return 1 if reads == LEAVES else -len(loop)
        ways = [i + 1]
        if instruction.target is not None:
            if reads % LEAVES:
                return -len(loop)
            ways = ways[: instruction.text.startswith("@")] + [index[instruction.target]] * (
                instruction.target in index
            )
        return 1 + max(longest(way, reads) for way in ways)

    return longest(0, 0)


@each_architecture
def test_every_kernel_copies_16_bytes_at_a_time_and_has_no_atomics(architecture):
    found = kernels(architecture)
    assert len(found) == KERNEL_COUNT
    for code in found.values():
        assert copy_cost(code) < 1
        assert not any(re.search(r"\b(ATOM|ATOMG|ATOMS|RED|REDG)\b(?<!BAR\.RED)", i.text) for i in code)


@each_architecture
@pytest.mark.parametrize(
    ("element", "size", "limit"), [("elementIL8tr_dtype12Ef", 4, 2), ("8bfloat16", 2, 4), ("7float16", 2, 4)]
)
def test_the_main_loops_of_float_sums_take_few_instructions_a_byte(architecture, element, size, limit):
    """Rows, columns and vectors all run the same two loops. The dearest round is the one that carries the rescue."""
    (code,) = (code for name, code in kernels(architecture, "float_sums").items() if element in name)
    rounds = [full_round(loop) for loop in inner_loops(code) if sum(i.reads_shared_memory for i in loop) >= LEAVES]
    costs = sorted(length / (LEAVES * size) for length in rounds if length > 0)
    print(f"copy {copy_cost(code):.2f}, rounds {costs}")
    assert costs
    assert copy_cost(code) + costs[-1] <= limit


def test_every_float_operation_rounds_as_written():
    """An addition or multiplication with a rounding mode is one that the assembler may not fuse."""
    operations = set(re.findall(r"\b(?:add|sub|mul|div|fma|mad|rcp)\.[a-z.]*f(?:32|64)\b", dump("-ptx")))
    assert operations == {f"{name}.rn.f{bits}" for name in ("add", "mul", "div") for bits in (32, 64)}
    assert set(re.findall(r"\bmax\.[a-zA-Z.]*f32\b", dump("-ptx"))) == {"max.NaN.f32"}
