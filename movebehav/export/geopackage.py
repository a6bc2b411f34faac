"""Writing the GeoPackage: every table, with its descriptions, its styles and the run's settings."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import shapely

from movebehav.errors import OutputError
from movebehav.export.arrow import to_arrow
from movebehav.export.styles import layer_style
from movebehav.geometry import shapes
from movebehav.record import Record
from movebehav.schema import TABLES

FORMAT_VERSION = 1
RUN_TABLE, STYLE_TABLE, STYLE_NAME = "movebehav_run", "layer_styles", "movebehav"
_GEOMETRY_TYPES = {"points": "Point", "lines": "MultiLineString", "polygons": "MultiPolygon"}
_POINT = np.dtype([("order", "u1"), ("type", "<u4"), ("x", "<f8"), ("y", "<f8")])
_ROWS_AT_ONCE = 200_000
_STYLE_COLUMNS = ("f_table_catalog", "f_table_schema", "f_table_name", "f_geometry_column", "styleName", "styleQML", "styleSLD", "useAsDefault", "description", "owner", "ui", "update_time")  # fmt: skip


def write_geopackage(record: Record, path: Path, earlier: Path) -> None:
    """Write a new file at `path`, which keeps whatever the user has added to the `earlier` one."""
    import pyogrio

    try:
        carried = _carry_over(earlier, path)
        renamed = {name: _write_layer(record, name, path) for name in TABLES}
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
        pyogrio.write_arrow(
            table,
            path,
            layer=RUN_TABLE,
            driver="GPKG",
            layer_options={"DESCRIPTION": "The run's settings, notes and versions, as JSON"},
        )
        if STYLE_TABLE not in pyogrio.list_layers(path)[:, 0]:
            kinds = dict.fromkeys(_STYLE_COLUMNS, pa.string()) | {
                "useAsDefault": pa.bool_(),
                "update_time": pa.timestamp("ms", "UTC"),
            }
            pyogrio.write_arrow(
                pa.schema(kinds).empty_table(), path, layer=STYLE_TABLE, driver="GPKG"
            )
        with closing(sqlite3.connect(path)) as database:
            with database:
                _write_styles(record, database)
            if carried:
                database.execute("VACUUM")  # Or the earlier tracks would linger in its free pages.
    except (sqlite3.Error, pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise OutputError(
            f"{earlier}: cannot be written ({error}). Check that the disk has room."
        ) from error


def check_replaceable(earlier: Path) -> bool:
    """Refuse to replace a file that would lose by it. Returns whether it has additions to keep."""
    if not earlier.is_file() or not earlier.stat().st_size:
        return False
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
            f"{earlier}: exists, and cannot be read as a GeoPackage ({error}). Close it, move it, or choose another name."
        ) from error
    # Closing the last connection removes the log. If it is still there, so is another program.
    if earlier.with_name(f"{earlier.name}-wal").exists():
        raise OutputError(
            f"{earlier}: is open in another program, such as QGIS. Close it there first."
        )
    if RUN_TABLE not in layers and (taken := sorted(tables & TABLES.keys())):
        raise OutputError(
            f"{earlier}: has a layer {taken[0]!r} that movebehav did not write. Rename it, or choose another file."
        )
    others = {name for name in tables if not name.startswith(("gpkg_", "rtree_", "sqlite_"))} - {
        *TABLES,
        RUN_TABLE,
        STYLE_TABLE,
    }
    return bool(others or styles)


def _carry_over(earlier: Path, path: Path) -> bool:
    if not check_replaceable(earlier):
        return False
    with closing(sqlite3.connect(earlier)) as source, closing(sqlite3.connect(path)) as copy:
        source.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")
    return True


def _write_layer(record: Record, name: str, path: Path) -> dict[str, str]:
    """Returns the user's own columns that had to be renamed, with the names that they had."""
    import pyogrio

    declared, frame = TABLES[name], record.tables[name]
    table = to_arrow(frame)
    taken, fields, renamed = {"fid", "geom"}, [], {}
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
    schema = pa.schema(fields + [pa.field("geom", pa.binary())] * bool(declared.shape))
    drawn = (
        pa.array(shapely.to_wkb(shapes(record, name)), pa.binary())
        if declared.shape in ("lines", "polygons")
        else None
    )

    def batches() -> Iterator[pa.RecordBatch]:
        for start in range(0, len(table), _ROWS_AT_ONCE):
            part = table.slice(start, _ROWS_AT_ONCE)
            geometry = (
                [_points(part)]
                if declared.shape == "points"
                else []
                if drawn is None
                else [drawn.slice(start, len(part))]
            )
            yield from (
                pa.table(part.columns + geometry, schema=schema).combine_chunks().to_batches()
            )

    spatial = (
        {
            "geometry_name": "geom",
            "geometry_type": _GEOMETRY_TYPES[declared.shape],
            "crs": "EPSG:4326",
        }
        if declared.shape
        else {}
    )
    pyogrio.write_arrow(
        pa.RecordBatchReader.from_batches(schema, batches()),
        path,
        layer=name,
        driver="GPKG",
        # GDAL before 3.7, as in QGIS 3.22, warns of the default, 1.4.
        dataset_options={"VERSION": "1.2"},
        layer_options={"DESCRIPTION": f"One row per {declared.row}"},
        **spatial,
    )
    return renamed


def _points(table: pa.Table) -> pa.Array:
    """Well-known binary straight from the coordinates, which spares a shapely object for each."""
    points = np.ones(len(table), _POINT)
    points["x"], points["y"] = table["lon"].to_numpy(), table["lat"].to_numpy()
    offsets = np.arange(len(table) + 1, dtype=np.int32) * np.int32(_POINT.itemsize)
    return pa.Array.from_buffers(
        pa.binary(), len(table), [None, pa.py_buffer(offsets), pa.py_buffer(points.view(np.uint8))]
    )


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
        f"INSERT INTO {STYLE_TABLE} ({', '.join(_STYLE_COLUMNS)}) VALUES ('', '', ?, 'geom', ?, ?, '', ?, '', '', '', strftime('%Y-%m-%dT%H:%M:%fZ'))",
        [
            (name, STYLE_NAME, layer_style(name, record), name not in chosen)
            for name, table in TABLES.items()
            if table.shape
        ],
    )
