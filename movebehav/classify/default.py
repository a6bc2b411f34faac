"""The default classifier: extra trees and a linear model on the extended features.

Three things beyond the features lower its error. It learns from each burst's halves as well as
from the whole. The trees can split on linear discriminants, which follow boundaries that no single
feature does. And a logistic regression, which errs differently on new animals, has a quarter of
the vote.
"""

from dataclasses import dataclass

import numpy as np

from movebehav.acc.bursts import Bursts
from movebehav.acc.features import extended_matrix
from movebehav.classify.forest import Forest
from movebehav.compiled import kernel

_TREES, _FIRST_TREES, _FEATURES_A_SPLIT = 100, 24, 0.3
_SHRINKAGE, _LOGISTIC_C, _LOGISTIC_VOTE = 0.4, 0.03, np.float32(0.25)
_MOST_SD = np.float32(4)
_SURE = 0.75
"""A burst that is less probable than this as a whole is judged by its halves too."""


def halves(bursts: Bursts) -> tuple[Bursts, np.ndarray]:
    """The first, middle and last half of each burst that is long enough, and whose each is."""
    owner = np.repeat(np.flatnonzero(bursts.lengths >= 12), 3)
    lengths = bursts.lengths[owner]
    return bursts.cut(owner, lengths * (np.arange(len(owner)) % 3) // 4, lengths // 2), owner


def training_rows(bursts: Bursts) -> tuple[np.ndarray, np.ndarray]:
    parts, owner = halves(bursts)
    return np.vstack([extended_matrix(bursts), extended_matrix(parts)]), np.append(
        np.arange(len(bursts)), owner
    )


@dataclass(frozen=True)
class DefaultClassifier:
    """`weights` has the discriminants and then the logistic model's classes, a row each."""

    centre: np.ndarray
    scale: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray
    forest: Forest

    def is_sound(self, n_features: int, n_classes: int) -> bool:
        arrays = (self.centre, self.scale, self.weights, self.intercepts)
        n = self.intercepts.size
        fits = [array.shape for array in arrays] == [
            (n_features,),
            (n_features,),
            (n, n_features),
            (n,),
        ]
        typed = all(array.dtype == np.float32 and np.isfinite(array).all() for array in arrays)
        return fits and typed and n >= n_classes and self.forest.is_sound(n_features + n, n_classes)

    def predict_bursts(self, bursts: Bursts) -> np.ndarray:
        trees, linear = self._votes(bursts)
        doubtful = np.flatnonzero(_blend(trees, linear).max(axis=1, initial=0) < _SURE)
        parts, owner = halves(bursts[doubtful])
        again = doubtful[owner[::3]]
        trees[again] = (
            trees[again] + self._votes(parts)[0].reshape(len(again), 3, trees.shape[1]).sum(axis=1)
        ) / 4
        return _blend(trees, linear)

    def _votes(self, bursts: Bursts) -> tuple[np.ndarray, np.ndarray]:
        rows = _with_projections(
            extended_matrix(bursts), self.centre, self.scale, self.weights, self.intercepts
        )
        logits = np.asfortranarray(rows[:, -self.forest.leaves.shape[1] :])
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return self.forest.predict_proba(rows, _FIRST_TREES), odds / odds.sum(axis=1, keepdims=True)


def _blend(trees: np.ndarray, linear: np.ndarray) -> np.ndarray:
    return (1 - _LOGISTIC_VOTE) * trees + _LOGISTIC_VOTE * linear


def fit_default(
    rows: np.ndarray, labels: np.ndarray, whole: np.ndarray, seed: int, jobs: int
) -> DefaultClassifier:
    """From `training_rows`; `whole` marks those that are whole bursts."""
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.linear_model import LogisticRegression

    centre, spread = rows.mean(axis=0, dtype=float), rows.std(axis=0, dtype=float)
    centre, scale = (
        centre.astype(np.float32),
        (1 / np.where(spread > 1e-4, spread, np.inf)).astype(np.float32),
    )
    scaled = _with_projections(
        rows, centre, scale, np.zeros((0, len(centre)), np.float32), np.zeros(0, np.float32)
    )
    n_classes = labels.max() + 1
    logistic = LogisticRegression(C=_LOGISTIC_C, max_iter=200).fit(scaled[whole], labels[whole])
    # A trace of noise keeps the covariance invertible where the bursts of a class are all alike.
    jittered = scaled + np.random.default_rng(seed).normal(0, 1e-3, scaled.shape)
    discriminants = np.zeros((0, len(centre)))
    if len(labels) > n_classes:
        fitted = LinearDiscriminantAnalysis(solver="eigen", shrinkage=_SHRINKAGE).fit(
            jittered, labels
        )
        discriminants = fitted.scalings_[:, : n_classes - 1].T
    slopes, intercepts = logistic.coef_, logistic.intercept_
    if n_classes == 2:
        slopes, intercepts = np.vstack([0 * slopes, slopes]), np.append(0, intercepts)
    weights = np.ascontiguousarray(np.vstack([discriminants, slopes]), np.float32)
    intercepts = np.append(np.zeros(len(discriminants)), intercepts).astype(np.float32)
    # Each discriminant is offered twice, to be drawn more often than any one feature.
    columns = np.append(
        np.arange(len(centre)), len(centre) + np.tile(np.arange(len(discriminants)), 2)
    )
    trees = ExtraTreesClassifier(
        _TREES, max_features=_FEATURES_A_SPLIT, random_state=seed, n_jobs=jobs
    )
    trees.fit(
        np.asfortranarray(_with_projections(rows, centre, scale, weights, intercepts)[:, columns]),
        labels,
    )
    return DefaultClassifier(
        centre, scale, weights, intercepts, Forest.of(trees.estimators_, columns)
    )


def _with_projections(
    rows: np.ndarray,
    centre: np.ndarray,
    scale: np.ndarray,
    weights: np.ndarray,
    intercepts: np.ndarray,
) -> np.ndarray:
    out = np.empty((len(rows), len(centre) + len(weights)), np.float32)
    _project(np.ascontiguousarray(rows), centre, scale, weights, intercepts, out)
    return out


@kernel
def _project(
    rows: np.ndarray,
    centre: np.ndarray,
    scale: np.ndarray,
    weights: np.ndarray,
    intercepts: np.ndarray,
    out: np.ndarray,
) -> None:
    """Row by row, unlike BLAS, so that a burst's result never depends on the bursts beside it."""
    n = len(centre)
    for r in range(len(rows)):
        source, target = rows[r], out[r]
        for k in range(n):
            target[k] = min(max((source[k] - centre[k]) * scale[k], -_MOST_SD), _MOST_SD)
        for w in range(len(weights)):
            total, line = intercepts[w], weights[w]
            for k in range(n):
                total += target[k] * line[k]
            target[n + w] = total
