"""Every table of results, declared once: its columns, their types, units and meanings."""

from movebehav.schema import behaviour, ecology, movement, statistics
from movebehav.schema.declare import Table

TABLES: dict[str, Table] = {
    table.name: table
    for table in (
        movement.ANIMALS,
        movement.FIXES,
        movement.REJECTED,
        movement.BURSTS,
        movement.FLIGHTS,
        ecology.DAYS,
        ecology.STOPS,
        ecology.ROOSTS,
        ecology.SITES,
        ecology.RANGES,
        ecology.FORAYS,
        ecology.PHASES,
        statistics.PAIRS,
        statistics.COMPARISONS,
        statistics.SEASONS,
        behaviour.TIME_BUDGETS,
        behaviour.CLASSIFIER_SCORES,
        behaviour.CONFUSION,
    )
}
