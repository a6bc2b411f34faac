"""Handing layers to GDAL: in this process, or in a second one while this one works on.

pyogrio holds the interpreter's lock while GDAL writes, so a thread would not do. This file is also
the second process's whole program, and imports little so that it starts at once.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

WriteLayer = Callable[[pa.Table, dict[str, Any]], None]


def write_layer(path: Path, table: pa.Table, options: dict[str, Any]) -> None:
    import pyogrio

    # GDAL before 3.7, as in QGIS 3.22, warns of the default version, 1.4.
    pyogrio.write_arrow(table, path, driver="GPKG", dataset_options={"VERSION": "1.2"}, **options)


@contextmanager
def layer_writer(path: Path, apart: bool) -> Iterator[WriteLayer]:
    """A function that adds a layer to a file. All are written once the block has ended."""
    if not apart:
        yield partial(write_layer, path)
        return
    command = [sys.executable, "-P", __file__, str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as writer:

        def hand_over(table: pa.Table, options: dict[str, Any]) -> None:
            handed = _handed(path, options)
            with pa.OSFile(str(handed), "wb") as file, pa.ipc.new_file(file, table.schema) as sink:
                sink.write_table(table)
            with suppress(OSError):  # If it has died, its own words are reported below.
                writer.stdin.write(json.dumps(options).encode() + b"\n")  # type: ignore[union-attr]
                writer.stdin.flush()  # type: ignore[union-attr]

        try:
            yield hand_over
            complaint = writer.communicate()[1].decode(errors="replace").strip()
        finally:
            writer.kill()
    if writer.returncode:
        raise RuntimeError(complaint.rpartition("\n")[2] or "the writing process was stopped")


def _handed(path: Path, options: dict[str, Any]) -> Path:
    return path.with_suffix(f".{options['layer']}.arrow")


def _serve(path: Path) -> None:
    # pyogrio would import these if it could, which takes longer than writing most layers.
    for name in ("pandas", "geopandas", "shapely", "pyproj"):
        sys.modules[name] = None  # type: ignore[assignment]
    import pyogrio

    # The file is a scratch copy until it is whole, so it needs no journal of its own.
    pyogrio.set_gdal_config_options({"OGR_SQLITE_JOURNAL": "OFF", "OGR_SQLITE_SYNCHRONOUS": "OFF"})
    for line in sys.stdin:
        options = json.loads(line)
        with pa.memory_map(str(_handed(path, options))) as file:
            write_layer(path, pa.ipc.open_file(file).read_all(), options)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
