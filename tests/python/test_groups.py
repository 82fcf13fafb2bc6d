"""tilereduce.grouped on arrays in memory. tests/engine/test_groups.c tries every operator, type and layout."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import order_grouped
import tilereduce
from support import AVAILABLE_ISAS, FLOATS, assert_same, outputs, scatter
from tilereduce import _tables, grouped

OPERATORS = list(_tables.OPERATORS)
ORDERED = {
    "sum": order_grouped.ordered_sum,
    "mean": order_grouped.ordered_mean,
    "prod": order_grouped.ordered_prod,
    "var": order_grouped.ordered_var,
    "std": partial(order_grouped.ordered_var, root=True),
}


def draw_labels(rng, pattern, length, groups):
    """None is empty, if there are positions enough."""
    if pattern == "cyclic":
        return np.arange(length) // max(1, min(30, length // groups)) % groups
    labels = rng.permutation(np.concatenate([np.arange(groups), rng.integers(-1, groups, max(0, length - groups))]))
    return np.sort(labels[:length]) if pattern == "runs" else labels[:length]


@pytest.mark.parametrize("pattern", ["runs", "cyclic", "random"])
@pytest.mark.parametrize("op", [*ORDERED, *(f"nan{name}" for name in ORDERED)])
def test_bits_are_those_of_the_definition(op, pattern):
    rng = np.random.default_rng(len(op))
    for dtype in FLOATS:
        for length, groups, slices in [(50, 7, 19), (9001, 3, 3), (140_000, 2, 1)][: 1 + dtype.itemsize // 4]:
            labels = draw_labels(rng, pattern, length, groups)
            x = rng.standard_normal((slices, length))
            x = (np.exp(x / 300) if op.endswith("prod") else x + 0.5).astype(dtype)
            x[rng.random(x.shape) < 0.1 * op.startswith("nan")] = np.nan
            definition = partial(ORDERED[op.removeprefix("nan")], skip_nan=op.startswith("nan"))
            expected = np.stack([definition(row, labels, groups) for row in x])
            for isa in AVAILABLE_ISAS:
                tilereduce.set_isa(isa)
                tilereduce.set_num_threads(int(rng.integers(1, 5)))
                assert_same(grouped(op, scatter(x, rng), labels, 1), expected)
            assert_same(grouped(op, np.ascontiguousarray(x.T), labels), expected.T)


@settings(max_examples=400)
@given(
    st.sampled_from([*OPERATORS, "median", "nanquantile"]),
    st.sampled_from([np.float32, np.float64]),
    st.sampled_from(["runs", "cyclic", "random"]),
    st.sampled_from([(40, 5, 1), (300, 7, 33), (5000, 2, 3), (3000, 900, 9), (64, 4, 600)]),
    st.lists(st.sampled_from([np.inf, -np.inf, np.nan, 1e30, -1e30, 1e-30, 3e38]), min_size=1, max_size=5),
    st.integers(0, 1 << 32),
)
def test_planted_values_change_no_bit_outside_their_group(op, dtype, pattern, sizes, planted, seed):
    rng = np.random.default_rng(seed)
    length, groups, slices = sizes
    labels = draw_labels(rng, pattern, length, groups)
    x = np.asarray(rng.standard_normal((length, slices)) + rng.choice([0, 1000]), dtype, order=rng.choice(["C", "F"]))
    keywords = {"q": [0.3, 0.9]} if "quantile" in op else {}
    before = grouped(op, x, labels, fill_value=0, **keywords)
    untouched = np.ones((groups + 1, slices), bool)  # The last row is for the label -1.
    for value in planted:
        position, column = rng.integers(length), rng.integers(slices)
        x[position, column] = value
        untouched[labels[position], column] = False
    for old, new in zip(outputs(before), outputs(grouped(op, x, labels, fill_value=0, **keywords)), strict=True):
        assert old[..., untouched[:-1]].tobytes() == new[..., untouched[:-1]].tobytes()


def test_the_cases_that_peers_get_wrong():
    assert grouped("mean", np.full(3_000_000, 290.1, np.float32), np.zeros(3_000_000, np.int8)) == np.float32(290.1)
    assert grouped("std", 1e9 + np.arange(4), [0, 0, 0, 0]) == np.sqrt(1.25)


def test_a_large_term_does_not_swallow_the_small_ones():
    x = np.full(2**20 + 1, 2.0**-53)
    x[0] = 1
    assert grouped("sum", x, np.zeros(len(x), int), groups=100_000)[0] == 1 + 2.0**-33


@pytest.mark.parametrize("groups", [2, 200_000])
def test_overflow_on_the_way_is_rescued(groups):
    labels = [0, groups - 1, 0, groups - 1, 0]
    assert grouped("mean", np.float32([2.0**127, 1, 2.0**127, 2, 2.0**127]), labels)[[0, -1]].tolist() == [
        2.0**127,
        1.5,
    ]
    assert grouped("sum", [1e308, 1, 1e308, 2, -1e308], labels)[[0, -1]].tolist() == [1e308, 3]
    assert grouped("prod", [2.0**900, 3, 2.0**900, 2, 2.0**-1000], labels)[[0, -1]].tolist() == [2.0**800, 6]
    assert grouped("std", [0, 2.0**1000, 0, -(2.0**1000), 0], labels)[[0, -1]].tolist() == [0, 2.0**1000]
    assert grouped("vector_norm", np.float32([3, 0, 4, 1, 0]) * 2.0**-100, labels)[0] == 5 * 2.0**-100


@pytest.mark.parametrize("pattern", ["runs", "random"])
@pytest.mark.parametrize(("slices", "order"), [(1, "C"), (3, "C"), (17, "C"), (5, "F")])
def test_very_many_groups(pattern, slices, order):
    rng = np.random.default_rng(2)
    groups = 1_000_000 if slices == 1 else 150_000
    labels = draw_labels(rng, pattern, 2 * groups, groups)
    x = np.asarray(rng.integers(-99, 99, (len(labels), slices), np.int8), np.float32, order=order)
    sums = np.stack([np.bincount(labels + 1, column)[1:] for column in x.T], 1)
    assert_same(grouped("sum", x, labels), sums.astype(np.float32))
    assert_same(grouped("mean", x, labels), (sums / np.bincount(labels + 1)[1:, None]).astype(np.float32))


@pytest.mark.parametrize("op", OPERATORS)
def test_every_operator_agrees_with_its_plain_form(op):
    rng = np.random.default_rng(3)
    x = rng.integers(-3, 4, (4, 60, 5)).astype(np.int16)
    labels = draw_labels(rng, "random", 60, 6)
    function = getattr(tilereduce, op)
    for number, result in enumerate(outputs(grouped(function, x, labels, 1))):
        for group in range(6):
            expected = outputs(function(x[:, labels == group], axis=1))[number]
            expected = np.flatnonzero(labels == group)[expected] if "arg" in op else expected
            assert result.dtype == expected.dtype
            np.testing.assert_allclose(result[:, group], expected, rtol=1e-15)


@pytest.mark.parametrize("pattern", ["runs", "cyclic", "random"])
@pytest.mark.parametrize(
    ("op", "keywords"),
    [
        ("median", {}),
        ("nanmedian", {}),
        ("nanquantile", {"q": [[0.1, 0.5], [1, 0.7]]}),
        ("percentile", {"q": [30, 5], "method": "lower"}),
    ],
)
def test_quantiles_are_those_of_each_group(op, keywords, pattern):
    rng = np.random.default_rng(4)
    labels = draw_labels(rng, pattern, 500, 9)
    for dtype in (np.float32, np.int16):
        x = scatter((100 * rng.standard_normal((3, 500, 20))).astype(dtype), rng)
        x[0, 7] = np.nan if dtype == np.float32 else 0
        function = partial(getattr(tilereduce, op), **keywords)
        expected = np.stack([function(x[:, labels == group], axis=1) for group in range(9)], -2)
        assert_same(grouped(op, x, labels, 1, **keywords), expected)
        assert_same(grouped(op, x[1, :, 2], labels, **keywords), expected[..., 1, :, 2])


def test_quantiles_of_no_elements():
    x, labels = np.array([5, 7, 1]), [2, 2, 0]
    assert_same(grouped("median", x, labels, where=x > 1), np.array([np.nan, np.nan, 6]))
    assert_same(grouped("median", x[:0], [], groups=1), np.array([np.nan]))
    assert grouped("quantile", x, labels, q=[0, 1], fill_value=-1).tolist() == [[1, -1, 5], [1, -1, 7]]
    with pytest.raises(ValueError, match="group 1 is empty"):
        grouped("quantile", x, labels, q=0)
    with pytest.raises(ValueError, match="`where` leaves a group with no element"):
        grouped("quantile", x, labels, q=0, fill_value=0, where=x > 1)
    with pytest.raises(TypeError, match="grouped quantile needs q"):
        grouped("quantile", x, labels)
    with pytest.raises(ValueError, match="label 2 at position 0"):
        grouped("median", x, labels, groups=2)


def test_the_group_axis_takes_the_place_of_the_first_labelled_axis():
    x = np.arange(120).reshape(2, 3, 4, 5)
    labels = np.arange(15).reshape(3, 5) % 2
    expected = np.stack([np.moveaxis(x, 2, 1)[..., labels == group].sum(-1) for group in range(2)], 1)
    assert_same(grouped("sum", x, labels, (3, 1)), expected)
    assert grouped("sum", np.asfortranarray(x), labels, (1, -1)).flags.f_contiguous
    assert grouped("argmax", x[0, :, 0], labels, None).tolist() == [14, 13]


def test_keywords_are_those_of_the_operator():
    x, labels = np.array([1.0, 2, 4, 8, 16]), [0, 1, 0, 1, 0]
    assert grouped("sum", x, labels, initial=100, where=x > 1).tolist() == [120, 110]
    assert_same(grouped("sum", x, labels, dtype=np.int8), np.int8([21, 10]))
    assert grouped("var", x, labels, ddof=1).tolist() == grouped("var", x, labels, correction=1).tolist() == [63, 18]
    assert grouped("var", x, labels, mean=[0, 2]).tolist() == [91, 18]
    assert grouped("vector_norm", -x, labels, ord=np.inf).tolist() == [16, 8]
    with pytest.raises(TypeError, match="grouped sum takes no ddof"):
        grouped("sum", x, labels, ddof=1)
    with pytest.raises(ValueError, match="ord is 3"):
        grouped("vector_norm", x, labels, ord=3)
    with pytest.raises(ValueError, match="'mode' is not an operator"):
        grouped("mode", x, labels)


def test_empty_groups():
    x, labels = np.array([5, 7]), [2, 2]
    assert grouped("sum", x, labels).tolist() == [0, 0, 12]
    assert grouped("sum", x, labels, fill_value=-1, groups=4).tolist() == [-1, -1, 12, -1]
    assert grouped("max", x, labels, initial=6).tolist() == [6, 6, 7]
    assert_same(grouped("max", x * 1.0, labels), np.array([np.nan, np.nan, 7]))
    assert_same(grouped("mean", x, labels), np.array([np.nan, np.nan, 6]))
    assert grouped("prod", [], []).shape == (0,)
    assert grouped("prod", [], [], groups=2).tolist() == [1, 1]
    with pytest.raises(ValueError, match="group 0 is empty"):
        grouped("max", x, labels)
    with pytest.raises(ValueError, match="fill_value is nan"):
        grouped("max", x, labels, fill_value=np.nan)


def test_a_group_of_nans_has_no_index():
    x, labels = [np.nan, 1.0, np.nan], [0, 1, 0]
    assert grouped("nanargmax", x, labels, fill_value=-7).tolist() == [-7, 1]
    with pytest.raises(ValueError, match="nanargmax has no index"):
        grouped("nanargmax", x, labels)


def test_bad_labels_are_named():
    x = np.ones((3, 2))
    with pytest.raises(ValueError, match="label 5 at position 1 is not below the number of groups, 5"):
        grouped("sum", x, [0, 5, 9], groups=5)
    with pytest.raises(ValueError, match="label 1000000000000 at position 2 is past the limit"):
        grouped("sum", x, [0, 5, 10**12])
    with pytest.raises(TypeError, match="labels must hold integers, not float64"):
        grouped("sum", x, [0.0, 1, 1])
    with pytest.raises(ValueError, match=r"labels has shape \(3,\), but the reduced axes have shape \(2,\)"):
        grouped("sum", x, [0, 1, 1], axis=1)
    with pytest.raises(ValueError, match="the number of groups, -1,"):
        grouped("sum", x, [0, 1, 1], groups=-1)
