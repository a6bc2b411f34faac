"""How a table is declared."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from movebehav.errors import InputError
from movebehav.timeline import DATE_DTYPE, TIME_DTYPE, run_starts

# The kinds of column. Every one of them can hold a null.
_NAMES = {
    "text": "str",
    "number": "float64",
    "integer": "Int64",
    "boolean": "boolean",
    "time": TIME_DTYPE,
    "date": DATE_DTYPE,
}
DTYPES = {kind: pd.api.types.pandas_dtype(name) for kind, name in _NAMES.items()}


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["text", "number", "integer", "boolean", "time", "date"]
    meaning: str
    unit: str = ""


@dataclass(frozen=True)
class Table:
    """A table's declaration: the source of its checks, its docs and its field descriptions."""

    name: str
    row: str
    columns: tuple[Column, ...]
    shape: Literal["points", "lines", "polygons"] | None = None

    def conform(self, frame: pd.DataFrame) -> pd.DataFrame:
        """`frame` with the declared columns first and typed, null where absent; others follow."""
        frame = frame.reset_index(drop=True)
        declared = {
            column.name: _typed(frame.get(column.name), DTYPES[column.kind], frame.index)
            for column in self.columns
        }
        others = {name: frame[name] for name in frame if name not in declared}
        return pd.DataFrame(declared | others, copy=False)

    def empty(self) -> pd.DataFrame:
        return self.conform(pd.DataFrame())

    def require(self, frame: pd.DataFrame, *names: str) -> None:
        """Refuse a frame that lacks any of the named columns, naming them all."""
        if missing := [name for name in names if name not in frame]:
            raise InputError(
                f"The {self.name} table has no column {', '.join(map(repr, missing))}. "
                f"Pass results.{self.name}, or run the earlier steps on it first."
            )

    def require_sorted(self, frame: pd.DataFrame, *names: str) -> None:
        """As `require`, and refuse animals that are not each in one piece, in the order of time."""
        declared = {column.name for column in self.columns}
        by = next(name for name in ("start", "time", "date") if name in declared)
        self.require(frame, *dict.fromkeys(["animal", by, *names]))
        first, time = run_starts(frame["animal"]), frame[by].to_numpy("datetime64[us]")
        animals = frame["animal"].array.take(np.flatnonzero(first))
        if ((time[1:] < time[:-1]) & ~first[1:]).any() or len(animals.unique()) < len(animals):
            raise InputError(
                f"The {self.name} table must be sorted by animal and then by time. Use "
                f"{self.name}.sort_values(['animal', {by!r}])."
            )


def _typed(values: pd.Series | None, dtype: Any, index: pd.Index) -> pd.Series:
    if values is not None and values.dtype == dtype:
        return values
    if values is not None and values.notna().any():
        return values.astype(dtype)
    return pd.Series(index=index, dtype=dtype)


ANIMAL = Column("animal", "text", "The animal's name")
DATE = Column("date", "date", "The animal's local day")
LON = Column("lon", "number", "Longitude on WGS84", "°")
LAT = Column("lat", "number", "Latitude on WGS84", "°")
START = Column("start", "time", "Time of the first fix")
END = Column("end", "time", "Time of the last fix")
DURATION = Column("duration_s", "number", "From start to end", "s")
