"""What an analysis leaves behind: the tables, the settings and an account of the run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import pandas as pd

from movebehav.settings import Settings


@dataclass(frozen=True)
class RunInfo:
    """An account of a run, in values that JSON can hold."""

    route: Literal["model", "wingbeats", "gps"] = "gps"
    """What gave the behaviours: a trained model, the flapping rule, or nothing (GPS alone)."""
    model: str | None = None
    """A sentence on the model: its method, its training data, its held-out accuracy."""
    roles: dict[str, str] = field(default_factory=dict)
    """The role that each of the model's behaviours was taken for, where it has one."""
    sources: list[str] = field(default_factory=list)
    """The names of the input files, without their folders."""
    notes: list[str] = field(default_factory=list)
    """Sentences on what was assumed, set aside, or could not be computed."""
    own_phases: bool = False
    """Whether the user gave phases or a core range."""
    simulated: bool = False
    versions: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Record:
    """Every table of `schema.TABLES` as a plain frame, with how it came about.

    Only `ranges` holds its geometry. `geometry.shapes` builds that of the others when asked.
    """

    tables: Mapping[str, pd.DataFrame]
    settings: Settings
    info: RunInfo

    @cached_property
    def behaviours(self) -> list[str]:
        """Every behaviour that a fix or a time budget has."""
        columns = (self.tables[name]["behaviour"] for name in ("fixes", "time_budgets"))
        return sorted({name for column in columns for name in column.dropna().unique()})
