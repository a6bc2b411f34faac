"""Days, stops, roost sites and forays from GPS alone. The data are simulated."""

from pathlib import Path

import movebehav as mb

DATA = Path(__file__).parents[1] / "data" / "vultures"

study = mb.read(DATA / "gps.csv.gz", reference=DATA / "reference.csv")
print(mb.inspect(study))

results = mb.analyse(study)
days = results.days
print(days.groupby(["sex", "phase"])["standard_distance_m"].median())
print(results.sites.head(3))
print(results.phases[["animal", "phase", "leg", "first_date", "n_days"]])

# The paired test takes any two groups of days. Three animals are too few for it, and it says so.
print(mb.compare_days(days, days["date"].dt.month == 2, days["date"].dt.month == 3).T)
results.to_html("gps_alone.html")
