"""Quantiles, weights, groups and scans over every container, against long doubles taken slice by slice."""

import functools
import tracemalloc

import dask
import dask.array as da
import jax
import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr
from numpy import inf, nan

import tilereduce as tr
from support import OPERATORS, STATISTICS, assert_same, outputs

pytestmark = pytest.mark.filterwarnings("ignore:the matrix subclass")

SHAPE, CHUNKS = (12, 6), (5, 4)
OFFSETS = {"f4": 3e6, "f8": 2e14, "i4": 2 * 10**9, "c8": 3e6 - 2e6j}
JUNK = -9999
LABELS = [np.array([0, 2, 1, 2, -1, 0, 1, 1, 2, 0, 0, 1]), np.array([1, 0, 0, 1, 1, 0])]
WEIGHTS = [np.arange(1.0, 13), np.arange(1.0, 7)]
CALLS = [
    *[(name, {}) for name in ("median", "nanmedian", "cumsum", "nancumsum", "average", "nanaverage")],
    *[(name, {"q": 0.3}) for name in ("quantile", "nanquantile")],
    *[(name, {"q": 80}) for name in ("percentile", "nanpercentile")],
    *[("grouped", {"op": op}) for op in ("sum", "nanmean", "std", "median", "count_nonzero")],
    *[("moving", {"op": op, "window": 3, "min_count": 2}) for op in ("sum", "nanmean", "var", "max")],
    *[("grouped", {"op": op}) for op in ("max", "nanmin")],
]


class Subclass(np.ndarray):
    pass


def masked(x, hidden):
    return np.ma.array(np.where(hidden, JUNK, x), mask=hidden)


def undeclared_masks(x, hidden):
    halves = np.split(masked(x, hidden), 2)
    return da.concatenate([da.from_delayed(dask.delayed(half), half.shape, x.dtype) for half in halves])


def nullable(x, hidden):
    array = pd.arrays.FloatingArray if x.dtype.kind == "f" else pd.arrays.IntegerArray
    return pd.DataFrame({i: array(x[:, i].copy(), hidden[:, i].copy()) for i in range(x.shape[1])})


PLAIN = {
    "array": np.asarray,
    "list of rows": list,
    "subclass": lambda x: x.view(Subclass),
    "matrix": np.asmatrix,
    "masked, with no mask": np.ma.array,
    "DataFrame": pd.DataFrame,
    "DataArray": xr.DataArray,
    "Variable": lambda x: xr.Variable(("y", "x"), x),
    "lazy DataArray": lambda x: xr.DataArray(da.from_array(x, CHUNKS)),
    "Dask": lambda x: da.from_array(x, CHUNKS),
    "PyTorch": torch.from_numpy,
    "JAX": jax.device_put,
}
HIDING = {
    "masked": masked,
    "list of masked rows": lambda x, hidden: list(masked(x, hidden)),
    "masked Dask": lambda x, hidden: da.from_array(masked(x, hidden), CHUNKS),
    "undeclared masks in Dask": undeclared_masks,
    "nullable DataFrame": nullable,
}


@pytest.fixture(autouse=True)
def _settings():
    with jax.enable_x64(True), dask.config.set(scheduler="synchronous"):
        yield


@functools.cache
def sample(dtype, has_nans):
    rng = np.random.default_rng(17)
    noise = np.rint(40 * rng.standard_normal((2, *SHAPE)))
    x = (OFFSETS[dtype] + noise[0] + (1j * noise[1] if "c" in dtype else 0)).astype(dtype)
    hidden = np.zeros(SHAPE, bool)
    hidden[[1, 2, 7, 9], [1, 1, 4, 0]] = True
    if has_nans and "i" not in dtype:
        x[[0, 5, 6], [2, 3, 3]] = nan
    return x, hidden


def statistic_of(name, values, weights, keywords):
    if name in ("quantile", "percentile"):
        return getattr(np, name)(values, keywords["q"])
    if name in ("var", "std"):
        values = values - values[0]
    return np.average(values, weights=weights) if name == "average" else getattr(np, name)(values)


def reference(name, keywords, x, hidden, axis):
    """NaN stands for a masked result."""
    statistic = keywords.get("op", name).removeprefix("nan")
    results = []
    wide = x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)
    for row, is_hidden in zip(np.moveaxis(wide, axis, 1), np.moveaxis(hidden, axis, 1), strict=True):
        included = ~is_hidden & (row == row)
        at = np.arange(row.size)
        if statistic == "cumsum":
            results.append(np.where(is_hidden, nan, np.cumsum(np.where(included, row, 0))))
            continue
        parts = [included]
        if name == "grouped":
            parts = [included & (LABELS[axis] == group) for group in range(LABELS[axis].max() + 1)]
        if name == "moving":
            parts = [included & (at <= end) & (at > end - keywords["window"]) for end in at]
        least = keywords.get("min_count", 1)
        found = [
            statistic_of(statistic, row[part], WEIGHTS[axis][part], keywords) if part.sum() >= least else nan
            for part in parts
        ]
        results.append(found if "op" in keywords else found[0])
    return np.array(results) if axis else np.array(results).T


def numbers_in(result):
    (result,) = dask.compute(result)
    if isinstance(result, pd.Series | pd.DataFrame):
        result = np.ma.array(result.fillna(0).to_numpy().tolist(), mask=result.isna().to_numpy())
    if isinstance(result, np.ma.MaskedArray):
        return np.where(result.mask, nan, np.asarray(result))
    return np.asarray(result)


@pytest.mark.parametrize(
    ("container", "dtype"),
    [(name, dtype) for name in PLAIN | HIDING for dtype in OFFSETS if not ("nullable" in name and "c" in dtype)],
)
def test_every_function(container, dtype):
    for name, keywords in CALLS:
        statistic = keywords.get("op", name)
        if "c" in dtype and not statistic.endswith(("sum", "mean", "average")):
            continue
        if "nullable" in container and name != "cumsum" and hasattr(np, name):
            continue  # NumPy's function makes NaN of NA, which a test below checks.
        x, hidden = sample(dtype, statistic.startswith("nan") and "nullable" not in container)
        a = HIDING[container](x, hidden) if container in HIDING else PLAIN[container](x)
        if container == "undeclared masks in Dask" and name == "grouped" and statistic.endswith(("max", "min", "ptp")):
            with pytest.raises(ValueError, match=r"pass dask\.array\.ma\.masked_array"):
                tr.grouped(a=a, labels=LABELS[0], **keywords).compute()
            a = da.ma.masked_array(a)
        for axis in (0, 1):
            operands = {"labels": LABELS[axis]} if name == "grouped" else {}
            operands |= {"weights": WEIGHTS[axis]} if name.endswith("average") else {}
            actual = numbers_in(getattr(tr, name)(a=a, axis=axis, **keywords, **operands))
            expected = reference(name, keywords, x, hidden & (container in HIDING), axis)
            tolerance = 4 * np.finfo(float if "i" in dtype else dtype).eps
            np.testing.assert_allclose(
                actual.reshape(expected.shape).astype(expected.dtype),
                expected,
                tolerance,
                err_msg=f"{name} {keywords} over axis {axis}",
            )


def frame(x):
    return pd.DataFrame(x, index=10 * np.arange(len(x)), columns=list("abc"))


def labelled(x):
    coords = {"time": 10 * np.arange(len(x)), "station": list("abc"), "height": ("station", [5, 6, 7])}
    return xr.DataArray(x, coords, ("time", "station"), "rain", {"units": "mm"})


def assert_alike(actual, expected):
    assert type(actual) is type(expected)
    if isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(actual, expected)
    elif isinstance(expected, pd.Series):
        pd.testing.assert_series_equal(actual, expected)
    elif isinstance(expected, xr.DataArray | xr.Variable):
        xr.testing.assert_allclose(actual, expected)
        assert (getattr(actual, "name", None), actual.attrs) == (getattr(expected, "name", None), expected.attrs)
    else:
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        np.testing.assert_allclose(numbers_in(actual), numbers_in(expected), 1e-6)


X = np.array([[1, nan, 3], [4, 5, 2], [9, 7, 8], [0, 6, 1]], np.float32)
MASK = np.array([[0, 1, 1], [0, 0, 1], [1, 0, 1], [0, 0, 1]], bool)
MONTHS = np.array([1, 0, 1, 0])


@pytest.mark.parametrize(
    "a",
    [
        frame(X),
        frame(X)["b"],
        pd.Index([3, 1, 2], name="n"),
        labelled(X),
        labelled(X).variable,
        labelled(X).chunk(2),
    ],
    ids=lambda a: type(a).__name__,
)
def test_what_numpy_has_keeps_its_class_labels_and_meaning_of_nan(a):
    for axis in (None, 0):
        for name in ("median", "nanmedian", "average", "cumsum", "nancumsum"):
            assert_alike(getattr(tr, name)(a, axis), getattr(np, name)(a, axis))
        for name, q in (("quantile", 0.3), ("nanpercentile", [20, 70])):
            assert_alike(getattr(tr, name)(a, q, axis), getattr(np, name)(a, q, axis))


def test_a_subclass_is_kept_even_with_no_axes():
    a = X.view(Subclass)
    results = [tr.median(a), tr.quantile(a, [0, 1], 0), *tr.average(a, returned=True), tr.cumsum(a)]
    assert {type(each) for each in [*results, tr.moving("max", a, 2), tr.grouped("sum", a, MONTHS)]} == {Subclass}


def test_a_matrix_stays_one():
    m = np.asmatrix(np.nan_to_num(X))
    for axis in (0, 1):
        for name in ("median", "average", "cumsum"):
            assert_alike(getattr(tr, name)(m, axis), getattr(np, name)(m, axis))
    assert_alike(tr.cumsum(m), np.cumsum(m))
    assert tr.median(m) == 3.5
    assert type(tr.quantile(m, [0, 1], 0, keepdims=True)) is np.ndarray


def test_masked_arrays_have_the_types_and_masks_of_np_ma():
    a = np.ma.array(X, mask=MASK)
    for axis in (None, 0, 1):
        for name in ("median", "average", "cumsum"):
            assert_alike(getattr(tr, name)(a, axis), getattr(np.ma, name)(a, axis))
    pairs = (module.average(a, 0, [1, 2, 3, 4], returned=True) for module in (tr, np.ma))
    for actual, expected in zip(*pairs, strict=True):
        assert_alike(actual, expected)
    assert tr.median(a[:, 2]) is np.ma.masked
    assert tr.average(a, 1, [1, 0, 0]).tolist() == [1, 4, None, 0]
    assert tr.quantile(a, [0, 1], 0, keepdims=True).tolist() == [[[0, 5, None]], [[4, 7, None]]]
    assert tr.quantile(np.ma.array([[7, 1]], mask=[[0, 1]]), 0.5, 0, method="lower").tolist() == [7, None]
    assert tr.median(a, 0, where=X > 0).tolist() == [2.5, 6, None]


def test_a_result_shares_no_mask():
    a = np.ma.array(X, mask=MASK.copy())
    low, high = tr.grouped("minmax", a, MONTHS)
    low[:] = tr.cumsum(a, 0)[:] = np.ma.masked
    assert high.tolist() == [[4, 6, None], [1, 7, None]]
    assert a.mask.tolist() == MASK.tolist()


def test_masked_groups():
    a = np.ma.array([5, 1, 9, 3, 4], mask=[0, 0, 1, 1, 0])
    labels = [0, 0, 0, 1, 3]
    assert tr.grouped("max", a, labels).tolist() == [5, None, None, 4]
    assert tr.grouped("argmin", a, labels).tolist() == [1, None, None, 4]
    assert tr.grouped("sum", a, labels, fill_value=-1).tolist() == [6, -1, -1, 4]
    assert tr.grouped("var", a, labels, ddof=1).tolist() == [8, None, None, None]
    assert tr.grouped("quantile", a, labels, q=[0, 1]).tolist() == [[1, None, None, 4], [5, None, None, 4]]


def test_only_the_mask_hides_an_element_of_a_window():
    a = np.ma.array([1, nan, 2, 99, 99, inf, -inf], mask=[0, 0, 0, 1, 1, 0, 0])
    for op, expected in {"sum": [1, nan, nan, 2, 0, inf, nan], "nansum": [1, 1, 2, 2, 0, inf, nan]}.items():
        result = tr.moving(op, a, 2, min_count=1)
        assert result.mask.tolist() == [0, 0, 0, 0, 1, 0, 0]
        np.testing.assert_array_equal(result.filled(0), expected)


def test_the_spread_of_large_masked_integers_in_a_window():
    a = np.ma.array(17 * 10**17 + np.array([0, 10, 0, 30]), mask=[0, 0, 1, 0])
    assert tr.moving("std", a, 3, min_count=2).tolist() == [None, 5, 5, 10]


def test_masked_results_in_out():
    a = np.ma.array(X, mask=MASK)
    assert tr.median(a, 0, out=np.ma.zeros(3)).tolist() == [1, 6, None]
    assert_same(tr.median(a, 0, out=np.zeros(3)), np.array([1, 6, nan]))
    assert tr.cumsum(a[:, 0], out=np.ma.zeros(4)).tolist() == [1, 5, None, 5]
    with pytest.raises(np.ma.MaskError):
        tr.median(a, 0, out=np.zeros(3, int))


@pytest.mark.parametrize("wrap", [np.asarray, np.ma.array, torch.from_numpy, da.from_array, pd.Series, xr.DataArray])
def test_a_masked_weight_label_or_condition_leaves_its_element_out(wrap):
    a, hidden = wrap(np.array([1, inf, 4, 10])), [0, 1, 0, 0]
    for weights in (np.ma.array([2, nan, 1, 0], mask=hidden), pd.array([2, None, 1, 0], "Int8")):
        assert float(tr.average(a, weights=weights)) == 2
    for dtype in ("u1", "u8", "i4"):
        labels = np.ma.array([0, 200, 0, 1], dtype, mask=hidden)
        assert numbers_in(tr.grouped("sum", a, labels, groups=2)).tolist() == [5, 10]
    assert float(tr.median(a, where=np.ma.array([True] * 4, mask=hidden))) == 4


def test_a_masked_condition_does_not_hold_for_the_operators_either():
    where = np.ma.array([5, 99, 7], mask=[0, 1, 0]) > 0
    for a in (np.ones(3), np.ma.array(np.ones(3), mask=[0, 0, 0]), pd.Series(np.ones(3))):
        assert tr.sum(a, where=where) == 2
    assert tr.sum([np.ma.array([1, 99], mask=[0, 1]), [2, 3]], axis=0).tolist() == [3, 3]


def test_masked_weights_along_several_axes():
    a = np.arange(24.0).reshape(2, 3, 4)
    weights = np.ma.masked_equal(np.arange(8.0).reshape(4, 2), 5)
    np.testing.assert_allclose(tr.average(a, (2, 0), weights), np.average(a, (2, 0), weights.filled(0)), 1e-15)


def test_types_without_a_kernel():
    wide = np.ma.array([1, 2, 9], np.longdouble, mask=[0, 0, 1])
    assert (tr.median(wide), tr.average(wide), tr.cumsum(wide).tolist()) == (1.5, 1.5, [1, 3, None])
    assert_same(tr.median(np.array([3j, 1, 2])), np.complex128(1))
    for call in (
        lambda: tr.quantile(wide, 0.5),
        lambda: tr.moving("sum", wide.data, 2),
        lambda: tr.grouped("max", [1j], [0]),
        lambda: tr.median(wide.data, where=[True, False, True]),
    ):
        with pytest.raises(TypeError, match="neither tilereduce nor NumPy"):
            call()


def test_an_object_that_takes_over_numpy_decides():
    class Metres:
        def __array_function__(self, function, *_):
            return function.__name__

        def __array__(self, *_, **__):
            return np.ones(2)

    for name in ("median", "nanmedian", "average", "cumsum", "nancumsum"):
        assert getattr(tr, name)(Metres()) == name
    assert tr.percentile(Metres(), 5) == "percentile"
    assert tr.average([1, 2], weights=Metres()) == "average"
    for call in (lambda: tr.moving("sum", Metres(), 2), lambda: tr.nanaverage([1, 2], weights=Metres())):
        with pytest.raises(TypeError, match="Metres"):
            call()


def test_an_object_that_numpy_would_convert_is_converted():
    class Column:
        def __array__(self, *_, **__):
            return np.full(3000, 1, np.float16)

        def median(self):
            return "mine"

    assert (tr.median(Column()), tr.cumsum(Column())[-1]) == (1, 3000)


@pytest.mark.parametrize("base", [np.ndarray, np.ma.MaskedArray, pd.Series, xr.DataArray])
def test_a_subclass_keeps_a_cumsum_of_its_own(base):
    subclass = type("Own", (base,), {"__slots__": (), "cumsum": lambda self, *arguments, **keywords: "mine"})
    a = np.ones(2).view(subclass) if issubclass(base, np.ndarray) else subclass(np.ones(2))
    assert tr.cumsum(a) == "mine"
    assert tr.median(a) == 1


@pytest.mark.parametrize("dtypes", [float, "Float64", {"a": "Int64", "b": float, "c": "int64"}], ids=str)
def test_pandas_agrees_with_its_own_methods(dtypes):
    table = frame(X).astype(dtypes)
    labels = pd.Series(MONTHS, table.index, name="month")
    for a in (table, table["b"]):
        assert_alike(tr.cumsum(a), a.cumsum())
        for op in ("sum", "mean", "max", "median"):
            assert_alike(tr.grouped(op, a, labels), getattr(a.groupby(labels), op)())
        for op in ("sum", "max"):
            assert_alike(tr.moving(op, a, 2, 0, min_count=1).astype(float), getattr(a.rolling(2, 1), op)())


def test_what_is_particular_to_pandas():
    table = frame(X)
    seasons = pd.Categorical(["wet", None, "wet", "dry"], ["dry", "wet", "cold"])
    assert tr.grouped("sum", table["a"], seasons).to_dict() == {"dry": 0, "wet": 10, "cold": 0}
    assert tr.grouped("sum", X[:, 0], seasons).tolist() == [0, 10, 0]
    assert tr.median(pd.DataFrame({"a": [True, False], "b": [1.0, 2]}), 0).dtype == float
    assert tr.grouped("max", table, [0, 0, 1], "columns").loc[10].tolist() == [5, 2]
    assert tr.nanaverage(table, 0, [1, 1, 1, 0]).to_dict() == pytest.approx({"a": 14 / 3, "b": 6, "c": 13 / 3})
    ticks = pd.DataFrame({"n": [2**62, 1], "x": [0.5, 1]})
    assert tr.cumsum(ticks)["n"].tolist() == [2**62, 2**62 + 1]
    missing = pd.Series([1, None, 4], dtype="Int8")
    assert (np.isnan(tr.median(missing)), tr.nanmedian(missing), tr.nanaverage(missing)) == (True, 2.5, 2.5)
    assert tr.grouped("max", missing, [0, 1, 0]).tolist() == [4, pd.NA]
    assert tr.grouped("sum", missing, [0, 1, 0]).tolist() == [5, 0]
    with pytest.raises(ValueError, match="weights has the input's index in another order"):
        tr.average(table, 0, table["a"].sort_values())
    with pytest.raises(TypeError, match="neither"):
        tr.moving("max", pd.Series(["a"]), 1)


@pytest.mark.parametrize("chunks", [None, 2])
def test_xarray_agrees_with_its_own_methods(chunks):
    rain = labelled(X.astype(float))
    a = rain.chunk(chunks) if chunks else rain
    months = xr.DataArray(MONTHS, {"time": rain.time}, name="month")
    weights = rain.height.drop_attrs()
    for actual, expected in [
        (tr.grouped("mean", a, months), rain.groupby(months).mean()),
        (tr.grouped("median", a.T, months), rain.T.groupby(months).median()),
        (
            tr.moving("mean", a, 3, "time", min_count=1, center=True),
            rain.rolling(time=3, min_periods=1, center=True).mean(),
        ),
        (tr.nanaverage(a, "station", weights), rain.weighted(weights).mean("station")),
        (tr.nanaverage(a.T, None, weights), rain.weighted(weights).mean()),
        (tr.cumsum(a, "time"), rain.cumsum("time")),
        *zip(tr.mean_var(a, "time"), (rain.mean("time"), rain.var("time")), strict=True),
    ]:
        assert isinstance(actual.data, da.Array) == bool(chunks)
        assert_alike(actual, expected)


def test_what_is_particular_to_xarray():
    square = labelled(X[1:])
    weights = xr.DataArray([1, 0, 0], dims="time")
    assert tr.average(square, weights=weights) == pytest.approx(11 / 3)
    assert tr.average(square.T, weights=weights) == pytest.approx(11 / 3)
    regions = (square > 4).astype(int).T.rename("region")
    assert tr.grouped("sum", square, regions).to_series().to_dict() == {0: 7, 1: 35}
    quantiles = tr.grouped("quantile", square, [0, 0, 1], q=[0, 1])
    assert quantiles.sel(quantile=1, group=0, station="a") == 9
    with pytest.raises(ValueError, match="different coordinates along 'station'"):
        tr.average(square, weights=square.height[::-1])
    with pytest.raises(ValueError, match="depth"):
        tr.average(square, weights=xr.DataArray([1, 2, 3], dims="depth"))
    with pytest.raises(ValueError, match="axis is 1"):
        tr.grouped("sum", square, weights, axis=1)


@pytest.mark.parametrize("wrap", [np.asarray, da.from_array])
def test_complex_numbers(wrap):
    z = wrap(np.array([1 + 2j, complex(5, nan), complex(inf, 1), 3j], np.complex64))
    for actual, expected in [
        (tr.cumsum(z), [1 + 2j, complex(6, nan), complex(inf, nan), complex(inf, nan)]),
        (tr.nancumsum(z), [1 + 2j, 1 + 2j, complex(inf, 3), complex(inf, 6)]),
        (tr.moving("nansum", z, 2, min_count=1), [1 + 2j, 1 + 2j, complex(inf, 1), complex(inf, 4)]),
        (tr.grouped("nansum", z, [0, 0, 2, 0], fill_value=7 - 1j), [1 + 5j, 7 - 1j, complex(inf, 1)]),
    ]:
        assert_same(np.asarray(actual), np.complex64(expected))
    mean, total = tr.nanaverage(z, weights=np.float32([1, 1, 1, 3]), where=[True, True, False, True], returned=True)
    assert_same(np.array([mean, total]), np.complex64([0.25 + 2.75j, 4]))


def test_complex_numbers_in_any_layout():
    z = (np.arange(12) * (1 + 2j)).reshape(3, 4)
    for a in (z.T, z[::-1, ::2], z.astype(">c16"), z.astype("c8"), z[0, 0, ...]):
        assert_same(tr.cumsum(a), np.cumsum(a))
        assert_same(tr.cumsum(a, dtype="c8"), np.cumsum(a, dtype="c8"))
        assert tr.average(a) == np.average(a)
    out = np.zeros((3, 4), complex)
    assert tr.cumsum(z.astype("c8"), 1, out=out) is out
    assert_same(out, np.cumsum(z, 1))


def test_timedeltas():
    def seconds(*values):
        return np.array(values, "m8[s]")

    t = seconds(1, 8, "NaT", 4)
    for actual, expected in [
        (tr.cumsum(t), seconds(1, 9, "NaT", "NaT")),
        (tr.nancumsum(t.astype(">m8[s]")), seconds(1, 9, 9, 13)),
        (tr.median(t), seconds("NaT")[0]),
        (tr.nanmedian(t), seconds(4)[0]),
        (tr.nanquantile(t, [0, 0.75]), seconds(1, 6)),
        (tr.nanaverage(t, weights=[1, 1, 5, 0]), seconds(4)[0]),
        (tr.grouped("max", t, [0, 0, 1, 1]), seconds(8, "NaT")),
        (tr.grouped("nansum", t, [0, 0, 1, 2]), seconds(9, 0, 4)),
        (tr.grouped("median", t, [0, 0, 1, 3]), seconds(4, "NaT", "NaT", 4)),
        (tr.moving("mean", t, 2, min_count=1), seconds(1, 4, "NaT", "NaT")),
        (tr.moving("nanmean", t, 2, min_count=1), seconds(1, 4, 8, 4)),
        (tr.grouped("mean", pd.Series(t), [0, 0, 1, 1]).to_numpy(), seconds(4, 4)),
        (tr.median(t[:2], where=[False, False]), seconds("NaT")[0]),
        (tr.cumsum(np.ma.array(t, mask=[0, 0, 1, 0])).compressed(), seconds(1, 9, 13)),
        (tr.moving("sum", np.ma.array(t, mask=[1, 0, 0, 0]), 2, min_count=1).compressed(), seconds(8, "NaT", "NaT")),
        (tr.cumsum(pd.Series(t)).to_numpy(), seconds(1, 9, "NaT", 13)),
        (tr.median(np.ma.array(t, mask=[0, 0, 1, 0])), seconds(4)[0]),
        (tr.median(np.array([2**63 - 1, 2**63 - 3], "m8[ns]")), np.timedelta64(2**63 - 2, "ns")),  # NumPy wraps
    ]:
        assert_same(actual, expected)


def test_quantiles_of_only_nat_warn():
    with pytest.warns(RuntimeWarning, match="All-NaN") as caught:
        result = tr.nanquantile(np.array([["NaT"], [1], ["NaT"]], "m8[s]"), [0, 1], 1)
    assert (len(caught), np.isnat(result[0]).tolist()) == (2, [True, False, True])


def test_a_subclass_with_a_mean_of_its_own_is_left_to_numpy():
    a = np.ones(3).view(type("Own", (np.ndarray,), {"mean": lambda self, *arguments, **keywords: np.float64(7)}))
    assert (tr.median(a), tr.average(a), tr.quantile(a, 0.5)) == (7, 7, 1)


def test_tensors():
    x = torch.arange(6, dtype=torch.uint8)
    assert (tr.cumsum(x) + 1).tolist() == [1, 2, 4, 7, 11, 16]
    results = [
        tr.quantile(x, torch.tensor([0, 1.0])),
        *tr.average(x, weights=x, returned=True),
        *tr.grouped(tr.minmax, x, x // 3),
        tr.moving("sum", x, 2),
    ]
    for result in results:
        assert type(result) is torch.Tensor
        result.resize_(100)
    needs_gradient = torch.ones(6, requires_grad=True)
    for call in (lambda: tr.median(needs_gradient), lambda: tr.average(x, weights=needs_gradient)):
        with pytest.raises(RuntimeError, match="gradient"):
            call()
    with pytest.raises(TypeError, match="concrete"):
        jax.jit(tr.cumsum)(np.ones(3))
    assert all(isinstance(each, jax.Array) for each in outputs(tr.average(jax.numpy.ones(3), returned=True)))


@pytest.mark.parametrize(
    "wrap", [frame, lambda x: frame(x).astype("Float32"), labelled, lambda x: labelled(x).chunk(2)]
)
def test_the_small_functions_keep_labels(wrap):
    a = wrap(X)
    for op, expected in {"ptp": [9, nan, 7], "nancount": [4, 3, 4], "amax": [9, 7, 8]}.items():
        result = getattr(tr, op)(a, axis=0)
        assert type(result) is type(a.max(axis=0))
        np.testing.assert_array_equal(numbers_in(result), expected)
    expected = [[4, 1, 1], [8, 0, 5], [-1, -1, -1]]
    assert numbers_in(tr.grouped("ptp", a, MONTHS, groups=3, fill_value=-1)).tolist() == expected
    assert [numbers_in(end)[1, 1] for end in tr.grouped("minmax", a, MONTHS)] == [7, 7]
    assert [numbers_in(part)[1, 1] for part in tr.grouped("mean_var", a, MONTHS)] == [7, 0]


def test_the_small_functions_on_other_types():
    times = np.array([1, "NaT", 3], "m8[s]")
    for a in (times, pd.Series(times), xr.DataArray(times), np.longdouble([1, nan, 3]), [1j, nan, 3]):
        assert tr.nancount(a) == 2
    a = np.ma.array(X, mask=MASK)
    assert tr.nancount(a, 1).tolist() == [1, 2, 1, 2]
    assert tr.nanargmax(a, 0, fill_value=-1).tolist() == [1, 2, -1]


@pytest.mark.parametrize("wrap", [np.ma.masked_invalid, frame, lambda x: frame(x).astype("Float32"), labelled])
def test_every_operator_leaves_missing_values_out_of_groups(wrap):
    for op in OPERATORS + STATISTICS:
        expected = outputs(tr.grouped(op, X[:, 1], [-1, 0, 1, 0]))
        for actual, wanted in zip(outputs(tr.grouped(op, wrap(X), MONTHS)), expected, strict=True):
            np.testing.assert_array_equal(numbers_in(actual)[:, 1], wanted, op)


@pytest.mark.parametrize(
    "wrap",
    [lambda x: x.view(Subclass), lambda x: pd.DataFrame(x, copy=False), xr.DataArray, lambda x: x.view(complex)],
)
def test_a_container_costs_no_copy(wrap):
    x = np.ones((4000, 64))
    a, labels = wrap(x), np.arange(4000) % 3
    for call, result_bytes in [
        (lambda: tr.average(a, 0, labels), 0),
        (lambda: tr.grouped("mean", a, labels), 0),
        (lambda: tr.moving("mean", a, 5, 0), x.nbytes),
        (lambda: tr.cumsum(a, 0), x.nbytes),
    ]:
        call()
        tracemalloc.start()
        call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < result_bytes + x.nbytes / 4


def test_an_array_on_a_gpu_is_refused(monkeypatch):
    on_gpu = object()
    monkeypatch.setattr(tr._glue, "view_tensor", lambda value: NotImplemented if value is on_gpu else None)
    with pytest.raises(TypeError, match="'a' is on a GPU, and this call of median runs on the CPU"):
        tr.median(on_gpu)
    with pytest.raises(TypeError, match="'labels' is on a GPU"):
        tr.grouped("sum", [1], on_gpu)
