"""Decision trees as plain arrays: safe to store, the same in every version, and quick to apply."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from movebehav.compiled import kernel

_ROWS_AT_ONCE = 128
_ALL_BUT = 0.87


@dataclass(frozen=True)
class Forest:
    """Node k sends a row to `children[k, 0]` if its `feature` is at most `threshold`, else to
    `children[k, 1]`. A child, or a root, of -1 - j is leaf j, whose class shares are `leaves[j]`.
    """

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    leaves: np.ndarray

    @classmethod
    def of(cls, estimators: Sequence[Any], columns: np.ndarray | None = None) -> "Forest":
        """From scikit-learn's trees. `columns` says where each of their features is to be found."""
        trees = [estimator.tree_ for estimator in estimators]
        starts = np.cumsum([0, *(tree.node_count for tree in trees)])
        feature, threshold = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("feature", "threshold")
        )
        children = np.concatenate(
            [
                np.column_stack([t.children_left, t.children_right]) + at
                for t, at in zip(trees, starts, strict=False)
            ]
        )
        splits = feature >= 0
        number = np.where(splits, np.cumsum(splits) - 1, -np.cumsum(~splits, dtype=int)).astype(
            np.int32
        )
        leaves = np.concatenate([tree.value[:, 0] for tree in trees])[~splits]
        # Rounded down, a threshold divides 32-bit values just as it did in 64 bits.
        rounded = threshold[splits].astype(np.float32)
        rounded = np.where(
            rounded > threshold[splits], np.nextafter(rounded, np.float32(-np.inf)), rounded
        )
        used = feature[splits] if columns is None else columns[feature[splits]]
        shares = (leaves / leaves.sum(axis=1, keepdims=True)).astype(np.float32)
        return cls(
            number[starts[:-1]], used.astype(np.uint32), rounded, number[children[splits]], shares
        )

    def is_sound(self, n_features: int, n_classes: int) -> bool:
        """Whether every path stays within the arrays and ends. The kernel does not check."""
        n = len(self.feature)
        kinds = (
            self.roots.dtype,
            self.feature.dtype,
            self.threshold.dtype,
            self.children.dtype,
            self.leaves.dtype,
        )
        shapes = (
            self.feature.shape,
            self.threshold.shape,
            self.children.shape,
            self.leaves.shape[1:],
            self.roots.ndim,
        )
        if kinds != (np.int32, np.uint32, np.float32, np.int32, np.float32) or shapes != (
            (n,),
            (n,),
            (n, 2),
            (n_classes,),
            1,
        ):
            return False
        targets = np.append(self.children, self.roots)
        onwards = (self.children < 0) | (self.children > np.arange(n)[:, None])
        inside = (targets < n) & (targets >= -len(self.leaves))
        return bool(
            len(self.roots) and onwards.all() and inside.all() and (self.feature < n_features).all()
        )

    @cached_property
    def _sure(self) -> np.ndarray:
        """The class of each leaf that has only one, else -1."""
        return np.where(self.leaves.max(axis=1) == 1, self.leaves.argmax(axis=1), -1).astype(
            np.int32
        )

    def predict_proba(self, rows: np.ndarray, enough: int | None = None) -> np.ndarray:
        """The trees' mean vote. A row on which the first `enough` all but agree asks no more."""
        rows = np.ascontiguousarray(rows, np.float32)
        votes = np.zeros((len(rows), self.leaves.shape[1]), np.float32, order="F")
        nodes = self.feature, self.threshold, self.children, self.leaves, self._sure
        work, first = np.zeros((2, _ROWS_AT_ONCE), np.int64), self.roots[:enough]
        leaf_of = np.zeros(len(rows), np.int32)
        _walk(rows, np.arange(len(rows)), first, *nodes, work, leaf_of, votes.T)
        undecided = np.flatnonzero(votes.max(axis=1) < _ALL_BUT * len(first))
        _walk(rows, undecided, self.roots[len(first) :], *nodes, work, leaf_of, votes.T)
        return votes / votes.sum(axis=1, keepdims=True)


@kernel
def _walk(
    rows: np.ndarray, which: np.ndarray, roots: np.ndarray, feature: np.ndarray,
    threshold: np.ndarray, children: np.ndarray, leaves: np.ndarray, sure: np.ndarray,
    work: np.ndarray, leaf_of: np.ndarray, votes: np.ndarray,
) -> None:  # fmt: skip
    """Many rows descend one tree together, a level at a time, so that no step waits on a branch."""
    row_of, node_of = work[0], work[1]
    for start in range(0, len(which), len(row_of)):
        block = which[start : start + len(row_of)]
        for root in roots:
            for k in range(len(block)):
                row_of[k], node_of[k], leaf_of[block[k]] = block[k], root, root
            descending = np.uint64(len(block) if root >= 0 else 0)
            while descending:
                still = np.uint64(0)
                for k in range(descending):
                    row, node = np.uint64(row_of[k]), np.uint64(node_of[k])
                    child = children[node, np.uint64(rows[row, feature[node]] > threshold[node])]
                    row_of[still], node_of[still], leaf_of[row] = row, child, child
                    still += np.uint64(child >= 0)
                descending = still
            for k in range(len(block)):
                row = np.uint64(block[k])
                leaf = np.uint64(-1 - leaf_of[row])
                if sure[leaf] >= 0:
                    votes[np.uint64(sure[leaf]), row] += np.float32(1)
                else:
                    for c in range(leaves.shape[1]):
                        votes[c, row] += leaves[leaf, c]
