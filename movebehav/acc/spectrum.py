"""The power spectrum of a block."""

from functools import lru_cache
from typing import Any

import numpy as np

from movebehav import lanes
from movebehav.compiled import inlined, kernel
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
    """By four frequencies and by sample, their four cosines and then their four sines."""
    fours = np.arange(0, n // (2 if n % 2 else 4) + 1, 4)
    angle = 2 * np.pi / n * np.arange(n // 2 + 1)[:, None] * (fours[:, None, None] + np.arange(4))
    return np.concatenate([np.cos(angle), np.sin(angle)], axis=2).astype(np.float32)


@kernel
def _sums(signals: np.ndarray, waves: np.ndarray, folded: np.ndarray, power: np.ndarray) -> None:
    """Samples t and n - t meet the same cosine and opposite sines, so they are folded together.

    Where n is even, the frequencies k and n/2 - k differ only in the sign of the odd samples' part.
    """
    n, half = signals.shape[1], len(folded)
    for s in range(len(signals)):
        for t in range(half):
            early = load(signals, (s, t))
            late = load(signals, (s, n - t)) if 0 < t < n - t else single(0)
            store(folded, (t, 0), early + late)
            store(folded, (t, 1), early - late)
        for four in range(len(waves)):
            even, odd = _every_other(folded, waves[four], 0), _every_other(folded, waves[four], 1)
            for j in range(4):
                k = 4 * four + j
                if k < half:
                    store(power, (s, k), _squared(even[j] + odd[j], even[j + 4] + odd[j + 4]))
                if k < half - 1 - k and n % 2 == 0:
                    mirrored = _squared(even[j] - odd[j], even[j + 4] - odd[j + 4])
                    store(power, (s, half - 1 - k), mirrored)


@inlined
def _every_other(folded: np.ndarray, waves: np.ndarray, first: int) -> tuple[Any, ...]:
    """Eight sums at a time, so that none waits for its own last step."""
    c0 = c1 = c2 = c3 = s0 = s1 = s2 = s3 = single(0)
    for pair in range((len(folded) + 1 - first) // 2):
        t = np.uint64(2 * pair + first)
        both, apart = load(folded, (t, 0)), load(folded, (t, 1))
        c0, s0 = c0 + both * waves[t, 0], s0 + apart * waves[t, 4]
        c1, s1 = c1 + both * waves[t, 1], s1 + apart * waves[t, 5]
        c2, s2 = c2 + both * waves[t, 2], s2 + apart * waves[t, 6]
        c3, s3 = c3 + both * waves[t, 3], s3 + apart * waves[t, 7]
    return c0, c1, c2, c3, s0, s1, s2, s3


@inlined
def _squared(real: Any, imaginary: Any) -> Any:
    return real * real + imaginary * imaginary
