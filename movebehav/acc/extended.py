"""The default model's features: the paper's 38, and more on shape, rhythm and posture."""

import numpy as np

from movebehav import lanes
from movebehav.acc import statistics
from movebehav.acc.blocks import per_burst
from movebehav.acc.quantiles import quantiles
from movebehav.acc.spectrum import power_spectrum
from movebehav.acc.statistics import CHANNELS, PAIRS
from movebehav.compiled import kernel
from movebehav.lanes import WIDTH, load, single, sqrt, store, where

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
_SECTIONS = np.cumsum([len(statistics.NAMES), 4 * len(_PER_CHANNEL), 3 * len(_PER_PAIR)])


def extended_features(signals: np.ndarray, rate_hz: float) -> np.ndarray:
    """The features of a block, in the order of `NAMES`."""
    if signals.shape[2] < 6:
        signals = np.repeat(signals, 6, axis=2)
    n, features = signals.shape[2], per_burst(signals, len(NAMES))
    paper, of_channels, of_pairs, overall = np.split(features, _SECTIONS)
    of_channels = of_channels.reshape(len(_PER_CHANNEL), len(CHANNELS), -1)
    of_pairs = of_pairs.reshape(len(_PER_PAIR), len(PAIRS), -1)

    def of(name: str) -> np.ndarray:
        return of_channels[_PER_CHANNEL.index(name)]

    def since(name: str) -> np.ndarray:
        return of_channels[_PER_CHANNEL.index(name) :]

    paper[:] = statistics.paper_statistics(signals, rate_hz)
    mean, sd = paper[0:32:8].copy(), paper[1:32:8].copy()
    centred, steps = lanes.empty(*signals.shape), lanes.empty(len(signals), 4, n - 1, WIDTH)
    _in_time(signals, mean, centred, steps, of_channels, since("step_skewness"))
    quantiles(steps, _STEP_QUANTILES, since("log_step_q25"))
    quantiles(signals, _QUANTILES, since("q10"))
    edges = (np.array(_BAND_EDGES) * n + 1e-9).astype(np.int64)
    _in_frequency(power_spectrum(centred), n, edges, since("log_band1"), since("peak_frequency"))
    of("log_iqr")[:], of("log_idr")[:] = of("q75") - of("q25"), of("q90") - of("q10")
    of("log_above_median")[:] = paper[4:32:8] - of("q50")
    of("log_below_median")[:] = of("q50") - paper[5:32:8]
    _take_log(of_channels[: _PER_CHANNEL.index("step_skewness")])

    overall[3] = np.sqrt((mean[:3] ** 2).sum(axis=0))
    overall[:3] = x, y, z = mean[:3] / (overall[3] + _TINY)
    overall[4:6] = np.arctan2(x, np.sqrt(y * y + z * z)), np.arctan2(y, np.sqrt(x * x + z * z))
    _between_axes(centred, overall[:3], of_pairs, overall[6:])
    overall[10:] = _shape_of_scatter(sd[:3], paper[32:35])
    _take_log(overall[6:9], overall[10:], sd)
    overall[9] = overall[7] - overall[8]

    log_sd, log_step = sd, of("log_step_mean")
    of("step_over_sd")[:] = log_step - log_sd
    of("step_evenness")[:] = of("log_step_q50") - log_step
    of("burstiness")[:] = of("log_busiest_quarter") - of("log_calmest_quarter")
    of_pairs[-2:] = [logs[[0, 0, 1]] - logs[[1, 2, 2]] for logs in (log_sd, log_step)]
    _take_log(*(paper[k] for k in _LOGGED))
    paper[_SOFTENED] = np.arcsinh(paper[_SOFTENED])
    paper[36:] = np.log(paper[36:] + np.float32(1e-6))
    return features


def _take_log(*sizes: np.ndarray) -> None:
    for values in sizes:
        values += _FLOOR
        np.log(values, out=values)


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
    return [np.sqrt(np.abs(areas)) / trace, np.cbrt(np.abs(volume)) / trace]


@kernel
def _in_time(
    signals: np.ndarray, mean: np.ndarray, centred: np.ndarray, steps: np.ndarray,
    sizes: np.ndarray, shapes: np.ndarray,
) -> None:  # fmt: skip
    """Fills `centred`, the size of each of its `steps`, and the first `_SIZES` and `_SHAPES`."""
    n = signals.shape[2]
    for g in range(len(signals)):
        at = g * WIDTH
        for c in range(4):
            v, level, power = centred[g, c], load(mean, (c, at)), single(_TINY)
            for t in range(n):
                here = load(signals, (g, c, t)) - level
                store(v, (t,), here)
                power += here * here
            step1 = step2 = step3 = crossings = busiest = drift = single(0)
            calmest = single(np.inf)
            for quarter in range(4):
                low, high = quarter * (n - 1) // 4, (quarter + 1) * (n - 1) // 4
                activity = offset = single(0)
                for t in range(low, high):
                    here, after = load(v, (t,)), load(v, (t + 1,))
                    d = after - here
                    store(steps, (g, c, t), abs(d))
                    activity, offset = activity + abs(d), offset + here
                    step2, step3 = step2 + d * d, step3 + d * d * d
                    crossings += where(here * after < 0, 1, 0)
                step1, activity = step1 + activity, activity / (high - low)
                calmest, busiest = min(calmest, activity), max(busiest, activity)
                drift += offset * offset / (high - low) ** 2
            bend = turns = follow = smooth = rough = single(0)
            for t in range(2, n - 2):
                before, here, after = load(v, (t - 1,)), load(v, (t,)), load(v, (t + 1,))
                into, out = here - before, after - here
                bend, follow = bend + abs(out - into), follow + into * out
                turns += where(into * out < 0, 1, 0)
                level = (load(v, (t - 2,)) + before + here + after + load(v, (t + 2,))) * 0.2
                smooth, rough = smooth + level * level, rough + (here - level) * (here - level)
            found = (
                step1 / (n - 1), bend / (n - 4), sqrt(smooth / (n - 4)), sqrt(rough / (n - 4)),
                calmest, busiest, sqrt(drift / 4),
            )  # fmt: skip
            for k in range(len(found)):
                store(sizes, (k, c, at), found[k])
            store(shapes, (0, c, at), step3 / (step2 * sqrt(step2 / (n - 1)) + _TINY))
            store(shapes, (1, c, at), crossings / (n - 1))
            store(shapes, (2, c, at), turns / (n - 4))
            store(shapes, (3, c, at), follow / (step2 + _TINY))
            for k in range(len(_LAGS)):
                lag, products = _LAGS[k], single(0)
                for t in range(n - lag):
                    products += load(v, (t,)) * load(v, (t + lag,))
                store(shapes, (4 + k, c, at), products / power)


@kernel
def _in_frequency(
    spectrum: np.ndarray, n: int, edges: np.ndarray, bands: np.ndarray, shapes: np.ndarray
) -> None:
    for g in range(len(spectrum)):
        at = g * WIDTH
        for c in range(4):
            total = single(_TINY)
            peak = peak_at = moment = squares = single(0)
            for band in range(len(edges) - 1):
                within = single(0)
                for k in range(edges[band] + 1, edges[band + 1] + 1):
                    power = load(spectrum, (g, c, k))
                    within, moment = within + power, moment + k * power
                    squares += power * power
                    peak_at, peak = where(power > peak, k, peak_at), max(peak, power)
                store(bands, (band, c, at), sqrt(within) / n)
                total += within
            store(shapes, (0, c, at), peak_at / n)
            store(shapes, (1, c, at), peak / total)
            store(shapes, (2, c, at), moment / (total * n))
            store(shapes, (3, c, at), total * total / ((squares + _TINY) * n))


@kernel
def _between_axes(
    centred: np.ndarray, gravity: np.ndarray, pairs: np.ndarray, overall: np.ndarray
) -> None:
    n = centred.shape[2]
    for g in range(len(centred)):
        at = g * WIDTH
        for pair in range(3):
            u, v = centred[g, pair // 2], centred[g, min(pair + 1, 2)]
            uu = vv = du2 = dv2 = single(_TINY)
            dudv = single(0)
            for t in range(n - 1):
                a, b = load(u, (t,)), load(v, (t,))
                du, dv = load(u, (t + 1,)) - a, load(v, (t + 1,)) - b
                uu, vv = uu + a * a, vv + b * b
                du2, dv2, dudv = du2 + du * du, dv2 + dv * dv, dudv + du * dv
            for k in range(len(_CROSS_LAGS)):
                lag, lead = _CROSS_LAGS[k], single(0)
                for t in range(n - lag):
                    lead += load(u, (t + lag,)) * load(v, (t,)) - load(u, (t,)) * load(
                        v, (t + lag,)
                    )
                store(pairs, (k, pair, at), lead / sqrt(uu * vv))
            store(pairs, (len(_CROSS_LAGS), pair, at), dudv / sqrt(du2 * dv2))
        vedba = along = across = single(0)
        for t in range(n):
            squared = up = single(0)
            for axis in range(3):
                value = load(centred, (g, axis, t))
                squared, up = squared + value * value, up + value * load(gravity, (axis, at))
            vedba, along = vedba + sqrt(squared), along + up * up
            across += sqrt(abs(squared - up * up))
        store(overall, (0, at), vedba / n)
        store(overall, (1, at), sqrt(along / n))
        store(overall, (2, at), across / n)
