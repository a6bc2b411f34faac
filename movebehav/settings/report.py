"""Settings for the report."""

from dataclasses import dataclass

from movebehav.settings.declare import setting


@dataclass(frozen=True, kw_only=True)
class ReportSettings:
    """The report."""

    title: str | None = setting(None, "The report's title")
