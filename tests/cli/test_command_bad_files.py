"""A file that cannot be read gets one line that names the cause, and status 1."""

import gzip
import io
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from command_line import MATRIX, npy, npy_claiming, npy_from_text, refusal


def npz():
    file = io.BytesIO()
    np.savez(file, x=MATRIX)
    return file.getvalue()


BAD_FILES = {
    "is empty": b"",
    "zip archive": npz(),
    "gzip": gzip.compress(npy(MATRIX)),
    "looks like text": b"1,2,3\r\n4,5,6\r\n",
    "like text, not": "温度,2\r\n".encode("utf-8-sig"),
    "UTF-16 text": "1,2\r\n".encode("utf-16"),
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\n",
    "give both --dtype and --shape": MATRIX.tobytes(),
    "complex numbers of type '<c8'": npy(MATRIX.astype("c8")),
    "floats of type '<f16'": npy_claiming((1,), "<f16") + bytes(16),
    "pickled Python objects": npy(MATRIX.astype(object)),
    "strings": npy(np.array(["one"])),
    "dates or times": npy(MATRIX.astype("i8").astype("M8[ns]")),
    "structured records": npy(np.zeros(2, "f4,i4")),
    "add --dtype bfloat16": npy(MATRIX.astype(ml_dtypes.bfloat16)),
    "version 4.0": b"\x93NUMPY\x04\x00" + npy(MATRIX)[8:],
    "header of 4294967295 bytes": b"\x93NUMPY\x02\x00\xff\xff\xff\xff{",
    "needs 24 bytes of data, but there are 23": npy(MATRIX)[:-1],
    "needs 4000000000000000 bytes": npy_claiming((10**15,)) + bytes(200_000),
    "too large for any file": npy_claiming((2**32, 2**32)),
    "(0, 4611686018427387904, 4) is too large": npy_claiming((0, 2**62, 4)),
    "too large for 64 bits": npy_claiming((2**64 + 1,)),
    "a size of 0 or more": npy_claiming((-1,)),
    "more than 64 axes": npy_claiming((1,) * 65),
    "'shape' is missing": npy_from_text("{'descr': '<f4', 'fortran_order': False}"),
    "'descr' is unknown or repeated": npy_from_text("{'descr': '<f4', 'descr': '<f8'}"),
    "True or False": npy_from_text("{'fortran_order': 1}"),
    "a closing quote": npy_from_text("{'descr': '\x1b[2J'}"),
    "only spaces": npy(MATRIX).replace(b" \n", b"x\n"),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_bad_file(message):
    Path("bad").write_bytes(BAD_FILES[message])
    line = refusal(1, "sum", "bad")
    assert line.startswith("tilereduce: bad")
    assert message in line
    assert message in refusal(1, "sum", input=BAD_FILES[message])


@pytest.mark.parametrize("length", [6, 7, 9, 11, 12, 64, 127, 128, 129])
def test_truncated(length):
    assert "is truncated" in refusal(1, "sum", input=npy(MATRIX)[:length])


@pytest.mark.parametrize(
    ("path", "message"),
    [("absent.npy", "No such file"), (".", "Is a directory"), ("/dev/zero", "not a .npy file"), ("a\nb", r"a\x0ab")],
)
def test_bad_path(path, message):
    assert message in refusal(1, "sum", path)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ("7", "needs 28 bytes of data, but there are 24"),
        ("5", "needs 20 bytes, but there are 24"),
        ("-1x4", "a multiple of 16"),
        ("-1x0", "cannot be worked out"),
    ],
)
def test_raw_file_of_another_size(shape, message):
    MATRIX.tofile("x.bin")
    assert message in refusal(1, "sum", "x.bin", "--dtype", "f32", "--shape", shape).replace("at least ", "")


def test_options_that_contradict_the_header():
    assert "holds float32, but --dtype says int32" in refusal(1, "sum", "x.npy", "--dtype", "int32")
    assert "has shape (2, 3), but --shape says (3, 2)" in refusal(1, "sum", "x.npy", "--shape", "3x2")


def test_maximum_of_nothing():
    assert "axis 0 has size 0" in refusal(1, "max", input=npy(np.zeros((0, 3))))
