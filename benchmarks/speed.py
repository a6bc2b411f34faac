"""The paper's whole study through a MovingPandas workflow, an expert's script and movebehav.

    python benchmarks/speed.py [--whole] [--scale 10]

It needs about 3 GB of disk, 20 GB at ten times the size, and 8 GB of memory for --whole.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from measuring import Stopwatch, compile_as_installed, machine, run_apart

ANIMALS, DAYS, PART = 43, 225, 3
BASELINES = Path(__file__).with_name("baselines.py")


def our_stages(data, model, out):
    """The same job through the Python API, a stage at a time."""
    watch = Stopwatch()
    import movebehav as mb

    analyse, model = mb.analyse, mb.load_model(model)
    watch.lap("start")
    study = mb.read(data / "gps.csv", data / "acc.csv")
    watch.lap("read")
    measures = mb.measure_bursts(study, model, cache=False)
    watch.lap("classify")
    fixes = mb.gate_flight(mb.add_steps(mb.clean(study.fixes)[0]))
    fixes, bursts = mb.join_behaviour(fixes, measures)
    mb.daily_measures(fixes, bursts)
    watch.lap("tracks")
    mb.find_stops(fixes)
    watch.lap("stops")
    results = analyse(study, model, cache=False)
    watch.lap("not a stage")
    del watch.stages["not a stage"]
    results.to_geopackage(out / "study.gpkg")
    watch.lap("geopackage")
    results.to_html(out / "report.html")
    results.to_csv(out / "tables")
    watch.lap("report")
    watch.report()


def simulate(folder, animals, seed):
    output = run_apart(
        "-m",
        "movebehav",
        "simulate",
        "--animals",
        animals,
        "--days",
        DAYS,
        "--seed",
        seed,
        "--out",
        folder,
    )[0]
    return int(output.split()[1].replace(",", ""))


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def our_command(data, model, out, *more):
    return run_apart(
        "-m",
        "movebehav",
        "run",
        data / "gps.csv",
        data / "acc.csv",
        "--model",
        model,
        "--out",
        emptied(out),
        *more,
    )[1:]


def baseline(job, data, work, factor=1.0):
    output, seconds, peak = run_apart(BASELINES, job, data, work / "forest", emptied(work / job))
    stages = {
        stage: time * (1 if stage == "start" else factor)
        for stage, time in json.loads(output)["stages"].items()
    }
    return stages, sum(stages.values()) if factor != 1 else seconds, peak


def medians(rounds):
    stages, totals, peaks = zip(*rounds, strict=True)
    by_stage = {name: median(each[name] for each in stages) for name in stages[0]}
    return by_stage, median(totals), max(peaks)


def show(columns):
    names = list(columns)
    ours = columns["movebehav"]
    print(f"{'seconds':12}" + "".join(f"{name:>24}" for name in names))
    for stage in ours[0]:
        cells = [
            f"{stages[stage]:.2f}"
            + f" ({stages[stage] / ours[0][stage]:.1f}x)" * (name != "movebehav")
            if stage in stages
            else "-"
            for name, (stages, _, _) in columns.items()
        ]
        print(f"{stage:12}" + "".join(f"{cell:>24}" for cell in cells))
    print(
        f"{'in all':12}"
        + "".join(
            f"{f'{total:.1f} ({total / ours[1]:.1f}x)':>24}" for _, total, _ in columns.values()
        )
    )
    print(f"{'peak, GB':12}" + "".join(f"{peak:>24.2f}" for _, _, peak in columns.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--whole", action="store_true", help="run MovingPandas on all the animals, not on a part"
    )
    parser.add_argument(
        "--scale", type=int, help="also run movebehav on this many times the animals"
    )
    parser.add_argument("--rounds", type=int, default=5, help="of the script and of movebehav")
    parser.add_argument("--seed", type=int, default=2012)
    options = parser.parse_args()
    compile_as_installed()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        os.environ["MOVEBEHAV_CACHE"] = str(work / "cache")
        data, part, model = work / "data", work / "part", work / "model"
        fixes, share = simulate(data, ANIMALS, options.seed), simulate(part, PART, options.seed)
        size = sum((data / name).stat().st_size for name in ("gps.csv", "acc.csv"))
        print(f"{fixes:,} fixes with a burst each, {size / 1e6:.0f} MB; {machine()}")
        run_apart(
            "-m",
            "movebehav",
            "train",
            part / "acc.csv",
            "--labels",
            part / "labels.csv",
            "--out",
            model,
        )
        run_apart(BASELINES, "train", part, work / "forest", work)
        our_command(part, model, work / "warm")  # Compiles the kernels, once for each installation.

        # The two quick contenders take turns, so that a slow spell of the machine costs both.
        script, ours = [], []
        for _ in range(options.rounds):
            script.append(baseline("script", data, work))
            total = our_command(data, model, work / "out", "--no-cache")
            output = run_apart(__file__, "stages", data, model, emptied(work / "stages"))[0]
            ours.append((json.loads(output)["stages"], *total))
        seconds = medians(ours)[1]
        show(
            {
                "MovingPandas": baseline("movingpandas", data, work)
                if options.whole
                else baseline("movingpandas", part, work, fixes / share),
                "script": medians(script),
                "movebehav": medians(ours),
            }
        )
        ratios = [theirs[1] / own[1] for theirs, own in zip(script, ours, strict=True)]
        print(
            "movebehav's stages are through the Python API, and its total is the command's. Its "
            f"figures and the script's are medians of {options.rounds} rounds, in which the script "
            f"took {min(ratios):.1f} to {max(ratios):.1f} times as long."
        )
        if not options.whole:
            print(
                f"MovingPandas ran on {PART} animals: its times are scaled by "
                f"{fixes / share:.1f}, and its peak is the part's."
            )
        our_command(data, model, work / "first")
        print(
            "A rerun with the per-burst work kept: "
            f"{our_command(data, model, work / 'again')[0]:.1f} s"
        )
        if options.scale:
            fixes = simulate(data, ANIMALS * options.scale, options.seed)
            longer, peak = our_command(data, model, work / "large", "--no-cache")
            print(
                f"{fixes:,} fixes: {longer:.1f} s ({longer / seconds:.1f}x as long), peak "
                f"{peak:.2f} GB"
            )


if __name__ == "__main__":
    if sys.argv[1:2] == ["stages"]:
        our_stages(*map(Path, sys.argv[2:]))
    else:
        main()
