"""median, quantile, percentile and their nan forms."""

import numpy as np
import pytest
from command_line import npy, printed, refusal, result

CUBE = np.random.default_rng(0).normal(size=(9, 8, 7))
HOLED = np.where(CUBE > 1, np.nan, CUBE)


@pytest.mark.parametrize("axes", [(0,), (-1,), (2, 0), (0, 1, 2)])
@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("x", [CUBE, np.asfortranarray(HOLED).astype(">f8")], ids=["plain", "nan, swapped, Fortran"])
def test_against_numpy(x, axes, keepdims):
    options = ["--axes", str(axes), *["--keepdims"] * keepdims]
    for name, q in [("median", None), ("quantile", 0.3), ("quantile", [0.9, 0.1]), ("percentile", [25])]:
        for function in (name, "nan" + name):
            got = result(function, *options, *["-q", str(q)] * (q is not None), input=npy(x))
            expected = getattr(np, function)(x, *[q] * (q is not None), axis=axes, keepdims=keepdims)
            np.testing.assert_allclose(got, expected, rtol=1e-13, strict=True)


@pytest.mark.parametrize("method", ["lower", "nearest", "Midpoint", "median-unbiased", "inverted_cdf"])
def test_methods(method):
    x = (CUBE * 100).astype(np.int16)
    expected = np.quantile(x, [0.2, 0.7], 1, method=method.lower().replace("-", "_"))
    got = result("quantile", "-q0.2,0.7", "-a1", "--method", method, input=npy(x))
    np.testing.assert_allclose(got, expected, rtol=1e-13, strict=True)


def test_the_result_has_the_type_of_a_float_input():
    assert result("quantile", "x.npy", "-q", "0.1,0.9").dtype == np.float32


@pytest.mark.parametrize(
    "q", ["0.2,0.8", ".2 .8", "0.2, 0.8,", "[0.2, 0.8]", "(2e-1;8e-1)", "20%,80%", "20 % 80 %", "0.2\uff0c80%\r\n"]
)
def test_lists_as_they_are_typed(q):
    assert printed("quantile", "x.npy", "-q", q) == "[1.0, 4.0]"


@pytest.mark.parametrize("words", ["percentile -q 20", "percentile --q=20%", "np.Quantile -q 20%", "nan_quantile -q.2"])
def test_one_quantile_has_no_axis(words):
    assert printed(*words.split(), "x.npy") == "1.0"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("quantile", "quantile needs -q, as in -q 0.9"),
        ("nanpercentile", "nanpercentile needs -q, as in -q 90"),
        ("median -q 0.5", "-q is for quantile, percentile and their nan forms, not for median"),
        ("quantile -q 90", "90 in '90' is not between 0 and 1; write a fraction as 0.5, or a percentage as 50%"),
        ("quantile -q 0,5", "5 in '0,5' is not between 0 and 1"),
        ("quantile -q -0.1", "-0.1 in"),
        ("quantile -q nan", "nan in"),
        ("percentile -q 101", "101 in '101' is not between 0 and 100"),
        *[(f"quantile -q {q}", f"'{q}' is not a list") for q in ["[]", "half", "0.1,,0.2", "[0.5", "0.1.2", "1/2"]],
        ("quantile -q 0.1 0.9", "write a list without spaces"),
        ("quantile -q " + "0," * 10002, "more than 10001"),
        ("median --method best", "'best' is not a method; choose from linear, inverted_cdf"),
        ("median --cast float32", "not for median"),
        ("median --ddof 1", "not for median"),
        ("median --axes 2", "axis 2 is out of range"),
        ("median --device cuda", "not on --device cuda"),
        ("median --timeline", "--timeline cannot show quantiles"),
        ("sum --method lower", "not for sum"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_usage(words, message):
    function, *options = words.split()
    assert message in refusal(2, function, "x.npy", *options)


def test_no_elements():
    assert printed("median", input=npy(np.zeros(0))) == "nan"
    assert printed("nanmedian", input=npy(np.full(3, np.nan))) == "nan"
    refusal(1, "median", "--method", "lower", input=npy(np.zeros(0, int)))


def test_a_list_needs_room_for_its_axis():
    assert "needs one more axis" in refusal(2, "quantile", "-k", "-q", "[1]", input=npy(np.ones((1,) * 64)))
