"""Writing the files of a run. No earlier file is replaced until all the new ones are whole."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from movebehav.export.csv_tables import CSV_TABLES, write_csv
from movebehav.export.geopackage import PackageWriter, writing_geopackage
from movebehav.export.settings_file import settings_text
from movebehav.files import PathLike, Together, replacing
from movebehav.record import Record


class Saving(Together):
    """A block at whose end the folder has `study.gpkg`, `report.html`, `tables/` and the settings.

    The GeoPackage is written on a second thread, which `begin` can set to work during the analysis.
    """

    def __init__(self, folder: PathLike) -> None:
        super().__init__()
        self._folder = Path(folder).expanduser()

    @cached_property
    def _package(self) -> PackageWriter:
        return self.enter_context(writing_geopackage(self._folder / "study.gpkg"))

    def begin(self, name: str, table: pd.DataFrame) -> None:
        self._package.add(name, table)

    def finish(self, record: Record, inputs: Mapping[str, Any]) -> None:
        self._package.add_the_rest(record)
        settings, report = (
            self.enter_context(replacing(self._folder / name))
            for name in ("settings.toml", "report.html")
        )
        settings.write_text(settings_text(record.settings, inputs), encoding="utf-8")
        with ThreadPoolExecutor(1) as beside:
            tables = beside.submit(write_tables, record, self._folder / "tables", self)
            write_report(record, report)
        tables.result()
        self._package.wait()  # Before the block ends, and the other files are renamed.


def write_report(record: Record, path: Path) -> None:
    from movebehav.report.page import report_page

    path.write_text(report_page(record), encoding="utf-8")


def write_tables(record: Record, folder: Path, files: ExitStack) -> None:
    for name in CSV_TABLES:
        write_csv(record.tables[name], files.enter_context(replacing(folder / f"{name}.csv")))
