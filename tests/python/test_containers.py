"""Masked arrays, subclasses, pandas and xarray: the engine's numbers, in NumPy's wrapper and with NumPy's meaning."""

import warnings

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy import inf, nan

import tilereduce as tr
from support import NAN_FORMS, OPERATORS, assert_same

pytestmark = pytest.mark.filterwarnings("ignore:the matrix subclass")

IN_NUMPY = [*OPERATORS, "var", "std", "argmax", "argmin", "count_nonzero", "vector_norm", *NAN_FORMS]
MASK = np.array([[0, 0, 1], [1, 1, 1], [0, 0, 0], [1, 0, 1]], bool)


@pytest.fixture(autouse=True)
def without_accelerators():
    """Bottleneck and Numbagg, where they are installed, change the types of pandas' and xarray's results."""
    with pd.option_context("compute.use_bottleneck", False), xr.set_options(use_bottleneck=False, use_numbagg=False):
        yield


class Tagged(np.ndarray):
    def __array_finalize__(self, source):
        self.tag = getattr(source, "tag", None)


class MaskedSubclass(np.ma.MaskedArray):
    pass


def tagged(x):
    view = x.view(Tagged)
    view.tag = "kelvin"
    return view


def labelled(x):
    return xr.DataArray(x, {"station": list("abc"[: x.shape[1]])}, ("time", "station"), "rain", {"units": "mm"})


def frame(x):
    return pd.DataFrame(x, index=np.arange(len(x))[::-1], columns=list("abc"[: x.shape[1]]))


CONTAINERS = {
    "subclass": tagged,
    "matrix": np.matrix,
    "masked": lambda x: np.ma.array(x, mask=MASK),
    "masked subclass": lambda x: MaskedSubclass(x, mask=MASK),
    "masked matrix": lambda x: np.ma.array(np.matrix(x), mask=MASK),
    "no mask": np.ma.array,
    "Series": lambda x: frame(x)["b"],
    "Index": lambda x: pd.Index(x[:, 1].astype(np.promote_types(x.dtype, "f4"))),
    "DataFrame": frame,
    "mixed DataFrame": lambda x: frame(x).astype({"a": np.int32}),
    "nullable Series": lambda x: frame(x).astype("Float32").mask(MASK)["a"],
    "nullable DataFrame": lambda x: frame(x).astype("Float64").mask(MASK),
    "DataArray": labelled,
    "Variable": lambda x: labelled(x).variable,
    "lazy DataArray": lambda x: labelled(x).chunk(2),
}


def assert_alike(actual, expected):
    """The same class, type, labels and mask, and nearly the same values."""
    if isinstance(expected, pd.Series):
        return pd.testing.assert_series_equal(actual, expected, rtol=2e-3)
    if isinstance(expected, xr.DataArray | xr.Variable):
        assert (type(actual), actual.dtype, actual.attrs) == (type(expected), expected.dtype, expected.attrs)
        assert (actual.chunks is None) == (expected.chunks is None)
        return xr.testing.assert_allclose(actual, expected, rtol=2e-3)
    if type(expected) in (float, int, bool):
        assert np.ndim(actual) == 0
    else:
        assert (type(actual), actual.dtype, actual.shape) == (type(expected), expected.dtype, expected.shape)
        assert getattr(actual, "tag", None) == getattr(expected, "tag", None)
    np.testing.assert_array_equal(np.ma.getmaskarray(actual), np.ma.getmaskarray(expected))
    return np.testing.assert_allclose(*(np.asarray(np.ma.filled(x, 0), float) for x in (actual, expected)), 2e-3)


def numpy_is_wrong(op, container, dtype, axis):
    if container == "nullable DataFrame" and not hasattr(pd.DataFrame, op):
        return True  # it converts NA to an object
    if op.startswith("arg") and ("DataArray" in container or container == "Variable"):
        return True  # it raises, unless keepdims leads it round xarray's method
    if (op, container, dtype, axis) == ("mean", "subclass", "f2", None):
        return True  # it keeps the class for every type but this
    if (container, dtype) == ("mixed DataFrame", "?") and op in ("var", "std"):
        return True  # it gives objects
    if "mask" in container and (op, dtype) == ("argmin", "?"):
        return True  # it picks a masked element that ties
    if "mask" in container and op in ("count_nonzero", "vector_norm"):
        return True  # it counts the masked elements
    if "mask" in container and op in NAN_FORMS:
        return True  # it mostly loses the mask or the class; test_nan_forms_of_a_masked_array has these
    return "matrix" in container and op == "vector_norm" and axis is None  # it does not reduce


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "?"])
def test_results_are_numpys(container, dtype):
    x = np.array([[1, 0, 3], [4, 5, 6], [2, 9, 7], [8, 1, 2]], dtype)
    if dtype[0] == "f" and "mask" not in container:
        x[2, 1] = nan
    a, compared = CONTAINERS[container](x), 0
    for op in IN_NUMPY:
        for keywords in ({}, {"axis": 0}, {"axis": 1}, {"axis": 1, "keepdims": True}):
            if numpy_is_wrong(op, container, dtype, keywords.get("axis")):
                continue
            try:
                with warnings.catch_warnings(action="ignore"):
                    expected = (getattr(np, op, None) or np.linalg.vector_norm)(a, **keywords)
            except (TypeError, ValueError, NotImplementedError):
                continue
            try:
                assert_alike(getattr(tr, op)(a, **keywords), expected)
            except Exception as error:
                error.add_note(f"{op} with {keywords}")
                raise
            compared += 1
    assert compared >= 18


@pytest.mark.parametrize(
    "wrap",
    [
        np.ma.array,
        lambda x: np.ma.array(x, mask=False),
        tagged,
        np.matrix,
        frame,
        lambda x: frame(x).astype("Float32"),
        labelled,
    ],
)
def test_a_long_column_does_not_drift(wrap):
    a = wrap(np.full((3_000_000, 2), 288.15, np.float32))
    np.testing.assert_allclose(np.ravel(np.asarray(tr.mean(a, axis=0), float)), [288.15] * 2, 2e-7)
    assert np.ravel(np.asarray(tr.std(a, axis=0))).tolist() == [0, 0]


@pytest.mark.parametrize("wrap", [pd.Series, pd.Index, pd.Categorical, xr.DataArray, tagged, np.ma.array])
def test_logsumexp_of_small_integers(wrap):
    x = np.resize(np.arange(5, dtype=np.int8), 10_000)
    assert float(tr.logsumexp(wrap(x))) == pytest.approx(np.log(2000 * np.exp(np.arange(5)).sum()), rel=1e-15)


@pytest.mark.parametrize("container", CONTAINERS)
def test_pairs_are_their_two_functions(container):
    a = CONTAINERS[container](np.arange(12.0).reshape(4, 3))
    pairs = (*tr.minmax(a, 0), *tr.mean_var(a, 0))
    for actual, function in zip(pairs, (tr.min, tr.max, tr.mean, tr.var), strict=True):
        assert_alike(actual, function(a, 0))


@pytest.mark.parametrize("wrap", [tagged, np.ma.array, np.matrix, frame, labelled])
def test_other_operands_in_containers(wrap):
    x = np.ones((3000, 2), np.float16)  # whose columns NumPy sums to 2048
    assert_same(tr.sum(x, 0, where=wrap(x > 0)), np.float16([3000, 3000]))
    assert_same(tr.var(x, 0, mean=wrap(x[:1] - 1)), np.float16([1, 1]))
    for out in (np.zeros(2, np.float16), tagged(np.zeros(2, np.float16))):
        assert tr.sum(wrap(x), 0, out=out) is out
        assert out.tolist() == [3000, 3000]


@pytest.mark.parametrize("base", [np.ndarray, np.ma.MaskedArray, pd.Series, xr.DataArray])
def test_a_subclass_keeps_a_method_of_its_own(base):
    subclass = type("Own", (base,), {"__slots__": (), "sum": lambda self, *arguments, **keywords: "mine"})
    x = np.ones(2)
    a = x.view(subclass) if issubclass(base, np.ndarray) else subclass(x)
    assert tr.sum(a) == "mine"
    assert tr.max(a) == 1


def test_a_subclass_with_a_ufunc_hook_decides():
    class Hooked(np.ndarray):
        def __array_ufunc__(self, *arguments, **keywords):
            return "mine"

    assert tr.sum(np.ones(2).view(Hooked)) == "mine"


def test_nan_forms_of_a_masked_array():
    x = np.ma.array([[1, nan, 3, 99], [nan, nan, nan, nan]], mask=[[0, 0, 0, 1], [1, 1, 1, 1]])
    for op in NAN_FORMS:
        assert getattr(tr, op)(x, 1).tolist() == [getattr(tr, op)([1, nan, 3]), 0 if "arg" in op else None]
    x.mask[1, 0] = False
    for op, message in (("nanmean", "empty slice"), ("nanmax", "All-NaN"), ("nanstd", "Degrees of freedom")):
        with pytest.warns(RuntimeWarning, match=message):
            assert np.isnan(getattr(tr, op)(x, 1)[1])
    with pytest.raises(ValueError, match="All-NaN"):
        tr.nanargmax(x, 1)


def test_keywords_with_a_masked_array():
    x = np.ma.array(np.arange(12.0).reshape(4, 3), mask=MASK)
    assert tr.var(x, 1, ddof=1).tolist() == [0.5, None, 1, None]
    assert tr.var(x, 1, mean=tr.mean(x, 1, keepdims=True)).tolist() == [0.25, None, 2 / 3, 0]
    assert tr.sum(x, 1, where=x > 0.5, initial=1).tolist() == [2, None, 22, 11]
    assert tr.max(x, (0, 1), initial=50) == 50
    assert tr.vector_norm(x, axis=1, ord=-inf).tolist() == [0, None, 6, 10]
    with pytest.raises(ValueError, match="initial"):
        tr.max(x, where=x > 0)
    with pytest.raises(ValueError, match="no element"):
        tr.argmax(x, 1, where=x > 5)


def test_only_the_mask_hides_an_element():
    x = np.ma.array([[-inf, 5], [nan, 1]], mask=[[0, 1], [0, 0]])
    assert tr.argmax(x[:, ::-1], 1).tolist() == [1, 1]
    assert not tr.mean(x, 1).mask.any()
    assert np.isnan(tr.var(x, 1)).all()


def test_masked_results_in_out():
    x = np.ma.array(np.arange(12).reshape(4, 3), mask=MASK)
    assert tr.max(x, 1, out=np.ma.zeros(4, int)).tolist() == [1, None, 8, 10]
    assert tr.sum(x, 1, out=np.zeros(4, int)).tolist() == [1, 0, 21, 10]
    assert_same(tr.mean(x, 1, out=np.zeros(4)), np.array([0.5, nan, 7, 10]))
    out = np.full(4, 7)
    with pytest.raises(np.ma.MaskError, match="int64"):
        tr.max(x, 1, out=out)
    assert out.tolist() == [7] * 4


def test_masked_types_without_a_kernel_go_to_numpy():
    for dtype in (object, np.longdouble, "m8[s]"):
        x = np.ma.array(np.array([1, 2, 9]).astype(dtype), mask=[0, 0, 1])
        assert tr.sum(x) == np.sum(x)


@pytest.mark.parametrize("wrap", [np.ma.masked_invalid, pd.Series, xr.DataArray, lambda x: xr.DataArray(x).chunk(1)])
def test_the_mean_of_timedeltas(wrap):
    x = np.array([2**63 - 1, "NaT", 2**63 - 3], "m8[ns]")
    assert tr.mean(wrap(x)) == np.timedelta64(2**63 - 2, "ns")


@pytest.mark.parametrize("wrap", [frame, labelled])
def test_a_column_of_missing_values_draws_no_warning(wrap):
    a = wrap(np.array([[nan, 1], [nan, 3]]))
    for op, expected in {"sum": [0, 4], "mean": [nan, 2], "max": [nan, 3], "std": [nan, 1]}.items():
        np.testing.assert_array_equal(getattr(tr, op)(a, axis=0), expected)


def test_what_is_particular_to_pandas():
    mixed = pd.DataFrame({"ticks": 2**62 + np.array([0, 2]), "x": [0.5, nan], "n": np.int64([1, 2])})
    assert_alike(tr.var(mixed, "index"), pd.Series({"ticks": 1, "x": 0, "n": 0.25}))
    assert np.isnan(tr.var(pd.Series([1, 2]), ddof=2))
    assert not tr.any(pd.Series([nan, 0]))
    missing = pd.array([None, None], "Int8")
    assert (tr.sum(missing), tr.mean(missing) is pd.NA) == (0, True)
    for a in (pd.Series([nan]), pd.Series(missing)):
        with pytest.raises(ValueError, match=r"NaN|NA"):
            tr.argmax(a)
    assert tr.max(pd.Series(["a", "b"])) == "b"
    assert np.isnan(tr.max(pd.Series([], dtype=float)))


@pytest.mark.parametrize("chunks", [None, 2])
def test_what_is_particular_to_xarray(chunks):
    a = labelled(np.array([[1, nan, 3], [4, 5, 2]]))
    a = a.chunk(chunks) if chunks else a
    xr.testing.assert_identical(tr.argmax(a, 0), a.argmax("time"))
    assert tr.sum(a, 1, where=(a > 2).T).values.tolist() == [3, 9]
    assert tr.var(a, 1, mean=a.min("station")).values.tolist() == [2, 13 / 3]
    assert isinstance(tr.logsumexp(a, 0).data, da.Array) == bool(chunks)
