"""Reading a GeoPackage of results back."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import shapely

from movebehav.errors import InputError, MovebehavError
from movebehav.export.geopackage import FORMAT_VERSION, RUN_TABLE
from movebehav.files import PathLike
from movebehav.record import Record, RunInfo
from movebehav.schema import TABLES
from movebehav.settings import Settings

_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


def read_record(path: PathLike) -> Record:
    import pyogrio

    file = Path(path).expanduser()
    file = file / "study.gpkg" if file.is_dir() else file
    if not file.is_file():
        raise InputError(f"{file}: there is no such file. Give the study.gpkg of a run.")
    try:
        entries = pyogrio.read_arrow(file, layer=RUN_TABLE)[1].to_pylist()
        run = {entry["key"]: json.loads(entry["value"]) for entry in entries}
        if run["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{file.name}: has format {run['format_version']}, from a newer movebehav. This "
                f"one reads up to format {FORMAT_VERSION}: upgrade it."
            )
        tables = {}
        for name, declared in TABLES.items():
            table = pyogrio.read_arrow(
                file, layer=name, read_geometry=declared.shape == "polygons"
            )[1]
            frame = table.replace_schema_metadata().to_pandas(
                date_as_object=False, types_mapper=_NULLABLE.get
            )
            if declared.shape == "polygons":
                frame["geometry"] = shapely.from_wkb(frame.pop("geom").to_numpy())
            tables[name] = declared.conform(frame.rename(columns=run["renamed"][name]))
        record = Record(tables, Settings.from_dict(run["settings"]), RunInfo(**run["info"]))
    except MovebehavError:
        raise
    except (RuntimeError, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{file.name}: is not a whole GeoPackage of movebehav's results ({error}). Run the "
            "analysis again."
        ) from error
    if tables["days"]["n_fixes"].sum() != len(tables["fixes"]):
        raise InputError(
            f"{file.name}: its fixes or days were edited, so its tables no longer agree. Run the "
            "analysis again; this file can be its GPS input."
        )
    return record
