"""The default model's features: the paper's 38, and more on shape, rhythm and posture."""

from typing import Any

import numpy as np
import scipy.fft

from movebehav.acc import statistics
from movebehav.acc.statistics import CHANNELS, PAIRS
from movebehav.compiled import kernel

_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)
_STEP_QUANTILES = (0.25, 0.5, 0.75, 0.9, 1.0)
_LAGS = (2, 3, 5, 8)
_CROSS_LAGS = (1, 2, 4)
_BAND_EDGES = (0, 0.03, 0.06, 0.1, 0.16, 0.25, 0.36, 0.5)  # In cycles a sample.
_FLOOR = np.float32(0.01)  # In m/s², about a tag's resolution: added before taking logarithms.
_TINY = np.float32(1e-9)

# What the kernels give for each channel. The sizes are logged afterwards, all at once.
_SIZES = (
    "step_mean", "bend_mean", "smooth_sd", "rough_sd", "calmest_quarter", "busiest_quarter",
    "quarter_drift", *(f"band{band}" for band in range(1, len(_BAND_EDGES))),
)  # fmt: skip
_SHAPES = (
    "step_skewness", "crossings", "turns", "step_autocorrelation", *(f"lag{lag}" for lag in _LAGS),
    "peak_frequency", "peak_share", "centroid", "concentration",
)  # fmt: skip
_PER_CHANNEL = (
    *(f"log_{name}" for name in _SIZES),
    *(f"log_step_q{round(100 * share)}" for share in _STEP_QUANTILES),
    "log_iqr", "log_idr", "log_above_median", "log_below_median",
    *_SHAPES,
    *(f"q{round(100 * share)}" for share in _QUANTILES),
    "step_over_sd", "step_evenness", "burstiness",
)  # fmt: skip
_PER_PAIR = (*(f"lead{lag}" for lag in _CROSS_LAGS), "step_correlation", "sd_ratio", "step_ratio")
_OVERALL = (
    "gravity_x", "gravity_y", "gravity_z", "gravity_size", "roll", "pitch", "log_vedba",
    "log_along_gravity", "log_across_gravity", "along_over_across", "flatness", "volume",
)  # fmt: skip
_LOGGED = [k for k, name in enumerate(statistics.NAMES) if name.endswith(("_sd", "odba"))]
_SOFTENED = [
    k for k, name in enumerate(statistics.NAMES) if name.endswith(("ness", "osis", "trend"))
]
NAMES = (
    *(
        f"log_{name}"
        if k in _LOGGED or "circular" in name
        else f"asinh_{name}"
        if k in _SOFTENED
        else name
        for k, name in enumerate(statistics.NAMES)
    ),
    *(f"{channel}_{name}" for name in _PER_CHANNEL for channel in CHANNELS),
    *(f"{pair}_{name}" for name in _PER_PAIR for pair in PAIRS),
    *_OVERALL,
)


def extended_features(signals: np.ndarray, rate_hz: float) -> np.ndarray:
    """The features of a block, in the order of `NAMES`."""
    if signals.shape[2] < 6:
        signals = np.repeat(signals, 6, axis=2)
    m, _, n = signals.shape
    ordered = np.sort(signals)
    paper = statistics.paper_statistics(signals, rate_hz, ordered).T.astype(np.float32)
    mean, sd = paper[0:32:8], paper[1:32:8].copy()
    centred = signals - mean.T[..., None]
    steps = np.empty((m, 4, n - 1), np.float32)
    sizes, shapes = (np.empty((len(names), 4, m), np.float32) for names in (_SIZES, _SHAPES))
    _in_time(centred, steps, sizes, shapes)
    spectrum = scipy.fft.rfft(centred).view(np.float32)
    edges = (np.array(_BAND_EDGES) * n + 1e-9).astype(np.int64)
    _in_frequency(
        spectrum,
        n,
        edges,
        sizes[_SIZES.index("band1") :],
        shapes[_SHAPES.index("peak_frequency") :],
    )
    gravity_size = np.sqrt((mean[:3] ** 2).sum(axis=0))
    gravity = np.ascontiguousarray(mean[:3] / (gravity_size + _TINY))
    pairs, overall = (
        np.empty((len(_CROSS_LAGS) + 1, 3, m), np.float32),
        np.empty((3, m), np.float32),
    )
    _between_axes(centred, gravity, pairs, overall)

    steps.sort()
    low, lower, median, upper, high = levels = _quantiles(ordered, _QUANTILES)
    spreads = [upper - lower, high - low, paper[4:32:8] - median, median - paper[5:32:8]]
    logs = _log(np.concatenate([sizes, _quantiles(steps, _STEP_QUANTILES), spreads]))
    of = dict(zip(_PER_CHANNEL, logs, strict=False))
    log_sd, log_step, log_overall = _log(sd), of["log_step_mean"], _log(overall)
    ratios = [
        log_step - log_sd,
        of["log_step_q50"] - log_step,
        of["log_busiest_quarter"] - of["log_calmest_quarter"],
    ]
    first, second = [0, 0, 1], [1, 2, 2]
    invariants = _shape_of_scatter(sd[:3], paper[32:35])
    paper[_LOGGED] = _log(paper[_LOGGED])
    paper[_SOFTENED] = np.arcsinh(paper[_SOFTENED])
    paper[36:] = np.log(paper[36:] + np.float32(1e-6))
    roll, pitch = (np.arctan2(gravity[k], np.hypot(gravity[1 - k], gravity[2])) for k in (0, 1))
    parts: list[Any] = [
        paper, logs, shapes, levels, ratios,
        pairs, log_sd[first] - log_sd[second], log_step[first] - log_step[second],
        gravity, gravity_size, roll, pitch,
        log_overall, log_overall[1] - log_overall[2], invariants,
    ]  # fmt: skip
    return np.concatenate([np.reshape(part, (-1, m)) for part in parts]).T


def _log(sizes: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(sizes, 0) + _FLOOR)


def _quantiles(ordered: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    """(quantile, channel, burst) of sorted signals, each the mean of the two nearest samples."""
    places = np.array(shares) * (ordered.shape[2] - 1)
    return (ordered.T[np.floor(places).astype(int)] + ordered.T[np.ceil(places).astype(int)]) / 2


def _shape_of_scatter(sd: np.ndarray, correlation: np.ndarray) -> list[np.ndarray]:
    """Whether the samples lie along a line, in a plane or in a ball, however the tag is turned.

    These are the covariance's second and third invariants over its first, which say what the
    ratios of its eigenvalues do.
    """
    x, y, z = (sd + _FLOOR) ** 2
    xy, xz, yz = correlation
    trace = x + y + z
    areas = x * y * (1 - xy**2) + x * z * (1 - xz**2) + y * z * (1 - yz**2)
    volume = x * y * z * (1 + 2 * xy * xz * yz - xy**2 - xz**2 - yz**2)
    return [_log(np.sqrt(np.abs(areas)) / trace), _log(np.cbrt(np.abs(volume)) / trace)]


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    """The sum of products over the length of `b`."""
    total = np.float32(0)
    for t in range(len(b)):
        total += a[t] * b[t]
    return total


@kernel
def _in_time(centred: np.ndarray, steps: np.ndarray, sizes: np.ndarray, shapes: np.ndarray) -> None:
    n, zero = centred.shape[2], np.float32(0)
    for b in range(len(centred)):
        for c in range(4):
            v, size = centred[b, c], steps[b, c]
            v1, v2, v3, v4 = v[1:], v[2:], v[3:], v[4:]
            power = v[n - 1] * v[n - 1] + _TINY
            step1 = step2 = step3 = crossings = zero
            for t in range(n - 1):
                d = v1[t] - v[t]
                size[t] = abs(d)
                step1, step2, step3 = step1 + abs(d), step2 + d * d, step3 + d * d * d
                power, crossings = power + v[t] * v[t], crossings + np.float32(v[t] * v1[t] < 0)
            bend = turns = follow = smooth = rough = zero
            for t in range(n - 4):
                into, out = v2[t] - v1[t], v3[t] - v2[t]
                bend, follow = bend + abs(out - into), follow + into * out
                turns += np.float32(into * out < 0)
                level = (v[t] + v1[t] + v2[t] + v3[t] + v4[t]) * np.float32(0.2)
                smooth, rough = smooth + level * level, rough + (v2[t] - level) * (v2[t] - level)
            calmest, busiest, drift = np.float32(np.inf), zero, zero
            for quarter in range(4):
                low, high = (
                    np.uint64(quarter * (n - 1) // 4),
                    np.uint64((quarter + 1) * (n - 1) // 4),
                )
                activity = offset = zero
                for t in range(low, high):
                    activity, offset = activity + size[t], offset + v[t]
                each = np.float32(1) / np.float32(high - low)
                calmest, busiest = min(calmest, activity * each), max(busiest, activity * each)
                drift += offset * offset * each * each
            sizes[0, c, b], sizes[1, c, b] = step1 / (n - 1), bend / (n - 4)
            sizes[2, c, b], sizes[3, c, b] = np.sqrt(smooth / (n - 4)), np.sqrt(rough / (n - 4))
            sizes[4, c, b], sizes[5, c, b], sizes[6, c, b] = calmest, busiest, np.sqrt(drift / 4)
            shapes[0, c, b] = step3 / (step2 * np.sqrt(step2 / (n - 1)) + _TINY)
            shapes[1, c, b], shapes[2, c, b] = crossings / (n - 1), turns / (n - 4)
            shapes[3, c, b] = follow / (step2 + _TINY)
            for k in range(len(_LAGS)):
                shapes[4 + k, c, b] = _dot(v, v[_LAGS[k] :]) / power


@kernel
def _in_frequency(
    spectrum: np.ndarray, n: int, edges: np.ndarray, bands: np.ndarray, shapes: np.ndarray
) -> None:
    """`spectrum` has each frequency's real and imaginary part in turn."""
    for b in range(len(spectrum)):
        for c in range(4):
            parts = spectrum[b, c]
            total, peak, moment, squares, peak_at = (
                _TINY,
                np.float32(0),
                np.float32(0),
                np.float32(0),
                0,
            )
            for band in range(len(edges) - 1):
                within = np.float32(0)
                for k in range(edges[band] + 1, edges[band + 1] + 1):
                    power = parts[np.uint64(2 * k)] ** 2 + parts[np.uint64(2 * k + 1)] ** 2
                    within, moment, squares = (
                        within + power,
                        moment + np.float32(k) * power,
                        squares + power * power,
                    )
                    peak_at = k if power > peak else peak_at
                    peak = max(peak, power)
                bands[band, c, b] = np.sqrt(within) / np.float32(n)
                total += within
            shapes[0, c, b], shapes[1, c, b] = peak_at / n, peak / total
            shapes[2, c, b], shapes[3, c, b] = (
                moment / (total * n),
                total * total / ((squares + _TINY) * n),
            )


@kernel
def _between_axes(
    centred: np.ndarray, gravity: np.ndarray, pairs: np.ndarray, overall: np.ndarray
) -> None:
    n, zero = centred.shape[2], np.float32(0)
    for b in range(len(centred)):
        for pair in range(3):
            u, v = centred[b, pair // 2], centred[b, min(pair + 1, 2)]
            u1, v1 = u[1:], v[1:]
            uu = vv = du2 = dv2 = dudv = _TINY
            for t in range(n - 1):
                du, dv = u1[t] - u[t], v1[t] - v[t]
                uu, vv = uu + u[t] * u[t], vv + v[t] * v[t]
                du2, dv2, dudv = du2 + du * du, dv2 + dv * dv, dudv + du * dv
            for k in range(len(_CROSS_LAGS)):
                ahead_u, ahead_v = u[_CROSS_LAGS[k] :], v[_CROSS_LAGS[k] :]
                lead = zero
                for t in range(len(ahead_u)):
                    lead += ahead_u[t] * v[t] - u[t] * ahead_v[t]
                pairs[k, pair, b] = lead / np.sqrt(uu * vv)
            pairs[len(_CROSS_LAGS), pair, b] = (dudv - _TINY) / np.sqrt(du2 * dv2)
        x, y, z = centred[b, 0], centred[b, 1], centred[b, 2]
        gx, gy, gz = gravity[0, b], gravity[1, b], gravity[2, b]
        vedba = along = across = zero
        for t in range(n):
            squared, up = x[t] * x[t] + y[t] * y[t] + z[t] * z[t], x[t] * gx + y[t] * gy + z[t] * gz
            vedba, along = vedba + np.sqrt(squared), along + up * up
            across += np.sqrt(abs(squared - up * up))
        overall[0, b], overall[1, b], overall[2, b] = vedba / n, np.sqrt(along / n), across / n
