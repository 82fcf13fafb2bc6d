"""--offset: data inside another file."""

import io
import tarfile
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from command_line import MATRIX, npy, printed, refusal, result


@pytest.mark.parametrize("through", ["file", "pipe"])
@pytest.mark.parametrize("rows", [2, 20_000], ids=["read", "mapped"])
@pytest.mark.parametrize("offset", [0, 3, 70_001, (2 << 20) + 5])
def test_raw_data_between_other_bytes(offset, rows, through):
    x = np.arange(rows * 3, dtype=np.int32).reshape(rows, 3)
    for shape, trailer in [(f"{rows}x3", b"the end"), ("-1x3", b"")]:
        contents = b"\xff" * offset + x.tobytes() + trailer
        Path("x.dat").write_bytes(contents)
        options = ["--offset", str(offset), "--dtype", "int32", "--shape", shape, "-a0"]
        got = result("sum", "x.dat", *options) if through == "file" else result("sum", *options, input=contents)
        np.testing.assert_array_equal(got, x.sum(0))


@pytest.mark.parametrize("offset", ["2880", "0xB40", "2_880", "2880 bytes"])
def test_the_image_in_a_fits_file(offset):
    fits.writeto("x.fits", MATRIX)
    assert printed("sum", "x.fits", "--offset", offset, "--dtype", ">f4", "--shape", "2x3", "-a1") == "[3.0, 12.0]"


def test_a_npy_file_in_an_archive():
    member = tarfile.TarInfo("x.npy")
    member.size = len(npy(MATRIX))
    with tarfile.open("x.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
        archive.addfile(member, io.BytesIO(npy(MATRIX)))
    assert printed("sum", "x.tar", "--offset", "512") == "15.0"


@pytest.mark.parametrize("size", [100, 100_000])
@pytest.mark.parametrize(
    ("status", "options", "message"),
    [
        (1, "--offset 1M --dtype u1 --shape 1", "bytes, but --offset says to skip 1048576"),
        (1, "--offset 8 --dtype u1 --shape {size}", "is truncated"),
        (
            1,
            "--offset 1 --dtype u2 --shape -1",
            "bytes after the offset, but uint16 of shape (-1,) needs a multiple of 2",
        ),
        (2, "--offset 8", "not a .npy file at that offset, and raw data needs --dtype and --shape"),
        (2, "--offset -1", "-1 is not between 0 and"),
        (2, "--offset 2,880", "is not a whole number of bytes"),
    ],
)
def test_refusals(status, options, message, size):
    Path("x.bin").write_bytes(bytes(size))
    arguments = options.format(size=size).split()
    assert message in refusal(status, "sum", "x.bin", *arguments)
    assert message in refusal(status, "sum", *arguments, input=bytes(size))
