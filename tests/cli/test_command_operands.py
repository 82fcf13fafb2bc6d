"""Weights, labels and fill values, and the small functions."""

from pathlib import Path

import numpy as np
import pytest
from command_line import npy, output, printed, refusal, result

RNG = np.random.default_rng(0)
CUBE = RNG.normal(size=(9, 8, 7))
HOLED = np.where(CUBE > 2, np.nan, CUBE)
STORAGE = {"C": np.asarray, "Fortran, swapped": lambda x: np.asfortranarray(x, x.dtype.newbyteorder())}


@pytest.mark.parametrize("store", STORAGE.values(), ids=STORAGE)
@pytest.mark.parametrize(
    ("axes", "shape"), [((0,), (9,)), ((-1,), (7,)), ((2, 1), (7, 8)), ((1,), (9, 8, 7)), (None, (9, 8, 7))]
)
def test_average(axes, shape, store):
    weights = RNG.random(shape)
    np.save("w.npy", store(weights))
    options = ["--weights", "w.npy", "--axes", str(axes or "all")]
    np.testing.assert_allclose(result("average", *options, input=npy(CUBE)), np.average(CUBE, axes, weights), 1e-11)
    expected = np.average(np.nan_to_num(HOLED), axes, weights) / np.average(~np.isnan(HOLED), axes, weights)
    np.testing.assert_allclose(result("nanaverage", *options, input=npy(store(HOLED))), expected, 1e-11)


def test_weights_broadcast_and_suit_sums():
    np.save("w.npy", np.array([[1], [10]], np.int8))
    assert printed("sum", "x.npy", "--weights", "w.npy") == "123.0"
    assert printed("sum", "x.npy", "--weights", "-", "-ka1", input=npy(np.arange(3))) == "[[5.0],\n [14.0]]"
    assert printed("average", "x.npy") == "2.5"


def test_weights_that_add_up_to_nothing():
    np.save("w.npy", [1.0, -1.0])
    assert "add up to 0" in refusal(1, "average", "x.npy", "--weights", "w.npy", "-a0")
    assert printed("nanaverage", "x.npy", "--weights", "w.npy", "-a0") == "[nan, nan, nan]"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # from NumPy, as some groups are all NaN
@pytest.mark.parametrize("store", STORAGE.values(), ids=STORAGE)
@pytest.mark.parametrize("op", ["sum", "nanmean", "nanstd", "max", "nanmedian"])
@pytest.mark.parametrize("axes", [(0,), (1,), (0, 2)])
def test_grouped(op, axes, store):
    shape = [HOLED.shape[axis] for axis in axes]
    labels = np.resize(np.array([2, 0, 1, -1, 0, 1, 2, 2], np.int16), shape)
    np.save("l.npy", store(labels))
    rows = np.moveaxis(HOLED, axes, range(len(axes)))
    expected = np.stack([getattr(np, op)(rows[labels == group], 0) for group in range(3)], axes[0])
    got = result("grouped", op, "--labels", "l.npy", "--axes", str(axes), input=npy(store(HOLED)))
    np.testing.assert_allclose(got, expected, 1e-11, strict=True)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("grouped sum --labels l.npy", [[3, 4, 5], [0, 1, 2]]),
        ("GroupBy sum --by cells.npy", [3, 12]),
        ("grouped sum --labels cells.npy --groups 3", [3, 12, 0]),
        ("grouped mean --labels cells.npy --groups 3", [1, 4, np.nan]),
        ("grouped mean --labels cells.npy --groups 3 --fill-value -1.5", [1, 4, -1.5]),
        ("grouped argmax --labels cells.npy --groups 3 --fill_value -1", [2, 5, -1]),
        ("grouped var --labels cells.npy --ddof 1", [1, 1]),
        ("grouped minmax --labels cells.npy", [[0, 3], [2, 5]]),
        ("grouped percentile -q 0,50,100 --labels cells.npy", [[0, 3], [1, 4], [2, 5]]),
    ],
)
def test_options_of_groups(words, expected):
    np.save("l.npy", [1, 0])
    np.save("cells.npy", [[False] * 3, [True] * 3])
    np.testing.assert_array_equal(result(*words.split(), "x.npy"), expected)


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [("float16", "np.nan"), ("float32", "-inf"), ("int8", "-128"), ("uint16", "65535"), ("bool", "1")],
)
def test_a_fill_value_takes_the_type_of_the_result(dtype, fill):
    np.save("l.npy", [1])
    got = result("grouped", "max", "--labels", "l.npy", "--fill-value", fill, input=npy(np.zeros(1, dtype)))
    np.testing.assert_array_equal(got, np.array([float(fill.removeprefix("np.")), 0], dtype), strict=True)


def test_the_small_functions():
    x = npy(np.array([[np.nan, np.nan], [7, -1]]))
    assert printed("nancount", "-a1", input=x) == "[0, 2]"
    assert printed("ptp", "-a1", input=x) == "[nan, 8.0]"
    assert printed("ptp", input=npy(np.array([-100, 100], np.int8))) == "200"
    assert printed("nanargmin", "-a1", "--fill-value", "-1", input=x) == "[-1, 1]"
    assert "--fill-value" in refusal(1, "nanargmin", "-a1", input=x)
    assert printed("vector_norm", "--cast", "f32", input=npy(np.full(4, 60000, np.float16))) == "120000.0"


@pytest.mark.parametrize(
    ("status", "words", "message"),
    [
        (1, "average --weights three.npy", "has shape (3,), but the input has shape (2, 3); name the --axes"),
        (1, "average --weights three.npy -a0", "and its reduced axes (2,)"),
        (1, "average --weights none.npy", "cannot open none.npy"),
        (1, "average --weights text.csv", "--weights: text.csv is not a .npy file; convert text with"),
        (1, "average --weights short.npy", "short.npy is truncated"),
        (2, "average --weights three.npy -a7", "axis 7 is out of range"),
        (2, "max --weights three.npy", "--weights is for average, mean, sum and their nan forms, not for max"),
        (2, "average --weights three.npy -a1 --trace ./three.npy", "is the file of --weights"),
        (1, "grouped sum --labels three.npy", "(2,); name the --axes that the labels lie along"),
        (1, "grouped sum --labels x.npy", "x.npy holds float32, but labels are whole numbers"),
        (1, "grouped sum --labels three.npy -a1 --groups 7", "7"),
        (1, "grouped argmax --labels three.npy -a1", "group 1"),
        (2, "grouped sum --labels three.npy -a1,1", "named twice"),
        (2, "grouped sum --labels three.npy --groups -1", "-1 is not between 0 and"),
        (2, "grouped sum --labels three.npy -k", "--keepdims is for"),
        (2, "grouped sum --labels three.npy --weights three.npy", "not for grouped sum"),
        (2, "grouped sum --labels three.npy -a1 --fill-value none", "'none' is not a number"),
        (2, "grouped any --labels three.npy -a1 --fill-value 2", "for a result of bool: 2 is not between 0 and 1"),
        (2, "nanargmax --fill-value nan", "for a result of int64: 'nan' is not a whole number"),
        (2, "grouped sum", "grouped sum needs --labels"),
        (2, "grouped", "grouped needs an operator next"),
        (2, "grouped cumsum", "there is no grouped cumsum"),
        (2, "sum --labels three.npy", "--labels is for grouped OPERATOR, not for sum"),
        (2, "sum --fill-value 0", "not for sum"),
    ],
)
def test_refusals_leave_the_output_alone(status, words, message):
    np.save("three.npy", [0, 7, 0])
    Path("text.csv").write_text("1,2,3\n")
    Path("short.npy").write_bytes(npy(np.ones(3))[:-1])
    Path("y.npy").write_bytes(b"old")
    assert message in refusal(status, *words.split(), "x.npy", "-o", "y.npy")
    assert Path("y.npy").read_bytes() == b"old"


def test_only_one_file_is_standard_input():
    assert "cannot both be standard input" in refusal(2, "average", "--weights", "-")


def test_the_output_may_be_the_weights():
    np.save("w.npy", [1.0, 3.0])
    output("average", "x.npy", "--weights", "w.npy", "-a0", "-o", "w.npy")
    assert np.load("w.npy").tolist() == [2.25, 3.25, 4.25]
