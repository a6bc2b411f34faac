"""Joining bursts and fixes: each fix gets a behaviour, and each burst the state of the gate."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from movebehav.classify.gating import verdicts
from movebehav.schema.movement import BURSTS, FIXES
from movebehav.settings import DEFAULTS, Settings
from movebehav.timeline import DAY_S, nearest_span, rows_in_both, run_starts, to_seconds
from movebehav.track.calendar import local_dates, solar_offsets_at
from movebehav.track.steps import find_gaps, half_steps


def join_behaviour(
    fixes: pd.DataFrame, measures: pd.DataFrame, settings: Settings = DEFAULTS
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The gated fixes with their behaviours, and the table of bursts.

    `measures` is from `measure_bursts`. A fix takes the nearest burst of its animal, before or
    after, within `join_tolerance_s`, and a burst the nearest fix. Each is then judged by its own
    side of the gate.
    """
    FIXES.require_sorted(fixes, "lon", "in_flight", "flight_id")
    BURSTS.require_sorted(measures)
    with ThreadPoolExecutor(1) as beside:
        timing = beside.submit(_in_time, measures, fixes, settings)
        burst_of, fix_of = _nearest(fixes, measures, settings.join_tolerance_s)
        judged = verdicts(measures, settings)
        at_fixes = beside.submit(judged.at, burst_of, fixes["in_flight"].array)
        in_flight = fixes["in_flight"].array.take(fix_of, allow_fill=True)
        bursts = measures[["animal", "time", "duration_s", "odba_m_s2", "wingbeat_hz"]].assign(
            in_flight=in_flight,
            flight_id=fixes["flight_id"].array.take(fix_of, allow_fill=True),
            **judged.at(np.arange(len(measures)), in_flight),
            **timing.result(),
        )
        bursts["wingbeat_hz"] = bursts["wingbeat_hz"].where(bursts["flight_mode"].eq("active"))
        odba = np.append(measures["odba_m_s2"].to_numpy(float), np.nan)
        return fixes.assign(**at_fixes.result(), odba_m_s2=odba[burst_of]), BURSTS.conform(bursts)


def _nearest(
    fixes: pd.DataFrame, measures: pd.DataFrame, tolerance_s: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each fix's burst and each burst's fix, or -1."""
    at_fix, start = to_seconds(fixes["time"]), to_seconds(measures["time"])
    duration = measures["duration_s"].to_numpy()
    burst_of, fix_of = np.full(len(fixes), -1), np.full(len(measures), -1)
    for rows, own in rows_in_both(measures, fixes):
        end = start[rows] + duration[rows]
        burst, apart = nearest_span(at_fix[own], start[rows], end)
        burst_of[own] = np.where(apart <= tolerance_s, rows.start + burst, -1)
        fix, apart = nearest_span((start[rows] + end) / 2, at_fix[own], at_fix[own])
        fix_of[rows] = np.where(apart - duration[rows] / 2 <= tolerance_s, own.start + fix, -1)
    return burst_of, fix_of


def _in_time(
    measures: pd.DataFrame, fixes: pd.DataFrame, settings: Settings
) -> dict[str, np.ndarray]:
    """Each burst's day, and the time that it stands for."""
    linked = ~(run_starts(measures["animal"]) | find_gaps(measures, settings))
    weight = np.add(*half_steps(to_seconds(measures["time"]), linked))
    lon = solar_offsets_at(measures, fixes) * 360 / DAY_S
    unplaced = np.isnan(lon)
    lon[unplaced] = 0
    dates = local_dates(measures, lon, settings)
    if settings.timezone is None:
        dates[unplaced] = np.datetime64("NaT", "s")
    return {"date": dates, "weight_s": np.where(weight > 0, weight, measures["duration_s"])}
