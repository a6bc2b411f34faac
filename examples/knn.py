"""KNN on raw samples with a minimum majority, as in Bidder et al. 2014. The data are simulated."""

from pathlib import Path

import movebehav as mb

DATA = Path(__file__).parents[1] / "data" / "vultures"

study = mb.read(DATA)
labelled = mb.label_bursts(study, DATA / "labels.csv")
mb.plot.knn_scatter(labelled).figure.savefig("knn_scatter.png")

# Each sample is classed by other animals' samples, and scored at thresholds from 0.5 to 0.9.
scores = mb.knn_thresholds(mb.knn_samples(labelled, k=21))
print(scores)

model = mb.train(labelled, "knn", k=21, min_majority=scores.best("accuracy"))
print(mb.analyse(study, model).time_budgets.head(8))
