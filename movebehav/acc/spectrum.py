"""The power spectrum of a block."""

from functools import lru_cache

import numpy as np

from movebehav import lanes
from movebehav.compiled import kernel
from movebehav.lanes import WIDTH, load, single, store

# Up to this length the plain sums, in lanes, take less time than an FFT.
_MOST_SUMMED = 160


def power_spectrum(signals: np.ndarray) -> np.ndarray:
    """|rfft|² along the samples."""
    groups, channels, n, _ = signals.shape
    if n > _MOST_SUMMED:
        import scipy.fft

        spectrum = scipy.fft.rfft(signals, axis=2)
        return np.ascontiguousarray(spectrum.real**2 + spectrum.imag**2)
    power = lanes.empty(groups, channels, n // 2 + 1, WIDTH)
    folded = lanes.empty(n // 2 + 1, 2, WIDTH)
    _sums(signals.reshape(-1, n, WIDTH), _waves(n), folded, power.reshape(-1, n // 2 + 1, WIDTH))
    return power


@lru_cache(64)
def _waves(n: int) -> np.ndarray:
    """Cosine and sine by sample and frequency, with a few frequencies to spare."""
    angle = 2 * np.pi / n * np.outer(np.arange(n // 2 + 1), np.arange(n // 2 + 4))
    return np.stack([np.cos(angle), np.sin(angle)], axis=2).astype(np.float32)


@kernel
def _sums(signals: np.ndarray, waves: np.ndarray, folded: np.ndarray, power: np.ndarray) -> None:
    """Samples t and n - t meet the same cosine and opposite sines, so they are folded together."""
    n, half = signals.shape[1], len(folded)
    for s in range(len(signals)):
        for t in range(half):
            early = load(signals, (s, t))
            late = load(signals, (s, n - t)) if 0 < t < n - t else single(0)
            store(folded, (t, 0), early + late)
            store(folded, (t, 1), early - late)
        # Four frequencies at a time, so that no sum waits for its own last step.
        for k in range(0, half, 4):
            c0 = c1 = c2 = c3 = s0 = s1 = s2 = s3 = single(0)
            for t in range(half):
                even, odd, wave = load(folded, (t, 0)), load(folded, (t, 1)), waves[t, k:]
                c0, s0 = c0 + even * wave[0, 0], s0 + odd * wave[0, 1]
                c1, s1 = c1 + even * wave[1, 0], s1 + odd * wave[1, 1]
                c2, s2 = c2 + even * wave[2, 0], s2 + odd * wave[2, 1]
                c3, s3 = c3 + even * wave[3, 0], s3 + odd * wave[3, 1]
            found = (c0 * c0 + s0 * s0, c1 * c1 + s1 * s1, c2 * c2 + s2 * s2, c3 * c3 + s3 * s3)
            for j in range(min(4, half - k)):
                store(power, (s, k + j), found[j])
