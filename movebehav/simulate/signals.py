"""Simulated acceleration of the paper's seven behaviours, with signals that overlap."""

from dataclasses import dataclass

import numpy as np

from movebehav.acc.bursts import GRAVITY_M_S2

RATE_HZ = 10 / 3
# For each behaviour: the body's pitch and its spread (degrees), the size of the irregular movement
# on x, y and z, and that of the rhythm along the body's vertical (m/s²), and its frequency (Hz).
_TRAITS = {
    "active_flight": (5, 5, 1.2, 1.3, 1.9, 5.2, 2.7),
    "eating": (-22, 8, 1.0, 1.5, 1.3, 0.5, 0.7),
    "lying": (10, 7, 0.09, 0.09, 0.11, 0.0, 1.0),
    "passive_flight": (3, 4, 0.45, 0.35, 1.0, 0.35, 0.12),
    "preening": (36, 11, 0.33, 0.3, 0.24, 0.1, 0.5),
    "running": (8, 13, 1.6, 1.6, 1.8, 1.3, 2.0),
    "standing": (42, 10, 0.13, 0.12, 0.12, 0.0, 1.0),
}
BEHAVIOURS = tuple(_TRAITS)


@dataclass(frozen=True)
class Tag:
    """Each tag sits at its own angle, and has its own offsets and sensitivities."""

    serial: int
    pitch_deg: float
    roll_deg: float
    offset: np.ndarray
    counts_per_g: np.ndarray

    @classmethod
    def draw(cls, rng: np.random.Generator, serial: int) -> "Tag":
        return cls(
            serial,
            rng.normal(0, 3),
            rng.normal(0, 3),
            rng.normal(2048, 12, 3).round(1),
            rng.normal(512, 10, 3).round(1),
        )

    def record(self, rng: np.random.Generator, behaviour: np.ndarray, n_samples: int) -> np.ndarray:
        """Raw counts, as (burst, sample, axis), for these positions in `BEHAVIOURS`."""
        traits = np.array(list(_TRAITS.values()), np.float32)[behaviour]
        count = len(behaviour)
        pitch = np.radians(traits[:, 0] + self.pitch_deg + traits[:, 1] * rng.normal(size=count))
        roll = np.radians(self.roll_deg + rng.normal(0, 4, count))
        down = np.column_stack(
            [np.sin(roll), np.sin(pitch) * np.cos(roll), -np.cos(pitch) * np.cos(roll)]
        ).astype(np.float32)
        effort = rng.lognormal(0, 0.33, (count, 1)).astype(np.float32)
        noise = rng.standard_normal((count, n_samples + 1, 3), np.float32)
        signal = (noise[:, 1:] + np.float32(0.4) * noise[:, :-1]) * (traits[:, 2:5] * effort)[
            :, None
        ]
        frequency = traits[:, 6:] * rng.normal(1, 0.05, (count, 1))
        phase = 2 * np.pi * (frequency * np.arange(n_samples) / RATE_HZ + rng.random((count, 1)))
        along = np.float32(GRAVITY_M_S2) + traits[:, 5:6] * np.sqrt(effort) * np.sin(
            phase.astype(np.float32)
        )
        signal += along[..., None] * down[:, None]
        counts = signal * (self.counts_per_g / GRAVITY_M_S2).astype(
            np.float32
        ) + self.offset.astype(np.float32)
        return np.rint(counts).clip(1000, 4095).astype(np.int16)
