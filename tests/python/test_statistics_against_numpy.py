"""Random calls of the operators beyond the basic seven, compared with NumPy and SciPy slice by slice."""

import inspect
import math
import warnings

import ml_dtypes
import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from scipy.special import logsumexp

import tilereduce
from support import FLOATS, ORDERS, REALS, STATISTICS, assert_same, outputs, scatter
from test_against_numpy import check_random_calls, outcome, random_mask, random_values

EMPTY, FEW, ALL_NAN = "Mean of empty slice", "Degrees of freedom <= 0 for slice.", "All-NaN slice encountered"


@st.composite
def calls(draw, op):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    least = draw(st.sampled_from([0, 1, 1, 2, 2]))
    shape = list(draw(hnp.array_shapes(min_dims=0, max_dims=4, min_side=least, max_side=4)))
    if shape:
        shape[draw(st.integers(0, len(shape) - 1))] *= draw(st.sampled_from([1, 1, 7, 16, 33]))
    options = {
        "axis": st.none() | hnp.valid_tuple_axes(len(shape)),
        "keepdims": st.booleans(),
        "where": st.sampled_from([0.3, 0.97]).map(lambda density: random_mask(rng, shape, density)),
        "dtype": st.sampled_from(REALS if op in ("nansum", "nanprod") else FLOATS),
        "initial": st.sampled_from([0, 1, 2]),
        "ddof": st.sampled_from([1, 0.5, 3, -1]),
        "ord": st.sampled_from(ORDERS),
    }
    taken = inspect.signature(getattr(tilereduce, op)).parameters
    keywords = draw(st.fixed_dictionaries({}, optional={key: options[key] for key in options if key in taken}))
    dtype = draw(st.sampled_from(REALS + FLOATS))
    exact_terms = op.endswith(("mean", "var", "std"))
    x = random_values(rng, shape, dtype, "mean" if exact_terms else op.removeprefix("nan"), "dtype" in keywords)
    if dtype in FLOATS and op.startswith("nan"):
        x = np.where(rng.random(shape) < rng.choice([0, 0.1, 0.6]), dtype.type(np.nan), x)
    return scatter(np.asarray(x), rng), keywords, rng


def result_dtype(op, dtype, keywords):
    if "arg" in op or "count" in op:
        return np.dtype(np.int64)
    if op == "ptp":
        return np.dtype(f"u{dtype.itemsize}") if dtype.kind == "i" else dtype
    if dtype in FLOATS or op.endswith(("max", "min")):
        return keywords.get("dtype", dtype)
    return keywords.get("dtype", np.ones(1, dtype).sum().dtype if op.endswith(("sum", "prod")) else np.dtype(float))


def of_slice(op, values, included, keywords, dtype):
    """The results for one slice, and the warning that it deserves. Floats come as float64."""
    skips_nan = op.startswith("nan") and values.dtype.kind == "f"
    if skips_nan:
        included = included & ~np.isnan(values)
    values, op = values[included], op.removeprefix("nan")
    initial = {key: keywords[key] for key in keywords if key == "initial"}
    if op.startswith("arg"):
        return [np.flatnonzero(included)[getattr(np, op)(values)]], None
    if op in ("sum", "prod"):
        return [getattr(np, op)(values, dtype=float if dtype in FLOATS else dtype, **initial)], None
    if op in ("max", "min") and not (values.size or initial):
        return [np.nan], ALL_NAN
    if op in ("max", "min", "count_nonzero"):
        return [getattr(np, op)(values, **initial)], None
    if op == "minmax":
        return [values.min(), values.max()], None
    if op == "ptp":
        return [abs(values.max().item() - values.min().item())], None
    if op == "count":
        return [values.size], None
    values = values.astype(float)
    if op == "vector_norm":
        return [np.linalg.vector_norm(values, ord=keywords.get("ord", 2)) if values.size else 0], None
    if op == "logsumexp":
        return [logsumexp(values) if values.size else -np.inf], None
    if op == "mean":
        return [values.mean()], None if values.size else EMPTY
    few = values.size <= max(keywords.get("ddof", 0), 0)
    var = np.nan if not values.size or (few and skips_nan) else values.var(ddof=keywords.get("ddof", 0))
    return {"var": [var], "std": [np.sqrt(var)], "mean_var": [values.mean(), var]}[op], FEW if few else None


def expect(op, x, keywords):
    """The results, each flattened, and the set of warnings."""
    axes = sorted(range(x.ndim) if keywords.get("axis") is None else (a % x.ndim for a in keywords["axis"]))
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    slices = (math.prod(x.shape[a] for a in kept), math.prod(x.shape[a] for a in axes))
    mask = np.broadcast_to(keywords.get("where", True), x.shape).transpose(kept + axes).reshape(slices)
    takes_least = keywords.get("ord") == -np.inf
    if op.endswith(("max", "min", "ptp")) or takes_least:
        needs_initial = not slices[1] or ("where" in keywords and op in ("nanmax", "nanmin"))
        if (needs_initial and "initial" not in keywords) or (takes_least and not mask.any(1).all()):
            raise ValueError
    native = x.dtype.newbyteorder("=")
    dtype = result_dtype(op, native, keywords)
    rows = x.astype(float if native in FLOATS else native).transpose(kept + axes).reshape(slices)
    with warnings.catch_warnings(action="ignore"):
        each = [of_slice(op, row, included, keywords, dtype) for row, included in zip(rows, mask, strict=True)]
        wide = float if dtype in FLOATS else dtype
        values = np.array([values for values, _ in each], wide).astype(dtype).T
    shape = [1 if a in axes else x.shape[a] for a in range(x.ndim) if a in kept or keywords.get("keepdims")]
    return values.reshape(1 + (op in ("minmax", "mean_var")), *shape), {warning for _, warning in each} - {None}


def assert_close(op, actual, expected, x):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype not in FLOATS or op.endswith(("max", "min")):
        return assert_same(np.asarray(actual + 0), np.asarray(expected + 0))  # the zeros' signs are tested elsewhere
    eps = float(ml_dtypes.finfo(expected.dtype).eps)
    # A mean, like a logarithm, may be far nearer zero than its terms.
    terms = np.abs(x.astype(float))
    slack = eps * terms.max(where=np.isfinite(terms), initial=1) * (op in ("logsumexp", "nanmean", "mean_var"))
    rtol = eps * (2 if expected.itemsize == 2 else 8)
    return np.testing.assert_allclose(np.asarray(actual).astype(float), expected.astype(float), rtol, slack)


def check(op, x, keywords, rng):
    function = getattr(tilereduce, op)
    actual, warned = outcome(function, x, **keywords)
    try:
        expected, deserved = expect(op, x, keywords)
    except ValueError:
        assert actual is ValueError
        return
    if expected.size:
        assert warned == list(deserved)
    for ours, theirs in zip(outputs(actual), expected, strict=True):
        assert isinstance(ours, np.ndarray) == isinstance(theirs, np.ndarray)
        assert_close(op, ours, theirs, x)
    if "out" in inspect.signature(function).parameters:
        out = scatter(np.zeros(actual.shape, actual.dtype), rng)
        keywords = keywords | ({"dtype": actual.dtype} if op in ("nansum", "nanprod") else {})
        assert outcome(function, x, out=out, **keywords) == (out, warned)
        assert_same(out.astype(actual.dtype), np.asarray(actual))


@pytest.mark.parametrize("examples", [100, pytest.param(400, marks=pytest.mark.slow)])
@pytest.mark.parametrize("op", STATISTICS)
def test_random_calls(op, examples):
    check_random_calls(check, op, calls(op), examples)


@pytest.mark.parametrize("op", STATISTICS)
@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_inputs_large_enough_for_threads(op, dtype):
    rng = np.random.default_rng([5, REALS.index(dtype)])
    tilereduce.set_num_threads(3)
    for shape, axis in [((70, 3, 1100), (0, 2)), ((40000, 5), (0,)), ((100, 2000), (1,))]:
        values = rng.choice([-1, 1], shape) if op == "nanprod" else rng.binomial(60, 0.02, shape)
        if dtype in FLOATS and op.startswith("nan"):
            values = np.where(rng.random(shape) < 0.1, np.nan, values)
        keywords = {"axis": axis} | ({"ord": ORDERS[rng.integers(5)]} if op == "vector_norm" else {})
        check(op, scatter(values.astype(dtype), rng), keywords, rng)
