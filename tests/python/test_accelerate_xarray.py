"""xarray gives the same objects, warnings and errors with tilereduce.accelerate() as without it."""

import subprocess
import sys
import warnings
from operator import methodcaller

import numpy as np
import pytest

import tilereduce

xr = pytest.importorskip("xarray")
pd = pytest.importorskip("pandas")
dask = pytest.importorskip("dask")

ALONE = {"use_flox": False, "use_numbagg": False, "use_bottleneck": False}


@pytest.fixture(
    params=[
        (),
        ("bottleneck",),
        # These spend most of their time in Numba's compiler.
        pytest.param(("flox", "numbagg"), marks=pytest.mark.slow),
    ],
    ids=lambda names: "+".join(names) or "alone",
)
def helpers(request):
    for name in request.param:
        pytest.importorskip(name)
    with xr.set_options(**ALONE | {f"use_{name}": True for name in request.param}):
        yield request.param


@pytest.fixture(autouse=True)
def _one_task_at_a_time():
    with dask.config.set(scheduler="synchronous"):
        yield


def maps(dtype="f4", lazy=False):
    """70 days of 4 x 6 cells. Floats have gaps, and one cell that is land."""
    rng = np.random.default_rng(1)
    values = (rng.random((70, 4, 6)) + 0.5 if dtype[0] == "f" else rng.integers(0, 3, (70, 4, 6))).astype(dtype)
    if dtype[0] == "f":
        values[rng.random(values.shape) < 0.2] = values[:, 1, 2] = np.nan
    coords = {
        "time": ("time", pd.date_range("2001-01-10", periods=70), {"axis": "T"}),
        "lat": ("lat", [-60.0, -20, 20, 60], {"units": "degrees_north"}),
        "phase": ("time", np.arange(70) % 3),
        "basin": (("lat", "lon"), np.arange(24).reshape(4, 6) % 5),
        "depth": ((), 5.0, {"units": "m"}),
    }
    array = xr.DataArray(values, coords, ("time", "lat", "lon"), "sst", {"units": "K"})
    return array.copy(data=array.variable.chunk(time=25, lon=4).data) if lazy else array


def dataset(**options):
    both = {"sst": maps(**options), "zonal": maps("f8", **options).drop_vars("basin")[..., 0].T}
    return xr.Dataset(both, attrs={"title": "a model"})


def refuse_to_compute(*_, **__):
    raise AssertionError("the call was not lazy")


def outcome(step, data):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        with dask.config.set(scheduler=refuse_to_compute):
            promised = step(data)
        return promised, promised.compute(), {(each.category, str(each.message)) for each in caught}


def variables(answer):
    return dict((answer.to_dataset(name="answer") if isinstance(answer, xr.DataArray) else answer).variables)


def outline(answer):
    described = {key: (x.dims, x.shape, x.dtype, x.attrs, x.chunks is None) for key, x in variables(answer).items()}
    names = list(answer.data_vars) if isinstance(answer, xr.Dataset) else answer.name
    return described | {"": (type(answer), names, answer.attrs, set(answer.coords), set(answer.xindexes))}


def compare(step, data, seam, reason=None):
    """Assert that the switch changes nothing but the last bits, and that the call was served or had this reason."""
    promised, theirs, their_warnings = outcome(step, data)
    with tilereduce.accelerate(report=True) as switch:
        our_promise, ours, our_warnings = outcome(step, data)
    assert outline(our_promise) == outline(promised)
    assert outline(ours) == outline(theirs)
    xr.testing.assert_allclose(ours, theirs, rtol=2e-4, atol=2e-5)
    # NumPy's warnings of 0 / 0 within Dask's and flox's arithmetic have no counterpart.
    assert our_warnings <= their_warnings
    assert all("invalid value" in text or "All-NaN" in text for _, text in their_warnings - our_warnings)
    reasons = {row.reason for row in switch.calls() if row.function == seam}
    assert any(reason in str(each) for each in reasons) if reason else None in reasons, switch.report()


def group_seam(helpers):
    return "flox.groupby_reduce" if "flox" in helpers else "xarray.groupby"


in_memory_and_lazy = pytest.mark.parametrize("lazy", [False, True], ids=["memory", "dask"])
STATISTICS = [
    *((name, {}) for name in ("sum", "prod", "mean", "var", "std", "max", "min", "count")),
    ("std", {"ddof": 1}),
    ("sum", {"min_count": 18}),
    ("mean", {"keep_attrs": False}),
]


@in_memory_and_lazy
@pytest.mark.parametrize(("name", "keywords"), STATISTICS)
def test_reductions(helpers, lazy, name, keywords):
    for dim in ("time", ["lon", "lat"], ...):
        compare(methodcaller(name, dim, **keywords), dataset(lazy=lazy), f"xarray.{name}")
    compare(methodcaller(name, "time", **keywords), maps(lazy=lazy)[:, 0, 0], f"xarray.{name}")


@pytest.mark.parametrize("dtype", ["?", "u1", "i4", "f4"])
@pytest.mark.parametrize("name", ["sum", "mean", "std", "max", "argmax", "cumsum"])
def test_lazy_reductions_that_skip_nothing(dtype, name):
    compare(methodcaller(name, "time", skipna=False), maps(dtype, lazy=True), f"xarray.{name}")


@in_memory_and_lazy
def test_indices_and_running_totals(helpers, lazy):
    compare(lambda x: x.isel(lat=0).argmax("time"), maps(lazy=lazy), "xarray.argmax")
    compare(lambda x: x.isel(lat=0).argmin("time"), maps(lazy=lazy), "xarray.argmin")
    compare(lambda x: x.cumsum("time"), dataset(lazy=lazy), "xarray.cumsum")
    compare(lambda x: x.cumsum(), maps(lazy=lazy), "xarray.cumsum")


def test_medians_and_quantiles(helpers):
    for dim in ("time", ["lon", "lat"], ...):
        compare(methodcaller("median", dim), dataset(), "xarray.median")
        compare(methodcaller("quantile", [0.9, 0.1], dim), dataset(), "xarray.quantile")
    compare(lambda x: x.quantile(0.3, "time", method="nearest"), maps(), "xarray.quantile")


@pytest.mark.slow  # Dask asks numbagg, whatever xarray's options are.
def test_lazy_medians_and_quantiles():
    compare(lambda x: x.median("time"), dataset(lazy=True), "xarray.median")
    compare(lambda x: x.quantile([0.9, 0.1], "time"), dataset(lazy=True), "xarray.quantile")
    compare(lambda x: x.quantile(0.3, ["lon", "lat"], method="lower"), maps(lazy=True), "xarray.quantile")


@in_memory_and_lazy
@pytest.mark.parametrize("name", ["mean", "sum", "max", "std"])
def test_coarsen(lazy, name):
    with xr.set_options(**ALONE):
        step = lambda x: getattr(x.coarsen(lat=2, lon=4, boundary="pad"), name)()  # noqa: E731
        compare(step, dataset(lazy=lazy), f"xarray.{name}")


@in_memory_and_lazy
@pytest.mark.parametrize("name", ["mean", "sum", "var", "std", "max", "min"])
def test_rolling(helpers, lazy, name):
    statistic = methodcaller(name)
    compare(lambda x: statistic(x.rolling(time=6, center=True, min_periods=2)), dataset(lazy=lazy), "xarray.rolling")
    compare(lambda x: statistic(x.rolling(lon=2)), maps("i4", lazy), "xarray.rolling")


def test_rolling_with_options():
    with xr.set_options(**ALONE):
        compare(lambda x: x.rolling(time=5, min_periods=1).std(ddof=1), maps(), "xarray.rolling")
        compare(lambda x: x.rolling(time=5, center=True).max(keep_attrs=False), maps(), "xarray.rolling")


@in_memory_and_lazy
@pytest.mark.parametrize(("name", "keywords"), [*STATISTICS, ("mean", {"skipna": False})])
def test_statistics_of_groups(helpers, lazy, name, keywords):
    statistic = methodcaller(name, **keywords)
    compare(lambda x: statistic(x.groupby("phase")), dataset(lazy=lazy), group_seam(helpers))
    compare(lambda x: statistic(x.resample(time="MS")), maps(lazy=lazy).transpose("lat", ...), group_seam(helpers))


GROUPINGS = {
    "month": lambda x: x.groupby("time.month").mean(),
    "season, a string": lambda x: x.groupby("time.season").mean(),
    "a dimension": lambda x: x.groupby("lat").mean(),
    "every dimension": lambda x: x.groupby("phase").mean(...),
    "more dimensions": lambda x: x.groupby("phase").max(["lat", "time"]),
    "a map": lambda x: x.groupby("basin").mean(),
    "two variables": lambda x: x.groupby(["phase", "time.month"]).mean(),
    "bins, one empty": lambda x: x.groupby_bins("lat", [-30, -25, 0, 90]).mean(),
    "missing labels": lambda x: x.groupby(x.phase.where(x.phase > 0)).mean(),
    "a gap": lambda x: x.drop_isel(time=range(20, 45)).resample(time="7D").mean(),
    "a gap, counted": lambda x: x.drop_isel(time=range(20, 45)).resample(time="7D").count(),
}


@in_memory_and_lazy
@pytest.mark.parametrize("grouping", GROUPINGS)
def test_kinds_of_groups(helpers, lazy, grouping):
    array = maps(lazy=lazy)
    for data in (array, xr.Dataset({"sst": array, "turned": array.T}, attrs={"title": "a model"})):
        compare(GROUPINGS[grouping], data, group_seam(helpers))


WITH_EMPTY_GROUPS = {
    "a gap": lambda x: x.drop_isel(time=range(20, 45)).resample(time="7D"),
    "bins": lambda x: x.groupby_bins("lat", [-30, -25, 0, 90]),
}


@in_memory_and_lazy
@pytest.mark.parametrize("grouping", WITH_EMPTY_GROUPS)
@pytest.mark.parametrize(("name", "keywords"), [("sum", {}), ("sum", {"skipna": False}), ("prod", {})])
def test_sums_and_products_of_empty_groups(helpers, lazy, grouping, name, keywords):
    array, statistic = maps(lazy=lazy), methodcaller(name, **keywords)
    reason = "an empty group" if lazy and "flox" in helpers else None
    for data in (array, xr.Dataset({"sst": array, "turned": array.T}, attrs={"title": "a model"})):
        compare(lambda x: statistic(WITH_EMPTY_GROUPS[grouping](x)), data, group_seam(helpers), reason)


@pytest.mark.parametrize("dtype", ["?", "u1", "i4"])
def test_groups_of_integers(helpers, dtype):
    for name in ("sum", "mean", "std", "max", "count"):
        compare(lambda x, name=name: getattr(x.groupby("phase"), name)(), maps(dtype), group_seam(helpers))


def test_quantiles_of_groups(helpers):
    compare(lambda x: x.groupby("phase").median(), dataset(), group_seam(helpers))
    seam = "flox.groupby_reduce" if "flox" in helpers else "xarray.quantile"
    for q in (0.3, [0.9, 0.1]):
        compare(lambda x, q=q: x.resample(time="MS").quantile(q), dataset(), seam)


WEIGHTS = {
    "latitudes": lambda x: np.cos(np.deg2rad(x.lat)),
    "float32, turned": lambda x: (x.basin + 1).astype("f4").T,
    "bools": lambda x: x.basin > 3,
    "integers": lambda x: x.basin,
    "other labels": lambda x: xr.DataArray([3.0, 1, 2], {"lat": [60.0, -20, 99], "source": "a survey"}, "lat"),
    "adding up to 0": lambda x: x.lat,
}


@in_memory_and_lazy
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("dtype", ["f4", "i2"])
def test_weighted_means(lazy, weights, dtype):
    for dim in (["lon", "lat"], "time", None):
        step = lambda x, dim=dim: x.weighted(WEIGHTS[weights](maps())).mean(dim)  # noqa: E731
        compare(step, maps(dtype, lazy), "xarray.weighted.mean")


def test_weighted_with_options():
    compare(lambda x: x.weighted(x.basin).mean("lat", skipna=False), maps(), "xarray.weighted.mean")
    compare(lambda x: x.weighted(x.basin).mean("lat"), maps(lazy=True), "xarray.weighted.mean")
    compare(lambda x: x.weighted(abs(x.lat)).mean("lat", keep_attrs=False), dataset(), "xarray.weighted.mean")


@pytest.mark.parametrize("name", ["sum", "sum_of_weights", "sum_of_squares", "var", "std"])
@pytest.mark.parametrize("weights", ["latitudes", "float32, turned", "other labels"])
def test_weighted_sums(name, weights):
    compare(lambda x: getattr(x.weighted(WEIGHTS[weights](x)), name)(["lat", "time"]), maps(), "xarray.weighted.sum")


@pytest.mark.parametrize(
    ("step", "seam", "reason"),
    [
        (lambda x: x.mean("time", dtype="f8"), "xarray.mean", "an argument"),
        (lambda x: x.std("time", ddof=2), "xarray.std", "an argument"),
        (lambda x: x.astype("f2").max("time"), "xarray.max", "a type"),
        (lambda x: x.time.max(), "xarray.max", "a type"),
        (lambda x: x[:0].sum("time"), "xarray.sum", "no elements"),
        (lambda x: x.sum("time", skipna=False), "xarray.sum", "it calls NumPy"),
        (lambda x: x.rolling(time=3).prod(), "xarray.rolling", "no moving form"),
        (lambda x: x.rolling(time=3, lat=2).mean(), "xarray.rolling", "several dimensions"),
        (lambda x: x.rolling(lat=9, min_periods=1).mean(), "xarray.rolling", "a window longer"),
        (lambda x: x.groupby("phase").reduce(np.ptp), "xarray.groupby", "another function"),
        (lambda x: x.groupby("phase").mean("lat"), "xarray.groupby", "not reduced along the groups"),
        (lambda x: x[0].weighted(maps().phase).mean(), "xarray.weighted.mean", "more dimensions"),
    ],
)
def test_calls_that_are_passed_on(step, seam, reason):
    with xr.set_options(**ALONE):
        compare(step, maps(), seam, reason)


@pytest.mark.parametrize(
    "step",
    [
        lambda x: x.argmax("time"),
        lambda x: x.quantile(1.5, "time"),
        lambda x: x.quantile(0.5, "time", method="best"),
        lambda x: x.mean(axis=7),
        lambda x: x.mean("time", out=np.empty((4, 6))),
        lambda x: x.groupby("phase").mean("height"),
        lambda x: x.chunk().median(),
    ],
)
def test_errors_stay_xarrays(step):
    with xr.set_options(**ALONE):
        with pytest.raises((TypeError, ValueError, NotImplementedError)) as theirs:
            step(maps())
        with tilereduce.accelerate(), pytest.raises(theirs.type) as ours:
            step(maps())
    assert str(ours.value) == str(theirs.value)


def test_wrong_answers_become_right(helpers):
    steady = xr.DataArray(np.full((300_000, 2), 290.1, np.float32), dims=("time", "site"))
    spike = xr.DataArray([5e9, 1, 2, 3, 4], dims="time")
    with tilereduce.accelerate():
        assert steady.mean("time").data == pytest.approx(290.1, rel=1e-6)
        assert steady.groupby(xr.zeros_like(steady.time)).mean().data == pytest.approx(290.1, rel=1e-6)
        assert spike.rolling(time=3).std(ddof=1)[-1] == 1


def run(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done


def test_modules_are_adapted_as_xarray_imports_them():
    pytest.importorskip("flox")
    done = run("""if True:
        import sys, tilereduce
        switch = tilereduce.accelerate(report=True)
        import xarray as xr
        x = xr.DataArray([1.0, 2, 3], {"label": ("x", [0, 1, 0])}, "x")
        x.mean()
        assert not {"xarray.computation.rolling", "flox"} & sys.modules.keys()
        x.rolling(x=2).mean(), x.groupby("label").mean()
        print(*sorted(row.function for row in switch.calls() if not row.reason and "numpy" not in row.function))
    """)
    assert (done.stdout, done.stderr) == ("flox.groupby_reduce xarray.mean xarray.rolling\n", "")


def test_a_moved_seam_leaves_xarray_as_it_is():
    done = run("""if True:
        import tilereduce, xarray as xr
        del xr.core.groupby.GroupBy._maybe_reindex
        xr.set_options(use_numbagg=False)
        for _ in range(2):
            with tilereduce.accelerate(report=True) as switch:
                print(xr.DataArray([1.0, 2]).mean().item(), [row for row in switch.calls() if "xarray" in row.function])
    """)
    assert done.stdout == "1.5 []\n" * 2
    assert done.stderr.count("RuntimeWarning: tilereduce leaves xarray") == 1
