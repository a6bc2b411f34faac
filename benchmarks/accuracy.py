"""The accuracy of every method on three public sets, and of the flapping rule on two more.

    MOVEBEHAV_REAL_DATA=... python benchmarks/accuracy.py [--seed 0] [--methods default rf]

Vultures and storks name no animals, so they get ten stratified 70:30 splits. Each seal is left out
in turn, and the predictions are pooled. "plain forest" is an untuned forest of 200 trees on the 38
statistics: the yardstick for the default.
"""

import argparse

import joblib
import numpy as np
import pandas as pd
from measuring import real_data
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import LeaveOneGroupOut, StratifiedShuffleSplit

import movebehav as mb
from movebehav.classify.methods import METHODS

SETS = {
    "vultures": ("vultures.csv", 3.33),
    "storks": ("storks.csv", 10.54),
    "seals": ("seals.csv.gz", 25),
}


def right(bursts, method, known, unseen):
    method = RandomForestClassifier(200) if method == "plain forest" else method
    model = mb.train(bursts[known], method, validate=False)
    return (
        model.predict(bursts[unseen])["behaviour"].to_numpy()
        == bursts.table["behaviour"].to_numpy()[unseen]
    )


def accuracies(bursts, methods, seed):
    labels, animals = bursts.table["behaviour"], bursts.table["animal"]
    if animals.notna().all():
        splits = list(LeaveOneGroupOut().split(labels, groups=animals))
    else:
        splits = list(
            StratifiedShuffleSplit(10, test_size=0.3, random_state=seed).split(labels, labels)
        )
    run = joblib.Parallel(-1)
    return {
        m: 100
        * np.concatenate(run(joblib.delayed(right)(bursts, m, *split) for split in splits)).mean()
        for m in methods
    }


def flapping(bursts, active, passive):
    found, labels = mb.wingbeats(bursts)["flapping"].fillna(False), bursts.table["behaviour"]
    return (found[labels == active].mean() + 1 - found[labels == passive].mean()) / 2


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--methods", nargs="+", default=METHODS)
    options, data = parser.parse_args(), real_data()
    sets = {
        name: mb.read_labelled(data / "labelled" / file, rate)
        for name, (file, rate) in SETS.items()
    }
    table = pd.DataFrame(
        {
            name: accuracies(bursts, ["plain forest", *options.methods], options.seed)
            for name, bursts in sets.items()
        }
    )
    print(table.round(1).to_string())
    for other in (
        sorted({"plain forest", "rf"} & set(table.index)) if "default" in table.index else []
    ):
        fewer = 1 - (100 - table.loc["default"]) / (100 - table.loc[other])
        print(
            f"Fewer errors than {other}: {fewer.map('{:.1%}'.format).to_dict()}, mean "
            f"{fewer.mean():.1%}"
        )
    gull = mb.label_bursts(mb.read(data / "gull-day"), data / "gull-day" / "labels.csv")
    print(
        "Flapping rule, balanced accuracy: storks "
        f"{flapping(sets['storks'], 'A_FLIGHT', 'P_FLIGHT'):.3f}, gull "
        f"{flapping(gull, 'flap', 'soar'):.3f}"
    )


if __name__ == "__main__":
    main()
