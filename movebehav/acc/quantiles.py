"""Quantiles of a block, by a sorting network: the same steps sort every lane."""

import numpy as np

from movebehav import lanes
from movebehav.compiled import kernel
from movebehav.lanes import WIDTH, load, store


def quantiles(signals: np.ndarray, shares: tuple[float, ...], out: np.ndarray) -> None:
    """Fills `out[share, channel]`, each with the mean of the two nearest samples."""
    n = signals.shape[2]
    _quantiles(signals, np.array(shares) * (n - 1), lanes.empty(n, WIDTH), out)


@kernel
def _quantiles(signals: np.ndarray, places: np.ndarray, work: np.ndarray, out: np.ndarray) -> None:
    for g in range(len(signals)):
        for c in range(signals.shape[1]):
            for t in range(len(work)):
                store(work, (t,), load(signals, (g, c, t)))
            _sort(work)
            for k in range(len(places)):
                below, above = int(np.floor(places[k])), int(np.ceil(places[k]))
                store(out, (k, c, g * WIDTH), (load(work, (below,)) + load(work, (above,))) / 2)


@kernel
def _sort(work: np.ndarray) -> None:
    """Batcher's merge exchange. Each pass orders the pairs i and i + d whose bit p is r."""
    n, top = len(work), 1
    while 2 * top < n:
        top *= 2
    p = top
    while p:
        q, d, r = 2 * top, p, 0
        while q > p:
            i = r
            while i + d < n:
                a, b = load(work, (i,)), load(work, (i + d,))
                store(work, (i,), min(a, b))
                store(work, (i + d,), max(a, b))
                i = ((i | p) + 1) & ~p | r
            q //= 2
            d, r = q - p, p
        p //= 2
