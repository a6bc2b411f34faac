"""Writing the GeoPackage: every table, with its descriptions, its styles and the run's settings."""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from movebehav.errors import OutputError
from movebehav.export.layers import Layer
from movebehav.export.rows import Geometries
from movebehav.export.styles import layer_style
from movebehav.files import PathLike, replacing
from movebehav.geometry import shapes
from movebehav.record import Record
from movebehav.schema import TABLES

FORMAT_VERSION = 1
RUN_TABLE, STYLE_TABLE, STYLE_NAME = "movebehav_run", "layer_styles", "movebehav"
_STYLE_COLUMNS = (
    "f_table_catalog", "f_table_schema", "f_table_name", "f_geometry_column", "styleName",
    "styleQML", "styleSLD", "useAsDefault", "description", "owner", "ui", "update_time",
)  # fmt: skip
_STYLE_TYPES = {"useAsDefault": pa.bool_(), "update_time": pa.timestamp("ms", "UTC")}
_NO_STYLES = Layer(
    STYLE_TABLE,
    pa.schema(dict.fromkeys(_STYLE_COLUMNS, pa.string()) | _STYLE_TYPES).empty_table(),
)


class PackageWriter:
    """Takes the tables as they become ready, and writes them one by one on its own thread."""

    def __init__(self, path: Path, target: Path, thread: Executor) -> None:
        self._path, self._target, self._thread = path, target, thread
        with _complaining(target):
            self._carried = _carry_over(target, path)
        self._renamed: dict[str, dict[str, str]] = {}
        self._work: list[Future[None]] = []
        self.given_up = threading.Event()

    def add(self, name: str, table: pd.DataFrame, record: Record | None = None) -> None:
        """A table of lines or polygons needs its `record` too."""
        self._renamed[name] = {}

        def write() -> None:
            layer = Layer.of(name, table)
            self._renamed[name] = layer.renamed
            geometries = None
            if layer.shape == "points":
                geometries = Geometries.of_points(
                    *(layer.table[c].to_numpy() for c in ("lon", "lat"))
                )
            elif layer.shape and record:
                geometries = Geometries.of_shapes(shapes(record, name))
            layer.write(self._path, geometries, self._go_on)

        self._queue(write)

    def add_the_rest(self, record: Record) -> None:
        for name in TABLES:
            if name not in self._renamed:
                self.add(name, record.tables[name], record)
        self._queue(partial(self._finish, record))

    def wait(self) -> None:
        with _complaining(self._target):
            for work in self._work:
                work.result()

    def _queue(self, step: Callable[[], None]) -> None:
        def unless_given_up() -> None:
            self._go_on()
            step()

        self._work.append(self._thread.submit(unless_given_up))

    def _go_on(self) -> None:
        if self.given_up.is_set():
            raise CancelledError

    def _run_layer(self, record: Record) -> Layer:
        run = {
            "format_version": FORMAT_VERSION,
            "settings": record.settings.to_dict(),
            "info": asdict(record.info),
            "renamed": {name: self._renamed[name] for name in TABLES},
        }
        values = [json.dumps(value, ensure_ascii=False) for value in run.values()]
        table = pa.table({"key": list(run), "value": values})
        return Layer(RUN_TABLE, table, "The run's settings, notes and versions, as JSON")

    def _finish(self, record: Record) -> None:
        for layer in [self._run_layer(record), *[_NO_STYLES] * (STYLE_TABLE not in self._carried)]:
            layer.write(self._path, None, self._go_on)
        with closing(sqlite3.connect(self._path)) as database:
            database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            with database:
                _write_styles(record, database)
            if self._carried:
                database.execute("VACUUM")  # Or the earlier tracks would linger in free pages.


@contextmanager
def writing_geopackage(path: PathLike) -> Iterator[PackageWriter]:
    """A new file, which keeps whatever the user has added to an earlier one of that name."""
    with replacing(path) as scratch, ThreadPoolExecutor(1) as thread:
        writer = PackageWriter(scratch, Path(path).expanduser(), thread)
        try:
            yield writer
            writer.wait()
        finally:
            writer.given_up.set()


@contextmanager
def _complaining(target: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, RuntimeError) as error:
        raise OutputError(
            f"{target}: cannot be written ({error}). Check that the disk has room."
        ) from error


def check_replaceable(earlier: Path) -> set[str]:
    """Refuse to replace a file that would lose by it. Returns its tables, if any is the user's."""
    if not earlier.is_file() or not earlier.stat().st_size:
        return set()
    try:
        with closing(sqlite3.connect(earlier)) as database:
            layers = {
                name.lower() for (name,) in database.execute("SELECT table_name FROM gpkg_contents")
            }
            tables = {
                name.lower()
                for (name,) in database.execute(
                    "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
                )
            }
            styles = (
                STYLE_TABLE in tables
                and database.execute(
                    f"SELECT 1 FROM {STYLE_TABLE} WHERE styleName IS NOT ?", [STYLE_NAME]
                ).fetchone()
            )
    except sqlite3.Error as error:
        raise OutputError(
            f"{earlier}: exists, and cannot be read as a GeoPackage ({error}). Close it, move it, "
            "or choose another name."
        ) from error
    # Closing the last connection removes the log. If it is still there, so is another program.
    if earlier.with_name(f"{earlier.name}-wal").exists():
        raise OutputError(
            f"{earlier}: is open in another program, such as QGIS. Close it there first."
        )
    if RUN_TABLE not in layers and (taken := sorted(tables & TABLES.keys())):
        raise OutputError(
            f"{earlier}: has a layer {taken[0]!r} that movebehav did not write. Rename it, or "
            "choose another file."
        )
    others = {name for name in tables if not name.startswith(("gpkg_", "rtree_", "sqlite_"))} - {
        *TABLES,
        RUN_TABLE,
        STYLE_TABLE,
    }
    return tables if others or styles else set()


def _carry_over(earlier: Path, path: Path) -> set[str]:
    if tables := check_replaceable(earlier):
        with closing(sqlite3.connect(earlier)) as source, closing(sqlite3.connect(path)) as copy:
            source.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
    return tables


def _write_styles(record: Record, database: sqlite3.Connection) -> None:
    """Our styles take the place of our earlier ones. A default that the user has saved stays so."""
    database.execute(f"DELETE FROM {STYLE_TABLE} WHERE styleName = ?", [STYLE_NAME])
    chosen = {
        name
        for (name,) in database.execute(
            f"SELECT f_table_name FROM {STYLE_TABLE} WHERE useAsDefault"
        )
    }
    database.executemany(
        f"INSERT INTO {STYLE_TABLE} ({', '.join(_STYLE_COLUMNS)}) VALUES ('', '', ?, 'geom', ?, "
        "?, '', ?, '', '', '', strftime('%Y-%m-%dT%H:%M:%fZ'))",
        [
            (name, STYLE_NAME, layer_style(name, record), name not in chosen)
            for name, table in TABLES.items()
            if table.shape
        ],
    )
