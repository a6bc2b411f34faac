"""How well planted stops, meals, forays and effects are recovered from simulated studies.

    python benchmarks/recovery.py [--first-seed 1000] [--studies 10] [--null-studies 100]

This shows that the logic works. It says nothing of accuracy on real animals.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import movebehav as mb

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from recovery import matched, meals, phase_errors


def analysed(simulated, with_model=True):
    with tempfile.TemporaryDirectory() as folder:
        paths = simulated.write(folder)
        study = mb.read(folder)
        model = (
            mb.train(mb.label_bursts(study, paths["labels"]), validate=False)
            if with_model
            else None
        )
        return mb.analyse(study, model, cache=False)


def recovered(seed):
    simulated = mb.simulate_study(seed=seed)
    results = analysed(simulated)
    errors = phase_errors(results.phases, simulated.phases)
    planted = set(simulated.phases["animal"])
    hits = len(planted & set(results.forays["animal"]))
    scores = {
        "stops": matched(results.stops, simulated.stops),
        "meals, true behaviours": matched(
            meals(mb.find_eating(results.stops, simulated.bursts)), meals(simulated.stops)
        ),
        "meals, trained model": matched(meals(results.stops), meals(simulated.stops)),
        "forays": (hits / len(results.forays), hits / len(planted)),
    }
    return scores, errors, results.comparisons.query("phase == 'commuting'")


def without_effects(seed):
    simulated = mb.simulate_study(seed=seed, effects=False, burst_samples=20, labels=0)
    results = analysed(simulated, with_model=False)
    days = mb.count_stops(
        results.days, mb.find_eating(results.stops, simulated.bursts), results.bursts
    )
    return mb.compare_phases(days, results.phases, results.forays, mb.Settings(control_draws=1))[
        1
    ].query("phase == 'commuting'")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--studies", type=int, default=10)
    parser.add_argument("--null-studies", type=int, default=100)
    options, run = parser.parse_args(), joblib.Parallel(-1)
    scores, errors, tests = zip(
        *run(joblib.delayed(recovered)(options.first_seed + k) for k in range(options.studies)),
        strict=True,
    )
    for name in scores[0]:
        values = np.array([score[name] for score in scores])
        print(
            f"{name}: precision and recall {values.mean(axis=0).round(3)}, at worst "
            f"{values.min(axis=0).round(3)}"
        )
    errors = np.concatenate(errors)
    print(
        f"phases with both edges within a day: {(errors <= 1).sum()} of {len(errors)}; exact: "
        f"{(errors == 0).sum()}"
    )
    nulls = run(
        joblib.delayed(without_effects)(options.first_seed + k) for k in range(options.null_studies)
    )
    for title, found in (("with the paper's effects", tests), ("with no effect", nulls)):
        table = pd.concat(found).assign(significant=lambda table: table["p_adjusted"] < 0.05)
        print(f"Means over {len(found)} studies {title}:")
        print(
            table.groupby(["measure", "control"])[["n", "ratio", "significant"]]
            .mean()
            .round(2)
            .to_string()
        )


if __name__ == "__main__":
    main()
