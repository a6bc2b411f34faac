"""Filling the empty layers that GDAL has made, straight from Arrow.

This takes half the time that GDAL would, and leaves the interpreter free meanwhile.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from movebehav.export.arrow import time_text
from movebehav.export.rtree import packed_index
from movebehav.workers import ahead

_ROWS_A_BATCH, _FEWEST_ROWS_TO_JOIN, _VALUES_A_STATEMENT = 2**16, 1000, 300
_HEADER = [("magic", "S2"), ("version", "u1"), ("flags", "u1"), ("system", "<i4")]
_LITTLE_ENDIAN, _WITH_ENVELOPE, _EMPTY = 1, 2, 16


@dataclass(frozen=True)
class Geometries:
    """GeoPackage blobs, and the rows west, south, east and north: NaN where there is nothing."""

    blobs: pa.Array
    bounds: np.ndarray

    @classmethod
    def of_points(cls, lon: np.ndarray, lat: np.ndarray) -> "Geometries":
        """Straight from the coordinates, which spares a shapely object for each."""
        point = [("order", "u1"), ("type", "<u4"), ("x", "<f8"), ("y", "<f8")]
        blobs = np.array([(b"GP", 0, _LITTLE_ENDIAN, 4326, 1, 1, 0, 0)], _HEADER + point)
        blobs = blobs.repeat(len(lon))
        blobs["x"], blobs["y"] = lon, lat
        return cls(_as_binary(blobs), np.array([lon, lat, lon, lat]))

    @classmethod
    def of_shapes(cls, shapes: np.ndarray) -> "Geometries":
        bounds = shapely.bounds(shapes)
        heads = np.zeros(len(shapes), [*_HEADER, ("envelope", "<f8", 4)])
        heads["magic"], heads["system"], heads["envelope"] = b"GP", 4326, bounds[:, [0, 2, 1, 3]]
        heads["flags"] = _LITTLE_ENDIAN | _WITH_ENVELOPE | _EMPTY * shapely.is_empty(shapes)
        bodies = pa.array(shapely.to_wkb(shapes, byte_order=1), pa.large_binary())
        nothing = pa.scalar(b"", pa.large_binary())
        return cls(pc.binary_join_element_wise(_as_binary(heads), bodies, nothing), bounds.T)


def _as_binary(records: np.ndarray) -> pa.Array:
    ends = np.arange(len(records) + 1) * records.itemsize
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(records.view(np.uint8))]
    return pa.Array.from_buffers(pa.large_binary(), len(records), buffers)


@dataclass(frozen=True)
class _Filler:
    cursor: Any
    go_on: Callable[[], None]

    def fill(self, layer: str, table: pa.Table, geometries: Geometries | None) -> None:
        for statement in ("PRAGMA journal_mode = OFF", "PRAGMA synchronous = OFF", "BEGIN"):
            self.cursor.executescript(statement)
        # GDAL's triggers count and index row by row, with functions that only GDAL has.
        triggers = self._ask(
            "SELECT name, sql FROM sqlite_master "
            "WHERE type = 'trigger' AND tbl_name = ? AND sql LIKE '%AFTER INSERT%'",
            layer,
        )
        for name, _ in triggers:
            self.cursor.executescript(f"DROP TRIGGER {_quoted(name)}")
        if geometries:
            self._insert_with_index(layer, table, geometries)
        else:
            self._insert(layer, table)
        for name, definition in triggers:
            if "feature_count" in name:
                count = "UPDATE gpkg_ogr_contents SET feature_count = ? WHERE table_name = ?"
                self._ask(count, len(table), layer)
            self.cursor.executescript(definition)
        self.cursor.executescript("COMMIT")

    def _insert_with_index(self, layer: str, table: pa.Table, geometries: Geometries) -> None:
        index, bounds = f"rtree_{layer}_geom", geometries.bounds
        [(node_bytes,)] = self._ask(f"SELECT length(data) FROM {index}_node")
        with ThreadPoolExecutor(1) as beside:
            packing = beside.submit(packed_index, bounds, node_bytes)
            self._insert(layer, table.append_column("geom", geometries.blobs))
        if not (parts := packing.result()):
            return
        self.cursor.executescript(f"DELETE FROM {index}_node")
        for part, rows in parts.items():
            self._insert(f"{index}_{part}", rows)
        self._ask(
            "UPDATE gpkg_contents SET min_x = ?, min_y = ?, max_x = ?, max_y = ? "
            "WHERE table_name = ?",
            *np.nanmin(bounds[:2], axis=1).tolist(),
            *np.nanmax(bounds[2:], axis=1).tolist(),
            layer,
        )

    def _insert(self, name: str, table: pa.Table) -> None:
        insertions = _insertions(name, table)
        for statement, values in ahead(insertions) if len(table) > _ROWS_A_BATCH else insertions:
            self.go_on()
            self.cursor.executemany(statement, values)

    def _ask(self, statement: str, *parameters: object) -> list[tuple[Any, ...]]:
        self.cursor.execute(statement, parameters or None)
        return list(self.cursor.fetchall())


def fill(
    path: Path,
    layer: str,
    table: pa.Table,
    geometries: Geometries | None,
    go_on: Callable[[], None],
) -> None:
    """`go_on` is called between batches of rows, and may raise to end the work."""
    from adbc_driver_sqlite import dbapi

    try:
        with dbapi.connect(str(path), autocommit=True) as database, database.cursor() as cursor:
            _Filler(cursor, go_on).fill(layer, table, geometries)
    except dbapi.Error as error:
        raise RuntimeError(str(error)) from error


def _insertions(name: str, table: pa.Table) -> Iterator[tuple[str, pa.RecordBatch]]:
    """Statements and their values. Each takes several rows, as starting one costs like a row."""
    filled = [k for k, column in enumerate(table.columns) if column.null_count < len(table)]
    table = table.select(filled or [0])
    into = f"INSERT INTO {name} ({', '.join(map(_quoted, table.column_names))}) VALUES "
    row = f"({', '.join('?' * table.num_columns)})"
    many = max(_VALUES_A_STATEMENT // table.num_columns, 1)
    for batch in table.to_batches(_ROWS_A_BATCH):
        whole = len(batch) // many * many if len(batch) >= _FEWEST_ROWS_TO_JOIN else 0
        for part, width in ((batch[:whole], many), (batch[whole:], 1)):
            if count := len(part) // width:
                order = np.arange(len(part)).reshape(count, width).T.ravel()
                dealt = part.take(order) if width > 1 else part
                columns = list(map(_as_stored, dealt.columns))
                values = [c.slice(k * count, count) for k in range(width) for c in columns]
                names = list(map(str, range(len(values))))
                yield into + ", ".join([row] * width), pa.record_batch(values, names)


def _as_stored(column: pa.Array) -> pa.Array:
    """Dates and times are text in a GeoPackage: 2024-06-01, and 2024-06-01T10:00:00.123Z."""
    if pa.types.is_timestamp(column.type):
        return pc.binary_replace_slice(time_text(column), 10, 11, "T")
    if pa.types.is_date(column.type):
        days = column.dictionary_encode()
        return days.dictionary.cast(pa.string()).take(days.indices)
    # SQLite's integers are signed, so GDAL declares the widest unsigned ones as real numbers.
    return column.cast(pa.float64(), safe=False) if column.type == pa.uint64() else column


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
