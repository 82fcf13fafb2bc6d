"""Types as NumPy spells them, and --cast."""

import string
import warnings
from contextlib import suppress

import numpy as np
import pytest
from command_line import npy, npy_claiming, on_terminal, printed, refusal, result

AMBIGUOUS = {"float", "int", "uint", "byte", "i8", "u8"}
CODES = [*string.ascii_letters, "?", *(kind + size for kind in "biufU" for size in "1248")]
NAMES = [name for name, scalar in np.sctypeDict.items() if scalar.__module__ == "numpy"]  # ml_dtypes adds others


def numpy_type(spelling):
    """The type that NumPy reads, if it is one of ours."""
    with warnings.catch_warnings(action="ignore"), suppress(TypeError):
        dtype = np.dtype(spelling)
        return dtype if dtype.kind in "biuf" and dtype.itemsize <= 8 else None


def assert_reads(dtype, *options, header=b""):
    x = np.array([0, 1, -2]).astype(dtype)
    got = result("max", "--axes", "()", *options, input=header + x.tobytes())
    np.testing.assert_array_equal(got, x.astype(dtype.newbyteorder("=")), strict=True)


@pytest.mark.parametrize("mark", ["", "<", ">", "=", "|"])
def test_headers_mean_what_they_mean_to_numpy(mark):
    for spelling in (mark + word for word in [*CODES, *NAMES]):
        header = npy_claiming((3,), spelling)
        if (dtype := numpy_type(spelling)) is not None:
            assert_reads(dtype, header=header)
        else:
            assert "not supported" in refusal(1, "max", input=header + bytes(48)), spelling


@pytest.mark.parametrize("mark", ["", "<", ">", "=", "|"])
def test_options_mean_what_they_mean_to_numpy(mark):
    for spelling in (mark + word for word in [*CODES, *NAMES]):
        if spelling in AMBIGUOUS:
            assert "ambiguous" in refusal(2, "max", "--dtype", spelling)
        elif (dtype := numpy_type(spelling)) is not None:
            assert_reads(dtype, "--dtype", spelling, "--shape", "3")
        elif mark or len(spelling) == 1:  # a bare word may be in any case
            assert "not a supported type" in refusal(2, "max", "--dtype", spelling), spelling


@pytest.mark.parametrize("name", ["byte", "uint", "int_", "intc", "ulonglong"])
def test_numpys_own_names_are_not_ambiguous(name):
    assert_reads(np.dtype(name), "--dtype", f"np.{name}", "--shape", "3")


def test_cast_widens_a_float16_sum():
    np.save("x.npy", np.ones(70_001, np.float16))
    assert printed("sum", "x.npy") == "inf"
    assert printed("sum", "x.npy", "--cast", "float32") == "70001.0"
    assert on_terminal("sum", "x.npy", "--cast", "float32") == (0, "70001.0\n")
    status, shown = on_terminal("sum", "x.npy")
    assert (status, shown.splitlines()[-1]) == (0, "inf")
    assert "--cast float32 widens it" in shown
    assert on_terminal("mean", "x.npy") == (0, "1.0\n")
    assert "to convert, use --cast" in refusal(1, "sum", "x.npy", "--dtype", "float32")


@pytest.mark.parametrize("op", ["sum", "nansum", "prod", "mean", "var", "nanstd"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_cast_is_numpys_dtype(op, dtype):
    x = np.array([[60_000, 64], [30_016, -1024]], ">f2")
    expected = getattr(np, op)(x.astype(dtype), axis=0)
    np.testing.assert_array_equal(result(op, "--axes", "0", "--cast", dtype, input=npy(x)), expected, strict=True)


@pytest.mark.parametrize(
    ("op", "dtype", "message"),
    [("max", "f4", "max takes no type"), ("var", "int32", "needs a float type"), ("sum", "c8", "--cast: 'c8' is not")],
)
def test_a_cast_that_cannot_be(op, dtype, message):
    assert message in refusal(2, op, "x.npy", "--cast", dtype)
