"""Writing the GeoPackage: every table, with its descriptions, its styles and the run's settings."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from movebehav.errors import OutputError
from movebehav.export.arrow import to_arrow
from movebehav.export.layers import layer_writer, write_layer
from movebehav.export.styles import layer_style
from movebehav.geometry import shapes
from movebehav.record import Record
from movebehav.schema import TABLES

FORMAT_VERSION = 1
RUN_TABLE, STYLE_TABLE, STYLE_NAME = "movebehav_run", "layer_styles", "movebehav"
_GEOMETRY_TYPES = {"points": "Point", "lines": "MultiLineString", "polygons": "MultiPolygon"}
_POINT = np.dtype([("order", "u1"), ("type", "<u4"), ("x", "<f8"), ("y", "<f8")])
_STYLE_COLUMNS = (
    "f_table_catalog", "f_table_schema", "f_table_name", "f_geometry_column", "styleName",
    "styleQML", "styleSLD", "useAsDefault", "description", "owner", "ui", "update_time",
)  # fmt: skip


@contextmanager
def writing_geopackage(
    record: Record, path: Path, earlier: Path, apart: bool = False
) -> Iterator[None]:
    """Write a new file at `path`, which keeps whatever the user has added to the `earlier` one.

    It is whole when the block ends. With `apart`, a second process writes while the block runs.
    """
    with _complaining(earlier):
        carried = _carry_over(earlier, path)
    with ExitStack() as stack:
        with _complaining(earlier):
            write = stack.enter_context(layer_writer(path, apart))
            renamed = {}
            # GDAL builds the spatial index beside the writing only for a file's first layer.
            for name in sorted(TABLES, key=lambda name: name != "fixes"):
                # With the other process busy, the bursts are this one's to write, further down.
                later = apart and name == "bursts"
                table, options, renamed[name] = _layer(record, name, 0 if later else None)
                write(table, options)
            run = {
                "format_version": FORMAT_VERSION,
                "settings": record.settings.to_dict(),
                "info": asdict(record.info),
                "renamed": renamed,
            }
            table = pa.table(
                {
                    "key": list(run),
                    "value": [json.dumps(value, ensure_ascii=False) for value in run.values()],
                }
            )
            write(
                table,
                {
                    "layer": RUN_TABLE,
                    "layer_options": {
                        "DESCRIPTION": "The run's settings, notes and versions, as JSON"
                    },
                },
            )
            if STYLE_TABLE not in carried:
                kinds = dict.fromkeys(_STYLE_COLUMNS, pa.string()) | {
                    "useAsDefault": pa.bool_(),
                    "update_time": pa.timestamp("ms", "UTC"),
                }
                write(pa.schema(kinds).empty_table(), {"layer": STYLE_TABLE})
        yield
        with _complaining(earlier):
            aside = path.with_name("bursts.gpkg")
            if apart:
                write_layer(aside, *_layer(record, "bursts")[:2])
            stack.close()
            with closing(sqlite3.connect(path)) as database:
                database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
                with database:
                    if apart:
                        _take_in_bursts(aside, database)
                    _write_styles(record, database)
                if carried:
                    database.execute("VACUUM")  # Or the earlier tracks would linger in free pages.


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


def _layer(
    record: Record, name: str, rows: int | None = None
) -> tuple[pa.Table, dict[str, Any], dict[str, str]]:
    """A layer's table and options, and the first names of any columns that had to be renamed."""
    declared, frame = TABLES[name], record.tables[name].iloc[:rows]
    table = to_arrow(frame)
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
    options: dict[str, Any] = {
        "layer": name,
        "layer_options": {"DESCRIPTION": f"One row per {declared.row}"},
    }
    if declared.shape:
        drawn = (
            _points(frame)
            if declared.shape == "points"
            else pa.array(shapely.to_wkb(shapes(record, name)), pa.large_binary())
        )
        table = table.append_column("geom", drawn)
        options |= {
            "geometry_name": "geom",
            "geometry_type": _GEOMETRY_TYPES[declared.shape],
            "crs": "EPSG:4326",
        }
    return table.combine_chunks(), options, renamed


def _take_in_bursts(aside: Path, database: sqlite3.Connection) -> None:
    """SQLite copies a table page by page, if no trigger, such as GDAL's row counter, is on it."""
    database.execute("ATTACH ? AS aside", [str(aside)])
    triggers = database.execute(
        "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'bursts'"
    ).fetchall()
    for name, _ in triggers:
        database.execute(f'DROP TRIGGER "{name}"')
    count = database.execute("INSERT INTO bursts SELECT * FROM aside.bursts").rowcount
    database.execute(
        "UPDATE gpkg_ogr_contents SET feature_count = ? WHERE table_name = 'bursts'", [count]
    )
    for _, definition in triggers:
        database.execute(definition)


def _points(frame: pd.DataFrame) -> pa.Array:
    """Well-known binary straight from the coordinates, which spares a shapely object for each."""
    points = np.ones(len(frame), _POINT)
    points["x"], points["y"] = frame["lon"], frame["lat"]
    buffers = [
        None,
        pa.py_buffer(np.arange(len(frame) + 1) * _POINT.itemsize),
        pa.py_buffer(points.view(np.uint8)),
    ]
    return pa.Array.from_buffers(pa.large_binary(), len(frame), buffers)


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
