"""The tables of days, places, forays and their statistics."""

from movebehav.schema.declare import ANIMAL, DATE, DURATION, END, LAT, LON, START, Column, Table
from movebehav.schema.movement import DAY_MEASURES

_SITE_ID = Column("site_id", "integer", "The site's number")
_FORAY_ID = Column("foray_id", "integer", "The foray's number")
_PHASE = Column("phase", "text", "home, commuting or foraging")
_MEASURE = Column("measure", "text", "The column of days that is compared")
_CONTROL = Column("control", "text", "same_animal or other_animal")

DAYS = Table(
    "days",
    "animal and day; the animal's attributes follow",
    (
        *DAY_MEASURES,
        Column("left_roost", "boolean", "Whether the animal went 2 km from the day's first fix"),
        Column("departure", "time", "When it left the roost"),
        Column("arrival", "time", "When it reached the night's roost"),
        Column("n_stops", "integer", "Day stops"),
        Column("n_eating_events", "integer", "Stops with an eating event"),
        _PHASE,
    ),
    "lines",
)

STOPS = Table(
    "stops",
    "stop",
    (
        Column("stop_id", "integer", "The stop's number"),
        ANIMAL,
        DATE,
        START,
        END,
        DURATION,
        LON,
        LAT,
        Column("kind", "text", "morning_roost, day_stop, evening_roost or all_day"),
        Column("eating", "boolean", "Whether the stop holds an eating event"),
        Column("eating_rule", "integer", "The rule that found the event: 1, 2 or 3"),
        _SITE_ID,
    ),
    "points",
)

ROOSTS = Table(
    "roosts",
    "animal and night",
    (
        ANIMAL,
        DATE,
        LON,
        LAT,
        Column(
            "overnight_shift_m", "number", "From the day's last fix to the next day's first", "m"
        ),
        _SITE_ID,
    ),
    "points",
)

SITES = Table(
    "sites",
    "roost site or feeding site",
    (
        _SITE_ID,
        Column("kind", "text", "roost or feeding"),
        LON,
        LAT,
        Column("n_visits", "integer", "Nights spent, or eating events"),
        Column("n_animals", "integer", "Animals that came"),
        Column("first_visit", "time", "Start of the first visit"),
        Column("last_visit", "time", "Start of the last visit"),
    ),
    "points",
)

RANGES = Table(
    "ranges",
    "animal, method and level",
    (
        ANIMAL,
        Column("method", "text", "mcp, kernel or core"),
        Column("level", "integer", "Share of the use that the range holds", "%"),
        Column("area_km2", "number", "Area", "km²"),
    ),
    "polygons",
)

FORAYS = Table(
    "forays",
    "long-range foray",
    (
        _FORAY_ID,
        ANIMAL,
        START,
        END,
        Column("max_distance_m", "number", "Greatest distance from home", "m"),
        Column("returned", "boolean", "Whether the animal came home within the track"),
    ),
    "lines",
)

PHASES = Table(
    "phases",
    "phase of a foray",
    (
        _FORAY_ID,
        ANIMAL,
        _PHASE,
        Column("leg", "text", "outbound, away or return"),
        START,
        END,
        Column("n_days", "integer", "Days in the phase"),
    ),
    "lines",
)

PAIRS = Table(
    "pairs", "phase, control and measure", (_FORAY_ID, ANIMAL, _PHASE, _CONTROL, _MEASURE)
)

COMPARISONS = Table(
    "comparisons",
    "kind of phase, control and measure",
    (
        _PHASE,
        _CONTROL,
        _MEASURE,
        Column("n", "integer", "Pairs"),
        Column("statistic", "number", "Wilcoxon's V"),
        Column("p_value", "number", "Two-sided p"),
        Column("p_adjusted", "number", "The p after Bonferroni's correction"),
        Column("method", "text", "How p was computed"),
    ),
)

SEASONS = Table("seasons", "month or period, and measure", (_MEASURE,))
