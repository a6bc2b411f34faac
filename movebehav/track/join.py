"""Joining bursts and fixes: each fix gets a behaviour, and each burst the state of the gate."""

import numpy as np
import pandas as pd

from movebehav.classify.gating import verdicts
from movebehav.schema.movement import BURSTS, FIXES
from movebehav.settings import DEFAULTS, Settings
from movebehav.timeline import DAY_S, animal_rows, nearest_span, run_starts, to_seconds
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
    FIXES.require(fixes, "animal", "time", "lon", "in_flight", "flight_id")
    BURSTS.require_sorted(measures)
    at_fix, start = to_seconds(fixes["time"]), to_seconds(measures["time"])
    duration = measures["duration_s"].to_numpy()
    end = start + duration
    burst_of, fix_of = np.full(len(fixes), -1), np.full(len(measures), -1)
    tracked = animal_rows(fixes)
    for animal, rows in animal_rows(measures).items():
        if (own := tracked.get(animal)) is None:
            continue
        burst, apart = nearest_span(at_fix[own], start[rows], end[rows])
        burst_of[own] = np.where(apart <= settings.join_tolerance_s, rows.start + burst, -1)
        fix, apart = nearest_span((start[rows] + end[rows]) / 2, at_fix[own], at_fix[own])
        fix_of[rows] = np.where(
            apart - duration[rows] / 2 <= settings.join_tolerance_s, own.start + fix, -1
        )

    judged = verdicts(measures, settings)
    odba = np.append(measures["odba_m_s2"].to_numpy(float), np.nan)
    joined = fixes.assign(**judged.at(burst_of, fixes["in_flight"].array), odba_m_s2=odba[burst_of])

    in_flight = fixes["in_flight"].array.take(fix_of, allow_fill=True)
    before, after = half_steps(
        start, ~(run_starts(measures["animal"]) | find_gaps(measures, settings))
    )
    lon = solar_offsets_at(measures, fixes) * 360 / DAY_S
    dates = local_dates(measures, np.nan_to_num(lon), settings)
    if settings.timezone is None:
        dates[np.isnan(lon)] = np.datetime64("NaT", "s")
    bursts = measures[["animal", "time", "duration_s", "odba_m_s2", "wingbeat_hz"]].assign(
        date=dates,
        weight_s=np.where(before + after > 0, before + after, duration),
        in_flight=in_flight,
        flight_id=fixes["flight_id"].array.take(fix_of, allow_fill=True),
        **judged.at(np.arange(len(measures)), in_flight),
    )
    bursts["wingbeat_hz"] = bursts["wingbeat_hz"].where(bursts["flight_mode"].eq("active"))
    return joined, BURSTS.conform(bursts)
