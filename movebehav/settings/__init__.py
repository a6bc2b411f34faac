"""Every threshold of the analysis, with its default and its meaning."""

import math
import numbers
import zoneinfo
from collections.abc import Iterator, Mapping
from dataclasses import Field, dataclass, fields
from difflib import get_close_matches
from types import UnionType
from typing import Any, get_args, get_origin

from movebehav.errors import SettingsError
from movebehav.settings.behaviour import BehaviourSettings
from movebehav.settings.ecology import EcologySettings
from movebehav.settings.report import ReportSettings
from movebehav.settings.track import TrackSettings


@dataclass(frozen=True, kw_only=True)
class Settings(ReportSettings, EcologySettings, BehaviourSettings, TrackSettings):
    """The thresholds of an analysis. Name those that should differ from the defaults.

    >>> Settings(timezone="Asia/Jerusalem").flight_speed_m_s
    4.0
    """

    def __post_init__(self) -> None:
        faults = []
        for declared in fields(self):
            value = getattr(self, declared.name)
            try:
                object.__setattr__(self, declared.name, _typed(value, declared.type, declared))
            except SettingsError as wanted:
                faults.append(f"The setting {declared.name} must be {wanted}, not {value!r}.")
        if faults := faults or list(self._contradictions()):
            raise SettingsError("\n".join(faults))

    def _contradictions(self) -> Iterator[str]:
        if self.timezone is not None and self.timezone not in zoneinfo.available_timezones():
            known = zoneinfo.available_timezones()
            yield f"There is no time zone {self.timezone!r}.{_hint(self.timezone, known)}"
        if self.min_height_m >= self.max_height_m:
            yield "The setting min_height_m must be less than max_height_m."

    def to_dict(self) -> dict[str, Any]:
        """The settings that have a value, ready for TOML or JSON."""
        values = {declared.name: getattr(self, declared.name) for declared in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Settings":
        known = {declared.name for declared in fields(cls)}
        if unknown := [name for name in values if name not in known]:
            raise SettingsError(
                "\n".join(f"There is no setting {name!r}.{_hint(name, known)}" for name in unknown)
            )
        return cls(**values)


def _hint(word: str, known: set[str]) -> str:
    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), sorted(by_lower), n=1, cutoff=0.5)
    return f" Did you mean {by_lower[close[0]]!r}?" if close else ""


def _typed(value: Any, kind: Any, declared: Field[Any]) -> Any:
    """`value` as the declared type, or a `SettingsError` that says what was wanted."""
    if isinstance(kind, UnionType):
        return None if value is None else _typed(value, get_args(kind)[0], declared)
    if get_origin(kind) is tuple:
        items = value if isinstance(value, list | tuple | range | set) else [value]
        return tuple(_typed(item, get_args(kind)[0], declared) for item in items)
    if get_origin(kind) is dict:
        if not isinstance(value, Mapping):
            raise SettingsError("a table of names and values")
        return {str(key): _typed(item, get_args(kind)[1], declared) for key, item in value.items()}
    if kind in (int, float):
        low, high = declared.metadata["low"], declared.metadata["high"]
        family = numbers.Integral if kind is int else numbers.Real
        number: Any = value
        if isinstance(value, bool) or not isinstance(value, family) or not low <= number <= high:
            span = f"of at least {low:g}" if math.isinf(high) else f"from {low:g} to {high:g}"
            raise SettingsError(f"a {'whole ' * (kind is int)}number {span}")
        return kind(value)
    if not isinstance(value, kind):
        raise SettingsError("true or false" if kind is bool else "text")
    return value


DEFAULTS = Settings()
