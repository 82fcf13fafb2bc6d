"""Random calls, compared with NumPy working in higher precision."""

import warnings

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import tilereduce
from support import COMPLEXES, FLOATS, OPERATORS, REALS, assert_same, scatter

TAKE_DTYPE = ("sum", "mean", "prod")
TAKE_INITIAL = ("sum", "prod", "max", "min")


def random_values(rng, shape, dtype, op, tame):
    """`tame` values survive a cast to any type. Floats are chosen so that sums and products have little to round."""
    if tame:
        return rng.choice([0, 1, 1, 1, 1, 1, 1, 2], shape).astype(dtype)
    if dtype in COMPLEXES:
        return np.asarray(rng.integers(-4, 5, shape) + 1j * rng.integers(-4, 5, shape), dtype)
    if dtype in FLOATS:
        values = np.array(rng.choice([-2, -1, -0.5, 0.5, 1, 2], shape) if op == "prod" else rng.integers(-9, 9, shape))
        special = rng.random(shape) < rng.choice([0, 0, 0.02, 0.5])
        values = np.where(special, rng.choice([np.nan, np.inf, -np.inf, 0], shape), values)
    elif dtype.kind == "b":
        values = rng.random(shape) < rng.choice([0.02, 0.5, 0.98])
    else:
        # NumPy rounds every term of an integer mean, so there the terms stay exact in float64.
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        low, high = (max(low, -(2**36)), min(high, 2**36)) if op == "mean" else (low, high)
        values = rng.integers(low, high, shape, dtype, endpoint=True)
    if op in ("any", "all"):
        values = np.where(rng.random(shape) < 0.9, op == "all", values)
    return np.asarray(values).astype(dtype)


def random_mask(rng, shape, density):
    broadcastable = [rng.choice([size, size, 1]) for size in shape[rng.choice([0, 0, 1, 2]) :]]
    return scatter(np.asarray(rng.random(broadcastable) < density), rng)


@st.composite
def calls(draw, op):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = list(draw(hnp.array_shapes(min_dims=0, max_dims=4, min_side=draw(st.sampled_from([0, 1, 2])), max_side=5)))
    if shape:
        shape[draw(st.integers(0, len(shape) - 1))] *= draw(st.sampled_from([1, 1, 7, 16, 33]))
    axes = hnp.valid_tuple_axes(len(shape))
    options = {
        "axis": st.none() | axes | (st.integers(-len(shape), len(shape) - 1) if shape else axes),
        "keepdims": st.booleans(),
        "where": st.sampled_from([0.1, 0.9]).map(lambda density: random_mask(rng, shape, density)),
    }
    dtype = draw(st.sampled_from(REALS + COMPLEXES * (op in ("sum", "mean"))))
    if op in TAKE_DTYPE:
        options["dtype"] = st.none() | st.sampled_from(COMPLEXES if dtype in COMPLEXES else REALS)
    if op in TAKE_INITIAL:
        options["initial"] = st.sampled_from([0, 1, 2, 2.5, None])
    keywords = draw(st.fixed_dictionaries({}, optional=options))
    x = scatter(random_values(rng, shape, dtype, op, tame=keywords.get("dtype") is not None), rng)
    if shape and all(shape) and draw(st.integers(0, 7)) == 0:
        x = np.broadcast_to(x.take([0], draw(st.integers(0, len(shape) - 1))), shape)
    return x, keywords, rng


def precise_numpy(op, x, keywords):
    """NumPy's result, but with floats accumulated in long double and rounded once."""
    function = getattr(np, op)
    usual = function(x, **keywords)
    if op not in TAKE_DTYPE or usual.dtype not in FLOATS + COMPLEXES:
        return usual
    wide = np.clongdouble if usual.dtype in COMPLEXES else np.longdouble
    if keywords.get("dtype") is not None:
        x = x.astype(keywords["dtype"])
    x = x.astype(np.complex128 if usual.dtype in COMPLEXES else np.float64)
    result = np.asarray(function(x, **keywords | {"dtype": wide}))
    return result.astype(x.dtype).astype(usual.dtype)[()]


def outcome(function, *arguments, **keywords):
    """The result or the kind of exception, and whether an empty slice was reported."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*arguments, **keywords)
        except (TypeError, ValueError) as error:
            result = type(error)
    return result, [str(warning.message) for warning in caught]


def check(op, x, keywords, rng):
    expected, numpy_warnings = outcome(precise_numpy, op, x, keywords)
    actual, our_warnings = outcome(getattr(tilereduce, op), x, **keywords)
    if isinstance(expected, type):
        assert actual is expected
        return
    empty = "Mean of empty slice" in numpy_warnings
    assert our_warnings == ["Mean of empty slice"] * empty
    assert (type(actual), actual.dtype, actual.shape) == (type(expected), expected.dtype, expected.shape)
    if expected.dtype in FLOATS + COMPLEXES:
        tolerance = float(ml_dtypes.finfo(expected.dtype).eps) * (op in ("sum", "mean"))
        np.testing.assert_allclose(np.asarray(actual).astype("c16"), np.asarray(expected).astype("c16"), tolerance)
    elif not empty:  # NumPy casts that NaN to an integer
        np.testing.assert_array_equal(actual, expected)

    out = scatter(np.zeros(actual.shape, actual.dtype), rng)
    if keywords.get("dtype") is None and op in ("sum", "prod"):
        keywords = keywords | {"dtype": actual.dtype}
    assert outcome(getattr(tilereduce, op), x, out=out, **keywords)[0] is out
    assert_same(out.astype(actual.dtype), np.asarray(actual))


def check_random_calls(check, op, calls, examples):
    @settings(max_examples=examples)
    @given(calls)
    def run(call):
        check(op, *call)

    run()


@pytest.mark.parametrize("examples", [300, pytest.param(2000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("op", OPERATORS)
def test_random_calls(op, examples):
    check_random_calls(check, op, calls(op), examples)


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_inputs_large_enough_for_threads(op, dtype):
    rng = np.random.default_rng(5)
    tilereduce.set_num_threads(3)
    for shape, axis in [((70, 3, 1100), (0, 2)), ((40000, 5), 0), ((40000, 5), 1)]:
        if op == "prod" and dtype in FLOATS:
            values = rng.choice([-1, 1], shape).astype(dtype)
        else:
            values = random_values(rng, shape, dtype, op, tame=op in ("sum", "mean") and dtype in FLOATS)
        check(op, scatter(values, rng), {"axis": axis}, rng)


@given(hnp.array_shapes(min_dims=1, max_dims=5, min_side=2, max_side=3), st.booleans(), st.data())
def test_the_result_is_laid_out_as_numpys_is(shape, keepdims, data):
    x = np.ones(shape).transpose(data.draw(st.permutations(range(len(shape)))))
    axis = data.draw(hnp.valid_tuple_axes(x.ndim))
    ours, numpys = (np.squeeze(module.sum(x, axis, keepdims=keepdims)) for module in (tilereduce, np))
    assert ours.strides == numpys.strides
