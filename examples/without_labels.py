"""Flapping and soaring from acceleration, with no labels and no model. The data are simulated."""

from pathlib import Path

import movebehav as mb

DATA = Path(__file__).parents[1] / "data"

results = mb.analyse(mb.read(DATA / "vultures"))
print(results.route)
print(results.flights[["animal", "start", "duration_s", "active_share", "flight_mode"]].head())
print(results.time_budgets.pivot(index="animal", columns="behaviour", values="share").round(2))

# Those tags sample at 3.33 Hz. One at 20 Hz gives the wingbeat frequency too.
print(mb.analyse(mb.read(DATA / "formats" / "ornitela.csv")).bursts["wingbeat_hz"].median())
