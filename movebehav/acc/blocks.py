"""Bursts of one length and rate, side by side, as the kernels and the FFT want them."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from movebehav.acc.bursts import Bursts, require_bursts
from movebehav.compiled import kernel

# Few enough samples that a block and what is made from it stay in the processor's cache.
_BLOCK_SAMPLES = 2**16


def by_block(
    bursts: Bursts,
    function: Callable[[np.ndarray, float], np.ndarray],
    width: int,
    dtype: type = np.float64,
) -> np.ndarray:
    """A row of `width` values for each burst, from `function(signals, rate_hz)` on each block.

    `signals` is (bursts, 4, samples): x, y, z and their norm, with an absent axis as 0.
    """
    require_bursts(bursts)
    values: np.ndarray = np.empty((len(bursts), width), dtype)
    lengths, rates = bursts.lengths, bursts.table["rate_hz"].to_numpy()
    kind = pd.factorize(rates)[0] * (lengths.max(initial=0) + 1) + lengths
    order = np.argsort(kind, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(kind[order])) + 1) if len(order) else []:
        length = int(lengths[group[0]])
        for rows in np.array_split(
            group, min(len(group), 1 + len(group) * length // _BLOCK_SAMPLES)
        ):
            signals = np.empty((len(rows), 4, length), np.float32)
            _gather(bursts.samples.reshape(-1), bursts.offsets[rows], signals)
            values[rows] = function(signals, float(rates[rows[0]]))
    return values


@kernel
def _gather(samples: np.ndarray, first: np.ndarray, signals: np.ndarray) -> None:
    n = signals.shape[2]
    for b in range(len(first)):
        burst = samples[3 * first[b] : 3 * (first[b] + n)]
        x, y, z, q = signals[b, 0], signals[b, 1], signals[b, 2], signals[b, 3]
        for t in range(n):
            at = np.uint64(3 * t)
            x[t], y[t], z[t] = burst[at], burst[at + np.uint64(1)], burst[at + np.uint64(2)]
        for axis in range(3):
            if burst[axis] != burst[axis]:
                for t in range(n):
                    signals[b, axis, t] = 0
        for t in range(n):
            q[t] = np.sqrt(x[t] * x[t] + y[t] * y[t] + z[t] * z[t])
