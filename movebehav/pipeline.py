"""`analyse`: the steps, in order."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import pandas as pd

from movebehav._version import __version__
from movebehav.classify.measure import measure_on
from movebehav.classify.model import BehaviourModel
from movebehav.ecology.eating import find_eating
from movebehav.ecology.forays import add_phases, find_forays, find_phases
from movebehav.ecology.home import find_homes
from movebehav.ecology.ranges import core_ranges, find_ranges
from movebehav.ecology.roosts import find_roosts, roost_times
from movebehav.ecology.sites import find_sites
from movebehav.ecology.stops import count_stops, find_stops, stop_ids
from movebehav.errors import InputError
from movebehav.files import PathLike
from movebehav.readers.study import Study
from movebehav.record import Record, RunInfo
from movebehav.results import Results
from movebehav.schema import TABLES
from movebehav.settings import DEFAULTS, Settings
from movebehav.stats.budgets import time_budgets
from movebehav.stats.comparisons import compare_phases
from movebehav.stats.seasons import compare_seasons
from movebehav.track.animals import describe_animals, with_attributes
from movebehav.track.cleaning import clean
from movebehav.track.days import daily_measures
from movebehav.track.flight import gate_flight
from movebehav.track.flights import find_flights
from movebehav.track.join import join_behaviour
from movebehav.track.notes import behaviour_notes, track_notes, unused_labels
from movebehav.track.steps import add_steps
from movebehav.workers import start_workers

_LIBRARIES = ("numpy", "pandas", "numba", "pyproj", "scikit-learn", "statsmodels")


def analyse(
    study: Study,
    model: BehaviourModel | None = None,
    settings: Settings | None = None,
    *,
    dem: PathLike | None = None,
    core: Any = None,
    phases: Any = None,
    workers: int | None = None,
    scheduler: Any = None,
    cache: bool = True,
    progress: Callable[[str], None] = lambda _: None,
    early: Callable[[str, pd.DataFrame], None] = lambda *_: None,
) -> Results:
    """Everything from clean tracks to the paired comparison. With GPS alone, all that GPS can give.

    Args:
        study: What `read` returned.
        model: A model of behaviour. Without one, acceleration still tells flapping from soaring
            and moving from resting.
        settings: The thresholds.
        dem: A raster of the ground's height in metres, for the flight gate.
        core: The core range that forays leave: a polygon, or a GeoDataFrame or file of polygons
            with or without `animal`.
        phases: A frame or file of `animal`, `phase`, `start` and `end`, to use for those animals.
        workers: The number of local threads.
        scheduler: A Dask client, or a scheduler's address, to work on in their place.
        cache: Whether to keep the per-burst work, and to reuse that of earlier runs.
        progress: Called with the name of each stage as it begins.
        early: Called with "fixes" and with "bursts", and that table, as soon as it is final.
    """
    settings = settings or DEFAULTS
    _check(study, model, settings)
    progress("Cleaning tracks and classifying acceleration")
    classes = model.classes if model else ()
    with start_workers(workers, scheduler) as pool:
        tracking = pool.beside(_tracks_and_places, study, settings, dem)
        measures = measure_on(pool, study, model, cache)
        fixes, rejected, at_roost, roosts, stops, ranges = tracking.result()
    notes = [
        *study.notes,
        *(model.examples.bursts.notes if model else ()),
        *measures.attrs.pop("notes", ()),
    ]
    progress("Finding days, stops and forays")
    fixes, bursts = join_behaviour(fixes, measures, settings)
    del measures
    fixes = TABLES["fixes"].conform(fixes.assign(stop_id=stop_ids(fixes, stops)))
    early("fixes", fixes)
    early("bursts", bursts)
    flights, days = find_flights(fixes, bursts), daily_measures(fixes, bursts, settings)
    stops = find_eating(stops, bursts, settings, classes)
    sites, roosts, stops = find_sites(roosts, stops, settings)
    days = count_stops(days.merge(at_roost, on=["animal", "date"]), stops, bursts)
    homes = find_homes(roosts, days, settings, core)
    days = TABLES["days"].conform(add_phases(days, roosts, fixes, homes, settings, phases))
    forays, found = find_forays(days, fixes, homes), find_phases(days, fixes, settings)

    progress("Comparing")
    pairs, comparisons = compare_phases(days, found, forays, settings)
    scores = model.scores if model else None
    animals = describe_animals(fixes, rejected, bursts, study.animals)
    tables = {
        "animals": animals,
        "fixes": fixes,
        "rejected": rejected,
        "bursts": bursts,
        "flights": flights,
        "days": with_attributes(days, study.animals),
        "stops": stops,
        "roosts": roosts,
        "sites": sites,
        "ranges": pd.concat([ranges, core_ranges(homes)]).sort_values("animal", kind="stable"),
        "forays": forays,
        "phases": found,
        "pairs": pairs,
        "comparisons": comparisons,
        "seasons": compare_seasons(days, settings),
        "time_budgets": time_budgets(bursts, model, settings),
        "classifier_scores": scores.per_class if scores else pd.DataFrame(),
        "confusion": scores.confusion_table() if scores else pd.DataFrame(),
    }
    route = "gps" if bursts["behaviour"].isna().all() else "model" if model else "wingbeats"
    info = RunInfo(
        route=route,  # type: ignore[arg-type]
        model=model.describe() if model and route == "model" else None,
        roles={name: role for name in classes if (role := settings.role_of(name))},
        sources=study.files["file"].tolist(),
        notes=[
            *notes,
            *track_notes(study.fixes, fixes, animals, settings),
            *behaviour_notes(fixes, bursts, classes, settings),
            *unused_labels(study.files) * (model is None),
        ],
        own_phases=core is not None or phases is not None,
        simulated=study.simulated,
        versions={"movebehav": __version__} | {name: version(name) for name in _LIBRARIES},
    )
    return Results(
        Record({name: TABLES[name].conform(tables[name]) for name in TABLES}, settings, info)
    )


def _tracks_and_places(
    study: Study, settings: Settings, dem: PathLike | None
) -> list[pd.DataFrame]:
    """All that needs no acceleration."""
    fixes, spoilt = clean(study.fixes, settings)
    rejected = pd.concat([study.rejected, spoilt]).sort_values(
        ["animal", "time", "reason", "lon", "lat"]
    )
    fixes = gate_flight(add_steps(fixes, settings), settings, dem)
    steps = (roost_times, find_roosts, find_stops, find_ranges)
    return [fixes, rejected, *(step(fixes, settings) for step in steps)]


def _check(study: Study, model: BehaviourModel | None, settings: Settings) -> None:
    wanted = {
        "study": isinstance(study, Study),
        "model": isinstance(model, BehaviourModel | None),
        "settings": isinstance(settings, Settings),
    }
    for name, given, source in zip(
        wanted, (study, model, settings), ("read", "train or load_model", "Settings"), strict=True
    ):
        if not wanted[name]:
            raise InputError(
                f"analyse's {name} must come from {source}, and this is a {type(given).__name__}."
            )
    if study.fixes.empty:
        aside = "".join(
            f" Set aside as {reason}: {n:,}."
            for reason, n in study.rejected["reason"].value_counts().items()
        )
        raise InputError(
            f"{', '.join(study.files['file'])}: has acceleration but no usable fix.{aside} Give "
            "the GPS files too; if x and y are projected coordinates, give --crs."
        )
