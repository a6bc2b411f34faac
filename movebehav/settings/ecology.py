"""Settings for stops, roosts, forays and their comparison."""

from dataclasses import dataclass

from movebehav.settings.declare import setting


@dataclass(frozen=True, kw_only=True)
class EcologySettings:
    """Ecology and statistics."""

    seed: int = setting(0, "Seed of every random draw")
