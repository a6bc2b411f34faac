"""Which local day a time belongs to."""

import numpy as np
import pandas as pd

from movebehav.settings import Settings
from movebehav.timeline import DAY_S, animal_rows, to_seconds


def solar_seconds(table: pd.DataFrame, lon: pd.Series | np.ndarray) -> np.ndarray:
    """Local mean solar time. It runs on across 180°, where the civil date would jump."""
    seconds, lon = to_seconds(table["time"]), np.array(lon, dtype=float)
    for rows in animal_rows(table).values():
        if np.ptp(lon[rows]) > 180:
            lon[rows] = np.unwrap(lon[rows], period=360)
    return seconds + lon * DAY_S / 360


def day_seconds(table: pd.DataFrame, lon: pd.Series | np.ndarray, settings: Settings) -> np.ndarray:
    """A clock on which each animal's days begin at multiples of 24 h, and that never runs back."""
    if settings.timezone is None:
        local = solar_seconds(table, lon)
    else:
        local = to_seconds(table["time"].dt.tz_convert(settings.timezone).dt.tz_localize(None))
    for rows in animal_rows(table).values():
        local[rows] = np.maximum.accumulate(local[rows])
    return local - settings.day_start * 3600


def local_dates(table: pd.DataFrame, lon: pd.Series | np.ndarray, settings: Settings) -> np.ndarray:
    """The date on which each row's day begins."""
    return (day_seconds(table, lon, settings) // DAY_S * DAY_S).astype("datetime64[s]")


def solar_offsets_at(table: pd.DataFrame, fixes: pd.DataFrame) -> np.ndarray:
    """How far solar time is ahead of UTC at each row of `table`; NaN for animals without fixes."""
    fix_seconds, seconds = to_seconds(fixes["time"]), to_seconds(table["time"])
    ahead = solar_seconds(fixes, fixes["lon"]) - fix_seconds
    offsets, tracked = np.full(len(table), np.nan), animal_rows(fixes)
    for animal, rows in animal_rows(table).items():
        if (own := tracked.get(animal)) is not None:
            offsets[rows] = np.interp(seconds[rows], fix_seconds[own], ahead[own])
    return offsets
