"""The two scripts that movebehav is measured against, as a capable user would write them.

Both read the files, compute the paper's 38 statistics, apply a saved forest of 100 trees on all
cores, join behaviours to fixes, and find speeds, daily distances and stops, then write a GeoPackage
of the fixes. `movingpandas` does the tracks with MovingPandas and draws a folium map; `script` uses
arrays throughout and draws no map. Neither does the rest of what movebehav does.

    python benchmarks/baselines.py train|movingpandas|script DATA FOREST OUT
"""

import sys
import warnings
from datetime import timedelta
from pathlib import Path

from measuring import Stopwatch

watch = Stopwatch()
warnings.simplefilter("ignore")

import geopandas  # noqa: E402
import joblib  # noqa: E402
import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
import pyproj  # noqa: E402
import scipy.ndimage  # noqa: E402
import scipy.stats  # noqa: E402
from sklearn.ensemble import RandomForestClassifier  # noqa: E402

ANIMAL = "individual-local-identifier"
NAMES = {
    ANIMAL: "animal",
    "location-long": "lon",
    "location-lat": "lat",
    "ground-speed": "tag_speed",
    "height-above-ellipsoid": "height",
}


def burst_chunks(path):
    columns = ["timestamp", ANIMAL, "eobs:accelerations-raw"]
    for chunk in pd.read_csv(path, usecols=columns, parse_dates=["timestamp"], chunksize=20_000):
        counts = np.fromstring(" ".join(chunk.pop(columns[2])), dtype=np.int16, sep=" ")
        yield (
            chunk.rename(columns=NAMES),
            (counts.reshape(len(chunk), -1, 3) - 2048) * (9.80665 / 512),
        )


def statistics(xyz):
    xyz = np.ascontiguousarray(xyz.transpose(0, 2, 1))
    signals = np.concatenate([xyz, np.linalg.norm(xyz, axis=1, keepdims=True)], axis=1)
    centred = signals - signals.mean(axis=2, keepdims=True)
    power = (centred**2).sum(axis=2)
    time = np.arange(xyz.shape[2]) - (xyz.shape[2] - 1) / 2
    pairs = [
        (centred[:, a] * centred[:, b]).sum(axis=1) / np.sqrt(power[:, a] * power[:, b])
        for a, b in ((0, 1), (0, 2), (1, 2))
    ]
    odba = np.abs(xyz - scipy.ndimage.uniform_filter1d(xyz, 18, axis=2)).sum(axis=1).mean(axis=1)
    angles = np.arccos(xyz[:, 2] / signals[:, 3]), np.arctan2(xyz[:, 1], xyz[:, 0])
    columns = [
        signals.mean(axis=2),
        signals.std(axis=2, ddof=1),
        scipy.stats.skew(signals, axis=2),
        scipy.stats.kurtosis(signals, axis=2),
        signals.max(axis=2),
        signals.min(axis=2),
        (centred[..., 1:] * centred[..., :-1]).sum(axis=2) / power,
        centred @ time / (time @ time),
        *pairs,
        odba,
        *(scipy.stats.circvar(angle, axis=1) for angle in angles),
    ]
    return np.nan_to_num(np.column_stack(columns))


def train(data, forest, _):
    labels = pd.read_csv(data / "labels.csv", parse_dates=["timestamp"])
    rows, behaviours = [], []
    for bursts, xyz in burst_chunks(data / "acc.csv"):
        seen = bursts.merge(labels, how="left")["behaviour"]
        rows.append(
            statistics(xyz[seen.notna().to_numpy()]) if seen.notna().any() else np.empty((0, 38))
        )
        behaviours += seen.dropna().tolist()
    joblib.dump(
        RandomForestClassifier(100, n_jobs=-1, random_state=0).fit(np.vstack(rows), behaviours),
        forest,
    )


def classified_fixes(data, forest):
    model = joblib.load(forest)
    watch.lap("start")
    fixes = (
        pd.read_csv(data / "gps.csv", usecols=["timestamp", *NAMES], parse_dates=["timestamp"])
        .rename(columns=NAMES)
        .dropna(subset="lon")
    )
    classified = []
    for bursts, xyz in burst_chunks(data / "acc.csv"):
        watch.lap("read")
        rows = statistics(xyz)
        shares = model.predict_proba(rows)
        classified.append(
            bursts.assign(
                behaviour=model.classes_[shares.argmax(axis=1)],
                probability=shares.max(axis=1),
                odba=rows[:, 35],
            )
        )
        watch.lap("classify")
    bursts = pd.concat(classified).sort_values("timestamp")
    joined = pd.merge_asof(
        fixes.sort_values("timestamp"),
        bursts,
        on="timestamp",
        by="animal",
        direction="nearest",
        tolerance=pd.Timedelta("5min"),
    )
    return joined.sort_values(["animal", "timestamp"], ignore_index=True)


def with_movingpandas(data, forest, out):
    import folium
    import movingpandas

    fixes = classified_fixes(data, forest)
    tracks = movingpandas.TrajectoryCollection(
        fixes, "animal", t="timestamp", x="lon", y="lat", crs=4326
    )
    tracks.add_speed()
    tracks.add_distance()
    days = movingpandas.TemporalSplitter(tracks).split(mode="day")
    pd.Series({day.id: day.get_length() for day in days}).to_csv(out / "days.csv")
    watch.lap("tracks")
    stops = movingpandas.TrajectoryStopDetector(tracks).get_stop_points(
        min_duration=timedelta(minutes=20), max_diameter=400
    )
    stops.to_csv(out / "stops.csv")
    watch.lap("stops")
    points = tracks.to_point_gdf().reset_index()
    points.to_file(out / "fixes.gpkg")
    watch.lap("geopackage")
    colours = dict(
        zip(
            points["behaviour"].dropna().unique(),
            ["red", "blue", "green", "orange", "purple", "black", "brown"],
            strict=False,
        )
    )
    page = folium.Map()
    folium.GeoJson(
        points[["animal", "behaviour", "geometry"]].assign(time=points["timestamp"].astype(str)),
        marker=folium.CircleMarker(radius=2),
        style_function=lambda feature: {
            "color": colours.get(feature["properties"]["behaviour"], "grey")
        },
        tooltip=folium.GeoJsonTooltip(["animal", "time", "behaviour"]),
    ).add_to(page)
    page.save(out / "map.html")
    watch.lap("report")


def with_arrays(data, forest, out):
    fixes = classified_fixes(data, forest)
    before = fixes.groupby("animal")[["lon", "lat", "timestamp"]].shift()
    fixes["step"] = pyproj.Geod(ellps="WGS84").inv(
        before["lon"], before["lat"], fixes["lon"], fixes["lat"]
    )[2]
    fixes["speed"] = fixes["step"] / (fixes["timestamp"] - before["timestamp"]).dt.total_seconds()
    date = fixes["timestamp"].dt.floor("D")
    fixes.groupby(["animal", date]).agg(distance=("step", "sum"), odba=("odba", "mean")).to_csv(
        out / "days.csv"
    )
    watch.lap("tracks")
    static = fixes["tag_speed"] < 4
    run = (~static | ~(fixes["step"] < 400) | (date != date.shift())).cumsum()
    stops = (
        fixes[static]
        .groupby(run)
        .agg(
            start=("timestamp", "min"),
            end=("timestamp", "max"),
            lon=("lon", "mean"),
            lat=("lat", "mean"),
        )
    )
    stops[stops["end"] - stops["start"] > pd.Timedelta("20min")].to_csv(out / "stops.csv")
    watch.lap("stops")
    points = geopandas.GeoDataFrame(
        fixes, geometry=geopandas.points_from_xy(fixes["lon"], fixes["lat"]), crs=4326
    )
    points.to_file(out / "fixes.gpkg", use_arrow=True)
    watch.lap("geopackage")


if __name__ == "__main__":
    job, *paths = sys.argv[1:]
    Path(paths[2]).mkdir(parents=True, exist_ok=True)
    {"train": train, "movingpandas": with_movingpandas, "script": with_arrays}[job](
        *map(Path, paths)
    )
    watch.report()
