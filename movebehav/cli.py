"""The command line: parse, call, print. Libraries load only when a command needs them."""

import gc
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from movebehav._version import __version__
from movebehav.errors import MovebehavError
from movebehav.progress import printable, stages

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


Files = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="Files, folders or globs, in any mix.")
]
Folder = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")]
Seed = Annotated[
    int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The seed of every random draw.")
]
Labels = Annotated[
    str | None, typer.Option(metavar="FILE", help="Observed behaviours to train on.")
]
Reference = Annotated[str | None, typer.Option(metavar="FILE", help="Movebank reference data.")]
Calibration = Annotated[
    str | None, typer.Option(metavar="FILE", help="Each tag's offsets and scales, or 'estimate'.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option(metavar="ROLE=NAME", help="Which column is what, as in animal=Bird."),
]
Units = Annotated[
    list[str] | None,
    typer.Option(metavar="WHAT=UNIT", help="As in speed=km/h, height=ft or acc=g."),
]
Animal = Annotated[
    str | None, typer.Option(metavar="NAME", help="The animal of files that name none.")
]
Crs = Annotated[
    str | None, typer.Option(metavar="EPSG:N", help="The system of projected coordinates.")
]
SourceZone = Annotated[
    str | None, typer.Option(metavar="ZONE", help="The zone of the files' times, if not UTC.")
]
DateOrder = Annotated[
    str | None, typer.Option(metavar="dmy|mdy|ymd|ydm", help="Where the dates cannot tell.")
]
Rate = Annotated[
    float | None, typer.Option(metavar="HZ", help="The sampling rate, where the files cannot tell.")
]
Axes = Annotated[str | None, typer.Option(metavar="y,-x,z", help="The tag's axes as x, y and z.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252.")
]
LabelOffset = Annotated[
    float | None, typer.Option(metavar="S", help="Seconds to add to the labels' times.")
]
LabelZone = Annotated[
    str | None, typer.Option(metavar="ZONE", help="The labels' zone, if not the files'.")
]
VideoStarts = Annotated[
    list[str] | None, typer.Option(metavar="ID=TIME", help="When a BORIS video began, in UTC.")
]
Window = Annotated[
    float | None,
    typer.Option(metavar="S", min=0.1, help="The length of a stream's training windows."),
]
SettingsFile = Annotated[
    str | None, typer.Option(metavar="FILE.toml", help="Thresholds, or an earlier run to repeat.")
]


def _say(*lines: object) -> None:
    print(printable("\n".join(map(str, lines))))


def _version(asked: bool) -> None:
    if asked:
        _say(f"movebehav {__version__}")
        raise typer.Exit


@app.callback()
def _movebehav(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Show the version.")
    ] = False,
) -> None:
    """Behaviour, flight and foraging ecology from GPS and accelerometer tags."""


def _conclude(results: Any, out: Path) -> None:
    notes = ["", "Notes:", *(f"- {note}" for note in results.notes[:12])] if results.notes else []
    more = (
        [f"- {len(results.notes) - 12} more are in the report."] if len(results.notes) > 12 else []
    )
    _say(
        results.summary(),
        *notes,
        *more,
        "",
        f"Report:     {out / 'report.html'}",
        f"GeoPackage: {out / 'study.gpkg'}",
        f"Tables:     {out / 'tables'}",
    )


@app.command()
def demo(out: Folder = Path("movebehav-demo")) -> None:
    """Run the main job on a simulated study of vultures."""
    with stages() as progress:
        from movebehav import jobs
        from movebehav.settings import Settings
        from movebehav.simulate.study import simulate_study

        progress("Simulating ten vultures")
        paths = {
            name: str(path)
            for name, path in simulate_study(burst_samples=54).write(out / "data").items()
        }
        inputs = jobs.Inputs.of({"files": [paths["gps"], paths["acc"]], **paths})
        results = jobs.run(inputs, Settings(), out, progress)
    _conclude(results, out)


@app.command()
def run(
    context: typer.Context,
    out: Folder,
    files: Annotated[list[str] | None, typer.Argument(metavar="FILE...", help="GPS and ACC files, folders or globs.")] = None,
    labels: Labels = None,
    model: Annotated[str | None, typer.Option(metavar="FILE", help="A model that 'train' saved.")] = None,
    reference: Reference = None,
    calibration: Calibration = None,
    dem: Annotated[str | None, typer.Option(metavar="FILE", help="A raster of the ground's height.")] = None,
    settings: SettingsFile = None,
    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help="Civil days in this zone, for solar ones.")] = None,
    core: Annotated[str | None, typer.Option(metavar="FILE", help="Your own core range, as polygons.")] = None,
    phases: Annotated[str | None, typer.Option(metavar="FILE", help="Your own phases: animal, phase, start, end.")] = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Local threads; unset, one a core.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to work on.")] = None,
    cache: Annotated[bool, typer.Option(help="Keep and reuse the per-burst work.")] = True,
    keep: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A further column to carry on the fixes.")] = None,
    column: Columns = None, unit: Units = None, animal: Animal = None, crs: Crs = None,
    source_timezone: SourceZone = None, date_order: DateOrder = None, acc_rate_hz: Rate = None,
    axes: Axes = None, encoding: Encoding = None, label_offset_s: LabelOffset = None,
    label_timezone: LabelZone = None, video_start: VideoStarts = None, window_s: Window = None,
) -> None:  # fmt: skip
    """Analyse your files: a report, a GeoPackage and tables."""
    with stages() as progress:
        from movebehav import jobs

        inputs, thresholds = jobs.with_settings_file(
            jobs.Inputs.of(context.params), settings, timezone
        )
        results = jobs.run(
            inputs,
            thresholds,
            out.expanduser(),
            progress,
            cache,
            workers=workers,
            scheduler=scheduler,
        )
    _conclude(results, out)


@app.command()
def inspect(
    context: typer.Context, files: Files, reference: Reference = None,
    calibration: Calibration = None, settings: SettingsFile = None, column: Columns = None,
    unit: Units = None, animal: Animal = None, crs: Crs = None, source_timezone: SourceZone = None,
    date_order: DateOrder = None, acc_rate_hz: Rate = None, axes: Axes = None,
    encoding: Encoding = None,
) -> None:  # fmt: skip
    """Say what is recognised in your files, and what would be set aside."""
    from movebehav import inspection, jobs

    inputs, thresholds = jobs.with_settings_file(jobs.Inputs.of(context.params), settings, None)
    _say(inspection.inspect(inputs.read(), thresholds))


@app.command()
def train(
    context: typer.Context,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="ACC files, or tables of labelled bursts.")],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    labels: Labels = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="default, lda, svm, cart, rf, ann, ann_raw or knn.")] = "default",
    compare: Annotated[bool, typer.Option("--compare", help="Also write both papers' tables and figures.")] = False,
    seed: Seed = 0,
    k: Annotated[int | None, typer.Option("--k", metavar="N", help="For knn, the number of neighbours.")] = None,
    min_majority: Annotated[float | None, typer.Option(metavar="SHARE", help="For knn, the share to surpass.")] = None,
    layout: Annotated[str | None, typer.Option(metavar="NAME", help="A table's: interleaved, blocked or samples.")] = None,
    reference: Reference = None, calibration: Calibration = None, column: Columns = None,
    unit: Units = None, animal: Animal = None, source_timezone: SourceZone = None,
    date_order: DateOrder = None, acc_rate_hz: Rate = None, axes: Axes = None,
    encoding: Encoding = None, label_offset_s: LabelOffset = None, label_timezone: LabelZone = None,
    video_start: VideoStarts = None, window_s: Window = None,
) -> None:  # fmt: skip
    """Train a model of behaviour, score it and save it."""
    with stages() as progress:
        from movebehav import jobs
        from movebehav.classify import training

        progress("Training")
        bursts = jobs.Inputs.of(context.params).training_bursts(layout)
        model = training.train(bursts, method, seed, k=k, min_majority=min_majority)
        model.save(out)
    _say(*model.examples.bursts.notes, model.describe())
    if model.scores is not None:
        _say("", model.scores.table_text(), *model.scores.doubts_text())
    if compare:
        folder = out.with_name(f"{out.stem}-comparison")
        _say(
            "",
            jobs.write_comparison(bursts, model, seed, folder),
            "",
            f"Tables and figures: {folder}",
        )
    _say("", f"Model: {out}")


@app.command()
def download(
    study_id: Annotated[
        int, typer.Argument(metavar="STUDY_ID", help="The Movebank ID on the study's page.")
    ],
    out: Folder,
    animal: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this animal; repeat for more.")
    ] = None,
    start: Annotated[
        str | None, typer.Option(metavar="DATE", help="The first day or time, in UTC.")
    ] = None,
    end: Annotated[
        str | None, typer.Option(metavar="DATE", help="The last day or time, in UTC.")
    ] = None,
    accept_licence: Annotated[
        bool, typer.Option("--accept-licence", help="Accept the study's licence terms.")
    ] = False,
) -> None:
    """Download a study from Movebank.

    The account is that in MOVEBANK_USERNAME and MOVEBANK_PASSWORD, or you are asked for it.
    """
    from movebehav.readers import download as movebank

    paths = movebank.download(
        study_id,
        out,
        animals=animal or (),
        start=start,
        end=end,
        accept_licence=accept_licence,
        progress=_say,
    )
    _say(f"{len(paths)} files are in {out}. Next: movebehav run {out} --out results")


@app.command()
def simulate(
    out: Folder,
    animals: Annotated[int, typer.Option(metavar="N", help="How many vultures.")] = 10,
    days: Annotated[int, typer.Option(metavar="N", help="For how long.")] = 75,
    seed: Seed = 0,
) -> None:
    """Write a simulated study of vultures as Movebank-style files."""
    from movebehav.simulate.study import simulate_study

    study = simulate_study(animals, days, seed)
    paths = study.write(out)
    _say(
        f"Simulated {len(study.fixes):,} fixes of {animals} vultures. Next:",
        f"movebehav run {out} --labels {paths['labels']} --out results",
    )


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    # Importing makes many lasting objects and no garbage, so looking for it often is time lost.
    gc.set_threshold(200_000, 50, 100)
    # Our own threads use the cores, and those of BLAS would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="movebehav")
    except MovebehavError as error:
        print(printable(str(error)), file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()
