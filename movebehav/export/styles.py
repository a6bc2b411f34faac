"""The default QGIS style of each layer, with its settings for the temporal controller."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, tostring

from movebehav import palette
from movebehav.record import Record

Symbol = tuple[str, str, dict[str, object]]
_SPAN = {"mode": "2", "startField": "start", "endField": "end"}
_TIMES = {
    "fixes": {"mode": "1", "startField": "time"},
    "roosts": {"mode": "1", "startField": "time", "fixedDuration": "12", "durationUnit": "h"},
    "days": {"mode": "1", "startField": "date", "fixedDuration": "1", "durationUnit": "d"},
    "sites": {"mode": "2", "startField": "first_visit", "endField": "last_visit"},
    **dict.fromkeys(("flights", "stops", "forays", "phases"), _SPAN),
}


def _rgba(colour: str, opacity: float = 1.0) -> str:
    return ",".join(map(str, [*bytes.fromhex(colour[1:]), round(255 * opacity)]))


def _marker(
    colour: str,
    size: float,
    shape: str = "circle",
    opacity: float = 1.0,
    edge: str | None = "#FFFFFF",
) -> Symbol:
    outline = (
        {"outline_color": _rgba(edge), "outline_width": 0.25} if edge else {"outline_style": "no"}
    )
    return (
        "marker",
        "SimpleMarker",
        {"name": shape, "color": _rgba(colour, opacity), "size": size, **outline},
    )


def _line(colour: str, width: float, opacity: float) -> Symbol:
    return (
        "line",
        "SimpleLine",
        {
            "line_color": _rgba(colour, opacity),
            "line_width": width,
            "joinstyle": "round",
            "capstyle": "round",
        },
    )


def _area(colour: str, opacity: float, dashes: str) -> Symbol:
    return (
        "fill",
        "SimpleFill",
        {
            "color": _rgba(colour, opacity),
            "outline_color": _rgba(colour, 0.45),
            "outline_width": 0.2,
            "outline_style": dashes,
        },
    )


def _symbols(layer: str, record: Record) -> tuple[str, Mapping[str, Symbol], Symbol]:
    """What a layer is classed by, the symbol of each class, and that of anything else."""
    places = palette.PLACES
    if layer == "fixes":
        by_animal = record.info.route == "gps"
        colours = (
            palette.animal_colours(record.tables["animals"]["animal"])
            if by_animal
            else palette.behaviour_colours(record.behaviours, record.settings)
        )
        dots = {
            name: _marker(colour, 1.1, opacity=0.8, edge=None) for name, colour in colours.items()
        }
        return "animal" if by_animal else "behaviour", dots, _marker(palette.GREY, 0.9, edge=None)
    lines = {
        "flights": ("flight_mode", palette.FLIGHT_MODES, 0.3, 0.6, palette.SKY),
        "days": ("phase", palette.PHASES, 0.15, 0.45, palette.GREY),
        "phases": (
            "phase",
            {name: colour for name, colour in palette.PHASES.items() if name != "home"},
            0.6,
            0.9,
            palette.GREY,
        ),
        "forays": ("", {}, 2.2, 0.45, places["forays"]),
    }
    if layer in lines:
        field, colours, width, opacity, other = lines[layer]
        return (
            field,
            {name: _line(colour, width, opacity) for name, colour in colours.items()},
            _line(other, width, opacity),
        )
    if layer == "stops":
        classes = {
            "eating event": _marker(places["eating"], 2.8, "diamond"),
            "day stop": _marker(places["stops"], 2.0),
        }
        return (
            "if(eating, 'eating event', if(kind = 'day_stop', 'day stop', ''))",
            classes,
            _marker(places["roosts"], 1.4, opacity=0.5),
        )
    if layer == "sites":
        rings = {
            kind: _marker(colour, 3, opacity=0.15, edge=colour)
            for kind, colour in (("roost", places["roosts"]), ("feeding", places["eating"]))
        }
        return "kind", rings, _marker(palette.GREY, 3)
    if layer == "ranges":
        areas = {
            "kernel": _area(places["ranges"], 0.025, "solid"),
            "mcp": _area(palette.SLATE, 0, "dash"),
            "core": _area(palette.INK, 0, "dot"),
        }
        return "method", areas, _area(palette.GREY, 0, "solid")
    return "", {}, _marker(places["roosts"], 2.6, "triangle")


def _options(parent: Element, values: Mapping[str, object], name: str | None = None) -> None:
    group = SubElement(parent, "Option", {"type": "Map"} | ({"name": name} if name else {}))
    for option, value in values.items():
        if isinstance(value, Mapping):
            _options(group, value, option)
        else:
            SubElement(group, "Option", name=option, type="QString", value=str(value))


def layer_style(layer: str, record: Record) -> str:
    """A layer's style as QML."""
    root = Element("qgis", version="3.22.0", styleCategories="Symbology|Temporal")
    if layer in _TIMES:
        SubElement(
            root,
            "temporal",
            {
                "enabled": "1",
                "fixedDuration": "0",
                "durationUnit": "min",
                "accumulate": "0",
                "limitMode": "0",
            }
            | _TIMES[layer],
        )
    field, classes, other = _symbols(layer, record)
    renderer = SubElement(
        root,
        "renderer-v2",
        {"type": "categorizedSymbol", "attr": field} if field else {"type": "singleSymbol"},
    )
    categories, symbols = SubElement(renderer, "categories"), SubElement(renderer, "symbols")
    for number, (value, (kind, painter, options)) in enumerate([*classes.items(), ("", other)]):
        label = value or {
            "stops": "at the roost",
            "flights": "mode not known",
            "fixes": "not classified",
        }.get(layer, "other")
        SubElement(
            categories, "category", value=value, label=label, symbol=str(number), render="true"
        )
        symbol = SubElement(symbols, "symbol", name=str(number), type=kind, alpha="1")
        paint = SubElement(symbol, "layer", {"class": painter, "enabled": "1"})
        _options(paint, options)
        if layer == "sites":
            size = {"active": "true", "type": 3, "expression": "min(1.5 + 0.6 * sqrt(n_visits), 9)"}
            _options(
                SubElement(paint, "data_defined_properties"),
                {"name": "", "properties": {"size": size}, "type": "collection"},
            )
    # XML cannot hold control characters, and one would cost the whole style.
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", "", tostring(root, encoding="unicode"))
