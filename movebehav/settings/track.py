"""Settings for cleaning, days and flight."""

from dataclasses import dataclass

from movebehav.settings.declare import setting


@dataclass(frozen=True, kw_only=True)
class TrackSettings:
    """Tracks, days and flight."""

    timezone: str | None = setting(
        None, "Zone of civil days, such as Asia/Jerusalem. Unset, days follow local solar time"
    )
    day_start: float = setting(
        0.0, "Hour at which a day begins; 12 keeps a nocturnal animal's night whole", high=24
    )
    gap_s: float = setting(3600.0, "A step can be a gap only if it lasts longer than this")
    gap_factor: float = setting(3.0, "...and longer than this many of the animal's usual intervals")
    max_speed_m_s: float = setting(50.0, "Faster movement between fixes is impossible", low=0.1)
    position_error_m: float = setting(100.0, "A jump within this distance is noise, not a spike")
    min_height_m: float = setting(-500.0, "A lower height is blanked", low=-20_000)
    max_height_m: float = setting(12_000.0, "A greater height is blanked")
    flying: bool = setting(True, "False for animals that walk or swim: nothing is taken for flight")
    flight_speed_m_s: float = setting(4.0, "Slower than this is static")
    flight_height_m: float = setting(
        50.0, "A slow fix this far above the ground stays in its flight"
    )
    join_tolerance_s: float = setting(300.0, "A burst and a fix this close in time are joined")
    standard_interval_s: float = setting(
        600.0, "The track is thinned to this interval for standard_distance_m", low=1
    )
    activity_hours: float = setting(
        13.0, "Hours around solar noon over which total ODBA is summed", low=1, high=24
    )
    min_coverage: float = setting(0.7, "Days with less coverage stay out of the statistics", high=1)
