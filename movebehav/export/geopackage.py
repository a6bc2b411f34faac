"""Writing the GeoPackage: every table, with its descriptions, its styles and the run's settings."""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from movebehav.errors import OutputError
from movebehav.export.arrow import to_arrow
from movebehav.export.rows import Geometries, filling
from movebehav.export.styles import layer_style
from movebehav.geometry import shapes
from movebehav.record import Record
from movebehav.schema import TABLES

FORMAT_VERSION = 1
RUN_TABLE, STYLE_TABLE, STYLE_NAME = "movebehav_run", "layer_styles", "movebehav"
_GEOMETRY_TYPES = {"points": "Point", "lines": "MultiLineString", "polygons": "MultiPolygon"}
_FIXES_FOR_LARGE_PAGES = 100_000
_STYLE_COLUMNS = (
    "f_table_catalog", "f_table_schema", "f_table_name", "f_geometry_column", "styleName",
    "styleQML", "styleSLD", "useAsDefault", "description", "owner", "ui", "update_time",
)  # fmt: skip


@dataclass(frozen=True)
class _Layer:
    """`renamed` has the first names of any columns that had to take another."""

    table: pa.Table
    description: str
    shape: str | None = None
    renamed: dict[str, str] | None = None


@contextmanager
def writing_geopackage(record: Record, path: Path, earlier: Path) -> Iterator[None]:
    """Write a new file at `path`, which keeps whatever the user has added to the `earlier` one.

    A second thread writes the rows while the block runs. The file is whole when the block ends.
    """
    given_up = threading.Event()

    def go_on() -> None:
        if given_up.is_set():
            raise CancelledError

    with _complaining(earlier):
        layers = {name: _layer(record, name) for name in TABLES}
        layers[RUN_TABLE] = _run_layer(record, layers)
        _lay_out(record, layers, path, _carry_over(earlier, path))
    with ThreadPoolExecutor(1) as beside:
        writing = beside.submit(_fill, record, layers, path, go_on)
        try:
            yield
            with _complaining(earlier):
                writing.result()
        finally:
            given_up.set()


def _lay_out(record: Record, layers: dict[str, _Layer], path: Path, carried: set[str]) -> None:
    """All of the file but its rows."""
    import pyogrio

    def create(name: str, schema: pa.Schema, **options: Any) -> None:
        # GDAL before 3.7, as in QGIS 3.22, warns of the default version, 1.4.
        options |= {"layer": name, "driver": "GPKG", "dataset_options": {"VERSION": "1.2"}}
        pyogrio.write_arrow(schema.empty_table(), path, **options)

    for name, layer in layers.items():
        schema, drawn = layer.table.schema, {}
        if layer.shape:
            schema = schema.append(pa.field("geom", pa.large_binary()))
            kind = _GEOMETRY_TYPES[layer.shape]
            drawn = {"geometry_name": "geom", "geometry_type": kind, "crs": "EPSG:4326"}
        create(name, schema, layer_options={"DESCRIPTION": layer.description}, **drawn)
    if STYLE_TABLE not in carried:
        kinds = {"useAsDefault": pa.bool_(), "update_time": pa.timestamp("ms", "UTC")}
        create(STYLE_TABLE, pa.schema(dict.fromkeys(_STYLE_COLUMNS, pa.string()) | kinds))
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        with database:
            _write_styles(record, database)
        # Rebuilding sets the size of the pages, and clears the free ones of any earlier tracks.
        large = len(record.tables["fixes"]) >= _FIXES_FOR_LARGE_PAGES
        database.executescript(f"PRAGMA page_size = {32768 if large else 4096}; VACUUM")


def _fill(record: Record, layers: dict[str, _Layer], path: Path, go_on: Callable[[], None]) -> None:
    with filling(path, go_on) as filler:
        for name, layer in layers.items():
            filler.fill(name, layer.table, _geometries(record, name) if layer.shape else None)


def _geometries(record: Record, name: str) -> Geometries:
    if TABLES[name].shape == "points":
        return Geometries.of_points(*(record.tables[name][c].to_numpy() for c in ("lon", "lat")))
    return Geometries.of_shapes(shapes(record, name))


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


def _layer(record: Record, name: str) -> _Layer:
    declared, table = TABLES[name], to_arrow(record.tables[name])
    taken, fields = {"fid", "geom"}, []
    renamed: dict[str, str] = {}
    meanings = {
        column.name: column.meaning + f" ({column.unit})" * bool(column.unit)
        for column in declared.columns
    }
    for field in table.schema:
        label = field.name
        while label.lower() in taken:
            label += "_"
        taken.add(label.lower())
        renamed |= {label: field.name} if label != field.name else {}
        fields.append(
            pa.field(
                label,
                field.type,
                metadata={"GDAL:OGR:comment": meanings.get(label, "From the input files")},
            )
        )
    table = pa.table(table.columns, schema=pa.schema(fields))
    return _Layer(table, f"One row per {declared.row}", declared.shape, renamed)


def _run_layer(record: Record, layers: dict[str, _Layer]) -> _Layer:
    run = {
        "format_version": FORMAT_VERSION,
        "settings": record.settings.to_dict(),
        "info": asdict(record.info),
        "renamed": {name: layer.renamed for name, layer in layers.items()},
    }
    values = [json.dumps(value, ensure_ascii=False) for value in run.values()]
    table = pa.table({"key": list(run), "value": values})
    return _Layer(table, "The run's settings, notes and versions, as JSON")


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
