"""The operators beyond the basic seven, their options, and pairs."""

from pathlib import Path

import numpy as np
import pytest
from command_line import MATRIX, npy, printed, refusal, result

X = np.random.default_rng(0).integers(-4, 5, (5, 6, 7)).astype(np.float64)
GAPPY = np.where(X == 3, np.nan, X)
WITH_NAN_FORMS = ["sum", "mean", "max", "min", "prod", "var", "std", "argmax", "argmin"]


def assert_close(got, expected):
    np.testing.assert_allclose(got, expected, 1e-14, strict=True)


@pytest.mark.parametrize("op", [*WITH_NAN_FORMS, *("nan" + op for op in WITH_NAN_FORMS), "count_nonzero"])
def test_operators(op):
    for x in (np.asfortranarray(GAPPY), X.astype(">i2")):
        assert_close(result(op, "--axes", "1", input=npy(x)), getattr(np, op)(x, axis=1))


def test_logsumexp():
    assert_close(result("logsumexp", "--axes", "0,2", input=npy(X)), np.logaddexp.reduce(X, axis=(0, 2)))


@pytest.mark.parametrize(("text", "ddof"), [("1", 1), ("0.5", 0.5), ("-2", -2), (" \u22121.0", -1), (".5e1", 5)])
@pytest.mark.parametrize("option", ["--ddof", "--correction"])
def test_ddof(option, text, ddof):
    assert_close(result("nanstd", option, text, input=npy(GAPPY))[()], np.nanstd(GAPPY, ddof=ddof))


@pytest.mark.parametrize(
    ("text", "order"),
    [("0", 0), ("1", 1), ("L1", 1), ("2.0", 2), ("inf", np.inf), ("np.inf", np.inf), ("-Infinity", -np.inf)],
)
def test_ord(text, order):
    expected = np.linalg.vector_norm(X, axis=1, ord=order)
    assert_close(result("vector_norm", "--ord", text, "-a", "1", input=npy(X)), expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("var", "--ddof", "one"), "'one' is not a finite number"),
        (("var", "--ddof", "0,5"), "'0,5' is not a finite number"),
        (("var", "--ddof", "nan"), "'nan' is not a finite number"),
        (("var", "--ddof", "+-1"), "'+-1' is not a finite number"),
        (("var", "--ddof", ""), "'' is not a finite number"),
        (("norm", "--ord", "3"), "'3' is not 0, 1, 2, inf or -inf"),
        (("norm", "--ord", "fro"), "'fro' is not 0, 1, 2, inf or -inf"),
        (("mean", "--ddof", "0"), "not for mean"),
        (("sum", "--ord", "2"), "not for sum"),
    ],
)
def test_bad_options(arguments, message):
    assert message in refusal(2, *arguments, input=npy(X))


def test_pairs_print_with_labels():
    assert printed("minmax", input=npy(MATRIX)) == "min: 0.0\nmax: 5.0"
    assert printed("mean_var", "-a", "0", input=npy(MATRIX)) == "mean:\n[1.5, 2.5, 3.5]\nvar:\n[2.25, 2.25, 2.25]"
    assert printed("minmax", "-a", "1", input=npy(MATRIX[:0])) == "min:\n[]\nmax:\n[]"


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axes", [(0, 1, 2), (1,), ()])
def test_pairs_are_saved_along_a_first_axis(axes, keepdims):
    options = ["--axes", str(axes)] + ["--keepdims"] * keepdims
    for op, halves in (("minmax", (np.min, np.max)), ("mean_var", (np.mean, np.var))):
        expected = np.stack([half(X, axes, keepdims=keepdims) for half in halves])
        assert_close(result(op, *options, input=npy(X)), expected)


def test_a_pair_has_no_room_at_the_highest_rank():
    x = npy(np.ones((1,) * 64))
    assert result("minmax", "-a", "0", input=x).ndim == 64
    assert "one more axis" in refusal(2, "minmax", "-k", input=x)


def test_a_slice_with_no_index_fails_and_keeps_the_output():
    Path("out.npy").write_text("before")
    x = npy(np.array([[1, 2], [np.nan, np.nan]]))
    assert "slice 1 holds only NaNs" in refusal(1, "nanargmax", "-a", "1", "-o", "out.npy", input=x)
    assert Path("out.npy").read_text() == "before"
    assert "size 0" in refusal(1, "argmin", input=npy(np.ones(0)))


def test_a_cast_widens_a_norm():
    x = npy(np.full(4, 60000, np.float16))
    assert_close(result("vector_norm", "--cast", "float32", input=x), np.array(120000, np.float32))
    assert "needs a float type" in refusal(2, "vector_norm", "--cast", "int32", input=x)
