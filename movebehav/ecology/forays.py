"""Long-range forays and their phases."""

from typing import Any

import numpy as np
import pandas as pd

from movebehav.ecology.home import Home
from movebehav.ecology.matching import require_homes, require_same_days
from movebehav.ecology.own_phases import own_labels
from movebehav.ecology.phasing import label_days
from movebehav.geodesy import farthest_rows, to_xyz
from movebehav.schema.ecology import FORAYS, PHASES
from movebehav.settings import DEFAULTS, Settings
from movebehav.timeline import (
    DAY_S,
    animal_rows,
    bounds_of,
    fixes_of_days,
    run_bounds,
    run_starts,
    to_seconds,
)
from movebehav.track.days import well_covered

_LONGEST_HOLE_DAYS = 7
_MEANS = (
    "distance_m",
    "standard_distance_m",
    "n_eating_events",
    "odba_total_m_s",
    "active_flight_share",
)


def add_phases(
    days: pd.DataFrame,
    roosts: pd.DataFrame,
    fixes: pd.DataFrame,
    homes: dict[str, Home],
    settings: Settings = DEFAULTS,
    phases: Any = None,
) -> pd.DataFrame:
    """The days with `phase`, `leg`, `foray_id` and `home_distance_m`.

    A foray has nights well beyond the routine reach. Within it, commuting is sustained net
    movement from roost to roost, and the rest is foraging. The user's own `phases` take the place
    of these for the animals that they name.
    """
    require_same_days(days, roosts=roosts, fixes=fixes)
    require_homes(days, homes)
    nights = to_xyz(roosts["lon"], roosts["lat"])
    number = to_seconds(days["date"]) / DAY_S
    foray, commuting, leg = (
        np.zeros(len(days), int),
        np.zeros(len(days), bool),
        np.full(len(days), None, object),
    )
    distance, tracked = np.zeros(len(days)), animal_rows(fixes)
    own = own_labels(phases, days, homes) if phases is not None else {}
    for animal, rows in animal_rows(days).items():
        home, track = homes[animal], fixes.iloc[tracked[animal]]
        distance[rows] = home.nights
        if animal in own:
            found = own[animal]
        elif home.far.any():
            xyz = to_xyz(track["lon"], track["lat"])
            apart = np.linalg.norm(xyz - to_xyz(home.lon, home.lat), axis=1)
            nearest = np.minimum.reduceat(apart, run_bounds(track["date"].to_numpy())[:-1])
            found = label_days(
                home, np.vstack([xyz[:1], nights[rows]]), number[rows], nearest, settings
            )
        else:
            continue
        foray[rows], commuting[rows], leg[rows] = (
            np.where(found[0] > 0, found[0] + foray.max(), 0),
            found[1],
            found[2],
        )
    return days.assign(
        home_distance_m=distance,
        phase=pd.array(
            np.select([foray == 0, commuting], ["home", "commuting"], "foraging"), "str"
        ),
        leg=pd.array(leg, "str"),
        foray_id=pd.arrays.IntegerArray(foray, foray == 0),
    )


def _periods(
    days: pd.DataFrame, fixes: pd.DataFrame, starts: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The runs of days away that begin at `starts`, and the first and last day of each."""
    bounds = bounds_of(starts)
    away = days["foray_id"].notna().to_numpy()[bounds[:-1]]
    first, last = bounds[:-1][away], bounds[1:][away] - 1
    rows = fixes_of_days(days)
    periods = days[["foray_id", "animal", "phase", "leg"]].iloc[first].reset_index(drop=True)
    periods = periods.assign(
        start=fixes["time"].array[rows[first]],
        end=fixes["time"].array[rows[last + 1] - 1],
        first_date=days["date"].array[first],
        last_date=days["date"].array[last],
    )
    return (
        periods.assign(n_days=(periods["last_date"] - periods["first_date"]).dt.days + 1),
        first,
        last,
    )


def find_forays(days: pd.DataFrame, fixes: pd.DataFrame, homes: dict[str, Home]) -> pd.DataFrame:
    """A row for each foray of the days from `add_phases`."""
    require_same_days(days, fixes=fixes)
    require_homes(days, homes)
    forays, first, last = _periods(
        days, fixes, run_starts(days["foray_id"].to_numpy(int, na_value=0))
    )
    rows, opens = fixes_of_days(days), np.append(run_starts(days["animal"]), True)
    found = []
    for animal, a, b in zip(forays["animal"], first, last, strict=True):
        home, track = homes[animal], fixes.iloc[rows[a] : rows[b + 1]]
        centre = np.array([home.lon]), np.array([home.lat])
        reach, at_first = (
            farthest_rows(part, np.array([0, len(part)]), *centre)[1][0]
            for part in (track, track.iloc[:1])
        )
        ends_home = days["home_distance_m"].iloc[b] <= home.radius_m
        found.append(
            (reach, not opens[a] or at_first <= home.radius_m, not opens[b + 1] or ends_home)
        )
    measures = pd.DataFrame(found, columns=["max_distance_m", "departed", "returned"])
    return FORAYS.conform(pd.concat([forays.drop(columns=["phase", "leg"]), measures], axis=1))


def find_phases(
    days: pd.DataFrame, fixes: pd.DataFrame, settings: Settings = DEFAULTS
) -> pd.DataFrame:
    """A row for each phase of a foray, with the means of its well-covered days.

    A week without a fix ends a phase.
    """
    require_same_days(days, fixes=fixes)
    starts = run_starts(
        days["foray_id"].to_numpy(int, na_value=0), days["phase"], days["leg"].fillna("")
    )
    starts |= np.diff(to_seconds(days["date"]), prepend=0) > _LONGEST_HOLE_DAYS * DAY_S
    phases, first, _ = _periods(days, fixes, starts)
    run = np.cumsum(starts)
    means = (
        days.filter(_MEANS)
        .astype(float)
        .where(well_covered(days, settings), axis=0)
        .groupby(run)
        .mean()
    )
    return PHASES.conform(pd.concat([phases, means.loc[run[first]].reset_index(drop=True)], axis=1))
