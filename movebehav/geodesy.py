"""Distances, centres and interpolation on the WGS84 ellipsoid, right at 180° and at the poles."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pyproj import Geod

WGS84 = Geod(ellps="WGS84")


def _floats(*values: ArrayLike) -> tuple[np.ndarray, ...]:
    return np.broadcast_arrays(*(np.asarray(value, dtype=float) for value in values))


def distance_m(lon1: ArrayLike, lat1: ArrayLike, lon2: ArrayLike, lat2: ArrayLike) -> np.ndarray:
    """Geodesic distance between pairs of points; NaN where a coordinate is missing.

    >>> distance_m([179.9], [0], [-179.9], [0]).round()
    array([22264.])
    """
    points = _floats(lon1, lat1, lon2, lat2)
    x1, y1, x2, y2 = map(np.ravel, points)
    lengths = WGS84.inv(x1, y1, x2, y2)[2]
    return np.asarray(lengths).reshape(points[0].shape)


def to_xyz(lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
    """Earth-centred coordinates in metres, one row a point.

    The straight line between two of them is shorter than the geodesic by 1 mm at 10 km and by
    0.1% at 1,000 km, so scans and spatial indexes can use it in place of `distance_m`.
    """
    lam, phi = (np.radians(angle) for angle in _floats(lon, lat))
    sin_phi = np.sin(phi)
    normal = WGS84.a / np.sqrt(1 - WGS84.es * sin_phi**2)
    radius = normal * np.cos(phi)
    return np.column_stack(
        [radius * np.cos(lam), radius * np.sin(lam), normal * (1 - WGS84.es) * sin_phi]
    )


def farthest_rows(
    table: pd.DataFrame, bounds: np.ndarray, lon: np.ndarray, lat: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """In each run of a table's points, the farthest from its `lon` and `lat`, and how far."""
    run = np.repeat(np.arange(len(lon)), np.diff(bounds))
    apart = to_xyz(table["lon"], table["lat"]) - to_xyz(lon, lat).take(run, axis=0)
    rows = pd.Series(np.einsum("ij,ij->i", apart, apart)).groupby(run).idxmax().to_numpy(int)
    return rows, distance_m(lon, lat, table["lon"].to_numpy()[rows], table["lat"].to_numpy()[rows])


def chord_m(table: pd.DataFrame, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The distance between pairs of a table's points, to 0.6%, and much sooner.

    It is the chord through a sphere, and serves to compare with a threshold of noise.
    """
    lon, lat = table["lon"].to_numpy(float), table["lat"].to_numpy(float)
    east = np.radians(lon[others] - lon[rows]).astype(np.float32)
    north = np.radians(lat[others] - lat[rows]).astype(np.float32)
    cosines = np.cos(np.radians(lat[rows], dtype=np.float32)) * np.cos(
        np.radians(lat[others], dtype=np.float32)
    )
    return 2 * 6_371_000 * np.sqrt(np.sin(north / 2) ** 2 + np.abs(cosines) * np.sin(east / 2) ** 2)


def farther_than(table: pd.DataFrame, others: np.ndarray, limit_m: float) -> np.ndarray:
    """Whether each of a table's points lies beyond a geodesic distance from another of them."""
    rough = chord_m(table, np.arange(len(table)), others)
    beyond, close = rough > limit_m, np.flatnonzero(np.abs(rough - limit_m) < 0.01 * limit_m)
    lon, lat = table["lon"].to_numpy(), table["lat"].to_numpy()
    beyond[close] = (
        distance_m(lon[close], lat[close], lon[others[close]], lat[others[close]]) > limit_m
    )
    return beyond


def from_xyz(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Longitude and latitude of the surface points in the direction of each row of `xyz`."""
    x, y, z = np.atleast_2d(xyz).T
    lat = np.arctan2(z, (1 - WGS84.es) * np.hypot(x, y))
    return np.degrees(np.arctan2(y, x)), np.degrees(lat)


def centres(xyz: np.ndarray, group: np.ndarray, n_groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Longitude and latitude of the centre of each group of points, for groups 0 to n - 1.

    >>> lon, lat = centres(to_xyz([179.9, -179.9], [10, 10]), np.array([0, 0]), 1)
    >>> float(abs(lon[0]).round(6))
    180.0
    """
    sums = [np.bincount(group, xyz[:, axis], n_groups) for axis in range(3)]
    return from_xyz(np.column_stack(sums))


def wrap_longitude(lon: np.ndarray) -> np.ndarray:
    """Longitudes, or differences of them, brought within ±180° and otherwise left exact."""
    return np.where(np.abs(lon) > 180, (lon + 180) % 360 - 180, lon)
