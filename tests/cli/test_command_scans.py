"""moving, cumsum and nancumsum."""

import numpy as np
import pandas as pd
import pytest
from command_line import MATRIX, npy, output, printed, refusal, result

TABLE = np.random.default_rng(0).normal(size=(40, 6))
HOLED = np.where(TABLE > 1, np.nan, TABLE)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("op", ["sum", "mean", "var", "std", "max", "min"])
def test_moving(op, order):
    ddof = ["--ddof", "1"] * (op in ("var", "std"))
    got = result("moving", op, "--window", "4", *ddof, input=npy(TABLE.copy(order)))
    np.testing.assert_allclose(got, getattr(pd.DataFrame(TABLE.T).rolling(4), op)().T, 1e-9)
    options = ["--window", "5", "--axis", "0", "--min-count", "2", "--center", *ddof]
    got = result("moving", "nan" + op, *options, input=npy(HOLED.copy(order)))
    np.testing.assert_allclose(got, getattr(pd.DataFrame(HOLED).rolling(5, 2, center=True), op)(), 1e-9)


@pytest.mark.parametrize(
    "words", ["moving mean --min-count 1", "rolling avg --min_periods=1", "Moving average --min_count 1 --centre"]
)
def test_windows_as_they_are_typed(words):
    assert printed(*words.split(), "x.npy", "--window", "2") == "[[0.0, 0.5, 1.5],\n [3.0, 3.5, 4.5]]"


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize("function", ["cumsum", "nancumsum"])
def test_cumsum(function, axis, order):
    options = ["--axis", str(axis)] * (axis is not None)
    for x in (HOLED, (TABLE * 30).astype(np.int8)):
        got = result(function, *options, input=npy(x.copy(order)))
        np.testing.assert_allclose(got, getattr(np, function)(x, axis), atol=1e-13, strict=True)


def test_only_a_npy_file_keeps_fortran_order():
    np.save("x.npy", np.asfortranarray(MATRIX))
    assert result("cumsum", "x.npy", "-a0").flags.f_contiguous
    assert printed("cumsum", "x.npy", "-a0") == "[[0.0, 1.0, 2.0],\n [3.0, 5.0, 7.0]]"
    output("cumsum", "x.npy", "-a0", "-o", "y.bin")
    assert np.fromfile("y.bin", np.float32).tolist() == [0, 1, 2, 3, 5, 7]


def test_cumsum_of_few_elements_and_with_a_cast():
    assert printed("cumsum", input=npy(np.array(3))) == "[3]"
    assert printed("cumsum", input=npy(np.zeros((0, 2)))) == "[]"
    assert printed("cumsum", "x.npy", "--cast", "uint8") == "[0, 1, 3, 6, 10, 15]"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("moving mean", "moving mean needs --window, as in --window 30"),
        ("moving --window 2", "moving needs an operator next"),
        ("moving median --window 2", "there is no moving median"),
        ("moving prod --window 2", "prod"),
        ("moving mean --window 0", "--window: 0 is not between 1 and"),
        ("moving mean --window 30d", "'30d' is not a whole number"),
        ("moving mean --window 2 --min-count 3", "--min-count: 3 is not between 0 and 2"),
        ("moving mean --window 2 --axes 0,1", "ax"),
        ("moving mean --window 2 --cast f64", "not for moving mean"),
        ("moving mean --window 2 --ddof 1", "not for moving mean"),
        ("mean --window 2", "--window is for moving OPERATOR, not for mean"),
        ("cumsum --center", "not for cumsum"),
        ("cumsum --keepdims", "not for cumsum"),
        ("cumsum --axes 0,1", "ax"),
        ("cumsum --axes 2", "axis 2 is out of range"),
    ],
)
def test_bad_usage(words, message):
    assert message in refusal(2, *words.split(), "x.npy")


def test_help_follows_either_word():
    assert printed("moving", "--help") == printed("moving", "mean", "-h") == printed("sum", "-h")
