"""Float results have exactly the bits that order.py defines, on any layout, thread count and instruction set."""

from functools import partial

import ml_dtypes
import numpy as np
import pytest

import order
import tilereduce
from support import AVAILABLE_ISAS, FLOATS, INTEGERS, ISAS, assert_same, scatter

ORDERED = {"sum": order.ordered_sum, "mean": order.ordered_mean, "prod": order.ordered_prod}

# Each with the function and the keywords that it defines.
STATISTICS = {
    "nansum": (order.ordered_nansum, "nansum", {}),
    "nanmean": (order.ordered_nanmean, "nanmean", {}),
    "nanprod": (order.ordered_nanprod, "nanprod", {}),
    "var": (order.ordered_var, "var", {}),
    "std": (partial(order.ordered_var, ddof=0.5, root=True), "std", {"ddof": 0.5}),
    "nanvar": (partial(order.ordered_var, ddof=1, skip_nan=True), "nanvar", {"ddof": 1}),
    "nanstd": (partial(order.ordered_var, root=True, skip_nan=True), "nanstd", {}),
    "norm1": (order.ordered_norm_1, "vector_norm", {"ord": 1}),
    "norm2": (order.ordered_norm_2, "vector_norm", {}),
    "logsumexp": (order.ordered_logsumexp, "logsumexp", {}),
}


@pytest.mark.parametrize("isa", ISAS)
def test_which_instruction_sets_are_tried(isa):
    if isa not in AVAILABLE_ISAS:
        pytest.skip(f"this build or CPU lacks {isa}, so no test tries its kernels")
    tilereduce.set_isa(isa)
    assert tilereduce.get_isa() == isa


def assert_bits_everywhere(seed, rng, op, x, axes, expected, **keywords):
    for isa in AVAILABLE_ISAS:
        tilereduce.set_isa(isa)
        tilereduce.set_num_threads(threads := int(rng.integers(1, 6)))
        print(f"{seed=} {op=} {x.shape=} {x.strides=} {x.dtype=} {axes=} {isa=} {threads=}")
        assert_same(getattr(tilereduce, op)(x, axis=axes, **keywords), np.asarray(expected)[()])


def random_case(rng, op, dtype):
    rank = rng.integers(1, 5)
    elements = np.exp(rng.uniform(0, np.log(400_000)))
    shape = np.round(elements ** rng.dirichlet(np.ones(rank))).astype(int)
    axes = tuple(sorted(rng.permutation(rank)[: rng.integers(1, rank + 1)].tolist()))
    values = rng.standard_normal(shape)
    if op == "prod":
        values = np.sign(values) * np.exp(values * rng.choice([0.01, 3]))
        values = np.where(rng.random(shape) < 0.5, values, 1 / values)
    elif dtype != np.float16 and rng.random() < 0.2:  # partial sums overflow
        values = values.clip(-2, 2) * (8e307 if dtype == np.float64 else 1.5e38)
    with np.errstate(over="ignore"):
        return scatter(values.astype(dtype), rng), axes


@pytest.mark.parametrize("cases", [40, pytest.param(600, marks=pytest.mark.slow)])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("op", ORDERED)
def test_bits(op, dtype, cases):
    for seed in range(cases):
        rng = np.random.default_rng([seed, FLOATS.index(dtype)])
        x, axes = random_case(rng, op, dtype)
        expected = np.asarray(ORDERED[op](x, axes)).astype(dtype)[()]
        assert_bits_everywhere(seed, rng, op, x, axes, expected)


@pytest.mark.filterwarnings("ignore:Mean of empty|Degrees of freedom")
@pytest.mark.parametrize("cases", [12, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", STATISTICS)
def test_bits_of_statistics(name, dtype, cases):
    define, op, keywords = STATISTICS[name]
    for seed in range(cases):
        rng = np.random.default_rng([seed, FLOATS.index(dtype), list(STATISTICS).index(name)])
        x, axes = random_case(rng, op.removeprefix("nan"), dtype)
        if op.startswith("nan"):
            x[rng.random(x.shape) < rng.choice([0, 0.01, 0.5])] = np.nan
        if dtype != np.float16 and op != "nanprod" and rng.random() < 0.15:  # squares underflow
            x *= dtype.type(1e-170 if dtype == np.float64 else 1e-25)
        expected = np.asarray(define(x, axes)).astype(dtype)[()]
        assert_bits_everywhere(seed, rng, op, x, axes, expected, **keywords)


@pytest.mark.filterwarnings("ignore:Degrees of freedom")
@pytest.mark.parametrize("cases", [24, pytest.param(300, marks=pytest.mark.slow)])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_bits_of_variances_far_from_zero(dtype, cases):
    """The ratio of mean to spread runs from where no correction shows to where the centre must move."""
    info = ml_dtypes.finfo(dtype)
    for seed in range(cases):
        rng = np.random.default_rng([seed, FLOATS.index(dtype)])
        x, axes = random_case(rng, "var", dtype)
        size = 2.0 ** rng.choice([0, 0, info.minexp + 2, info.maxexp - 4])
        noise = rng.uniform(-1, 1, x.shape) * (rng.random(x.shape) < rng.choice([1, 1, 1e-3]))
        x[...] = (size * (rng.uniform(1, 2) + noise * 2 ** -rng.uniform(0, info.nmant + 1))).astype(dtype)
        where = rng.random(x.shape) < 0.7
        mean = (size * rng.uniform(1, 2, np.delete(x.shape, axes))).astype(dtype)
        for op, keywords in (("var", {}), ("std", {"ddof": 1}), ("std", {"where": where})):
            expected = order.ordered_var(x, axes, root=op == "std", **keywords).astype(dtype)
            assert_bits_everywhere(seed, rng, op, x, axes, expected, **keywords)
        expected = order.ordered_var(x, axes, root=True, mean=mean).astype(dtype)
        assert_bits_everywhere(seed, rng, "std", x, axes, expected, mean=np.expand_dims(mean, axes))
        x[~where] = np.nan
        assert_bits_everywhere(seed, rng, "nanvar", x, axes, order.ordered_var(x, axes, skip_nan=True).astype(dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("length", [2, 5, 100])
def test_the_correction_of_a_short_variance_is_skipped_only_where_it_changes_no_bit(dtype, length):
    """All rows of a call have nearly one ratio of mean to spread, so that none has the others corrected with it."""
    rng = np.random.default_rng(length)
    for bits in np.arange(4, np.finfo(dtype).nmant * 0.6, 0.5):
        deviations = (-1) ** np.arange(length) * rng.uniform(0.9, 1, (500, length))
        x = (rng.uniform(1, 2, (500, 1)) * (1 + deviations * 2**-bits)).astype(dtype)
        assert_same(tilereduce.var(x, 1), order.ordered_var(x, (1,)))


@pytest.mark.filterwarnings("ignore:Degrees of freedom")
@pytest.mark.parametrize("cases", [8, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_bits_of_integer_variances(dtype, cases):
    for seed in range(cases):
        rng = np.random.default_rng([seed, INTEGERS.index(dtype)])
        like, axes = random_case(rng, "var", np.dtype(np.float32))
        values = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, like.shape, dtype, endpoint=True)
        x = scatter(values.flat[0] * dtype.type(seed % 2) ^ values >> int(rng.integers(8 * dtype.itemsize)), rng)
        for op, keywords in (("var", {"ddof": 0.5}), ("std", {"where": rng.random(x.shape) < 0.7})):
            assert_bits_everywhere(
                seed, rng, op, x, axes, order.exact_var(x, axes, root=op == "std", **keywords), **keywords
            )


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_pair_has_the_bits_of_its_halves(dtype):
    for seed in range(15):
        x, axes = random_case(np.random.default_rng(seed), "sum", dtype)
        halves = (tilereduce.mean, tilereduce.var, tilereduce.min, tilereduce.max)
        for actual, half in zip(tilereduce.mean_var(x, axes) + tilereduce.minmax(x, axes), halves, strict=True):
            assert_same(actual, half(x, axes))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize(("op", "identity"), [("sum", -0.0), ("prod", 1.0)])
def test_masked_elements_keep_their_place(op, identity, dtype):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x, axes = random_case(rng, op, dtype)
        mask = scatter(rng.random(x.shape) < 0.7, rng)
        actual = getattr(tilereduce, op)(x, axes, where=mask, initial=1.5)
        x[~mask] = identity
        assert_same(actual, np.asarray(ORDERED[op](x, axes, initial=1.5)).astype(dtype)[()])


@pytest.mark.parametrize("op", ["sum", "mean"])
@pytest.mark.parametrize("axis", [0, 1, (0, 2), None])
def test_a_complex_result_is_two_real_ones(op, axis):
    z = np.random.default_rng(1).standard_normal((37, 50, 42), np.float32).view(np.complex64)
    function = getattr(tilereduce, op)
    assert_same(function(z, axis).real, function(z.real.copy(), axis))
    assert_same(function(z, axis).imag, function(z.imag.copy(), axis))


@pytest.mark.parametrize("length", [3, 19, 1000, 70001])
def test_a_row_has_the_same_bits_alone_in_a_batch_and_in_fortran_order(length):
    batch = np.random.default_rng(length).standard_normal((37, length), np.float32)
    alone = np.array([tilereduce.sum(row) for row in batch])
    assert_same(tilereduce.sum(batch, axis=1), alone)
    assert_same(tilereduce.sum(np.asfortranarray(batch), axis=1), alone)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_broadcast_axis_has_the_bits_of_a_copy(axis):
    x = np.broadcast_to(np.random.default_rng(2).standard_normal(301, np.float32), (777, 301))
    assert_same(tilereduce.sum(x, axis), tilereduce.sum(x.copy(), axis))
