"""Fewer fixes for the map, with the shape of the tracks kept."""

import numpy as np


def thin(
    x: np.ndarray, y: np.ndarray, seconds: np.ndarray, fixed: np.ndarray, budget: int
) -> np.ndarray:
    """The rows to keep: those that are `fixed`, and within the budget those that matter most.

    A fix matters by how far it lies from where its neighbours would put it at that time, so turns,
    take-offs and landings outlast straight flight and rest. Each pass judges every other fix, so
    that two neighbours never go on each other's word.
    """
    rows, odd = np.arange(len(x)), 1
    while len(rows) > budget and not fixed[rows[1:-1]].all():
        places = np.arange(1 + odd, len(rows) - 1, 2)
        places, odd = places[~fixed[rows[places]]], 1 - odd
        before, here, after = rows[places - 1], rows[places], rows[places + 1]
        span = seconds[after] - seconds[before]
        share = (seconds[here] - seconds[before]) / span
        off = np.hypot(*(v[here] - v[before] - share * (v[after] - v[before]) for v in (x, y)))
        count = min(len(rows) - budget, (len(places) + 1) // 2)
        if count:
            rows = np.delete(
                rows, places[np.argpartition((off + 1e-4) * np.sqrt(span), count - 1)[:count]]
            )
    return rows
