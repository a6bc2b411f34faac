"""Leaving the roost, coming back, and where each night is spent."""

import numpy as np
import pandas as pd

from movebehav.geodesy import apart_m, distance_m
from movebehav.schema.ecology import ROOSTS
from movebehav.schema.movement import FIXES
from movebehav.settings import DEFAULTS, Settings
from movebehav.timeline import DAY_S, day_bounds, run_index, run_starts, to_seconds
from movebehav.track.flight import is_static


def _days(fixes: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    FIXES.require_sorted(fixes, "date", "lon", "lat", "in_flight")
    bounds = day_bounds(fixes)
    return bounds[:-1], bounds[1:] - 1, run_index(bounds)


def roost_times(fixes: pd.DataFrame, settings: Settings = DEFAULTS) -> pd.DataFrame:
    """For each animal and day: `left_roost`, `departure`, `arrival`, and whether they were missed.

    Departure is the first fix that is not static, on a day that reaches 2 km from its first fix.
    Where no fix caught the animal moving before it was that far, as with hourly fixes, it is the
    first fix away. Arrival is the first static fix after the last time 2 km from the day's last
    fix.
    """
    first, last, day = _days(fixes)
    rows, static, n = np.arange(len(fixes)), is_static(fixes, settings), len(fixes)

    def earliest(chosen: np.ndarray) -> np.ndarray:
        return np.minimum.reduceat(np.where(chosen, rows, n), first)

    def away_from(roost: np.ndarray) -> np.ndarray:
        return apart_m(fixes, slice(None), roost[day]) > settings.roost_distance_m

    gone = earliest(away_from(first))
    left = gone < n
    departure = np.minimum(earliest(~static), gone)
    last_away = np.maximum.reduceat(np.where(away_from(last), rows, -1), first)
    last_away = np.where(last_away < 0, gone, last_away)
    early, late = ~static[first], ~static[last]
    arrival = earliest(static & (rows > last_away[day]))
    times = fixes["time"].array
    unseen = first == last
    return (
        fixes[["animal", "date"]]
        .iloc[first]
        .reset_index(drop=True)
        .assign(
            left_roost=pd.arrays.BooleanArray(left, unseen),
            departure=times.take(np.where(left & ~early, departure, -1), allow_fill=True),
            arrival=times.take(
                np.where(left & ~late & (arrival < n), arrival, -1), allow_fill=True
            ),
            early_departure=pd.arrays.BooleanArray(early & left, unseen),
            late_arrival=pd.arrays.BooleanArray(late & left, unseen),
        )
    )


def find_roosts(fixes: pd.DataFrame, settings: Settings = DEFAULTS) -> pd.DataFrame:
    """A row for each animal and day: where it ends, and the shift to the next day's first fix.

    That is the day's last fix, or the next morning's first if the bird was still flying and is
    then found at rest.
    """
    first, last, _ = _days(fixes)
    roosts = fixes[["animal", "date", "time", "lon", "lat"]].iloc[last].reset_index(drop=True)
    followed = ~np.roll(run_starts(roosts["animal"]), -1) & (
        np.diff(to_seconds(roosts["date"]), append=0) == DAY_S
    )
    morning, static = np.roll(first, -1), is_static(fixes, settings)
    lon, lat = fixes["lon"].to_numpy(), fixes["lat"].to_numpy()
    shift = np.where(followed, distance_m(lon[last], lat[last], lon[morning], lat[morning]), np.nan)
    night = np.where(followed & ~static[last] & static[morning], morning, last)
    return ROOSTS.conform(roosts.assign(lon=lon[night], lat=lat[night], overnight_shift_m=shift))
