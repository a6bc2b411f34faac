"""The methods, worded from the run's settings and ready to adapt for a paper; and a glossary."""

from movebehav.record import Record
from movebehav.report.wording import km, percent
from movebehav.schema import TABLES

NATHAN = (
    "Nathan R, Spiegel O, Fortmann-Roe S, Harel R, Wikelski M, Getz WM (2012). Using tri-axial "
    "acceleration data to identify behavioral modes of free-ranging animals: general concepts "
    "and tools illustrated for griffon vultures. Journal of Experimental Biology 215: 986–996. "
    "doi:10.1242/jeb.058602"
)
BIDDER = (
    "Bidder OR et al. (2014). Love thy neighbour: automatic animal behavioural classification of "
    "acceleration data using the k-nearest neighbour algorithm. PLoS ONE 9: e88609. "
    "doi:10.1371/journal.pone.0088609"
)
_TERMS = {
    "Coverage": ("days", "coverage"),
    "Daily distance": ("days", "standard_distance_m"),
    "Difference": ("comparisons", "effect"),
    "Maximum displacement": ("days", "max_displacement_m"),
    "Flight mode": ("fixes", "flight_mode"),
    "Confidence": ("fixes", "probability"),
    "ODBA": ("fixes", "odba_m_s2"),
    "Total daily ODBA": ("days", "odba_total_m_s"),
    "Precision": ("classifier_scores", "precision"),
    "Recall": ("classifier_scores", "recall"),
    "V": ("comparisons", "statistic"),
}
_IDEAS = {
    "Burst": "A few seconds of acceleration samples, or a window of a continuous recording",
    "Commuting": "Days of a foray with sustained net movement from roost to roost",
    "Eating event": "A stop with eating seen more than once, or once with other signs",
    "Fix": "One position from the tag",
    "Foraging": "The other days of a foray, spent in one area",
    "Foray": "A journey with nights well beyond the routine reach; a migration is one too",
    "Gap": "A step so long that nothing is assumed about it; it is dashed on the map",
    "Range": "On the map, the areas that hold 50% and 95% of an animal's use, by kernel density",
    "Roost": "Where a day ends",
    "Site": "A place where roosts, or eating events, gather; larger rings have more visits",
    "Stop": "A stay on the ground; the map's layer has those between the roosts",
}


def glossary() -> list[tuple[str, str]]:
    meanings = {
        term: next(column.meaning for column in TABLES[table].columns if column.name == name)
        for term, (table, name) in _TERMS.items()
    }
    return sorted((meanings | _IDEAS).items())


def references(record: Record) -> list[str]:
    return [NATHAN, BIDDER] if "nearest neighbours" in (record.info.model or "") else [NATHAN]


def methods(record: Record) -> list[str]:
    return [" ".join(filter(None, part(record))) for part in (_tracks, _behaviour, _ecology)]


def _tracks(record: Record) -> list[str]:
    s, fixes = record.settings, record.tables["fixes"]
    clock = f"in the time zone {s.timezone}" if s.timezone else "local mean solar time"
    ground = (
        "a digital elevation model"
        if fixes["height_above_ground_m"].notna().any()
        else "nearby static fixes"
    )
    aloft = (
        f", and kept slower fixes in their flight while over {s.flight_height_m:g} m "
        f"above the ground, as given by {ground}"
    )
    return [
        f"We analysed the tracks with movebehav {record.info.versions.get('movebehav', '')}, "
        "following Nathan et al. (2012).",
        "We set aside failed, flagged and duplicate fixes, and those that implied over "
        f"{s.max_speed_m_s:g} m/s.",
        "Distances are geodesic on WGS84. Days began at "
        f"{int(s.day_start):02d}:{round(s.day_start % 1 * 60):02d} {clock}.",
        f"Steps longer than both {s.gap_s / 60:g} minutes and {s.gap_factor:g} usual intervals, "
        "or than a day, were gaps.",
        f"Daily distance was measured on tracks thinned to {s.standard_interval_s / 60:g} "
        f"minutes, and days with under {percent(s.min_coverage)} of the usual coverage were left "
        "out of the statistics.",
        f"We took fixes at {s.flight_speed_m_s:g} m/s or more for "
        f"flight{aloft * bool(fixes['height_m'].notna().any())}." * s.flying,
    ]


def _behaviour(record: Record) -> list[str]:
    s, info = record.settings, record.info
    if info.route == "gps":
        return ["No behaviours were classified."]
    rule = (
        "Bursts in flight were active if their spectrum along gravity had a narrow peak of over "
        f"{s.flapping_sd_m_s2:g} m/s² (SD) with over {percent(s.flapping_share)} of the power, "
        "and otherwise passive."
    )
    both_modes = {"active_flight", "passive_flight"} <= set(info.roles.values())
    return [
        "Each fix took the behaviour of the nearest acceleration burst within "
        f"{s.join_tolerance_s:g} s.",
        info.model
        or (
            f"On the ground, animals were moving above an ODBA of {s.moving_odba_m_s2:g} "
            "m/s², and otherwise resting."
        ),
        (
            "Flight behaviours were allowed only in flight, and others only outside it."
            if both_modes
            else rule
        )
        * s.flying,
        f"Behaviours with a probability under {s.min_probability:g} were unknown."
        * bool(s.min_probability and info.model),
        "Overall dynamic body acceleration (ODBA) is the sum over the axes of the absolute "
        f"deviation from a 5.4 s running mean; its daily total covers the {s.activity_hours:g} "
        "hours in the middle of the day.",
    ]


def _ecology(record: Record) -> list[str]:
    s, tables = record.settings, record.tables
    beyond = (
        f"over {km(s.foray_distance_m)} from home"
        if s.foray_distance_m
        else "beyond three times the animal's routine reach"
    )
    return [
        f"A stop was a static period within {km(s.stop_radius_m)} for more than "
        f"{s.stop_duration_s / 60:g} minutes.",
        (
            "It held an eating event if eating prevailed in more than one "
            f"{s.eating_slot_s / 60:g}-minute slot, or in one with two of running, or in one "
            "while another tagged animal ate there."
        )
        * bool(tables["stops"]["eating"].notna().any()),
        f"Forays had at least {s.foray_nights} nights {beyond}; their days of sustained net "
        "movement were commuting, and the others foraging."
        + " Phases or core ranges that we gave took the place of these."
        * record.info.own_phases,
        (
            f"We compared each phase with the same animal at home from {s.control_delay_days} "
            f"days after its return, and with another animal drawn at random (seed {s.seed}) from "
            "those at home on the same dates, by two-sided paired Wilcoxon tests with "
            "Bonferroni's correction for the two controls."
        )
        * bool(tables["comparisons"]["n"].sum()),
        "Periods were compared with their overall mean in a linear mixed model of each animal's "
        "period means, with a random intercept for the animal."
        * bool((tables["seasons"]["method"] == "mixed model").any()),
    ]
