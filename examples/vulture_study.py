"""The analysis of Nathan et al. 2012, on a simulated study. Put your own files in its place."""

import matplotlib.pyplot as plt

import movebehav as mb

files = mb.simulate_study(animals=10, days=75, burst_samples=40).write("simulated")

study = mb.read(
    files["gps"], files["acc"], reference=files["reference"], calibration=files["calibration"]
)
model = mb.train(mb.label_bursts(study, files["labels"]))
print(model.scores)

results = mb.analyse(study, model, mb.Settings(timezone="Asia/Jerusalem"))
print(results.summary())
commuting = results.comparisons.query("phase == 'commuting'")
print(commuting[["measure", "control", "n", "ratio", "p_adjusted"]])

figure, (top, bottom) = plt.subplots(2, 3, figsize=(13, 7), layout="constrained")
mb.plot.seasons(results, top[0])
mb.plot.seasons(results, top[1], "active_flight_share")
mb.plot.forays(results, top[2])
for ax, measure in zip(bottom, commuting["measure"].unique(), strict=True):
    mb.plot.phases(results, ax, measure)
figure.savefig("vulture_study.png")
results.save("vulture_study")
