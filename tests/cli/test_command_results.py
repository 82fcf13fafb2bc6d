"""Every file that NumPy writes gives NumPy's answer."""

import os
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from command_line import MATRIX, npy, npy_from_text, only_line, output, printed, result, run

OPERATORS = ["sum", "mean", "max", "min", "prod", "any", "all"]
DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]


def assert_same(got, expected):
    np.testing.assert_array_equal(got, expected, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("op", OPERATORS)
def test_operators_and_types(op, dtype):
    # Every sum, product and mean of four such values is exact in every type.
    x = np.random.default_rng(0).integers(0 if dtype[0] in "?u" else -3, 4, (2, 17, 2)).astype(dtype)
    swapped_fortran = np.asfortranarray(x.astype(x.dtype.newbyteorder()))
    for saved in (x, swapped_fortran):
        assert_same(result(op, "--axes", "0,2", input=npy(saved)), getattr(np, op)(x, axis=(0, 2)))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_versions(version):
    assert printed("sum", input=npy(MATRIX, version)) == "15.0"


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((), None),
        ((0,), None),
        ((3, 0, 2), (1,)),
        ((3, 0, 2), (0,)),
        ((2, 3, 4), None),
        ((2, 3, 4), ()),
        ((2, 3, 4), (-1, 0)),
        ((2, *[1] * 62, 3), (0, 40)),
        ((300, 7, 100), (1,)),
    ],
)
def test_shapes(shape, axes, order, keepdims):
    x = np.array(np.random.default_rng(1).integers(-99, 99, shape), order=order)
    np.save("x.npy", x)
    options = ["--axes", str(axes)] * (axes is not None) + ["--keepdims"] * keepdims
    assert printed("sum", "x.npy", *options, "-o", "y.npy") == ""
    assert_same(np.load("y.npy"), np.sum(x, axis=axes, keepdims=keepdims))
    assert np.load("y.npy", mmap_mode="r").offset % 64 == 0


@pytest.mark.parametrize("order", "<>")
def test_bfloat16(order):
    x = MATRIX.astype(ml_dtypes.bfloat16)
    saved = npy(x) if order == "<" else npy(x.view("u2").astype(">u2")).replace(b">u2", b">V2")
    assert output("sum", "--dtype", "bfloat16", "--axes", "1", "-o", "-", input=saved) == npy(x.sum(axis=1))


@pytest.mark.parametrize(
    "dictionary",
    [
        "{'descr':'<f4','fortran_order':False,'shape':(2,3)}",
        '{"shape": (2, 3,), "descr": "f4", "fortran_order": False}\r\n',
        "{'descr': '=f4', 'fortran_order': False, 'shape': (2L, 3L), }  \n",
        "{ 'descr' : 'float32' ,\n\t'fortran_order' : False , 'shape' : ( 2 , 3 ) }" + " " * 60000,
    ],
    ids=["unaligned", "reordered", "python2", "spacious"],
)
def test_headers_of_other_writers(dictionary):
    assert printed("sum", "--axes", "1", input=npy_from_text(dictionary, MATRIX.tobytes())) == "[3.0, 12.0]"


def test_later_arrays_draw_a_warning():
    done = run("sum", input=npy(MATRIX) + npy(MATRIX))
    assert (done.returncode, done.stdout) == (0, b"15.0\n")
    assert "goes on after its first array" in only_line(done.stderr)


@pytest.mark.parametrize("count", [5, 500_000])
def test_standard_input(count):
    x = np.arange(count)
    assert printed("sum", input=npy(x)) == printed("sum", "-", input=npy(x)) == str(x.sum())
    assert printed("sum", "/dev/stdin", input=npy(x)) == str(x.sum())
    Path("after_title").write_bytes(b"title" + npy(x))
    with open("after_title", "rb") as file:
        os.lseek(file.fileno(), 5, os.SEEK_SET)
        assert printed("sum", stdin=file) == str(x.sum())


@pytest.mark.parametrize("shape", ["400x300", "-1x300", "400,-1"])
@pytest.mark.parametrize("dtype", ["int16", ">i2"])
def test_raw(shape, dtype):
    x = np.random.default_rng(2).integers(-999, 999, (400, 300)).astype(dtype)
    x.tofile("x.bin")
    options = ["--dtype", dtype, "--shape", shape, "--axes", "0"]
    assert_same(result("sum", "x.bin", *options), x.sum(axis=0))
    assert_same(result("sum", *options, input=x.tobytes()), x.sum(axis=0))


def test_empty_raw_file():
    assert printed("sum", "--dtype", "f32", "--shape", "0x3", "--axes", "0", input=b"") == "[0.0, 0.0, 0.0]"


def test_threads_change_no_bit():
    x = np.random.default_rng(3).standard_normal((3000, 700), np.float32)
    np.save("x.npy", x)
    sums = [result("sum", "x.npy", "--axes", "0", "--threads", threads) for threads in ("1", "2", "7")]
    assert len({each.tobytes() for each in sums}) == 1
    np.testing.assert_allclose(sums[0], x.sum(axis=0, dtype=np.float64), atol=1e-4)


def test_large_result():
    x = np.random.default_rng(4).integers(0, 256, (2, 9 << 20), np.uint8)
    np.save("x.npy", x)
    output("sum", "x.npy", "--axes", "0", "-o", "x.npy")
    assert np.array_equal(np.load("x.npy"), x.sum(axis=0))
    os.remove("x.npy")
