"""Flapping without labels: a strong, rhythmic oscillation along gravity."""

import numpy as np
import pandas as pd
import scipy.fft

from movebehav.acc.blocks import by_block
from movebehav.acc.bursts import Bursts
from movebehav.acc.statistics import odba
from movebehav.compiled import kernel
from movebehav.settings import DEFAULTS, Settings

# At 3 Hz wingbeats still show, folded to a false frequency. It takes 8 Hz to measure one.
_LEAST_RATE_HZ, _LEAST_RATE_FOR_FREQUENCY_HZ = 3.0, 8.0
_LEAST_DURATION_S, _LEAST_SAMPLES = 0.75, 8
_SLOWEST_WINGBEAT_HZ = 1.5
_PEAK_HALF_WIDTH_HZ = 0.5

MEASURES = ("odba_m_s2", "peak_sd_m_s2", "peak_share", "wingbeat_hz", "mean_x", "mean_y", "mean_z")


def motion(bursts: Bursts) -> pd.DataFrame:
    """What can be measured of each burst without a model or a threshold: the `MEASURES`."""
    values = by_block(bursts, _measure, len(MEASURES), np.float32)
    values[~bursts.axes.all(axis=1), 1:4] = np.nan
    return pd.DataFrame(values, columns=MEASURES, copy=False)


def is_flapping(measures: pd.DataFrame, settings: Settings) -> pd.arrays.BooleanArray:
    strength, share = measures["peak_sd_m_s2"].to_numpy(), measures["peak_share"].to_numpy()
    flapping = (strength > settings.flapping_sd_m_s2) & (share > settings.flapping_share)
    return pd.arrays.BooleanArray(flapping, np.isnan(strength))


def wingbeats(bursts: Bursts, settings: Settings = DEFAULTS) -> pd.DataFrame:
    """`flapping` and `wingbeat_hz` for each burst, with no model.

    A burst is flapping if one narrow peak in the spectrum of its acceleration along gravity is
    both strong and dominant; strength alone would be fooled by a tag that flutters. `flapping` is
    null under 3 Hz, with fewer than three axes or under 0.75 s, and `wingbeat_hz` under 8 Hz.
    A wingbeat faster than half the sampling rate reads too low.

    >>> z = 9.8 + 6 * np.sin(2 * np.pi * 4 * np.arange(60) / 20)
    >>> wingbeats(Bursts.from_arrays([np.column_stack([0 * z, 0 * z, z])], rate_hz=20)).round(1)
       flapping  wingbeat_hz
    0      True          4.0
    """
    measures = motion(bursts)
    flapping = is_flapping(measures, settings)
    frequency = measures["wingbeat_hz"].astype(float).where(flapping.fillna(False))
    return pd.DataFrame({"flapping": flapping, "wingbeat_hz": frequency})


def _measure(signals: np.ndarray, rate_hz: float) -> np.ndarray:
    m, _, n = signals.shape
    values = np.full((m, len(MEASURES)), np.nan, np.float32)
    values[:, 0] = odba(signals, rate_hz)
    along = np.empty((m, n), np.float32)
    _along_gravity(signals, along, values)
    if rate_hz >= _LEAST_RATE_HZ and n >= max(_LEAST_SAMPLES, _LEAST_DURATION_S * rate_hz):
        resolves = rate_hz >= _LEAST_RATE_FOR_FREQUENCY_HZ
        bin_hz = rate_hz / n
        lowest = (
            max(int(np.ceil(_SLOWEST_WINGBEAT_HZ / bin_hz)), 1) if resolves else max(n // 20, 1)
        )
        half_width = max(round(min(_PEAK_HALF_WIDTH_HZ, rate_hz / 12) / bin_hz), 1)
        power = np.abs(scipy.fft.rfft(along)) ** 2 * np.float32(2 / n**2)
        _peaks(power, lowest, half_width, values)
        values[:, 3] *= bin_hz if resolves else np.nan
    return values


@kernel
def _along_gravity(signals: np.ndarray, along: np.ndarray, out: np.ndarray) -> None:
    n = signals.shape[2]
    for b in range(len(signals)):
        x, y, z, target = signals[b, 0], signals[b, 1], signals[b, 2], along[b]
        gx = gy = gz = np.float32(0)
        for t in range(n):
            gx, gy, gz = gx + x[t], gy + y[t], gz + z[t]
        gx, gy, gz = gx / np.float32(n), gy / np.float32(n), gz / np.float32(n)
        out[b, 4], out[b, 5], out[b, 6] = gx, gy, gz
        size = np.sqrt(gx * gx + gy * gy + gz * gz) + np.float32(1e-9)
        gx, gy, gz = gx / size, gy / size, gz / size
        for t in range(n):
            target[t] = x[t] * gx + y[t] * gy + z[t] * gz - size


@kernel
def _peaks(power: np.ndarray, lowest: int, half_width: int, out: np.ndarray) -> None:
    """The highest peak's standard deviation, its share of the power, and its centre in bins."""
    n = power.shape[1]
    for b in range(len(power)):
        row, total, top, highest = power[b], 1e-12, min(lowest, n - 1), np.float32(0)
        for k in range(1, n):
            total += row[k]
            higher = k >= lowest and row[k] > highest
            top, highest = k if higher else top, row[k] if higher else highest
        peak = moment = 0.0
        for k in range(max(top - half_width, 1), min(top + half_width + 1, n)):
            peak, moment = peak + row[k], moment + k * row[k]
        out[b, 1], out[b, 2], out[b, 3] = np.sqrt(peak), peak / total, moment / peak
