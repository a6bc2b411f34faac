"""The sections below the map. One with nothing to show says why."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from movebehav.record import Record
from movebehav.report.figures import classifier, daily
from movebehav.report.figures import forays as of_forays
from movebehav.report.parts import Section, grid, picture
from movebehav.report.wording import (
    CONTROLS,
    figure,
    km,
    measure_of,
    p_value,
    percent,
    plural,
    sentence_case,
)
from movebehav.track.days import well_covered

_NAMES_MARGIN = 1.15


def sections(record: Record) -> list[Section]:
    return [
        make(record)
        for make in (_days, _budgets, _seasons, _forays, _comparisons, _classifier, _quality)
    ]


def _dates(times: pd.Series) -> pd.Series:
    return times.dt.strftime("%Y-%m-%d").fillna("–")


def _days(record: Record) -> Section:
    days = record.tables["days"]
    counted = days[well_covered(days, record.settings)]
    minutes = record.settings.standard_interval_s / 60
    captions: dict[Callable[..., Any], str] = {
        daily.daily_distance: f"Each day's path, on the track thinned to {minutes:g} minutes.",
        daily.daily_displacement: "How far each day reached from its first fix.",
    }
    if counted["departure"].count() >= 10:
        captions[daily.roost_times] = "Leaving the roost, and reaching the next."
    size = {
        "left": _NAMES_MARGIN if counted["animal"].value_counts().max() <= 2 else 0.62,
        "width": 5.4 if len(captions) == 2 else 4.3,
    }
    shown = f"These show the {plural(len(counted), 'well-covered day')}, of {len(days):,}."
    figures = [picture(draw, record, caption, **size) for draw, caption in captions.items()]
    return Section(
        "days", "Daily distance and displacement", shown * (len(counted) < len(days)), figures
    )


def _budgets(record: Record) -> Section:
    anchor, title, budgets = (
        "budgets",
        "Time budgets and the daily rhythm",
        record.tables["time_budgets"],
    )
    if budgets.empty:
        why = "Time budgets need behaviours, and this study has no acceleration that gives them."
        flies = len(record.tables["flights"]) > 0
        return Section(
            anchor,
            title,
            why,
            [picture(daily.daily_rhythm, record, "Time in flight in each hour, from GPS.")]
            if flies
            else [],
        )
    corrected = daily.is_well_corrected(budgets)
    caption = "Each animal's time, " + (
        "corrected for the classifier's confusion." if corrected else "as classified."
    )
    rhythm = picture(
        daily.daily_rhythm, record, "The time of all the animals in each hour, as classified."
    )
    return Section(
        anchor,
        title,
        "",
        [picture(daily.time_budgets, record, caption, left=_NAMES_MARGIN), rhythm],
    )


def _seasons(record: Record) -> Section:
    table = record.tables["seasons"]
    if table["period"].nunique() < 2:
        return Section(
            "seasons",
            "Seasons",
            "The study lies within one month or period, so there are no seasons to compare.",
        )
    modelled = (table["method"] == "mixed model").any()
    return Section(
        "seasons",
        "Seasons",
        "Each animal counts once in each period, with any days on a foray. The dashed line is "
        "the mean of the periods"
        + (
            ", and each is tested against it in a mixed model."
            if modelled
            else ". There are too few animals or days for intervals or tests."
        ),
        [
            picture(
                of_forays.seasons,
                record,
                f"{sentence_case(measure_of(measure)[0])}.",
                measure=measure,
            )
            for measure in table["measure"].unique()
        ],
    )


def _forays(record: Record) -> Section:
    forays, phases = record.tables["forays"], record.tables["phases"]
    if forays.empty:
        return Section(
            "forays",
            "Forays",
            "No animal spent its nights far enough beyond its routine reach for a foray.",
        )
    spent = (
        phases.pivot_table("n_days", "foray_id", "phase", "sum")
        .reindex(forays["foray_id"], columns=["commuting", "foraging"])
        .fillna(0)
    )
    table = {
        "Animal": forays["animal"],
        "From": _dates(forays["first_date"]),
        "To": _dates(forays["last_date"]),
        "Farthest": forays["max_distance_m"].map(km),
        "Days commuting": spent["commuting"].astype(int),
        "Days foraging": spent["foraging"].astype(int),
        "Returned": forays["returned"].map({True: "yes", False: "not within the track"}),
    }
    caption = "Each night's distance from home, for the animals that made a foray."
    return Section(
        "forays",
        "Forays",
        "",
        [picture(of_forays.forays, record, caption, left=0.7)],
        [grid(table, range(3, 6))],
    )


def _comparisons(record: Record) -> Section:
    anchor, title, tests = "comparisons", "Paired comparisons", record.tables["comparisons"]
    if tests.empty:
        return Section(
            anchor, title, "There is no foray, and so no phase to compare with days at home."
        )
    made = tests[tests["n"] > 0]
    reasons = (
        record.tables["pairs"]
        .query("measure == 'standard_distance_m'")
        .groupby(["control", "reason"])
        .size()
    )
    notes = [
        f"{plural(n, 'phase has', 'phases have')} no pair with {CONTROLS[control]}: {reason}."
        for (control, reason), n in reasons.items()
    ]
    if made.empty:
        return Section(
            anchor, title, "No phase has a valid control, so there is no test.", notes=notes
        )
    factor = made["measure"].map(lambda measure: measure_of(measure)[2])
    effect, low, high = (
        made[name].mul(factor).map(figure) for name in ("effect", "ci_low", "ci_high")
    )
    table = {
        "Phase": made["phase"],
        "Measure": [f"{name}, {unit}" for name, unit, _ in map(measure_of, made["measure"])],
        "Control": made["control"].str.replace("_", "\N{NO-BREAK SPACE}"),
        "Pairs": made["n"],
        "Phase mean": made["mean"].mul(factor).map(figure),
        "Control mean": made["control_mean"].mul(factor).map(figure),
        "Difference (95% interval)": effect
        + (" (" + low + " to " + high + ")").where(made["ci_low"].notna(), ""),
        "V": made["statistic"].map("{:g}".format),
        "Corrected p": made["p_adjusted"].map(p_value),
        "p over draws, 5–95%": (
            made["p_draws_low"].map(p_value) + " to " + made["p_draws_high"].map(p_value)
        ).where(made["p_draws_low"].notna(), ""),
        "": made["note"].fillna("").str.partition(":")[0],
    }
    measures = made.loc[made["phase"] == "commuting", "measure"].unique()
    figures = [
        picture(
            of_forays.phases,
            record,
            f"{sentence_case(measure_of(m)[0])}: a dot for each phase, and a bar for the mean.",
            width=3.9,
            measure=m,
        )
        for m in measures
    ]
    text = (
        "Each phase is paired with the same animal at home after its return, and with "
        "another animal at home on the same dates."
    )
    return Section(anchor, title, text, figures, [grid(table, range(3, 10))], notes)


def _classifier(record: Record) -> Section:
    anchor, title, scores = "classifier", "The classifier", record.tables["classifier_scores"]
    if record.info.route != "model":
        return Section(
            anchor, title, "No trained model gave these results, so there are no scores."
        )
    if scores.empty:
        return Section(anchor, title, record.info.model or "")
    table = {
        "Behaviour": scores["behaviour"],
        "Taken for": [
            record.info.roles.get(name, "").replace("_", " ") for name in scores["behaviour"]
        ],
        "Labelled bursts": scores["n"],
        "Precision": scores["precision"].map(percent),
        "Recall": scores["recall"].map(percent),
        "": scores["note"].fillna(""),
    }
    caption = (
        "A column for each observed behaviour: solid where the held-out prediction was "
        "right, pale where it was another."
    )
    return Section(
        anchor,
        title,
        record.info.model or "",
        [picture(classifier.mosaic, record, caption, bottom=0.72)],
        [grid(table, range(2, 5))],
    )


def _quality(record: Record) -> Section:
    animals, rejected = record.tables["animals"], record.tables["rejected"]
    reasons = rejected["reason"].value_counts()
    aside = "; ".join(f"{reason}: {count:,}" for reason, count in reasons.items())
    counts = {"Fixes": "n_fixes", "Set aside": "n_rejected", "Bursts": "n_bursts", "Gaps": "n_gaps"}
    table = {
        "Animal": animals["animal"],
        "First fix": _dates(animals["first_fix"]),
        "Last fix": _dates(animals["last_fix"]),
        "Usual interval": [
            f"{s:.3g} s" if s < 90 else f"{s / 60:,.0f} min" if s >= 90 else "–"
            for s in animals["fix_interval_s"]
        ],
        **{
            heading: animals[name].fillna(0).astype(int).map("{:,}".format)
            for heading, name in counts.items()
        },
    }
    several = record.tables["days"]["date"].nunique() > 2
    caption = (
        f"Days with under {percent(record.settings.min_coverage)} of the animal's usual "
        "tracking day stay out of the statistics."
    )
    return Section(
        "quality",
        "Data quality",
        f"Of {len(record.tables['fixes']) + len(rejected):,} GPS rows, "
        + (f"{len(rejected):,} were set aside ({aside})." if aside else "none was set aside."),
        [picture(daily.coverage, record, caption, left=_NAMES_MARGIN)] if several else [],
        [grid(table, range(3, 8))],
        record.info.notes,
    )
