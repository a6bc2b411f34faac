"""One table as a layer of the GeoPackage: GDAL lays it out, and then its rows go in."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from movebehav.export.arrow import to_arrow
from movebehav.export.rows import Geometries, fill
from movebehav.schema import TABLES

_GEOMETRY_TYPES = {"points": "Point", "lines": "MultiLineString", "polygons": "MultiPolygon"}
# The file is a scratch copy until it is whole, so nothing need wait for the disk.
_GDAL_OPTIONS = {
    "OGR_SQLITE_SYNCHRONOUS": "OFF",
    "OGR_SQLITE_PRAGMA": "page_size=16384",
}
_OPTIONS_IN_USE = threading.Lock()


@dataclass(frozen=True)
class Layer:
    """`renamed` has the first names of any columns that had to take another."""

    name: str
    table: pa.Table
    description: str = ""
    shape: str | None = None
    renamed: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, frame: pd.DataFrame) -> "Layer":
        declared, table = TABLES[name], to_arrow(frame)
        meanings = {
            column.name: column.meaning + f" ({column.unit})" * bool(column.unit)
            for column in declared.columns
        }
        taken, fields, renamed = {"fid", "geom"}, [], {}
        for column in table.schema:
            label = column.name
            while label.lower() in taken:
                label += "_"
            taken.add(label.lower())
            if label != column.name:
                renamed[label] = column.name
            comment = {"GDAL:OGR:comment": meanings.get(label, "From the input files")}
            fields.append(pa.field(label, column.type, metadata=comment))
        table = pa.table(table.columns, schema=pa.schema(fields))
        return cls(name, table, f"One row per {declared.row}", declared.shape, renamed)

    def write(self, path: Path, geometries: Geometries | None, go_on: Callable[[], None]) -> None:
        self._lay_out(path)
        if len(self.table):
            fill(path, self.name, self.table, geometries, go_on)

    def _lay_out(self, path: Path) -> None:
        import pyogrio

        schema = self.table.schema
        options: dict[str, Any] = {
            "layer_options": {"DESCRIPTION": self.description},
            # GDAL before 3.7, as in QGIS 3.22, warns of the default version, 1.4.
            "dataset_options": {"VERSION": "1.2"},
        }
        if self.shape:
            schema = schema.append(pa.field("geom", pa.large_binary()))
            kind = _GEOMETRY_TYPES[self.shape]
            options |= {"geometry_name": "geom", "geometry_type": kind, "crs": "EPSG:4326"}
        with _OPTIONS_IN_USE:  # They hold for the whole process, so the user's are put back.
            theirs = {name: pyogrio.get_gdal_config_option(name) for name in _GDAL_OPTIONS}
            pyogrio.set_gdal_config_options(_GDAL_OPTIONS)
            try:
                pyogrio.write_arrow(schema.empty_table(), path, self.name, "GPKG", **options)
            finally:
                pyogrio.set_gdal_config_options(theirs)
