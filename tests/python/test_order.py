"""Float results have exactly the bits that order.py defines, on any layout, thread count and instruction set."""

import contextlib

import numpy as np
import pytest

import order
import tilereduce
from support import FLOATS, assert_same, scatter

ORDERED = {"sum": order.ordered_sum, "mean": order.ordered_mean, "prod": order.ordered_prod}


def instruction_sets():
    for name in ("portable", "avx2", "avx512", "neon"):
        with contextlib.suppress(ValueError):
            tilereduce.set_isa(name)
            yield name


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
        for isa in instruction_sets():
            tilereduce.set_num_threads(threads := int(rng.integers(1, 6)))
            print(f"{seed=} {x.shape=} {x.strides=} {x.dtype=} {axes=} {isa=} {threads=}")
            assert_same(getattr(tilereduce, op)(x, axes), expected)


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
