"""NumPy with the switch on against NumPy with it off: the same types, layouts, errors and warnings."""

import inspect
import warnings

import numpy as np
import pytest

import tilereduce
from support import scatter
from tilereduce._accelerate_numpy import seams

NAMES = sorted({seam.label.removeprefix("numpy.") for seam in seams()})
METHODS = ["sum", "prod", "max", "min", "any", "all", "mean", "var", "std"]
# From NumPy 2.6, these functions answer a plain array before any seam.
IS_RECENT = np.lib.NumpyVersion(np.__version__) >= "2.6.0"
ANSWERED_IN_C = ["sum", "prod", "max", "min", "amax", "amin", "any", "all"] if IS_RECENT else []
TYPES = ["f8", "f8", "f8", "f4", "f4", "f4", "f2", "?", "u1", "i2", "u2", "i4", "i8", "u8"]
RARE_TYPES = ["q", "c16", "g", "O", "m8[s]", np.dtype("f8", metadata={"unit": "m"})]
METHODS_OF_QUANTILES = ["linear", "lower", "nearest", "midpoint", "inverted_cdf", "hazen", "mode"]


def function_named(name):
    return np.linalg.vector_norm if name == "linalg.vector_norm" else getattr(np, name)


def pick(rng, usual, odd=()):
    choices = odd if odd and rng.random() < 0.08 else usual
    return choices[rng.integers(len(choices))]


def draw_array(rng, name):
    shape = [pick(rng, [1, 2, 3, 3, 4], [0, 5, 5, 5]) for _ in range(pick(rng, [1, 2, 3, 3, 4], [0]))]
    dtype = np.dtype(pick(rng, TYPES, RARE_TYPES))
    # Small positive values, so that NumPy's own arithmetic is nearly exact.
    values = np.array(rng.integers(0, 3 if "prod" not in name else 2, shape)).astype(dtype)
    if dtype.kind == "f":
        # NumPy's quantiles make NaNs beside an infinity, and its indices tie NaN with one. Those are wrong.
        infinities = [] if any(word in name for word in ("quantile", "percentile", "nanarg")) else [np.inf, -np.inf]
        for special, chance in [(np.nan, 0.4), *((each, 0.1) for each in infinities)]:
            if rng.random() < chance:
                values[np.array(rng.random(shape) < pick(rng, [0.1, 0.7]))] = special
    if dtype.kind == "O" or dtype.metadata or rng.random() < 0.3:
        return values
    if values.ndim and rng.random() < 0.1:
        return np.broadcast_to(values[(slice(None),) * rng.integers(values.ndim) + (slice(1),)], shape)
    return scatter(values, rng)


def draw_operand(rng, a, dtype, chance_of_broadcast=0):
    shape = [1 if rng.random() < chance_of_broadcast else size for size in a.shape]
    return scatter(np.array(rng.integers(0, 3, shape)).astype(dtype), rng)


def draw_keywords(rng, a, parameters):
    axes = [int(axis) - a.ndim * int(rng.integers(2)) for axis in rng.permutation(a.ndim)] or [0]
    axis = pick(rng, [axes[0], axes[0], np.int64(axes[0]), tuple(axes[:2]), None], [(), axes[:1], 7, True, 1.0, (0, 0)])
    along = a.shape[axes[0]] if a.ndim else 1
    makers = {
        "axis": (0.9, lambda: axis),
        "keepdims": (0.3, lambda: pick(rng, [True, False], [1, None, np._NoValue])),
        "dtype": (0.2, lambda: pick(rng, [a.dtype, float, np.float32, "i8", None], [bool, "u1", complex, ">f8", "x"])),
        "where": (0.2, lambda: pick(rng, [draw_operand(rng, a, "?", 0.2)], [False, [True], None, np.ones(9, bool)])),
        "initial": (0.2, lambda: pick(rng, [0, 1, 1.5], [None, ..., -1, np.nan, np.inf, 10**30, np.int8(1)])),
        "ddof": (0.4, lambda: pick(rng, [0, 1, 2, 0.5], [-1, None, 99, 10**400])),
        "correction": (0.1, lambda: pick(rng, [1], [None])),
        "mean": (0.2, lambda: pick(rng, [draw_operand(rng, a, each, 0.5) for each in ("f8", "f4")], [1.0])),
        "out": (0.03, lambda: np.zeros(a.shape[1:] or 1)),
        "ord": (0.7, lambda: pick(rng, [0, 1, 2, np.inf, -np.inf], [3, None, "fro"])),
        "q": (
            1,
            lambda: pick(rng, [0.5, 0.25, 1, [0.25, 1], (0, 1), np.array([0.5]), np.float64(0.75)], [-1, [], np.nan]),
        ),
        "method": (0.3, lambda: pick(rng, METHODS_OF_QUANTILES)),
        "weights": (
            0.05 if "q" in parameters else 0.9,
            lambda: pick(rng, [draw_operand(rng, a, pick(rng, TYPES)), np.arange(along, dtype="f4")], [np.ones(1)]),
        ),
        "returned": (0.1, lambda: True),
    }
    return {name: make() for name, (chance, make) in makers.items() if name in parameters and rng.random() < chance}


def outcome(function, a, keywords):
    """What a call returns or raises, and its warnings. NumPy may give one for each slice, where we give one a call."""
    keywords = {name: value.copy() if name == "out" else value for name, value in keywords.items()}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(a, **keywords)
        except Exception as error:
            result = error
    return result, {(each.category, str(each.message)) for each in caught}


def layout(array):
    return [stride for stride, size in zip(array.strides, array.shape, strict=True) if size > 1]


def assert_alike(actual, expected, tolerance):
    assert type(actual) is type(expected)
    if isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            assert_alike(*pair, tolerance)
    elif isinstance(expected, np.ndarray | np.generic):
        assert (actual.dtype, actual.dtype.char) == (expected.dtype, expected.dtype.char)
        assert (actual.shape, layout(actual)) == (expected.shape, layout(expected))
        if expected.dtype.kind in "fcO":
            actual, expected = (np.asarray(each).astype(complex) for each in (actual, expected))
            np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
        else:
            np.testing.assert_array_equal(actual, expected)
    else:
        assert str(actual) == str(expected)


def compare_random_calls(function, name, count, tmp_path):
    rng = np.random.default_rng(list(name.encode()))
    parameters = inspect.signature(function_named(name)).parameters
    calls = []
    for i in range(count):
        a = draw_array(rng, name)
        keywords = draw_keywords(rng, a, parameters)
        is_coarse = any(getattr(each, "dtype", None) in ("<f2", ">f2") for each in [a, keywords.get("weights")])
        if i % 20 == 0 and a.size and a.ndim and a.dtype.kind != "O":
            a.tofile(tmp_path / str(i))
            a = np.memmap(tmp_path / str(i), a.dtype, "r", shape=a.shape)
        elif i % 20 == 1 and a.ndim and function is function_named(name):
            a = list(a)
        calls.append((a, keywords, 2e-2 if is_coarse else 1e-5, outcome(function, a, keywords)))
    with tilereduce.accelerate(report=True) as switch:
        outcomes = [outcome(function, a, keywords) for a, keywords, _, _ in calls]
    for (a, keywords, tolerance, (expected, expected_warnings)), (actual, warned) in zip(calls, outcomes, strict=True):
        try:
            assert_alike(actual, expected, tolerance)
            assert warned == expected_warnings
        except AssertionError as error:
            error.add_note(f"{name} of {a!r}, strides {getattr(a, 'strides', None)}, with {keywords}")
            raise
    if function is not function_named(name) or name not in ANSWERED_IN_C:
        assert sum(row.count for row in switch.calls() if not row.reason) > count // 5


@pytest.mark.parametrize("count", [120, pytest.param(2000, marks=pytest.mark.slow)])
class TestRandomCalls:
    @pytest.mark.parametrize("name", NAMES)
    def test_function(self, name, count, tmp_path):
        compare_random_calls(function_named(name), name, count, tmp_path)

    @pytest.mark.parametrize("name", METHODS)
    def test_method(self, name, count, tmp_path):
        compare_random_calls(lambda a, **keywords: getattr(a, name)(**keywords), name, count, tmp_path)
