"""One piece of a tracking table, sorted into GPS rows, packed bursts and single samples."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyproj

from movebehav.geodesy import wrap_longitude
from movebehav.readers import cells, limits, packed, times
from movebehav.readers.delimited import Rows
from movebehav.readers.layout import Layout
from movebehav.readers.names import UNITS, key
from movebehav.readers.reference import Deployment
from movebehav.readers.samples import SAMPLE, in_hour_order
from movebehav.readers.spool import Slab, make_slab
from movebehav.readers.tables import Piece
from movebehav.readers.wearers import Wearer, deployed_wearers, named_wearers

REASONS = (
    None,
    "malformed row",
    "no position",
    "unreadable position",
    "unreadable time",
    "position 0/0",
    "impossible position",
    "marked by the owner",
    "outside a deployment",
    "no animal",
)
# Movebank's numbers for GPS, GNSS, Argos, radio, Sigfox and ATLAS, and for acceleration.
_LOCATING = re.compile(
    r"gps|gnss|argos|radio|sigfox|atlas|(653|3090218818|82798|673|2299894820|4342918458)0?$"
)


@dataclass
class Scanned:
    """What one piece held. Wearers are positions in `wearers`, and lines count from the piece."""

    n_lines: int
    n_rows: int
    wearers: list[Wearer]
    gps: pd.DataFrame | None = None
    extras: pa.Table | None = None
    slabs: list[tuple[str | None, Slab]] = field(default_factory=list)
    samples: list[tuple[str | None, np.ndarray]] = field(default_factory=list)
    set_aside: Counter[str] = field(default_factory=Counter)
    unreadable_times: int = 0
    examples: dict[str, str] = field(default_factory=dict)


def scan(layout: Layout, deployments: Sequence[Deployment], piece: Piece) -> Scanned:
    rows = _without_idle_rows(piece(), layout)
    table = rows.table
    codes, wearers = named_wearers(table, layout)
    time = table[layout.columns["time"][0]]
    date = table[layout.columns["date"][0]] if "date" in layout.columns else None
    micros = layout.clock.read(time, date, codes)
    timed = micros != times.NO_TIME
    if column := layout.column("milliseconds"):
        added = np.nan_to_num(cells.numbers(table[column])).clip(0, 999) * 1000
        micros = micros + (added * (timed & (micros % times.SECOND == 0))).astype(np.int64)
    codes, wearers = deployed_wearers(codes, wearers, micros, deployments)
    found = Scanned(rows.n_lines, len(table), wearers, unreadable_times=int((~timed).sum()))
    if found.unreadable_times:
        found.examples["time"] = " ".join(
            str(c[int(np.argmin(timed))].as_py() or "") for c in (date, time) if c is not None
        )

    sensor, sensors = (
        cells.distinct(table[column])
        if (column := layout.column("sensor"))
        else (np.zeros(len(table), int), [""])
    )
    locating = np.array([bool(_LOCATING.match(key(text))) for text in sensors])[sensor]
    unstated = np.array([not key(text) for text in sensors])[sensor]
    has_acc = _bursts(found, table, layout, codes, micros)
    has_acc |= _samples(
        found, table, layout, codes, micros, ~locating & ~has_acc, (sensor, sensors)
    )
    if "lon" in layout.columns:
        placed = np.logical_or.reduce(
            [np.asarray(table[layout.columns[role][0]].is_valid()) for role in ("lon", "lat")]
        )
        # R writes NA where a row has no position.
        if (doubtful := np.flatnonzero(placed & ~locating & (has_acc | ~unstated))).size:
            placed[doubtful] = cells.has_value(table[layout.columns["lon"][0]].take(doubtful))
        chosen = np.flatnonzero(
            locating | placed | (unstated & ~has_acc & ~_is_stream(has_acc, unstated))
        )
        _gps(found, rows, layout, chosen, codes[chosen], micros[chosen], has_acc[chosen])
    else:
        found.set_aside["malformed rows"] += len(rows.malformed)
    return found


def _is_stream(has_acc: np.ndarray, unstated: np.ndarray) -> np.bool_:
    """In a stream of samples with a fix now and then, an empty row is no failed fix."""
    return np.sum(has_acc & unstated) > len(has_acc) / 2


def _without_idle_rows(rows: Rows, layout: Layout) -> Rows:
    """Without empty rows, and without the headers that joining files leaves in the middle."""
    name = layout.columns["time"][0]
    time = rows.table[name]
    keep = np.asarray(time.is_valid())
    if pa.types.is_string(time.type):
        keep = pc.not_equal(time, name).fill_null(False).to_numpy()
    if (empty := np.flatnonzero(np.asarray(time.is_null()))).size:
        keep = keep.copy()
        others = rows.table.take(empty).columns
        keep[empty] = np.logical_or.reduce(
            [cells.has_value(c) for c in others if not pa.types.is_nested(c.type)]
        )
    if keep.all():
        return rows
    return Rows(rows.table.filter(keep), rows.lines[keep], rows.n_lines, rows.malformed)


def _first_given(table: pa.Table, layout: Layout, role: str) -> tuple[np.ndarray, np.ndarray]:
    """A role's number on each row, in SI units, and which of its columns gave it."""
    values, source = np.full(len(table), np.nan), np.zeros(len(table), np.int8)
    for position, name in enumerate(layout.columns.get(role, ())):
        size = UNITS[role][unit] if (unit := layout.units.get(name)) else 1.0
        missing = np.isnan(values)
        values = np.where(missing, cells.numbers(table[name], layout.decimal_comma) * size, values)
        source[missing] = position
    return values, source


def _gps(
    found: Scanned,
    rows: Rows,
    layout: Layout,
    chosen: np.ndarray,
    codes: np.ndarray,
    micros: np.ndarray,
    with_sample: np.ndarray,
) -> None:
    skipped = set(layout.columns.get("burst", ())) - set(layout.extras)
    table = rows.table.drop_columns(list(skipped)).take(chosen)
    lon, lat = (_first_given(table, layout, role)[0] for role in ("lon", "lat"))
    at_zero = (lon == 0) & (lat == 0)
    missing = np.isnan(lon) | np.isnan(lat)
    unreadable = np.zeros(len(table), bool)
    for role, values in (("lon", lon), ("lat", lat)):
        text = table[layout.columns[role][0]].filter(np.isnan(values))
        unreadable[np.isnan(values)] |= (written := cells.has_value(text))
        if written.any():
            found.examples["position"] = str(text.filter(written)[0])
    if layout.crs:
        lon, lat = pyproj.Transformer.from_crs(layout.crs, 4326, always_xy=True).transform(lon, lat)
    impossible = ~((np.abs(lat) <= 90) & (lon >= -180) & (lon <= 360))

    def flagged(role: str, value: int) -> np.ndarray:
        marks = [cells.flags(table[name]) == value for name in layout.columns.get(role, ())]
        return np.logical_or.reduce([np.zeros(len(table), bool), *marks])

    marked = flagged("visible", 0) | (flagged("outlier", 1) & ~flagged("valid", 1))
    if column := layout.column("status"):
        missing |= cells.map_distinct(
            table[column], lambda text: key(text) in ("b", "c", "d"), bool
        )
    faults = {
        "unreadable time": micros == times.NO_TIME,
        "unreadable position": unreadable,
        "no position": missing,
        "position 0/0": at_zero,
        "impossible position": impossible,
        "marked by the owner": marked,
    }
    height, _ = _first_given(table, layout, "height")
    speed, speed_column = _first_given(table, layout, "speed")
    for role, values in (("height", height), ("speed", speed)):
        for name in layout.columns.get(role, ()):
            text = table[name].filter(np.isnan(values))
            found.set_aside[f"{role}s that are not numbers"] += int(cells.has_value(text).sum())
    error = _first_given(table, layout, "error")[0]
    error = np.where(
        error > 0, error, 1e3 / (1 + _first_given(table, layout, "satellites")[0].clip(0))
    )
    if column := layout.column("protocol"):
        by_sms = cells.map_distinct(table[column], lambda text: key(text) == "sms", bool)
        error = np.nan_to_num(error) + 1e6 * by_sms
    found.gps = pd.DataFrame(
        {
            "wearer": codes,
            "micros": micros,
            "lon": wrap_longitude(np.where(np.isfinite(lon), lon, np.nan)),
            "lat": np.where(np.isfinite(lat), lat, np.nan),
            "height_m": height,
            "speed_m_s": speed,
            "speed_column": speed_column,
            "error": error,
            "line": rows.lines[chosen],
            "reason": np.select(list(faults.values()), list(map(REASONS.index, faults))).astype(
                np.int8
            ),
            "held": np.zeros(len(table), bool),
        }
    )
    found.extras = table.select(layout.extras)
    if with_sample.any():
        repeated = repeats_last_fix(found.gps) & with_sample
        found.gps["held"] = np.append(repeated[1:], False) | repeated
        found.gps, found.extras = found.gps[~repeated], found.extras.filter(~repeated)
    broken = [line for line, text in rows.malformed if not _looks_like_acceleration(text, layout)]
    found.set_aside["malformed rows of acceleration"] += len(rows.malformed) - len(broken)
    if broken:
        found.wearers.append(Wearer(None, None, "blank"))
        blank = {
            "wearer": len(found.wearers) - 1,
            "micros": times.NO_TIME,
            "speed_column": 0,
            "held": False,
        }
        found.gps = pd.concat(
            [
                found.gps,
                pd.DataFrame({"line": broken, "reason": REASONS.index("malformed row")} | blank),
            ]
        )
        nulls = [pa.nulls(len(broken), kind) for kind in found.extras.schema.types]
        found.extras = pa.concat_tables([found.extras, pa.table(nulls, schema=found.extras.schema)])


def _looks_like_acceleration(text: str, layout: Layout) -> bool:
    if "sensor" not in layout.columns:
        return bool(layout.triples)
    return bool(re.search(r"(?i)acceleration|2365683|\bSEN|(\d+ ){9}", text))


def repeats_last_fix(gps: pd.DataFrame) -> np.ndarray:
    """Rows that only repeat the fix before, as when an export fills its empty cells downwards."""
    same = np.zeros(len(gps), bool)
    same[1:] = np.abs(np.diff(gps["micros"].to_numpy(float))) < 0.9 * times.SECOND
    return same & same_reading(gps)


def same_reading(gps: pd.DataFrame) -> np.ndarray:
    values = (
        gps[["wearer", "lon", "lat", "height_m", "speed_m_s", "error"]].fillna(0).to_numpy(float)
    )
    return np.append(False, (values[1:] == values[:-1]).all(axis=1))[: len(gps)]


def _bursts(
    found: Scanned, table: pa.Table, layout: Layout, codes: np.ndarray, micros: np.ndarray
) -> np.ndarray:
    """Adds the packed bursts, and returns which rows held one."""
    has_burst = np.zeros(len(table), bool)
    if "burst" not in layout.columns:
        return has_burst
    axes = np.full(len(table), 0 if "burst_axes" in layout.columns else 7)
    for name in layout.columns.get("burst_axes", ()):
        axes |= cells.map_distinct(table[name], _axis_bits, int)
    rate = _first_given(table, layout, "rate")[0]
    rate = np.where(np.isnan(rate), layout.rate_hz or np.nan, rate)
    for name in layout.columns["burst"]:
        text = cells.as_text(table[name])
        here = (
            pc.greater(pc.binary_length(text), 3).fill_null(False).to_numpy(zero_copy_only=False)
            & ~has_burst
        )
        if not here.any():
            continue
        has_burst |= here
        usable = here & (rate > 0) & (micros != times.NO_TIME) & _visible(table, layout)
        samples, lengths = packed.unpack(text, axes * usable, layout.units[name] == "e-obs")
        sound = lengths > 0
        found.set_aside[f"corrupt or hidden bursts (or over {limits.BURST_SAMPLES:,} samples)"] += (
            int((here & ~sound).sum())
        )
        if sound.any():
            slab = make_slab(samples, lengths[sound], codes[sound], micros[sound], rate[sound])
            found.slabs.append((layout.units[name], slab))
    return has_burst


def _visible(table: pa.Table, layout: Layout) -> np.ndarray | bool:
    return cells.flags(table[column]) != 0 if (column := layout.column("visible")) else True


def _axis_bits(text: str) -> int:
    letters = set(key(text))
    return sum(1 << "xyz".index(axis) for axis in letters) if letters <= set("xyz") else 0


def _samples(
    found: Scanned,
    table: pa.Table,
    layout: Layout,
    codes: np.ndarray,
    micros: np.ndarray,
    eligible: np.ndarray,
    sensors: tuple[np.ndarray, list[str]],
) -> np.ndarray:
    """Adds the rows that are one sample each, and returns which they were."""
    taken = np.zeros(len(table), bool)
    if not layout.triples:
        return taken
    sensor, texts = sensors
    stated = np.array(
        [float(m[1]) if (m := re.search(r"(\d+)hz", key(t))) else np.nan for t in texts]
    )[sensor]
    stated = np.where(np.isnan(stated), _first_given(table, layout, "rate")[0], stated)
    records = np.zeros(len(table), SAMPLE)
    records["wearer"], records["micros"] = codes, micros
    records["rate_hz"] = np.where(stated > 0, stated, layout.rate_hz or np.nan)
    records["opens"] = np.array([key(text).endswith("start") for text in texts])[sensor]
    records["burst"] = times.NO_TIME
    timed = micros != times.NO_TIME
    if column := layout.column("burst_start"):
        records["burst"] = layout.clock.read(table[column], None, codes)
    if column := layout.column("sample_index"):
        index = cells.numbers(table[column])
        timed &= (index >= 0) & (index <= limits.BURST_SAMPLES)
        records["burst"] = micros
        records["micros"] += (np.where(timed, index, 0) / records["rate_hz"] * times.SECOND).astype(
            np.int64
        )
    usable = timed & _visible(table, layout)
    for triple in layout.triples:
        values = [
            cells.numbers(table[name], layout.decimal_comma)
            if name
            else np.full(len(table), np.nan)
            for name in triple
        ]
        given = [np.abs(column) < 1e9 for column in values]
        here = (given[0] | given[1] | given[2]) & eligible & ~taken
        taken |= here
        found.set_aside["samples that are hidden or have no time"] += int((here & ~usable).sum())
        if (here & usable).any():
            for axis in range(3):
                records["xyz"][:, axis] = np.where(given[axis], values[axis], np.nan)
            unit = layout.units[next(filter(None, triple))]
            found.samples.append((unit, in_hour_order(records[here & usable])))
    return taken
