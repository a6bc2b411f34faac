"""Write the docs of tables and settings from their declarations: python scripts/make_docs.py"""

import json
from dataclasses import fields
from pathlib import Path

from movebehav.schema import TABLES
from movebehav.settings import DEFAULTS

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "<!-- Written by scripts/make_docs.py. Edit the declarations, not this page. -->\n"
ABOUT_TABLES = """# Tables and columns

Each table is an attribute of `Results` and a layer of the GeoPackage. All but `fixes` and `bursts`
are CSV files too. A table with a place is a GeoDataFrame in EPSG:4326.

Times are UTC. A date is the animal's local day, held as a midnight without a zone. What cannot be
known is null, never 0. Distances and durations in the meanings are the default
[settings](settings.md), and [methods](methods.md) has the definitions in full.
"""
ABOUT_SETTINGS = """# Settings

In Python, pass `mb.Settings(timezone="Asia/Jerusalem")` to `analyse`. For the command, put the
lines that should differ in a TOML file, and give it with `--settings`:

```toml
timezone = "Asia/Jerusalem"
eating = ["peck", "tear"]
periods = {incubation = [1, 2, 3], rearing = [4, 5, 6], fledged = [7, 8, 9]}
```

Each run writes a `settings.toml` with all the settings, and under `[inputs]` its files and options.
`movebehav run --settings out/settings.toml --out again` repeats it. With other data files, only the
settings are taken from it. `mb.load_settings` reads it in Python.

| Setting | Default | Meaning |
|---|---|---|
"""


def tables_page():
    parts = [NOTICE, ABOUT_TABLES]
    for table in TABLES.values():
        rows = "".join(
            f"| `{c.name}` | {c.kind} | {c.unit} | {c.meaning} |\n" for c in table.columns
        )
        shape = f" Its geometry is {table.shape}." if table.shape else ""
        parts.append(
            f"## {table.name}\n\nOne row per {table.row}.{shape}\n\n| Column | Type | Unit | "
            f"Meaning |\n|---|---|---|---|\n{rows}"
        )
    return "\n".join(parts)


def settings_page():
    rows = []
    for declared in fields(DEFAULTS):
        value = getattr(DEFAULTS, declared.name)
        shown = "unset" if value in (None, {}) else f"`{json.dumps(value)}`"
        rows.append(f"| `{declared.name}` | {shown} | {declared.metadata['meaning']} |\n")
    return f"{NOTICE}\n{ABOUT_SETTINGS}{''.join(rows)}"


PAGES = {"tables.md": tables_page, "settings.md": settings_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_bytes(page().encode())
