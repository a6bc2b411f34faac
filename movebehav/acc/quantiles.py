"""Quantiles of a block, by a sorting network: the same steps sort every lane."""

from typing import Any

import numpy as np

from movebehav import lanes
from movebehav.compiled import inlined, kernel
from movebehav.lanes import WIDTH, load, single, store


def quantiles(signals: np.ndarray, shares: tuple[float, ...], out: np.ndarray) -> None:
    """Fills `out[share, channel]`, each with the mean of the two nearest samples."""
    n = signals.shape[2]
    _quantiles(signals, np.array(shares) * (n - 1), lanes.empty(-(-n // 4) * 4 * WIDTH), out)


@kernel
def _quantiles(signals: np.ndarray, places: np.ndarray, work: np.ndarray, out: np.ndarray) -> None:
    n, beyond = signals.shape[2], single(np.inf)
    below, above = np.floor(places).astype(np.int64), np.ceil(places).astype(np.int64)
    for g in range(len(signals)):
        for channel in range(signals.shape[1]):
            for t in range(0, n, 4):
                a = load(signals, (g, channel, t))
                b = load(signals, (g, channel, t + 1)) if t + 1 < n else beyond
                c = load(signals, (g, channel, t + 2)) if t + 2 < n else beyond
                d = load(signals, (g, channel, t + 3)) if t + 3 < n else beyond
                (a, b), (c, d) = _ordered(a, b), _ordered(c, d)
                (a, c), (b, d) = _ordered(a, c), _ordered(b, d)
                b, c = _ordered(b, c)
                _store_four(work, t // 4, a, b, c, d)
            _sort_fours(work)
            for k in range(len(places)):
                both = load(work, (below[k] * WIDTH,)) + load(work, (above[k] * WIDTH,))
                store(out, (k, channel, g * WIDTH), both / 2)


@inlined
def _sort_fours(work: np.ndarray) -> None:
    """Batcher's merge exchange. Each pass takes the pairs i and i + d whose bit p is r.

    It sorts ordered fours as it would single values, if the lower four of each pair go first.
    """
    n, top = len(work) // (4 * WIDTH), 1
    while 2 * top < n:
        top *= 2
    p = top
    while p:
        q, d, r = 2 * top, p, 0
        while q > p:
            i = r
            while i + d < n:
                _merge(work, i, i + d)
                i = ((i | p) + 1) & ~p | r
            q //= 2
            d, r = q - p, p
        p //= 2


@inlined
def _merge(work: np.ndarray, first: int, second: int) -> None:
    i, j = 4 * WIDTH * first, 4 * WIDTH * second
    a, b = _ordered(load(work, (i,)), load(work, (j,)))
    c, d = _ordered(load(work, (i + WIDTH,)), load(work, (j + WIDTH,)))
    e, f = _ordered(load(work, (i + 2 * WIDTH,)), load(work, (j + 2 * WIDTH,)))
    g, h = _ordered(load(work, (i + 3 * WIDTH,)), load(work, (j + 3 * WIDTH,)))
    (b, e), (d, g) = _ordered(b, e), _ordered(d, g)
    (b, c), (d, e), (f, g) = _ordered(b, c), _ordered(d, e), _ordered(f, g)
    _store_four(work, first, a, b, c, d)
    _store_four(work, second, e, f, g, h)


@inlined
def _ordered(a: Any, b: Any) -> tuple[Any, Any]:
    return min(a, b), max(a, b)


@inlined
def _store_four(work: np.ndarray, place: int, a: Any, b: Any, c: Any, d: Any) -> None:
    for k, value in enumerate((a, b, c, d)):
        store(work, ((4 * place + k) * WIDTH,), value)
