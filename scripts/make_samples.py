"""Write the simulated sample of every input file into data/: python scripts/make_samples.py"""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

import movebehav as mb
from movebehav.acc.bursts import GRAVITY_M_S2
from movebehav.simulate.landscape import write_dem

DATA = Path(__file__).parents[1] / "data"
MAKERS = DATA / "formats"


def vultures():
    simulated = mb.simulate_study(
        3, 40, seed=7, forays=1, burst_interval_s=600, burst_samples=27, labels=450
    )
    shutil.rmtree(DATA / "vultures", ignore_errors=True)
    paths = simulated.write(DATA / "vultures")
    for name in ("gps", "acc"):
        paths[name].with_suffix(".csv.gz").write_bytes(
            gzip.compress(paths[name].read_bytes(), mtime=0)
        )
        paths[name].unlink()
    write_dem(DATA / "vultures" / "dem.tif", reach_deg=0.5, cell_deg=0.005)
    return simulated


def flight():
    """A minute of a bird that flaps east at 10 m/s: fixes at 1 Hz, and samples at 20 Hz in g."""
    seconds = np.arange(1200) / 20
    rng = np.random.default_rng(0)
    samples = pd.DataFrame(rng.normal([0, 0, 1], 0.03, (1200, 3)), columns=list("xyz"))
    samples["z"] += 0.6 * np.sin(2 * np.pi * 4 * seconds)
    samples = samples.round(3).assign(
        time=pd.Timestamp("2021-06-15 10:00") + pd.to_timedelta(seconds, "s").round("ms")
    )
    fixes = pd.DataFrame(
        {"time": samples["time"], "lon": (35 + seconds * 10 / 95_504).round(7), "lat": 31.0}
    )[::20]
    return fixes, samples


def makers():
    fixes, samples = flight()

    def save(name, table, **options):
        pd.DataFrame(table).to_csv(MAKERS / name, index=False, lineterminator="\n", **options)

    kinds = ["SEN_ACC_20Hz_START", *["SEN_ACC_20Hz"] * 98, "SEN_ACC_20Hz_END"] * 12
    in_mg = {f"acc_{axis}": (1000 * samples[axis]).round().astype("Int64") for axis in "xyz"}
    position = {
        "Latitude": fixes["lat"],
        "Longitude": fixes["lon"],
        "MSL_altitude_m": 600,
        "speed_km/h": 36,
    }
    rows = pd.concat(
        [
            pd.DataFrame({"time": fixes["time"], "datatype": "GPS", **position}),
            pd.DataFrame({"time": samples["time"], "datatype": kinds, **in_mg}),
        ]
    )
    rows = rows.sort_values("time", kind="stable")
    stamps = {
        "UTC_datetime": rows["time"].dt.floor("s"),
        "UTC_timestamp": rows["time"],
        "milliseconds": rows["time"].dt.microsecond // 1000,
    }
    save("ornitela.csv", {"device_id": 210001, **stamps, **rows.drop(columns="time")})

    at_fixes = {
        "location-lat": fixes["lat"],
        "location-lon": fixes["lon"],
        "height-above-msl": 0 * fixes["lat"] + 600,
        "ground-speed": 0 * fixes["lat"] + 36,
    }
    clock = {"Date": "15/06/2021", "Time": samples["time"].dt.strftime("%H:%M:%S.%f").str[:-3]}
    save(
        "axytrek.csv",
        {"TagID": "simulated_S1", **clock, **{a.upper(): samples[a] for a in "xyz"}, **at_fixes},
        sep="\t",
    )

    device = {"device_info_serial": 6001}
    save(
        "uvabits-gps.csv",
        device
        | {
            "date_time": fixes["time"],
            "latitude": fixes["lat"],
            "longitude": fixes["lon"],
            "altitude": 600,
            "speed_2d": 10,
            "userflag": 0,
        },
    )
    counts = {
        f"{axis}_acceleration": (50 + 1350 * samples[axis]).round().astype(int) for axis in "xyz"
    }
    save(
        "uvabits-acc.csv",
        device
        | {"date_time": samples["time"].dt.floor("5s"), "index": samples.index % 100 + 1, **counts},
    )
    save(
        "uvabits-calibration.csv",
        [
            device
            | {
                f"{axis}_{kind}": value
                for axis in "xyz"
                for kind, value in (("o", 50), ("s", 1350))
            }
        ],
    )

    save("plain-gps.csv", {"animal": "simulated", **fixes, "height_m": 600, "speed_m_s": 10})
    save(
        "plain-acc.csv",
        {
            "animal": "simulated",
            "time": samples["time"],
            **(samples[list("xyz")] * GRAVITY_M_S2).round(3),
        },
    )
    starts = ["2021-06-15 10:00:00", "2021-06-15 10:00:30"]
    save(
        "labels-intervals.csv",
        {
            "animal": "simulated",
            "start": starts,
            "end": [starts[1], "2021-06-15 10:00:45"],
            "behaviour": ["flapping", "chasing"],
        },
    )
    boris = {
        "Observation id": "video1",
        "Subject": "simulated",
        "Behavior": ["flapping", "chasing"],
        "Behavior type": "STATE",
    }
    save("labels-boris.csv", boris | {"Start (s)": [10.0, 40.0], "Stop (s)": [40.0, 55.0]})


def training_tables(simulated):
    bursts = mb.label_bursts(mb.read(DATA / "vultures"), simulated.labels)[::3]
    for layout, order in (("interleaved", "C"), ("blocked", "F")):
        lines = (
            ",".join([*(f"{value:.2f}" for value in bursts.array(k).ravel(order)), label])
            for k, label in enumerate(bursts.table["behaviour"])
        )
        (MAKERS / f"training-{layout}.csv").write_bytes(("\n".join(lines) + "\n").encode())


if __name__ == "__main__":
    MAKERS.mkdir(parents=True, exist_ok=True)
    makers()
    training_tables(vultures())
