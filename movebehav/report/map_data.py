"""All that the map's script needs, as JSON with the long columns packed."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from movebehav import palette
from movebehav.record import Record
from movebehav.report.outline import outline, pack_rings
from movebehav.report.packing import pack
from movebehav.report.thinning import thin
from movebehav.timeline import animal_rows, run_starts, to_seconds

_DEGREES = 1e-5  # About a metre.
TILES = {
    "topographic": {
        "url": "https://{s}.tile.opentopomap.org/{z}/{x}/{y}.png",
        "credit": "© OpenStreetMap contributors, SRTM; style © OpenTopoMap (CC-BY-SA)",
        "zoom": 17,
    },
    "satellite": {
        "url": "https://server.arcgisonline.com/ArcGIS/rest/services/World_Imagery/MapServer/tile/{z}/{y}/{x}",
        "credit": "Imagery © Esri, Maxar, Earthstar Geographics",
        "zoom": 18,
    },
}


def map_data(record: Record) -> dict[str, Any]:
    tables, settings = record.tables, record.settings
    fixes, days = tables["fixes"], tables["days"]
    animals = pd.Index(list(animal_rows(fixes)))
    behaviours = palette.behaviour_colours(record.behaviours, settings)
    middle = _middle_meridian(fixes["lon"].to_numpy())

    def near(lon: Any) -> np.ndarray:
        """Longitudes on the side of 180° where the study is."""
        lon = np.asarray(lon, dtype=float)
        return lon - 360 * np.rint((lon - middle) / 360)

    def places(table: pd.DataFrame, **more: tuple[Any, float]) -> dict[str, Any]:
        return pack(
            {"lon": (near(table["lon"]), _DEGREES), "lat": (table["lat"], _DEGREES), **more},
            trending=("start",),
        )

    lon, lat, seconds = near(fixes["lon"]), fixes["lat"].to_numpy(), to_seconds(fixes["time"])
    first = np.cumsum(days["n_fixes"].to_numpy(int)) - days["n_fixes"].to_numpy(int)
    apart = run_starts(fixes["animal"]) | (np.abs(np.diff(lon, prepend=0)) > 180)
    broken = np.where(
        apart, 2, fixes["after_gap"].to_numpy(int)
    )  # 1 is a gap, and 2 no step at all.
    rows: Any = slice(None)
    if len(fixes) > settings.map_fixes:
        fixed = broken > 0
        fixed[first] = True
        rows = thin(
            lon * np.cos(np.radians(np.median(lat))),
            lat,
            seconds,
            fixed | np.roll(fixed, -1),
            settings.map_fixes,
        )
        first = np.searchsorted(rows, first)
    flying = fixes["in_flight"].to_numpy(bool, na_value=False)
    mode = np.where(flying, _codes(fixes["flight_mode"], list(palette.FLIGHT_MODES)) % 3, 3)
    columns = {
        "time": (seconds, 1), "lon": (lon, _DEGREES), "lat": (lat, _DEGREES), "height": (fixes["height_m"], 1),
        "speed": (fixes["speed_m_s"], 0.1), "odba": (fixes["odba_m_s2"], 0.1), "probability": (fixes["probability"], 0.01),
        "behaviour": (_codes(fixes["behaviour"], list(behaviours)), 1), "mode": (mode, 1), "broken": (broken, 1),
    }  # fmt: skip
    shown = pack(
        {name: (np.asarray(values)[rows], step) for name, (values, step) in columns.items()},
        trending=("time", "lon", "lat"),
    )
    stops, roosts, sites = tables["stops"], tables["roosts"], tables["sites"]
    stops = stops[(stops["kind"] == "day_stop") | stops["eating"].fillna(False)]
    bounds = [float(lon.min()), float(lat.min()), float(lon.max()), float(lat.max())]
    return {
        "animals": _legend(palette.animal_colours(tables["animals"]["animal"]), animals),
        "behaviours": _legend(behaviours),
        "modes": _legend({f"{name} flight": colour for name, colour in palette.FLIGHT_MODES.items()} | {"in flight": palette.SKY, "not in flight": palette.SLATE}),
        "phases": _legend(palette.PHASES),
        "colours": palette.PLACES | {"none": palette.GREY, "ink": palette.INK},
        "colourBy": "behaviour" if behaviours else "phase" if len(tables["forays"]) and len(animals) == 1 else "animal" if len(animals) > 1 else "mode",
        "timezone": settings.timezone or "UTC",
        "tiles": TILES | ({"custom": {"url": settings.tiles, "credit": "", "zoom": 19}} if settings.tiles not in (None, *TILES) else {}),
        "tilesAtStart": settings.tiles if settings.tiles in (None, *TILES) else "custom",
        "totalFixes": len(fixes),
        "bounds": bounds,
        "outline": outline(*bounds),
        "fixes": shown,
        "days": pack(
            {
                "animal": (_codes(days["animal"], animals), 1), "date": (to_seconds(days["date"]), 86_400), "first": (first, 1),
                "phase": (_codes(days["phase"], list(palette.PHASES)), 1), "distance": (days["distance_m"], 10),
                "reach": (days["max_displacement_m"], 10), "flight": (days["flight_s"], 60),
            },
            trending=("date", "first"),
        ),
        "stops": places(
            stops, animal=(_codes(stops["animal"], animals), 1), start=(to_seconds(stops["start"]), 1), duration=(stops["duration_s"], 1),
            rule=(stops["eating_rule"].to_numpy(float, na_value=0), 1),
        ),
        "roosts": places(roosts, animal=(_codes(roosts["animal"], animals), 1), start=(to_seconds(roosts["time"]), 1)),
        "sites": places(
            sites, feeding=(sites["kind"] == "feeding", 1), visits=(sites["n_visits"], 1), visitors=(sites["n_animals"], 1),
            start=(to_seconds(sites["first_visit"]), 1), duration=(to_seconds(sites["last_visit"]) - to_seconds(sites["first_visit"]), 1),
        ),
        "ranges": _ranges(tables["ranges"], animals, near),
    }  # fmt: skip


def _codes(values: pd.Series, names: Any) -> np.ndarray:
    """Each value's position among the names, or -1."""
    codes, distinct = pd.factorize(values)
    return np.append(pd.Index(names).get_indexer(distinct), -1)[codes]


def _legend(colours: dict[str, str], names: Any = None) -> list[dict[str, str]]:
    return [
        {"name": name, "colour": colours[name]} for name in (colours if names is None else names)
    ]


def _middle_meridian(lon: np.ndarray) -> float:
    """The longitude opposite the middle of the widest stretch without a fix."""
    used = np.flatnonzero(np.bincount((lon + 180).astype(int))) - 180
    empty = np.diff(used, append=used[0] + 360)
    return float((used[np.argmax(empty)] + empty.max() / 2) % 360 - 180)


def _ranges(ranges: pd.DataFrame, animals: pd.Index, near: Any) -> dict[str, Any]:
    kernels = ranges[ranges["method"] == "kernel"]
    polygons, row = shapely.get_parts(kernels["geometry"].to_numpy(object), return_index=True)
    polygons = shapely.transform(
        shapely.simplify(polygons, np.sqrt(shapely.area(polygons)) / 300),
        lambda xy: np.column_stack([near(xy[:, 0]), xy[:, 1]]),
    )
    points, owner = pack_rings(polygons)
    return {
        "points": points,
        "range": row[owner].tolist(),
        "animal": _codes(kernels["animal"], animals).tolist(),
    }
