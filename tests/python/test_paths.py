"""The paths that only some sizes, layouts and values take give what the usual ones do."""

import warnings

import numpy as np
import pytest

import order
import tilereduce
from support import AVAILABLE_ISAS, FLOATS, INTEGERS, OPERATORS, STATISTICS, assert_same, outputs

each_wide_float = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def everywhere():
    for isa in AVAILABLE_ISAS:
        tilereduce.set_isa(isa)
        for threads in (1, 3):
            tilereduce.set_num_threads(threads)
            yield


@each_wide_float
@pytest.mark.parametrize("shape", [(4096, 3), (100_003, 1), (5000, 1100)])
def test_a_sample_that_misleads(dtype, shape):
    """Far from the rest, all NaN, or NaN but for one outlier, on data that is far from 0 too."""
    noise = np.random.default_rng(0).standard_normal(shape[0])
    for offset, sampled in ((0, 1e3), (1e7, np.nan), (1 / np.finfo(dtype).eps, np.nan), (0, "outlier")):
        x = (offset + noise).astype(dtype)
        taken, _ = order.sample(x, (0,))
        taken[...] = np.nan if sampled == "outlier" else sampled
        x[0] = 1e4 if sampled == "outlier" else x[0]
        expected = order.ordered_var(x, (0,), skip_nan=True)[()]
        exact = np.nanvar(x.astype(np.longdouble) - x[-1])
        assert abs(expected - exact) <= 3 * np.finfo(dtype).eps * exact
        columns = np.repeat(x[:, None], shape[1], 1)
        for _ in everywhere():
            assert_same(tilereduce.nanvar(columns, 0), np.full(shape[1], expected))


@each_wide_float
def test_a_long_variance_counts_its_numbers_in_a_rescue(dtype):
    x = (np.random.default_rng(0).uniform(-1, 1, (3, 5000)) * np.finfo(dtype).max).astype(dtype)
    x[0, ::3] = x[1] = np.nan
    with pytest.warns(RuntimeWarning, match="Degrees of freedom"):
        assert_same(tilereduce.nanstd(x, 1), order.ordered_var(x, (1,), root=True, skip_nan=True))


@pytest.mark.parametrize("dtype", [np.bool_, np.uint8, np.float16, np.float32, np.float64])
@pytest.mark.parametrize("shape", [(1, 1 << 20), (5, 1 << 18), (3000, 300)])
def test_a_search_ends_at_the_first_key_that_nothing_beats(dtype, shape):
    """In every row early, in all but the last, and late, with the same key again further on."""
    rng = np.random.default_rng(0)
    final = {"b": True, "u": 255, "f": np.nan}[np.dtype(dtype).kind]
    for within, last in ((40, 0), (40, shape[1] - 2), (shape[1] - 1, 77)):
        places = rng.integers(within, size=shape[0])
        places[-1] = last
        x = np.zeros(shape, dtype)
        x[np.arange(shape[0]), places] = x[:, -1] = final
        for _ in everywhere():
            assert_same(tilereduce.argmax(x, 1), places)
            assert_same(tilereduce.argmax(x[::-1], 1, out=np.zeros_like(places)[::-1]), places[::-1])
            if dtype != np.uint8:
                assert_same(tilereduce.argmin(~x if dtype == np.bool_ else x, 1), places)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(3, 3), (5, 37), (40, 257), (7, 2049), (1, 300_001)])
@pytest.mark.parametrize("order", "CF")
def test_a_search_passes_over_what_the_mask_excludes(dtype, shape, order):
    """The excluded elements are NaNs, larger numbers, or equal to the best; and the best may be -inf."""
    rng = np.random.default_rng(0)
    where = np.asarray(rng.random(shape) < 0.3, order=order)
    where[:, -1] = True
    for shown in (rng.integers(-50, 50, shape), np.full(shape, -np.inf), rng.choice([1] * 99 + [np.nan], shape)):
        x = np.where(where, shown, rng.choice([np.nan, np.inf, -np.inf, 49, 1], shape)).astype(dtype)
        places = np.array([np.flatnonzero(mask)[row[mask].argmax()] for row, mask in zip(x, where, strict=True)])
        for _ in everywhere():
            assert_same(tilereduce.argmax(x, 1, where=where), places)
            assert_same(tilereduce.argmin(-x, 1, where=where), places)
            if not np.isnan(shown).any():
                assert_same(tilereduce.nanargmax(x, 1, where=where), places)


def test_an_early_end_along_a_broadcast_axis_has_the_index_of_a_copy():
    x = np.zeros(1 << 21, bool)
    x[5] = True
    tilereduce.set_num_threads(3)
    assert tilereduce.argmax(np.broadcast_to(x[:, None], (x.size, 3))) == 15


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_search_finds_an_infinity_after_many_nans(dtype):
    x = np.full((2, 5000), np.nan, dtype)
    x[0, 4000:] = x[1, -1] = -np.inf
    for _ in everywhere():
        assert list(tilereduce.nanargmax(x, 1)) == list(tilereduce.nanargmin(-x, 1)) == [4000, 4999]


@each_wide_float
@pytest.mark.parametrize("to", INTEGERS, ids=str)
@pytest.mark.parametrize("largest", [100.5, 2.0**31, -(2.0**31), 2.0**40 + 2**20])
def test_floats_are_truncated_whether_or_not_they_fit_int32(dtype, to, largest):
    x = np.random.default_rng(0).uniform(-100, 100, (3000, 1)).astype(dtype)
    x[1500] = largest
    for _ in everywhere():
        assert_same(tilereduce.sum(x, 1, dtype=to), x[:, 0].astype(np.int64).astype(to))


@each_wide_float
@pytest.mark.parametrize("source", [np.uint32, np.int64, np.uint64])
def test_long_integers_round_once_to_floats(dtype, source):
    info = np.iinfo(source)
    x = np.random.default_rng(0).integers(info.min, info.max, (info.bits, 2048), source, endpoint=True)
    x >>= np.arange(info.bits, dtype=source)[:, None]
    for _ in everywhere():
        assert_same(tilereduce.sum(x, (), dtype=dtype), x.astype(dtype))


@pytest.mark.parametrize("shape", [(300, 1000), (40, 30, 200), (9, 300_000)])
def test_a_fortran_mask_is_read_afresh_in_each_call(shape):
    """The last shape has more panels in a row than their cache holds."""
    rng = np.random.default_rng(0)
    x = rng.random(shape, np.float32)
    for _ in everywhere():
        mask = rng.integers(0, 2, shape, bool)
        for axis in (0, -1):
            expected = tilereduce.sum(x, axis, where=mask)
            assert_same(tilereduce.sum(x, axis, where=np.asfortranarray(mask)), expected)


@pytest.mark.parametrize(("op", "dtype"), [("max", "u1"), ("min", "i2"), ("var", "f4"), ("sum", "f8")])
@pytest.mark.parametrize("shape", [(700, 301), (3, 50, 1030), (20, 70, 90)])
def test_an_output_with_its_last_axes_in_another_order(op, dtype, shape):
    x = np.random.default_rng(0).integers(0, 200, (2, *shape)).astype(dtype)
    expected = getattr(tilereduce, op)(x, 0)
    for _ in everywhere():
        for out in (np.zeros(shape, dtype, "F"), np.zeros_like(expected.swapaxes(-1, -2), order="C").swapaxes(-1, -2)):
            assert_same(getattr(tilereduce, op)(x, 0, out=out), expected)


@pytest.mark.parametrize("op", OPERATORS + STATISTICS)
def test_a_call_that_is_repeated_gives_what_the_first_gave(op):
    """Each array differs from the one before in one way. With `keepdims`, a call never counts as repeated."""
    function = getattr(tilereduce, op)
    x = np.random.default_rng(0).standard_normal((12, 24))
    square = x[:, :12]
    arrays = [x, x * 1e200, x.view(np.int64), x.astype(">f8"), square, square.T, square[0], x[0].astype("f4"), x > 0]
    for array in arrays:
        for axis in (None, 0, -1):
            expected = [part.squeeze(axis)[()] for part in outputs(function(array, axis=axis, keepdims=True))]
            for _ in range(20):
                actual = outputs(function(array, axis=axis))
            for part, expected_part in zip(actual, expected, strict=True):
                assert_same(part, expected_part)


@each_wide_float
@pytest.mark.parametrize("op", ["nanmean", "nanstd", "nanmax", "nanargmin"])
@pytest.mark.parametrize("axis", [None, 1])
def test_a_call_that_is_repeated_still_reports_an_empty_slice(dtype, op, axis):
    x = np.ones((3, 20), dtype)
    for _ in range(20):
        getattr(tilereduce, op)(x, axis)
    x[-1 if axis else ...] = np.nan
    with warnings.catch_warnings(action="error"), pytest.raises((RuntimeWarning, ValueError), match="slice"):
        getattr(tilereduce, op)(x, axis)
