"""Sentences on what a run assumed about the tracks, and on what it could not do."""

from collections.abc import Sequence

import pandas as pd

from movebehav.readers.names import listing
from movebehav.settings import Settings
from movebehav.timeline import links, to_seconds
from movebehav.track.steps import half_steps


def track_notes(
    as_read: pd.DataFrame, fixes: pd.DataFrame, animals: pd.DataFrame, settings: Settings
) -> list[str]:
    notes = []
    if blanked := int(
        (
            (as_read["height_m"] < settings.min_height_m)
            | (as_read["height_m"] > settings.max_height_m)
        ).sum()
    ):
        notes.append(f"Impossible heights blanked, with their positions kept: {blanked:,}.")
    for count, what in ((1, "only one fix, and so no trajectory"), (0, "no usable fix")):
        if (chosen := animals["n_fixes"] == count).any():
            notes.append(f"Animals with {what}: {listing(animals['animal'][chosen], 8)}.")
    if (derived := fixes["speed_derived"].mean()) > 0.5:
        notes.append(
            f"{derived:.0%} of the fixes have no speed from the tag, so theirs is that of the "
            "track."
        )
    if settings.flying and fixes["height_m"].isna().all():
        notes.append("There are no heights, so speed alone decides what is flight.")
    if (coarse := animals["fix_interval_s"] > 1.1 * settings.standard_interval_s).any():
        notes.append(
            f"The fixes of {listing(animals['animal'][coarse], 5)} are usually over "
            f"{settings.standard_interval_s / 60:g} minutes apart, too sparse to show every "
            "flight, turn and stop: their distances and counts are lower bounds."
        )
    return notes


def behaviour_notes(
    fixes: pd.DataFrame, bursts: pd.DataFrame, classes: Sequence[str], settings: Settings
) -> list[str]:
    if bursts["behaviour"].isna().all():
        return ["The model was not used, since the study has no acceleration."] if classes else []
    notes = []
    if (joined := fixes["odba_m_s2"].notna().mean()) < 0.5:
        notes.append(
            f"Only {joined:.0%} of the fixes have a burst within {settings.join_tolerance_s:g} s. "
            "If more should, check that both name the animals alike and keep the same clock."
        )
    flying_s = sum(half_steps(to_seconds(fixes["time"]), links(fixes))) * fixes[
        "in_flight"
    ].to_numpy(bool, na_value=False)
    if (unjudged := flying_s[fixes["flight_mode"].isna()].sum()) > 0.1 * flying_s.sum():
        notes.append(
            f"{unjudged / flying_s.sum():.0%} of the time in flight has no flight mode. Active "
            "shares are of the rest."
        )
    if classes:
        roles = {name: settings.role_of(name) for name in classes}
        taken = "; ".join(
            f"{name!r} for {role.replace('_', ' ')}" for name, role in roles.items() if role
        )
        notes.append(f"Of the model's behaviours, these were given a role: {taken or 'none'}.")
        if settings.flying and not {"active_flight", "passive_flight"} <= set(roles.values()):
            notes.append(
                "The model does not have both active and passive flight, so wingbeats decide "
                "between them. If it has them under other names, list those in the settings "
                "active_flight and passive_flight."
            )
        if "eating" not in roles.values():
            notes.append(
                "There are no eating events, since the setting eating "
                f"({listing(settings.eating)}) names none of the model's behaviours."
            )
    return notes


def unused_labels(files: pd.DataFrame) -> list[str]:
    return [
        f"The labels in {name} were not used. To train on them, give them as --labels."
        for name in files["file"][files["format"] == "labels"]
    ]
