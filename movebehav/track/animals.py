"""A row for each animal: how much of it there is, and its attributes."""

import numpy as np
import pandas as pd

from movebehav.schema.movement import ANIMALS
from movebehav.timeline import animal_rows, to_seconds


def describe_animals(
    fixes: pd.DataFrame, rejected: pd.DataFrame, bursts: pd.DataFrame, attributes: pd.DataFrame
) -> pd.DataFrame:
    """Every animal that has a fix or a burst, or a row with a time that was set aside."""
    seconds, gaps = to_seconds(fixes["time"]), fixes["after_gap"].to_numpy(bool)
    tracked = pd.DataFrame.from_dict(
        {
            animal: {
                "n_fixes": rows.stop - rows.start,
                "first_fix": fixes["time"].iloc[rows.start],
                "last_fix": fixes["time"].iloc[rows.stop - 1],
                "fix_interval_s": np.median(np.diff(seconds[rows]))
                if rows.stop - rows.start > 1
                else np.nan,
                "n_gaps": gaps[rows].sum(),
            }
            for animal, rows in animal_rows(fixes).items()
        },
        orient="index",
    )
    counts = {
        "n_rejected": rejected.loc[rejected["time"].notna(), "animal"].value_counts(),
        "n_bursts": bursts["animal"].value_counts(),
    }
    table = pd.concat([tracked, pd.DataFrame(counts)], axis=1).sort_index()
    table = table.fillna(dict.fromkeys(["n_fixes", *counts], 0)).rename_axis("animal").reset_index()
    return with_attributes(ANIMALS.conform(table), attributes)


def with_attributes(table: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
    """A table with its animals' attributes; one whose name is taken becomes `animal_<name>`."""
    taken = {name: f"animal_{name}" for name in attributes if name in table and name != "animal"}
    return table.merge(attributes.rename(columns=taken), on="animal", how="left")
