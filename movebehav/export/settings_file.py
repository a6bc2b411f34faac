"""The settings file: the thresholds, and under `[inputs]` what it takes to repeat a run."""

import tomllib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import tomli_w

from movebehav.errors import SettingsError
from movebehav.files import PathLike
from movebehav.settings import Settings

FORMAT_VERSION = 1


def settings_text(settings: Settings, inputs: Mapping[str, Any]) -> str:
    """Every setting under its meaning, those that are unset as comments."""
    lines = [
        "# To repeat this run: movebehav run --settings settings.toml --out DIR\nformat_version "
        f"= {FORMAT_VERSION}\n"
    ]
    values = settings.to_dict()
    for declared in fields(settings):
        name, value = declared.name, values.get(declared.name)
        if isinstance(value, dict):
            entries = (
                tomli_w.dumps({key: 0}).removesuffix("0\n") + str(list(item))
                for key, item in value.items()
            )
            entry = f"{name} = {{{', '.join(entries)}}}\n"
        elif isinstance(value, tuple):
            entry = f"{name} = [{', '.join(tomli_w.dumps({'_': item})[4:-1] for item in value)}]\n"
        else:
            entry = f"# {name} =\n" if value is None else tomli_w.dumps({name: value})
        lines.append(f"# {declared.metadata['meaning']}\n{entry}")
    return "\n".join([*lines, tomli_w.dumps({"inputs": dict(inputs)})] if inputs else lines)


def read_settings_file(path: PathLike) -> tuple[Settings, dict[str, Any]]:
    file = Path(path).expanduser()
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(
            f"{path}: cannot be read ({error.strerror}). Check the path."
        ) from error
    except ValueError as error:
        raise SettingsError(
            f"{file.name}: is not TOML in UTF-8 ({error}). Write a setting a line, as in "
            'timezone = "Europe/Berlin".'
        ) from error
    version, inputs = values.pop("format_version", FORMAT_VERSION), values.pop("inputs", {})
    if version not in range(1, FORMAT_VERSION + 1):
        raise SettingsError(
            f"{file.name}: has format {version!r}, from a newer movebehav. Upgrade this one."
        )
    try:
        return Settings.from_dict(values), inputs
    except SettingsError as error:
        raise SettingsError(f"{file.name}: {error}") from None


def load_settings(path: PathLike) -> Settings:
    """The settings in a TOML file, such as the one that a run wrote. Others keep their defaults."""
    return read_settings_file(path)[0]
