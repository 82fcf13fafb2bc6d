"""An output's name chooses its format, and an input of another format is called what it is."""

import bz2
import io
import lzma
import os
import pickle
import tarfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io.wavfile
from command_line import MATRIX, npy, npy_claiming, output, printed, refusal


@pytest.mark.parametrize(
    ("name", "arguments", "contents"),
    [
        ("y.csv", "max --axes ()", b"0.0,1.0,2.0\n3.0,4.0,5.0\n"),
        ("Y.CSV", "sum --axes 1", b"3.0\n12.0\n"),
        ("y.npy.csv", "sum", b"15.0\n"),
        ("y.csv", "all --axes 0 --keepdims", b"0,1,1\n"),
        ("y.tsv", "minmax --axes 0", b"0.0\t1.0\t2.0\n3.0\t4.0\t5.0\n"),
        ("y.txt", "argmax --axes 0 --keepdims", b"1 1 1\n"),
        ("y.bin", "sum --axes 0", MATRIX.sum(0).tobytes()),
        ("y.raw", "max --axes ()", MATRIX.tobytes()),
        *[(name, "sum --axes 0", npy(MATRIX.sum(0))) for name in ["y", "y.csv.tmp", "y.cs", "y.", "a.csv/y"]],
    ],
)
def test_the_name_chooses_the_format(name, arguments, contents):
    os.mkdir("a.csv")
    assert output(*arguments.split(), "x.npy", "-o", name) == b""
    assert Path(name).read_bytes() == contents


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i8", "u8", "?"])
def test_a_long_table_reads_back_exactly(dtype):
    x = np.random.default_rng(0).integers(0, 2 if dtype == "?" else 256, (300, 800), np.uint8).view(dtype)
    output("max", "--axes", "()", "-o", "y.csv", input=npy(np.asfortranarray(x)))
    np.testing.assert_array_equal(np.loadtxt("y.csv", dtype, delimiter=","), x, strict=True)


@pytest.mark.parametrize("name", ["y.csv", "y.bin"])
def test_no_values_make_an_empty_file(name):
    output("sum", "--axes", "()", "-o", name, input=npy_claiming((2**50, 0)))
    assert Path(name).read_bytes() == b""


@pytest.mark.parametrize(("name", "value"), [("y.bin", np.float64(1).tobytes()), ("y.csv", b"1.0\n")])
def test_a_result_that_is_large_enough_to_map(name, value):
    output("prod", "--axes", "0", "-o", name, input=npy(np.zeros((0, 1 << 23))))
    assert Path(name).read_bytes() == value * (1 << 23)
    os.remove(name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o y.npz", "'y.npz' promises a zip archive"),
        ("-o y.npy.gz", "promises a gzip file"),
        ("-o y.json", "promises JSON"),
        ("-o y.FITS", "promises a FITS file"),
        ("-o y.dat", "end the name in .npy, .csv"),
        ("--axes 0 --keepdims -o y.csv", "at most 2 axes, but the result has shape (2, 1, 3)"),
        ("--trace y.csv", "a trace is JSON"),
        ("--trace y.npy", "a trace is JSON"),
    ],
)
def test_a_name_that_would_mislead_is_refused(options, message):
    name = Path(options.split()[-1])
    name.write_bytes(b"old")
    assert message in refusal(2, "minmax", "x.npy", *options.split())
    assert name.read_bytes() == b"old"
    assert set(os.listdir()) == {"x.npy", name.name}


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def write_tar(file):
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("x.npy"))


FITS_CARDS = [f"{key:8}= {value:>20}" for key, value in [("SIMPLE", "T"), ("BITPIX", -32), ("NAXIS", 1), ("NAXIS1", 6)]]
FITS = "".join(card.ljust(80) for card in [*FITS_CARDS, "END"]).ljust(2880).encode()
FITS += MATRIX.astype(">f4").tobytes().ljust(2880, b"\0")
FOREIGN = {
    "a FITS file": FITS,
    "a netCDF file": b"CDF\x01" + bytes(28),
    "a MATLAB file": written(lambda file: scipy.io.savemat(file, {"x": MATRIX})),
    "a WAV sound": written(lambda file: scipy.io.wavfile.write(file, 8000, MATRIX)),
    "a tar archive": written(write_tar),
    "a bzip2 file": bz2.compress(npy(MATRIX)),
    "an xz file": lzma.compress(npy(MATRIX)),
    "a Python pickle": pickle.dumps(MATRIX),
    "a safetensors file": b'\x13\0\0\0\0\0\0\0{"__metadata__":{}}',
    "a DICOM file": bytes(128) + b"DICM",
    "a TIFF image": b"II*\0\x08\0\0\0",
}


@pytest.mark.parametrize("name", FOREIGN)
def test_a_foreign_format_is_named(name):
    Path("input").write_bytes(FOREIGN[name])
    assert f"input is {name}, not a .npy file" in refusal(1, "sum", "input")
    assert f"is {name}" in refusal(1, "sum", "--dtype", "f4", input=FOREIGN[name])


def test_binary_data_after_a_long_header_is_not_text():
    assert "text" not in refusal(1, "sum", input=b"a header\n" * 1000 + MATRIX.tobytes())


@pytest.mark.parametrize(("name", "contents", "format"), [("x.fits", FITS, "a FITS file"), ("x.csv", b"1,2\n", "CSV")])
def test_a_foreign_file_is_not_taken_for_raw_data(name, contents, format):
    raw = ["--dtype", "uint8", "--shape", "-1"]
    Path(name).write_bytes(contents)
    assert format in refusal(1, "sum", name, *raw)
    with open(name) as file:
        assert printed("sum", *raw, stdin=file) == str(sum(contents))
    # Neither the bytes nor the name alone are enough.
    Path("x.bin").write_bytes(contents)
    assert printed("sum", "x.bin", *raw) == str(sum(contents))
    Path(name).write_bytes(bytes([1, 2]))
    assert printed("sum", name, *raw) == "3"
