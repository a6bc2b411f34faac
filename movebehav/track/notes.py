"""Sentences on what a run assumed about the tracks, and on what it could not do."""

from collections.abc import Sequence

import pandas as pd

from movebehav.readers.names import listing
from movebehav.settings import Settings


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
    if (coarse := animals["fix_interval_s"] > 1.5 * settings.standard_interval_s).any():
        notes.append(
            f"The fixes of {listing(animals['animal'][coarse], 5)} are usually over "
            f"{1.5 * settings.standard_interval_s / 60:g} minutes apart, too sparse to show every "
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
                "No behaviour is taken for eating, so there are no eating events. The setting "
                "eating can name one."
            )
    return notes
