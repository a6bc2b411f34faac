"""Stops: where an animal stayed static, within 400 m, for more than 20 minutes."""

import numpy as np
import pandas as pd

from movebehav.compiled import kernel
from movebehav.geodesy import centres, squared_chord, to_xyz
from movebehav.schema.ecology import STOPS
from movebehav.settings import DEFAULTS, Settings
from movebehav.timeline import (
    day_numbers,
    links,
    rows_between,
    rows_of_runs,
    run_starts,
    to_seconds,
)
from movebehav.track.flight import is_static
from movebehav.track.steps import require_steps

_MOST_MARGIN_S = 300.0
_LONGEST_HOP_S = 60.0
_KINDS = ("day_stop", "morning_roost", "evening_roost", "all_day")


def find_stops(fixes: pd.DataFrame, settings: Settings = DEFAULTS) -> pd.DataFrame:
    """A row for each stop of the gated fixes, cut at gaps and at the day's edge.

    A stop runs from its first fix to its last, and must outlast `stop_duration_s` by half a fix
    interval (5 minutes at most), so that the clock's jitter decides nothing. Sparse fixes
    therefore shorten stops and miss the briefest. A hop of under a minute within the radius, which
    only a dense track can see, does not end one.
    """
    require_steps(fixes, "in_flight")
    seconds, xyz, static = (
        to_seconds(fixes["time"]),
        to_xyz(fixes["lon"], fixes["lat"]),
        is_static(fixes, settings),
    )
    opens = run_starts(fixes["animal"], fixes["date"].to_numpy())
    last_of = np.full(len(fixes), -1)
    _scan(
        xyz,
        seconds,
        static,
        links(fixes) & ~opens,
        settings.stop_radius_m,
        settings.stop_duration_s,
        last_of,
    )
    first = np.flatnonzero(last_of >= 0)
    last = last_of[first]
    stop, rows = rows_of_runs(first, last + 1)
    lon, lat = centres(xyz.take(rows, axis=0), stop, len(first))
    heads = fixes[["animal", "date", "time"]].iloc[first].rename(columns={"time": "start"})
    return STOPS.conform(
        heads.assign(
            stop_id=np.arange(1, len(first) + 1),
            end=fixes["time"].array[last],
            duration_s=(seconds[last] - seconds[first]).round(6),
            lon=lon,
            lat=lat,
            kind=np.array(_KINDS)[opens[first] + 2 * np.append(opens, True)[last + 1]],
        )
    )


@kernel
def _scan(
    xyz: np.ndarray,
    seconds: np.ndarray,
    static: np.ndarray,
    linked: np.ndarray,
    radius: float,
    least: float,
    last_of: np.ndarray,
) -> None:
    first, n = 0, len(seconds)
    while first < n:
        last, following = first, first + 1
        while static[first] and following < n and linked[following]:
            squares = squared_chord(xyz, following, xyz, first)
            hopped = following > last + 1 or not static[following]
            if squares > radius * radius or (
                hopped and seconds[following] - seconds[last] > _LONGEST_HOP_S
            ):
                break
            last = following if static[following] else last
            following += 1
        duration = seconds[last] - seconds[first]
        if last > first and duration > least + min(duration / (last - first) / 2, _MOST_MARGIN_S):
            last_of[first] = last
            first = last + 1
            continue
        # Try a later start, but not each second of a dense track.
        resume = seconds[first] + least / 120
        first += 1
        while first < last and seconds[first] < resume:
            first += 1


def stop_ids(fixes: pd.DataFrame, stops: pd.DataFrame) -> pd.arrays.IntegerArray:
    """The stop of each fix that is in one and not in flight."""
    stop, rows = rows_of_runs(*rows_between(fixes, stops["animal"], stops["start"], stops["end"]))
    number = np.zeros(len(fixes), np.int64)
    number[rows] = stops["stop_id"].to_numpy(np.int64)[stop]
    return pd.arrays.IntegerArray(
        number, (number == 0) | fixes["in_flight"].to_numpy(bool, na_value=False)
    )


def count_stops(days: pd.DataFrame, stops: pd.DataFrame, bursts: pd.DataFrame) -> pd.DataFrame:
    """The days with `n_stops` and `n_eating_events`, null where they could not be seen."""
    day = day_numbers(days, stops)
    n_stops, n_meals = (
        np.bincount(day[(day >= 0) & chosen], minlength=len(days))
        for chosen in (stops["kind"] == "day_stop", stops["eating"].to_numpy(bool, na_value=False))
    )
    watched = np.zeros(len(days) + 1, bool)
    watched[day_numbers(days, bursts)[bursts["behaviour"].notna()]] = stops["eating"].notna().any()
    lone = days["n_fixes"].to_numpy(int) == 1
    return days.assign(
        n_stops=pd.arrays.IntegerArray(n_stops, lone),
        n_eating_events=pd.arrays.IntegerArray(n_meals, lone | ~watched[:-1]),
    )
