"""Putting the scanned pieces of all the files together into one study."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from movebehav.acc.calibration import Calibration
from movebehav.errors import InputError
from movebehav.readers import cells, times
from movebehav.readers.acceleration import Acceleration
from movebehav.readers.calibrations import calibrate
from movebehav.readers.layout import Layout
from movebehav.readers.names import UNITS, listing
from movebehav.readers.options import ReadOptions
from movebehav.readers.samples import SampleSorter
from movebehav.readers.scan import REASONS, Scanned, same_reading
from movebehav.readers.speeds import speed_factor
from movebehav.readers.spool import Slab, Spool, Stored
from movebehav.readers.tables import OpenTable
from movebehav.readers.wearers import Wearer, final_names
from movebehav.schema.movement import FIXES, REJECTED
from movebehav.timeline import run_starts

_MOST_UNREADABLE_TIMES = 0.1
_OUR_NAMES = {"error", "file", "line", "reason", "geometry"} | {c.name for c in FIXES.columns}


class Gatherer:
    """Takes the tables one by one, then gives their fixes and their acceleration."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.notes: list[str] = []
        self.files: list[dict[str, object]] = []
        self._wearers: dict[Wearer, int] = {}
        self._gps: list[pd.DataFrame] = []
        self._extras: list[pd.DataFrame] = []
        self._speed_columns: dict[tuple[str, str | None], int] = {}
        self._sources: dict[tuple[Wearer, str | None], int] = {}
        self._spool: Spool | None = None
        self._sorter: SampleSorter | None = None
        self._slabs: list[tuple[Stored, str]] = []
        self._runs: list[np.ndarray] = []
        self._probes: dict[int, list[np.ndarray]] = defaultdict(list)
        self._examples: dict[str, str] = {}

    def add(self, table: OpenTable, layout: Layout, pieces: Iterable[Scanned]) -> None:
        line, n_rows, unreadable = table.first_line, 0, 0
        set_aside: Counter[str] = Counter()
        examples: dict[str, str] = {}
        gps, extras = [], []
        for piece in pieces:
            if piece.gps is not None and len(piece.gps):
                wearer = _numbered(self._wearers, piece.wearers, piece.gps["wearer"].to_numpy())
                gps.append(
                    piece.gps.assign(
                        wearer=wearer[piece.gps["wearer"]], line=piece.gps["line"] + line
                    )
                )
                extras.append(piece.extras)
            for unit, slab in piece.slabs:
                sources = _numbered(
                    self._sources, [(w, unit) for w in piece.wearers], slab.runs["source"]
                )
                slab.runs["source"] = sources[slab.runs["source"]]
                self._store(slab)
            for unit, records in piece.samples:
                records["file"] = len(self.files) % 2**16
                self._sorter = self._sorter or SampleSorter()
                self._sorter.add(
                    records,
                    _numbered(self._sources, [(w, unit) for w in piece.wearers], records["wearer"]),
                )
            line, n_rows = line + piece.n_lines, n_rows + piece.n_rows
            unreadable += piece.unreadable_times
            set_aside += piece.set_aside
            examples = piece.examples | examples
            if unreadable > max(_MOST_UNREADABLE_TIMES * n_rows, 2) or unreadable == n_rows > 0:
                raise times.unreadable(table.name, layout.columns["time"][0], examples["time"])
        self._examples |= examples
        if set_aside:
            self.notes.append(f"{table.name}: set aside {_counted(set_aside)}.")
        n_gps = self._add_gps(table, layout, gps, extras) if gps else 0
        self.files.append(
            {
                "file": table.name,
                "format": layout.format.name,
                "rows": n_rows,
                "gps_rows": n_gps,
                "columns": layout.summary(),
            }
        )

    def _add_gps(
        self, table: OpenTable, layout: Layout, pieces: list[pd.DataFrame], extras: list[pa.Table]
    ) -> int:
        gps = pd.concat(pieces, ignore_index=True)
        held = gps.pop("held").to_numpy()
        # Where a fix is repeated downwards, each piece begins with a repeat that it took for new.
        keep = (
            ~(same_reading(gps) & (held | np.roll(held, 1)))
            if held.any()
            else np.ones(len(gps), bool)
        )
        columns = [(name, layout.units[name]) for name in layout.columns.get("speed", ())] or [
            ("", None)
        ]
        gps["speed_column"] = _numbered(self._speed_columns, columns, np.arange(len(columns)))[
            gps["speed_column"]
        ]
        self._gps.append(gps.assign(file=len(self.files))[keep])
        own = pa.concat_tables(extras)
        frame = pd.DataFrame(index=gps.index)
        for name in layout.extras:
            values = (
                cells.typed(own[name])
                if table.frame is None
                else table.frame[name].iloc[gps["line"] - table.first_line]
            )
            frame[f"source_{name}" if name.lower() in _OUR_NAMES else name] = values.array
        self._extras.append(frame[keep])
        return int(keep.sum())

    def _store(self, slab: Slab) -> None:
        self._spool = self._spool or Spool()
        slab.runs["slab"] = len(self._slabs)
        self._slabs.append((self._spool.put(slab.samples), slab.digest))
        self._runs.append(slab.runs)
        sources = slab.runs["source"][slab.probe_runs]
        for source, rows in pd.Series(sources).groupby(sources).indices.items():
            self._probes[source].append(slab.probes[rows])

    def _names(self) -> dict[Wearer, str | None]:
        wearers = [*self._wearers, *(wearer for wearer, _ in self._sources)]
        return dict(
            zip(
                wearers,
                final_names(wearers, [w for w in self._wearers if w.animal or w.tag]),
                strict=True,
            )
        )

    def fixes(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The usable GPS rows, and the others."""
        if not self._gps:
            return FIXES.empty()[
                ["animal", "time", "lon", "lat", "height_m", "speed_m_s"]
            ], REJECTED.empty()
        gps = pd.concat(self._gps, ignore_index=True)
        extras = pd.concat(self._extras, ignore_index=True)
        self._gps, self._extras = [], []
        names = self._names()
        faults = [
            0
            if names[w]
            else REASONS.index("outside a deployment" if w.animal or w.tag else "no animal")
            for w in self._wearers
        ]
        wearer = gps["wearer"].to_numpy()
        reason = np.where(gps["reason"] > 0, gps["reason"], np.array(faults)[wearer])
        good = reason == 0
        animals = pd.array([names[w] or w.animal for w in self._wearers], "str")
        if "speed" not in self.options.units:
            gps["speed_m_s"] = self._checked_speeds(gps, good, pd.factorize(animals)[0][wearer])
        rows = pd.DataFrame(
            {
                "animal": animals.take(wearer),
                "time": pd.DatetimeIndex(
                    gps["micros"].to_numpy().astype("datetime64[us]"), tz="UTC"
                ),
                **{name: gps[name] for name in ("lon", "lat", "height_m", "speed_m_s", "error")},
                "file": pd.Categorical([file["file"] for file in self.files]).take(gps["file"]),
                "line": gps["line"],
            },
            copy=False,
        )
        rejected = rows[~good].assign(reason=pd.array(REASONS, "str").take(reason[~good]))
        fixes = pd.concat([rows, extras], axis=1)[good].reset_index(drop=True)
        return fixes, REJECTED.conform(rejected[[column.name for column in REJECTED.columns]])

    def _checked_speeds(
        self, gps: pd.DataFrame, good: np.ndarray, animal: np.ndarray
    ) -> np.ndarray:
        """The speeds, put right where the steps show that a column is not in the unit it states."""
        speed = gps["speed_m_s"].to_numpy(copy=True)
        track = gps[["micros", "lon", "lat", "speed_m_s"]]
        for (name, stated), code in self._speed_columns.items():
            rows = np.flatnonzero(good & (gps["speed_column"] == code) & ~np.isnan(speed))
            groups = [rows[at] for at in pd.Series(rows).groupby(animal[rows]).indices.values()]
            verdicts = [speed_factor(track.iloc[group]) for group in groups]
            if stated not in ("km/h",):
                verdicts = [
                    verdict if verdict is None or verdict[1] >= 1 else None for verdict in verdicts
                ]
            usual = Counter(filter(None, verdicts)).most_common(1)
            wrong: Counter[float] = Counter()
            for group, verdict in zip(groups, verdicts, strict=True):
                _, factor = verdict or (usual[0][0] if usual else ("", 1.0))
                speed[group] /= factor
                wrong[factor] += factor != 1
            for factor, count in (+wrong).items():
                size = UNITS["speed"][stated or "m/s"] / factor
                unit = min(
                    UNITS["speed"], key=lambda unit: abs(np.log(UNITS["speed"][unit] / size))
                )
                self.notes.append(
                    f"The steps of {count} animal(s) show that {name!r} is in {unit}, not "
                    f"{stated or 'm/s'}, and it was read so. --unit speed={stated or 'm/s'} overrules this."
                )
        return speed

    def no_usable_row(self, rejected: pd.DataFrame) -> InputError:
        files = ", ".join(str(file["file"]) for file in self.files)
        if not len(rejected):
            return InputError(
                f"{files}: holds no fix and no acceleration burst. {' '.join(self.notes)} Check the export."
            )
        example = (
            f", such as {self._examples['position']!r}" if "position" in self._examples else ""
        )
        return InputError(
            f"{files}: has no usable fix. Set aside: {_counted(Counter(rejected['reason']))}{example}. "
            "Positions must be in decimal degrees, or come with --crs; check any reference data too."
        )

    def acceleration(
        self, listed: Mapping[str, Calibration], estimate: bool
    ) -> Acceleration | None:
        if self._sorter is not None:
            for slab in self._sorter.slabs():
                self._store(slab)
            if set_aside := +self._sorter.set_aside:
                self.notes.append(f"Acceleration set aside: {_counted(set_aside)}.")
        if self._spool is None:
            return None
        names = self._names()
        animals = pd.array([names[wearer] for wearer, _ in self._sources], "str")
        runs = self._distinct_runs(np.concatenate(self._runs), pd.factorize(animals, sort=True)[0])
        if not len(runs):
            return None
        worn = {(wearer.tag, name) for wearer, name in names.items() if wearer.tag and name}
        wearers = Counter(tag for tag, _ in worn)
        animal_of_tag = {tag: name for tag, name in worn if wearers[tag] == 1}
        calibrations = self._calibrations(listed, estimate, names)
        return Acceleration(runs, animals, calibrations, animal_of_tag, self._spool, self._slabs)

    def _distinct_runs(self, runs: np.ndarray, animal_of: np.ndarray) -> np.ndarray:
        """Sorted by animal and time; of runs that start together, the longest."""
        animal = animal_of[runs["source"]]
        order = np.lexsort([runs["micros"], animal])
        order = order[animal[order] >= 0]
        set_aside = Counter({"bursts outside a deployment": len(runs) - len(order)})
        first = run_starts(animal[order], runs["micros"][order])
        if not first.all():
            order = order[np.lexsort([-runs["length"][order], np.cumsum(first)])]
        set_aside["bursts that came twice"] = int((~first).sum())
        if set_aside := +set_aside:
            self.notes.append(f"Acceleration set aside: {_counted(set_aside)}.")
        return runs[order[first]]

    def _calibrations(
        self, listed: Mapping[str, Calibration], estimate: bool, names: Mapping[Wearer, str | None]
    ) -> np.ndarray:
        numbers = np.full((len(self._sources), 3, 3), np.nan)
        tags = defaultdict(list)
        for (wearer, unit), source in self._sources.items():
            if names[wearer] and source in self._probes:
                tags[wearer.tag, wearer.tag or names[wearer], unit].append((source, names[wearer]))
        outcomes = defaultdict(list)
        for (tag, label, unit), sources in tags.items():
            probes = np.concatenate(
                [part for source, _ in sources for part in self._probes[source]]
            )
            entry = listed.get(label or "") or listed.get(sources[0][1] or "")
            chosen, account = calibrate(unit, tag, probes, entry, estimate)
            outcomes[chosen is not None, account].append(label)
            if chosen is not None:
                if self.options.axes and chosen.order == (0, 1, 2):
                    chosen = chosen.turned(self.options.axes)
                numbers[[source for source, _ in sources]] = chosen.numbers()
        for (usable, account), labels in sorted(outcomes.items()):
            which = listing(sorted(labels, key=str), 5)
            self.notes.append(
                f"Acceleration of {which} was converted by {account}."
                if usable
                else f"Acceleration of {which} gives no behaviour or ODBA: {account}. Give its "
                "values with --calibration, or its unit with --unit acc=g."
            )
        return numbers


def _numbered(registry: dict[Any, int], keys: Sequence[Any], used: np.ndarray) -> np.ndarray:
    """The study's number for each of a piece's keys. Only those that are `used` are entered."""
    numbers = np.zeros(len(keys), np.int32)
    for position in np.flatnonzero(np.bincount(used, minlength=len(keys))):
        numbers[position] = registry.setdefault(keys[position], len(registry))
    return numbers


def _counted(counts: Counter[str]) -> str:
    return "; ".join(f"{what}: {count:,}" for what, count in sorted(counts.items()))
