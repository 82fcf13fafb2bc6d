"""Analyses ten years of daily sea temperatures on a grid of 1.5 degrees, with NaN over land."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr


def load(scale: float) -> xr.DataArray:
    """Warm tropics, seasons and noise, in kelvin. About 30% of the cells are land, in smooth patches."""
    rows = 4 * max(1, round(30 * scale**0.5))
    time = pd.date_range("2011-01-01", "2020-12-31")
    lat, lon = (np.arange(rows) + 0.5) * 180 / rows - 90, (np.arange(2 * rows) + 0.5) * 180 / rows
    north, east = np.deg2rad(lat)[:, None], np.deg2rad(lon)
    values = np.random.default_rng(10).standard_normal((len(time), len(lat), len(lon)), np.float32)
    values += 275 + 26 * np.cos(north) + 4 * np.sin(north) * np.sin(np.arange(len(time)) / 58.13)[:, None, None]
    values[:, np.sin(3 * east + 2 * north) * np.cos(4 * north - east) > 0.27] = np.nan
    return xr.DataArray(values, {"time": time, "lat": lat, "lon": lon}, name="sst", attrs={"units": "K"})


STEPS: dict[str, Callable[[xr.DataArray], Any]] = {
    "mean": lambda sst: sst.mean("time"),
    "std": lambda sst: sst.std("time"),
    "monthly climatology": lambda sst: sst.groupby("time.month").mean(),
    "monthly means": lambda sst: sst.resample(time="MS").mean(),
    "rolling 30 days": lambda sst: sst.rolling(time=30, center=True).mean(),
    "coarsen 4 x 4": lambda sst: sst.coarsen(lat=4, lon=4).mean(),
    "area-weighted mean": lambda sst: sst.weighted(np.cos(np.deg2rad(sst.lat))).mean(["lat", "lon"]),
    "median": lambda sst: sst.median("time"),
    "quantiles": lambda sst: sst.quantile([0.1, 0.9], "time"),
    "cumsum": lambda sst: sst.cumsum("time"),
}
VARIANTS: dict[str, Callable[[xr.DataArray], Any]] = {"dask": lambda sst: sst.chunk(time=365)}
RIVALS = {
    "flox and numbagg": functools.partial(xr.set_options, use_flox=True, use_numbagg=True, use_bottleneck=False),
    "Bottleneck": functools.partial(xr.set_options, use_flox=False, use_numbagg=False, use_bottleneck=True),
}
TOLERANCE = 1e-4
