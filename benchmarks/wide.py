"""Every reader and public step, on a small input and on large ones of awkward shapes.

    python benchmarks/wide.py [start readers shapes learning report]

Each reader stands beside `pandas.read_csv` with its times parsed, which does only a part of the
job. `start` also times a real gull's day, if MOVEBEHAV_REAL_DATA is set.
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from measuring import compile_as_installed, machine, real_data, run_apart, timed

import movebehav as mb

DATA = Path(__file__).parents[1] / "data"


def save(frame, path):
    pyarrow.csv.write_csv(
        pa.Table.from_pandas(frame, preserve_index=False),
        path,
        pyarrow.csv.WriteOptions(quoting_style="none"),
    )
    return path


def repeated(name, times, work, columns):
    """A sample's minute again and again, with its times moved on."""
    table = pd.read_csv(DATA / "formats" / name, sep=None, engine="python", dtype=str)
    rows = table.iloc[np.tile(np.arange(len(table)), times)].reset_index(drop=True)
    minutes = pd.to_timedelta(np.repeat(np.arange(times), len(table)), "min")
    if name == "axytrek.csv":
        stamps = (
            pa.array((pd.to_datetime("2021-06-15 " + rows["Time"]) + minutes).dt.as_unit("ms"))
            .cast(pa.string())
            .to_pandas()
        )
        return save(
            rows.assign(Date=stamps.str[8:10] + "/06/2021", Time=stamps.str[11:]), work / name
        )
    return save(
        rows.assign(
            **{
                c: (pd.to_datetime(rows[c], format="ISO8601") + minutes).dt.as_unit("ms")
                for c in columns
            }
        ),
        work / name,
    )


def start(work):
    cases = {"import": ["-c", "import movebehav"], "--help": ["-m", "movebehav", "--help"]}
    if "MOVEBEHAV_REAL_DATA" in os.environ:
        gull, model = real_data() / "gull-day", work / "model"
        run_apart("-m", "movebehav", "train", gull, "--labels", gull / "labels.csv", "--out", model)
        run = [
            "-m",
            "movebehav",
            "run",
            gull,
            "--model",
            model,
            "--no-cache",
            "--out",
            work / "out",
        ]
        cases["the gull's day, with a saved model"] = run
    for name, arguments in cases.items():
        print(f"{name}: {sorted(run_apart(*arguments)[1] for _ in range(3))[1]:.2f} s")


def readers(work):
    simulated = mb.simulate_study(12, 200, seed=3)
    paths = simulated.write(work / "movebank")
    fixes = simulated.fixes[["animal", "time", "lon", "lat"]]
    fixes.to_parquet(work / "gps.parquet")
    fixes.assign(time=fixes["time"].dt.strftime("%d.%m.%Y %H:%M:%S")).to_csv(
        work / "european.csv", sep=";", decimal=",", index=False
    )
    fixes[:20_000].assign(time=fixes["time"].dt.tz_localize(None)).to_excel(
        work / "gps.xlsx", index=False
    )
    mb.analyse(mb.read(fixes)).to_geopackage(work / "study.gpkg")

    def with_times(column, **options):
        return lambda path: pd.read_csv(path, parse_dates=[column], low_memory=False, **options)

    def axytrek(path):
        table = pd.read_csv(path)
        return pd.to_datetime(table["Date"] + " " + table["Time"], format="%d/%m/%Y %H:%M:%S.%f")

    import geopandas

    cases = {
        "Movebank GPS": (paths["gps"], with_times("timestamp")),
        "Movebank e-obs bursts": (
            paths["acc"],
            lambda path: np.fromstring(
                " ".join(with_times("timestamp")(path)["eobs:accelerations-raw"]),
                sep=" ",
                dtype=int,
            ),
        ),
        "Ornitela": (
            repeated("ornitela.csv", 2000, work, ["UTC_datetime", "UTC_timestamp"]),
            with_times("UTC_timestamp"),
        ),
        "Axy-Trek": (repeated("axytrek.csv", 2000, work, []), axytrek),
        "UvA-BiTS": (
            repeated("uvabits-acc.csv", 2000, work, ["date_time"]),
            with_times("date_time"),
        ),
        "plain ACC": (repeated("plain-acc.csv", 2000, work, ["time"]), with_times("time")),
        "semicolons, day first": (
            work / "european.csv",
            with_times("time", sep=";", decimal=",", dayfirst=True),
        ),
        "Parquet": (work / "gps.parquet", pd.read_parquet),
        "GeoPackage": (work / "study.gpkg", lambda path: geopandas.read_file(path, layer="fixes")),
        "workbook": (work / "gps.xlsx", pd.read_excel),
    }
    for name, (path, peer) in cases.items():
        study, ours = min((timed(mb.read, path) for _ in range(2)), key=lambda outcome: outcome[1])
        rows, theirs = study.files["rows"].sum(), timed(peer, path)[1]
        print(
            f"{name:24}{rows:>10,} rows {ours:6.2f} s {rows / ours / 1e6:5.2f} M rows/s  "
            f"{theirs / ours:5.1f}x pandas"
        )


def stream(path, days):
    rng, rows_a_day = np.random.default_rng(0), 25 * 86_400
    with path.open("wb") as file:
        for day in range(days):
            xyz = rng.normal([0, 0, 1], 0.1, (rows_a_day, 3)).round(3)
            times = (
                np.datetime64("2021-06-01", "ms")
                + np.timedelta64(day, "D")
                + 40 * np.arange(rows_a_day)
            )
            table = pa.table(
                {
                    "animal": pa.repeat("a", rows_a_day),
                    "time": times,
                    **dict(zip("xyz", xyz.T, strict=True)),
                }
            )
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=not day))
    return path


def shapes(work):
    mb.simulate_study(500, 5, seed=4, burst_samples=30).write(work / "many")
    dense = mb.simulate_study(1, 55, seed=4, fix_interval_s=1, forays=1).fixes[
        ["animal", "time", "lon", "lat", "height_m", "speed_m_s"]
    ]
    week = pd.DataFrame(
        {
            "animal": "a",
            "time": pd.date_range("2021-06-01", periods=7 * 144, freq="10min"),
            "lon": 10.0,
            "lat": 45.0,
        }
    )
    cases = {
        "one minute": [DATA / "formats" / "ornitela.csv"],
        "500 animals for 5 days": [work / "many"],
        f"1 Hz, {len(dense):,} fixes": [save(dense, work / "dense.csv")],
        "the same, positions only": [save(dense.iloc[:, :4], work / "bare.csv")],
        "a day of 25 Hz ACC": [save(week, work / "week.csv"), stream(work / "day.csv", 1)],
        "a week of 25 Hz ACC": [work / "week.csv", stream(work / "stream.csv", 7)],
    }
    for name, files in cases.items():
        _, seconds, peak = run_apart(
            "-m", "movebehav", "run", *files, "--no-cache", "--out", work / name
        )
        steps = run_apart(__file__, "steps", *files)[0]
        print(f"{name:28} command {seconds:5.1f} s, {peak:.2f} GB; API: {steps.strip()}")


def steps(*files):
    study, reading = timed(mb.read, *files)
    samples = 0 if study.acc is None else study.acc.runs["length"].sum()
    rate = f" ({samples / reading / 1e6:.1f} M samples/s)" * bool(samples > 1e6)
    results, analysing = timed(mb.analyse, study, cache=False)
    with tempfile.TemporaryDirectory() as folder:
        jobs = {
            "inspect": lambda: mb.inspect(study),
            "GeoPackage": lambda: results.to_geopackage(Path(folder) / "a.gpkg"),
            "report": lambda: results.to_html(Path(folder) / "a.html"),
            "load": lambda: mb.load_results(Path(folder) / "a.gpkg"),
            "trajectories": lambda: results.trajectories,
        }
        print(
            f"read {reading:.1f}{rate}, analyse {analysing:.1f},",
            ", ".join(f"{name} {timed(job)[1]:.1f}" for name, job in jobs.items()),
        )


def learning(work):
    simulated = mb.simulate_study(8, 60, seed=5, labels=20_000)
    paths, study = simulated.write(work / "learning"), mb.read(work / "learning")
    bursts, seconds = timed(mb.label_bursts, study, paths["labels"])
    print(f"label_bursts, {len(bursts):,} labels: {seconds:.2f} s")
    for name, job in {
        "38 statistics": mb.burst_features,
        "default features": lambda b: mb.burst_features(b, "default"),
        "wingbeats": mb.wingbeats,
    }.items():
        print(
            f"{name}: {min(timed(job, bursts)[1] for _ in range(2)) / len(bursts) * 1e6:.1f} µs a "
            "burst"
        )
    for method in ("default", "lda", "svm", "cart", "rf", "ann", "ann_raw", "knn"):
        (model, small), (_, large) = (
            timed(mb.train, bursts[::step], method, validate=False) for step in (40, 4)
        )
        print(
            f"{method:8} train on 500: {small:4.1f} s, on 5,000: {large:4.1f} s; predict "
            f"{timed(model.predict, bursts)[1] / len(bursts) * 1e6:.0f} µs a burst"
        )


def report(work):
    from playwright.sync_api import sync_playwright

    paths = mb.simulate_study(43, 225, seed=6, burst_samples=20).write(work / "paper")
    study = mb.read(work / "paper")
    results = mb.analyse(
        study, mb.train(mb.label_bursts(study, paths["labels"]), validate=False), cache=False
    )
    fixes, bursts, days = (results.record.tables[name] for name in ("fixes", "bursts", "days"))
    began = time.perf_counter()
    mb.roost_times(fixes)
    _, roosts, stops = mb.find_sites(
        mb.find_roosts(fixes), mb.find_eating(mb.find_stops(fixes), bursts)
    )
    homes = mb.find_homes(roosts, days)
    days = mb.add_phases(mb.count_stops(days, stops, bursts), roosts, fixes, homes)
    mb.compare_phases(days, mb.find_phases(days, fixes), mb.find_forays(days, fixes, homes))
    mb.find_ranges(fixes)
    mb.compare_seasons(days)
    print(f"All the ecology of {len(fixes):,} fixes: {time.perf_counter() - began:.2f} s")
    results.to_html(work / "report.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"],
        ).new_page()
        began = time.perf_counter()
        page.goto((work / "report.html").as_uri())
        page.wait_for_selector(".mb-app[data-ready] canvas.mb-tracks[data-drawn=true]")
        page.screenshot()
        print(
            f"Their report: {(work / 'report.html').stat().st_size / 1e6:.1f} MB, drawn in "
            f"{time.perf_counter() - began:.1f} s"
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["steps"]:
        steps(*sys.argv[2:])
    else:
        compile_as_installed()
        print(machine())
        parts = {part.__name__: part for part in (start, shapes, readers, learning, report)}
        for name in sys.argv[1:] or parts:
            with tempfile.TemporaryDirectory() as folder:
                parts[name](Path(folder))
