"""What a study found, in a few plain sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from movebehav.record import Record
from movebehav.report.wording import CONTROLS, and_list, day, km, measure_of, percent, plural
from movebehav.stats.comparisons import ALPHA
from movebehav.track.days import well_covered
from movebehav.track.flights import active_share


def findings(record: Record) -> list[str]:
    days = record.tables["days"]
    counted = days[well_covered(days, record.settings)]
    return [
        _extent(record),
        _travel(record, counted),
        *_routine(counted),
        _behaviour(record),
        *_forays(record),
    ]


def _extent(record: Record) -> str:
    days, fixes, rejected = (record.tables[name] for name in ("days", "fixes", "rejected"))
    first, last = days["date"].min(), days["date"].max()
    return (
        f"{'In this simulated study, ' * record.info.simulated}"
        f"{plural(days['animal'].nunique(), 'animal')} "
        f"gave {plural(len(fixes), 'fix', 'fixes')} "
        + (
            f"on {day(first)}"
            if first == last
            else f"on {len(days):,} animal-days, from {day(first)} to {day(last)}"
        )
        + (
            f"; {plural(len(rejected), 'GPS row was', 'GPS rows were')} set aside."
            if len(rejected)
            else "."
        )
    )


def _mostly(days: pd.DataFrame, measure: str) -> pd.DataFrame:
    """The days that have a measure; none if they are too few to speak for the rest."""
    known = days[days[measure].notna()]
    return known if len(known) >= len(days) / 2 else known[:0]


def _travel(record: Record, days: pd.DataFrame) -> str:
    if days["distance_m"].isna().all():
        return "No day is covered well enough for daily figures."
    shown = _mostly(days, "max_displacement_m")
    days = shown if len(shown) else days
    typical = "The day's" if len(days) == 1 else "A median day's"
    whole, standard = days["distance_m"].median(), days["standard_distance_m"].median()
    thinned = f" ({km(standard)} at {record.settings.standard_interval_s / 60:g}-minute steps)"
    sentence = f"{typical} path was {km(whole)} long{thinned * bool(whole > 1.05 * standard)}" + (
        f" and reached {km(days['max_displacement_m'].median())} from its start."
        if len(shown)
        else "."
    )
    flights = record.tables["flights"]
    if flights.empty:
        return sentence
    bursts = record.tables["bursts"]
    active = active_share(bursts, np.zeros(len(bursts), int)).get(0)
    hours = flights["duration_s"].sum() / 3600
    return (
        f"{sentence} There {'was' if len(flights) == 1 else 'were'} "
        f"{plural(len(flights), 'flight')}, {hours:,.{int(hours < 100)}f} hours in all"
        + (
            f"; {percent(active)} of the classified flight was flapping."
            if pd.notna(active)
            else "."
        )
    )


def _routine(days: pd.DataFrame) -> Iterator[str]:
    days = _mostly(days, "left_roost")
    if len(days) < 3:
        return
    stayed, early, late = (
        flags.mean()
        for flags in (~days["left_roost"], days["early_departure"], days["late_arrival"])
    )
    meals = days["n_eating_events"].mean()
    yield (
        f"On {percent(stayed)} of days the animal did not leave its roost; on {percent(early)} it "
        f"had left before the first fix, and on {percent(late)} it was still out at the last. A "
        f"day had on average {days['n_stops'].mean():.1f} stops"
        + (f" and {meals:.2f} eating events." if pd.notna(meals) else ".")
    )


def _behaviour(record: Record) -> str:
    if record.info.route == "model":
        return record.info.model or ""
    if record.info.route == "wingbeats":
        return (
            "No model was used: behaviours are from the wingbeat rule in flight, and from "
            "ODBA on the ground."
        )
    return (
        "These results are from GPS alone, so there are no behaviours, flight modes or "
        "eating events."
    )


def _forays(record: Record) -> Iterator[str]:
    forays, comparisons = record.tables["forays"], record.tables["comparisons"]
    if forays.empty:
        if len(record.tables["days"]) > 6:
            yield "No animal made a long-range foray."
        return
    one_way = int((~forays["returned"]).sum())
    yield (
        f"{plural(forays['animal'].nunique(), 'animal')} made "
        f"{plural(len(forays), 'long-range foray')}, up to {km(forays['max_distance_m'].max())} "
        "from home"
        + (f"; {one_way} had no return within the track, as in a migration." if one_way else ".")
    )
    tested = comparisons[(comparisons["phase"] == "commuting") & comparisons["p_adjusted"].notna()]
    able = tested[tested["note"].isna()]
    if able.empty:
        yield "There are too few pairs to compare commuting with days at home."
        return
    clauses = []
    for measure, rows in able.groupby("measure", sort=False):
        ratios = sorted(
            {f"{ratio:.{2 if ratio < 1 else 1}f}" for ratio in rows["ratio"].dropna()}, key=float
        )
        passed = int((rows["p_adjusted"] < ALPHA).sum())
        verdict = (
            "not significant"
            if not passed
            else "significant"
            if passed == len(rows)
            else "significant against one control"
        )
        clauses.append(
            f"{' to '.join(ratios) or 'an unknown number of'} times the "
            f"{measure_of(str(measure))[0]} ({verdict})"
        )
    controls = and_list(
        [CONTROLS[name].removesuffix(" at home") for name in able["control"].unique()]
    )
    yield f"Against {controls} at home, commuting days had {and_list(clauses)}."
