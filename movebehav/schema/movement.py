"""The tables of fixes, bursts and flights."""

from movebehav.schema.declare import ANIMAL, DATE, LAT, LON, Column, Table

_BEHAVIOUR = (
    Column("behaviour", "text", "What the animal was doing, from acceleration and the flight gate"),
    Column("probability", "number", "The model's probability for that behaviour"),
    Column("odba_m_s2", "number", "Overall dynamic body acceleration (ODBA) of the burst", "m/s²"),
)
_FLIGHT = (
    Column("in_flight", "boolean", "Whether GPS speed and height say that the animal was flying"),
    Column("flight_mode", "text", "In flight: active (flapping) or passive (soaring, gliding)"),
    Column("flight_id", "integer", "The flight that it belongs to"),
)

ANIMALS = Table(
    "animals",
    "animal; its attributes from the reference data follow",
    (
        ANIMAL,
        Column("n_fixes", "integer", "Fixes kept"),
        Column("n_rejected", "integer", "GPS rows set aside"),
        Column("n_bursts", "integer", "Acceleration bursts or windows"),
        Column("first_fix", "time", "Time of the first kept fix"),
        Column("last_fix", "time", "Time of the last kept fix"),
        Column("fix_interval_s", "number", "Median time between fixes", "s"),
        Column("n_gaps", "integer", "Steps so long that no time is credited to them"),
    ),
)

FIXES = Table(
    "fixes",
    "kept fix; the user's own columns follow",
    (
        ANIMAL,
        Column("time", "time", "Time of the fix"),
        DATE,
        LON,
        LAT,
        Column("height_m", "number", "Height as the tag gave it, unless impossible", "m"),
        Column("height_above_ground_m", "number", "Height over the DEM, if one was given", "m"),
        Column("speed_m_s", "number", "The tag's ground speed, else that of the track", "m/s"),
        Column("speed_derived", "boolean", "Whether the speed is that of the track"),
        Column("step_m", "number", "Geodesic distance from the fix before", "m"),
        Column("after_gap", "boolean", "Whether the step from the fix before is a gap"),
        *_FLIGHT,
        *_BEHAVIOUR,
        Column("stop_id", "integer", "The stop that it belongs to"),
    ),
    "points",
)

REJECTED = Table(
    "rejected",
    "GPS row set aside",
    (
        ANIMAL,
        Column("time", "time", "Time of the row"),
        LON,
        LAT,
        Column("reason", "text", "Why the row was set aside"),
        Column("file", "text", "The file that holds the row"),
        Column("line", "integer", "The row's line in that file"),
    ),
)

BURSTS = Table(
    "bursts",
    "acceleration burst, or window of a continuous stream",
    (
        ANIMAL,
        Column("time", "time", "Time of the first sample"),
        DATE,
        Column("duration_s", "number", "Length of the burst", "s"),
        Column("weight_s", "number", "The time that the burst stands for", "s"),
        *_BEHAVIOUR,
        Column("wingbeat_hz", "number", "Wingbeat frequency, where the rate can show it", "Hz"),
        *_FLIGHT,
    ),
)

FLIGHTS = Table(
    "flights",
    "flight bout",
    (
        Column("flight_id", "integer", "The flight's number"),
        ANIMAL,
        Column("start", "time", "Take-off: halfway between the fix before and the first in flight"),
        Column("end", "time", "Landing: halfway between the last fix in flight and the next"),
        Column("duration_s", "number", "From take-off to landing", "s"),
        Column("n_fixes", "integer", "Fixes in flight"),
        Column("distance_m", "number", "Length of the path, from ground to ground", "m"),
        Column("max_height_m", "number", "Greatest height, as the tag gave it", "m"),
        Column("active_share", "number", "Share of the classified time that was active flight"),
        Column("flight_mode", "text", "Active if more than half of that time was, else passive"),
    ),
    "lines",
)

DAY_MEASURES = (
    ANIMAL,
    DATE,
    Column("n_fixes", "integer", "Fixes on the day"),
    Column("coverage", "number", "Share of the animal's usual tracking day that has data"),
    Column("distance_m", "number", "Sum of the day's steps; grows with the fix rate", "m"),
    Column(
        "standard_distance_m",
        "number",
        "Length of the path on the track thinned to 10 minutes",
        "m",
    ),
    Column("max_displacement_m", "number", "From the day's first fix to its farthest", "m"),
    Column("net_displacement_m", "number", "From the day's first fix to its last", "m"),
    Column("straightness", "number", "Maximum displacement over the path to it; 1 is straight"),
    Column("flight_s", "number", "Time in flight", "s"),
    Column("active_flight_share", "number", "Share of the classified flight time that was active"),
    Column("odba_m_s2", "number", "Mean ODBA of the day's bursts, weighted by time", "m/s²"),
    Column("odba_total_m_s", "number", "Mean ODBA around solar noon, times those 13 hours", "m/s"),
)
