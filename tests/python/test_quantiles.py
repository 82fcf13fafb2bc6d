"""Medians, quantiles and percentiles of plain and Dask arrays, against a sort and against NumPy."""

import math
import threading
import weakref
from fractions import Fraction

import dask
import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import tilereduce
from support import AVAILABLE_ISAS, BFLOAT16, REALS, assert_same, run_python, scatter

# Hyndman and Fan's m for each method that has one: the quantile lies at n q + m, counting from 1.
OFFSETS = {
    "linear": lambda q: 1 - q,
    "interpolated_inverted_cdf": lambda q: 0,
    "hazen": lambda q: Fraction(1, 2),
    "weibull": lambda q: q,
    "median_unbiased": lambda q: (q + 1) / 3,
    "normal_unbiased": lambda q: q / 4 + Fraction(3, 8),
}
STEPS = {
    "inverted_cdf": lambda n, q: math.ceil(n * q),
    "closest_observation": lambda n, q: round(n * q),
    "lower": lambda n, q: math.floor((n - 1) * q) + 1,
    "higher": lambda n, q: math.ceil((n - 1) * q) + 1,
    "nearest": lambda n, q: round((n - 1) * q) + 1,
}
MEANS = {
    "averaged_inverted_cdf": lambda n, q: Fraction(math.ceil(n * q) + math.floor(n * q) + 1, 2),
    "midpoint": lambda n, q: Fraction(math.floor((n - 1) * q) + math.ceil((n - 1) * q), 2) + 1,
}
METHODS = [*OFFSETS, *STEPS, *MEANS]


def neighbours(ordered, q, method):
    """The two elements that a quantile lies between, and the exact fraction of the way."""
    n = len(ordered)
    place = n * q + OFFSETS[method](q) if method in OFFSETS else (STEPS | MEANS)[method](n, q)
    place = min(max(place, 1), n) - 1
    return ordered[math.floor(place)], ordered[math.ceil(place)], place % 1


def assert_is_quantile(result, elements, q, method):
    if not elements or any(x != x for x in elements):
        assert np.isnan(result)
        return
    low, high, fraction = neighbours(sorted(elements), q, method)
    if method in STEPS:
        assert result.item() == low
    elif math.isinf(low) or math.isinf(high):
        np.testing.assert_equal(float(result), low + high)
    else:
        info = np.finfo(result.dtype)
        exact = Fraction(low) + (Fraction(high) - Fraction(low)) * fraction
        slack = (abs(Fraction(low)) + abs(Fraction(high))) * (
            Fraction(float(info.eps)) + Fraction(len(elements), 2**51)
        )
        assert abs(Fraction(float(result)) - exact) <= slack + Fraction(float(info.smallest_subnormal))


@pytest.mark.filterwarnings("ignore:All-NaN slice", "ignore:Mean of empty slice")
@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=40)
@given(data=st.data())
def test_every_method_agrees_with_a_sort(method, data):
    dtype = data.draw(st.sampled_from([dtype for dtype in REALS if dtype != BFLOAT16]))
    a = data.draw(hnp.arrays(dtype, hnp.array_shapes(max_dims=3, max_side=9)))
    axes = data.draw(hnp.valid_tuple_axes(a.ndim))
    is_masked = (dtype.kind == "f" or method not in STEPS) and data.draw(st.booleans())
    where = data.draw(hnp.arrays(bool, a.shape)) if is_masked else np.ones(a.shape, bool)
    skips_nan = data.draw(st.booleans())
    q = Fraction(data.draw(st.integers(0, 64)), 64)  # which float64 multiplies exactly
    if method == "median_unbiased" and dtype.kind == "f":
        # A third is rounded, so a place that should be whole may give its neighbour a trace of weight.
        a = np.where(np.abs(a) > 1000, dtype.type(1000), np.round(a.clip(-1000, 1000)) + dtype.type(2000))
    tilereduce.set_isa(data.draw(st.sampled_from(AVAILABLE_ISAS)))
    function = tilereduce.nanquantile if skips_nan else tilereduce.quantile
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    results = np.asarray(function(scatter(a, rng), float(q), axes, method=method, where=where if is_masked else True))

    last = range(-len(axes), 0)
    slices, masks = (np.moveaxis(x, axes, last).reshape(results.size, -1) for x in (a, where))
    for result, elements, included in zip(results.ravel(), slices, masks, strict=True):
        assert_is_quantile(result, [x for x in elements[included].tolist() if x == x or not skips_nan], q, method)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("length", [1, 2, 10, 21, 100, 101, 3000, 100_001])
def test_rounding_puts_each_percentile_where_numpy_does(method, length):
    a = np.random.default_rng(length).permutation(length).astype(float)
    q = np.arange(0, 100.1, 2.5)
    np.testing.assert_array_equal(tilereduce.percentile(a, q, method=method), np.percentile(a, q, method=method))


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u8", "f2", "f4", "f8"])
@pytest.mark.parametrize("method", ["linear", "hazen", "nearest"])
def test_types_and_shapes_are_numpys(dtype, method):
    a = np.arange(24).reshape(2, 3, 4).astype(dtype)
    for q in [0.25, 1, np.float32(0.25), np.float64(0.25), [0.25], [0, 1], np.float16([0.5]), [[0.5, 1], [0, 0.25]]]:
        for name, keywords in [("quantile", {"axis": 1}), ("nanquantile", {}), ("quantile", {"keepdims": True})]:
            ours, theirs = (getattr(module, name)(a, q, method=method, **keywords) for module in (tilereduce, np))
            assert_same(ours, theirs)
        assert tilereduce.percentile(a, q, method=method).dtype == np.percentile(a, q, method=method).dtype
    assert_same(tilereduce.median(a, (0, 2)), np.median(a, (0, 2)))


def test_interpolation_neither_overflows_nor_makes_nan():
    assert tilereduce.quantile([1, 2, np.inf], 0.5) == 2
    assert tilereduce.quantile(np.int8([-100, 100]), 0.5) == 0
    assert_same(tilereduce.median(np.float32([3e38, 3e38])), np.float32(3e38))
    assert_same(tilereduce.median(np.array([1, 2], BFLOAT16)), BFLOAT16.type(1.5))
    assert_same(tilereduce.quantile([-0.0], 0.5, method="lower"), np.float64(0))
    assert tilereduce.quantile([2**63 - 1, 2**63 - 2], 0.9, method="lower") == 2**63 - 2


def test_the_input_is_never_changed():
    a = np.arange(100.0)[::-1].copy()
    assert tilereduce.median(a, overwrite_input=True) == 49.5
    assert a.tolist() == list(range(99, -1, -1))


def test_out_may_be_strided_of_another_type_or_part_of_the_input():
    a = np.arange(12.0).reshape(4, 3)
    q = [[0.5, 0], [1, 0.25]]
    expected = np.quantile(a, q, axis=0)
    for out in [np.empty((3, 2, 2)).T, np.empty((2, 2, 3), ">f4")]:
        assert tilereduce.quantile(a, q, 0, out) is out
        np.testing.assert_array_equal(out, expected)
    np.testing.assert_array_equal(tilereduce.quantile(a, q[0], 0, a[::-2]), expected[0])
    with pytest.raises(ValueError, match="out has shape"):
        tilereduce.median(a, 0, np.empty(4))


def test_empty_slices():
    with pytest.warns(RuntimeWarning, match="All-NaN slice") as caught:
        assert np.isnan(tilereduce.nanmedian(np.full((2, 1000), np.nan), axis=0)).all()
    assert len(caught) == 8
    with pytest.warns(RuntimeWarning, match="empty slice"):
        assert_same(tilereduce.quantile(np.empty((0, 1), int), [0.5], 0, method="lower"), np.full((1, 1), np.nan))
    assert tilereduce.quantile(np.ones((3, 2)), [], axis=0).shape == (0, 2)
    out = np.full(2, 7)
    with pytest.raises(ValueError, match="where leaves a slice empty"):
        tilereduce.quantile([[1, 2]], 0.5, 0, out, method="lower", where=[True, False])
    assert out.tolist() == [7, 7]


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"q": 1.5}, ValueError, "one is 1.5"),
        ({"q": [0, np.nan]}, ValueError, "one is nan"),
        ({"q": np.zeros((1, 1, 1))}, ValueError, "3 axes"),
        ({"method": "mean"}, ValueError, "'mean' is not a valid method"),
        ({"axis": 2}, np.exceptions.AxisError, "2"),
        ({"weights": [1, 1], "axis": 0}, ValueError, "Got: linear"),
        ({"weights": [1, 1], "method": "inverted_cdf"}, TypeError, "Axis must be specified"),
        ({"weights": [1, -3], "method": "inverted_cdf", "axis": 0}, ValueError, "one is -3"),
        ({"weights": [0, 0], "method": "inverted_cdf", "axis": 0}, ValueError, "all zero"),
    ],
)
def test_bad_arguments_are_named(keywords, error, words):
    with pytest.raises(error, match=words):
        tilereduce.quantile(np.ones((2, 3)), **{"q": 0.5} | keywords)


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
def test_weights_are_numpys(dtype):
    rng = np.random.default_rng(1)
    a = (rng.random((40, 3, 5)) * 50).astype(dtype)
    for axis, shape in [(0, (40,)), ((2, 0), (5, 40)), (None, a.shape)]:
        keywords = {"axis": axis, "weights": rng.integers(0, 4, shape), "method": "inverted_cdf"}
        assert_same(tilereduce.quantile(a, [0, 0.3, 1], **keywords), np.quantile(a, [0, 0.3, 1], **keywords))


def test_a_large_slice_takes_under_a_tenth_more_memory():
    code = """
        import resource, numpy as np, tilereduce
        a = np.random.default_rng(0).random(17 << 20, np.float32)
        tilereduce.set_num_threads(2)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        for count in (1, 3, 99):
            tilereduce.quantile(a, np.linspace(0, 1, count + 2)[1:-1])
        print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / a.nbytes)
    """
    assert float(run_python(code)) < 0.1


CUBE = np.where(np.arange(720) % 7 == 0, np.nan, np.random.default_rng(2).random(720)).reshape(12, 10, 6)


@pytest.mark.parametrize("band", ["2 GiB", 1000])
@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("nanmedian", {}),
        ("median", {"axis": -1, "keepdims": True}),
        ("nanquantile", {"q": [0.1, 0.5], "axis": 0}),
        ("nanpercentile", {"q": [[10], [20]], "axis": (0, 2), "method": "nearest", "keepdims": True}),
        ("nanmedian", {"axis": 1, "where": np.arange(10)[:, None] != 3}),
        ("nanquantile", {"q": 0.4, "axis": 0, "weights": np.arange(1, 13), "method": "inverted_cdf"}),
    ],
)
def test_dask_gives_the_bits_of_one_call(name, keywords, band):
    function = getattr(tilereduce, name)
    expected = function(CUBE, **keywords)
    with dask.config.set({"tilereduce.band-size": band, "array.chunk-size": 500}):
        lazy = function(da.from_array(CUBE, (5, 6, 4)) + 0, **keywords)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert_same(np.asarray(lazy.compute()), np.asarray(expected))


def test_dask_keeps_masks_and_takes_empty_arrays():
    masked = np.ma.masked_invalid(CUBE)
    masked[:, 0, 0] = np.ma.masked
    result = tilereduce.median(da.from_array(masked, 5, asarray=False), axis=0).compute()
    assert result.tolist() == np.ma.median(masked, axis=0).tolist()
    assert tilereduce.median(da.ones((4, 0), chunks=2), axis=0).compute().shape == (0,)


def test_dask_refuses_a_bad_call_at_once():
    a = da.ones((4, 3), chunks=2)
    with pytest.raises(ValueError, match="one is 2"):
        tilereduce.quantile(a, 2)
    with pytest.raises(ValueError, match=r"shape \(5,\)"):
        tilereduce.quantile(a, 0.5, axis=0, weights=np.ones(5), method="inverted_cdf")
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        tilereduce.median(a[a > 0])


class Frames:
    """Makes frames, and knows how many have been made and the most that were alive together."""

    lock = threading.Lock()
    made = alive = most = 0

    @classmethod
    def count(cls, change):
        with cls.lock:
            cls.made += change > 0
            cls.alive += change
            cls.most = max(cls.most, cls.alive)

    @classmethod
    def make(cls, block_id=None):
        frame = np.full((1, 64, 64), block_id[0], np.float64)
        cls.count(1)
        weakref.finalize(frame, cls.count, -1)
        return frame


def test_dask_holds_only_part_of_a_large_band():
    stack = da.map_blocks(Frames.make, chunks=((1,) * 40, (64,), (64,)), meta=np.empty((0, 0, 0)))
    with dask.config.set({"tilereduce.band-size": stack.nbytes // 4}):
        lazy = tilereduce.median(stack, axis=0)
    assert Frames.made == 0
    assert (lazy.compute(num_workers=2) == 19.5).all()
    assert Frames.made == 4 * 40
    assert Frames.most <= 4
