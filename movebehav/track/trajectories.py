"""Fixes as MovingPandas trajectories."""

import warnings
from collections.abc import Iterable
from typing import Any

import pandas as pd


def to_trajectories(
    fixes: pd.DataFrame, pieces: Iterable[tuple[object, int, int]], id_column: str
) -> Any:
    """A `TrajectoryCollection` of the rows `first:stop` of the fixes, for each (id, first, stop).

    MovingPandas drops time zones, and with them the repeated hour of a clock change, so it is
    given UTC. It needs two fixes for a trajectory, and pieces with fewer are left out.
    """
    with warnings.catch_warnings():
        # It warns on import about its optional smoother, and on every trajectory about pandas.
        warnings.simplefilter("ignore")
        import geopandas
        import movingpandas

        index = pd.DatetimeIndex(fixes["time"].dt.tz_localize(None), name="t")
        points = geopandas.points_from_xy(fixes["lon"], fixes["lat"], crs=4326)
        frame = geopandas.GeoDataFrame(fixes.drop(columns="time").set_index(index), geometry=points)
        # MovingPandas compares and tests values one at a time, which pandas' NA does not allow.
        nullable = {name: "float64" for name, kind in frame.dtypes.items() if kind == "Int64"}
        frame = frame.astype(nullable).assign(
            in_flight=frame["in_flight"].to_numpy(bool, na_value=False)
        )
        for name in ("behaviour", "flight_mode"):
            frame[name] = frame[name].astype(object).where(frame[name].notna(), None)
        trajectories = [
            movingpandas.Trajectory(
                frame.iloc[first:stop].copy(),
                name,
                traj_id_col=id_column,
                obj_id=frame["animal"].iloc[first],
            )
            for name, first, stop in pieces
            if stop - first > 1
        ]
        return movingpandas.TrajectoryCollection(trajectories)
