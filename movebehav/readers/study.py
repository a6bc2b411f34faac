"""A study as read: its fixes in memory, and its acceleration ready to be streamed."""

from dataclasses import dataclass

import pandas as pd

from movebehav.readers.acceleration import Acceleration


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """What `read` returns.

    `fixes` has the GPS rows that have an animal, a time and a position: `animal, time, lon, lat,
    height_m, speed_m_s`; `error`, a rank of the fix's quality in which less is better; `file` and
    `line`; then the user's own columns. Duplicates and spikes are still among them: `clean` finds
    those, since that takes settings. `rejected` has all other GPS rows, each with its reason.

    `animals` has the attributes from the reference data, `files` a row for each table that was
    read, and `notes` sentences on what was assumed or set aside.
    """

    fixes: pd.DataFrame
    rejected: pd.DataFrame
    animals: pd.DataFrame
    acc: Acceleration | None
    files: pd.DataFrame
    notes: tuple[str, ...]
    simulated: bool

    def __repr__(self) -> str:
        runs = 0 if self.acc is None else int(self.acc.runs["length"].sum())
        return (
            f"<Study: {self.fixes['animal'].nunique():,} animals, {len(self.fixes):,} fixes, "
            f"{len(self.rejected):,} rows set aside, {runs:,} acceleration samples>"
        )
