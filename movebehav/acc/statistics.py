"""The 38 statistics of Nathan et al. 2012, ODBA among them."""

import numpy as np

from movebehav.compiled import kernel

CHANNELS = "xyzq"
PAIRS = ("xy", "xz", "yz")
_PER_CHANNEL = ("mean", "sd", "skewness", "kurtosis", "max", "min", "autocorrelation", "trend")
NAMES = (
    *(f"{channel}_{statistic}" for channel in CHANNELS for statistic in _PER_CHANNEL),
    *(f"{pair}_correlation" for pair in PAIRS),
    "odba",
    "inclination_circular_variance",
    "azimuth_circular_variance",
)
ODBA_WINDOW_S = 5.4
"""The paper's 18 samples at 3.33 Hz."""
STILL_VARIANCE = 1e-12
"""A channel that varies less is constant, and its shape and correlations are 0."""


def paper_statistics(
    signals: np.ndarray, rate_hz: float, ordered: np.ndarray | None = None
) -> np.ndarray:
    """The statistics of a block, in the order of `NAMES`. `ordered` is the block, sorted."""
    values = np.empty((len(signals), len(NAMES)))
    _statistics(signals, rate_hz, values)
    ordered = np.sort(signals) if ordered is None else ordered
    values[:, 4:32:8], values[:, 5:32:8] = ordered[..., -1], ordered[..., 0]
    values[:, NAMES.index("odba")] = odba(signals, rate_hz)
    return values


def odba(signals: np.ndarray, rate_hz: float) -> np.ndarray:
    """The mean over each burst of |x - x̄| + |y - ȳ| + |z - z̄|, where the bars are running means.

    The window is centred, and shrinks at the burst's ends. A burst no longer than the window
    takes its own mean.
    """
    n, window = signals.shape[2], max(round(ODBA_WINDOW_S * rate_hz), 2)
    behind, ahead = (n, n) if n <= window else (window // 2, window - window // 2)
    share = 1 / (np.minimum(np.arange(n) + ahead, n) - np.maximum(np.arange(n) - behind, 0))
    values = np.empty(len(signals))
    _odba(signals, behind, share, np.zeros((3, behind + n + ahead)), values)
    return values


@kernel
def _odba(
    signals: np.ndarray, behind: int, share: np.ndarray, sums: np.ndarray, out: np.ndarray
) -> None:
    n = signals.shape[2]
    width = sums.shape[1] - n
    for b in range(len(signals)):
        # sums[axis, behind + t] is the sum of the samples before t, level beyond both ends.
        x = y = z = 0.0
        for t in range(n + width - behind - 1):
            if t < n:
                x, y, z = x + signals[b, 0, t], y + signals[b, 1, t], z + signals[b, 2, t]
            at = np.uint64(behind + t + 1)
            sums[0, at], sums[1, at], sums[2, at] = x, y, z
        total = 0.0
        for axis in range(3):
            values, low, high = signals[b, axis], sums[axis], sums[axis, width:]
            for t in range(n):
                total += abs(values[t] - (high[t] - low[t]) * share[t])
        out[b] = total / n


@kernel
def _statistics(signals: np.ndarray, rate_hz: float, out: np.ndarray) -> None:
    n = signals.shape[2]
    middle, time_squares = (n - 1) / 2, max(n * (n * n - 1) / 12, 1e-9)
    for b in range(len(signals)):
        row = out[b]
        for channel in range(4):
            values = signals[b, channel]
            total = 0.0
            for t in range(n):
                total += values[t]
            mean = total / n
            second = third = fourth = slope = lagged = 0.0
            for t in range(n):
                d = values[t] - mean
                second, third, fourth = second + d * d, third + d * d * d, fourth + d * d * d * d
                slope += d * (np.int32(t) - middle)
            later = values[1:]
            for t in range(n - 1):
                lagged += (values[t] - mean) * (later[t] - mean)
            variance, at = second / n, 8 * channel
            varies = variance > STILL_VARIANCE
            row[at] = mean
            row[at + 1] = np.sqrt(second / (n - 1)) if varies else 0.0
            row[at + 2] = third / (second * np.sqrt(variance)) if varies else 0.0
            row[at + 3] = fourth / (second * variance) - 3 if varies else 0.0
            row[at + 6] = lagged / second if varies else 0.0
            row[at + 7] = slope / time_squares * rate_hz

        x, y, z = signals[b, 0], signals[b, 1], signals[b, 2]
        mean_x, mean_y, mean_z = row[0], row[8], row[16]
        xy = xz = yz = up = level = east = north = 0.0
        for t in range(n):
            dx, dy, dz = x[t] - mean_x, y[t] - mean_y, z[t] - mean_z
            xy, xz, yz = xy + dx * dy, xz + dx * dz, yz + dy * dz
            # The tiny shift gives a zero vector the angle 0, as atan2 does.
            forward = x[t] + 1e-60
            flat = np.sqrt(forward * forward + np.float64(y[t]) ** 2)
            norm = np.sqrt(flat * flat + np.float64(z[t]) ** 2)
            inverse = 1 / (flat * norm)
            up, level = up + z[t] * flat * inverse, level + flat * flat * inverse
            east, north = east + forward * norm * inverse, north + y[t] * norm * inverse
        for pair in range(3):
            spreads = row[9 if pair == 2 else 1] * row[9 if pair == 0 else 17] * (n - 1)
            row[32 + pair] = (
                (xy if pair == 0 else xz if pair == 1 else yz) / spreads if spreads > 0 else 0.0
            )
        row[36] = max(1 - np.sqrt(up * up + level * level) / n, 0.0)
        row[37] = max(1 - np.sqrt(east * east + north * north) / n, 0.0)
