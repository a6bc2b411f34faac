"""How a setting is declared."""

import math
from dataclasses import field
from typing import Any


def setting(default: Any, meaning: str, *, low: float = 0, high: float = math.inf) -> Any:
    """A field of `Settings`. A number must lie within `low` and `high`, inclusive."""
    metadata = {"meaning": meaning, "low": low, "high": high}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)
