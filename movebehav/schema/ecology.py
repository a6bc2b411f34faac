"""The tables of days, places and forays."""

from movebehav.schema.declare import ANIMAL, DATE, DURATION, END, LAT, LON, START, Column, Table
from movebehav.schema.movement import DAY_MEASURES

_SITE_ID = Column("site_id", "integer", "The site's number")
FORAY_ID = Column("foray_id", "integer", "The foray's number")
PHASE = Column("phase", "text", "home, commuting or foraging")
LEG = Column("leg", "text", "outbound, away or return; foraging on the way is a stopover")
FIRST_DATE = Column("first_date", "date", "The first day")
LAST_DATE = Column("last_date", "date", "The last day")

DAYS = Table(
    "days",
    "animal and day; the animal's attributes follow",
    (
        *DAY_MEASURES,
        Column("left_roost", "boolean", "Whether the animal went 2 km from the day's first fix"),
        Column("departure", "time", "The first fix on the move, on a day that it left"),
        Column("arrival", "time", "The first static fix back near the night's roost"),
        Column("early_departure", "boolean", "Whether it was already flying at the first fix"),
        Column("late_arrival", "boolean", "Whether it was still flying at the last fix"),
        Column("n_stops", "integer", "Day stops, roosts not counted"),
        Column("n_eating_events", "integer", "Stops with an eating event, roosts too"),
        Column("home_distance_m", "number", "From the centre of home to where the day ends", "m"),
        PHASE,
        LEG,
        FORAY_ID,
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
        Column("site_id", "integer", "The feeding site of a meal, else the roost site of a roost"),
    ),
    "points",
)

ROOSTS = Table(
    "roosts",
    "animal and night",
    (
        ANIMAL,
        Column("date", "date", "The day that ends there"),
        Column("time", "time", "Time of that day's last fix"),
        LON,
        LAT,
        Column("overnight_shift_m", "number", "From that fix to the next day's first", "m"),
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
        Column("n_visits", "integer", "Nights spent there, or eating events"),
        Column("n_animals", "integer", "Animals that came"),
        Column("first_visit", "time", "Time of the first visit"),
        Column("last_visit", "time", "Time of the last visit"),
    ),
    "points",
)

RANGES = Table(
    "ranges",
    "animal, method and level",
    (
        ANIMAL,
        Column(
            "method", "text", "mcp (minimum convex polygon), kernel, or core (that forays leave)"
        ),
        Column("level", "integer", "Share of the fixes or of the use inside; null for core", "%"),
        Column("area_km2", "number", "Area", "km²"),
    ),
    "polygons",
)

FORAYS = Table(
    "forays",
    "long-range foray",
    (
        FORAY_ID,
        ANIMAL,
        START,
        END,
        FIRST_DATE,
        LAST_DATE,
        Column("n_days", "integer", "Days from the first to the last"),
        Column(
            "max_distance_m", "number", "Greatest distance of a fix from the centre of home", "m"
        ),
        Column("departed", "boolean", "Whether the track shows the animal leave home"),
        Column("returned", "boolean", "Whether the track shows it come back"),
    ),
    "lines",
)

PHASES = Table(
    "phases",
    "phase of a foray",
    (
        FORAY_ID,
        ANIMAL,
        PHASE,
        LEG,
        START,
        END,
        FIRST_DATE,
        LAST_DATE,
        Column("n_days", "integer", "Days from the first to the last"),
        Column("distance_m", "number", "Mean daily distance, over the well-covered days", "m"),
        Column("standard_distance_m", "number", "Mean daily standard distance", "m"),
        Column("n_eating_events", "number", "Mean eating events a day"),
        Column("odba_total_m_s", "number", "Mean total daily ODBA", "m/s"),
        Column("active_flight_share", "number", "Mean daily active share of flight"),
    ),
    "lines",
)
