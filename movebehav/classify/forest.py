"""Decision trees as plain arrays: safe to store, the same in every version, and quick to apply."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from movebehav import lanes
from movebehav.compiled import kernel
from movebehav.lanes import WIDTH, from_bits, load, store, to_bits, where

TILE = 64
"""The rows that descend the trees together, as the bits of one number."""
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

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        """The trees' mean vote."""
        return self.vote(to_tiles(rows.T), len(rows)).T

    def vote(self, tiles: np.ndarray, count: int, enough: int | None = None) -> np.ndarray:
        """The mean vote, by class, on the first `count` rows in some tiles.

        A row on which the first `enough` trees all but agree asks no more.
        """
        first = self.roots[:enough]
        votes = self._votes(tiles, count, first)
        if len(rest := self.roots[len(first) :]):
            undecided = np.flatnonzero(votes.max(axis=0) < _ALL_BUT * len(first))
            again = lanes.empty(-(-len(undecided) // TILE), *tiles.shape[1:])
            _pick(tiles, undecided, again)
            votes[:, undecided] += self._votes(again, len(undecided), rest)
        return votes / sum(votes)

    def _votes(self, tiles: np.ndarray, count: int, roots: np.ndarray) -> np.ndarray:
        votes = lanes.empty(self.leaves.shape[1], len(tiles) * TILE)
        votes[:] = 0
        nodes = self.feature, self.threshold, self.children, self.leaves, self._sure
        lists = np.empty((3, TILE * len(roots) + 1, 2), np.uint64)
        _walk(tiles, count, roots, *nodes, lists, votes)
        return votes[:, :count]


def to_tiles(columns: np.ndarray, spare: int = 0) -> np.ndarray:
    """From (feature, row) to (tile, feature, row within it), with room for `spare` features."""
    n, (whole, left) = len(columns), divmod(columns.shape[1], TILE)
    tiles = lanes.empty(whole + bool(left), n + spare, TILE)
    tiles[:whole, :n] = columns[:, : whole * TILE].reshape(n, whole, TILE).swapaxes(0, 1)
    tiles[whole:] = 0
    tiles[whole:, :n, :left] = columns[:, whole * TILE :]
    return tiles


def from_tiles(tiles: np.ndarray, count: int) -> np.ndarray:
    return tiles.swapaxes(0, 1).reshape(tiles.shape[1], -1)[:, :count]


@kernel
def _pick(tiles: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    source, size = tiles.reshape(-1), tiles.shape[1] * TILE
    for tile in range(len(out)):
        chosen = rows[tile * TILE : (tile + 1) * TILE]
        starts = (chosen // TILE * size + chosen % TILE).astype(np.uint64)
        for feature in range(tiles.shape[1]):
            for k in range(len(starts)):
                out[tile, feature, k] = source[starts[k] + np.uint64(feature * TILE)]


@kernel
def _walk(
    tiles: np.ndarray, count: int, roots: np.ndarray, feature: np.ndarray, threshold: np.ndarray,
    children: np.ndarray, leaves: np.ndarray, sure: np.ndarray, lists: np.ndarray,
    votes: np.ndarray,
) -> None:  # fmt: skip
    """A tile descends all the trees a level at a time, and a node divides all its rows at once.

    The `lists` pair nodes, and then leaves, with the rows that are there. A child is written to
    both kinds of list and kept only in its own, so that nothing waits on a branch.
    """
    level, below, reached, none = lists[0], lists[1], lists[2], np.uint64(0)
    overs = np.empty(len(level), np.uint64)
    for tile in range(len(tiles)):
        n_below = n_reached = none
        every = ~none >> np.uint64(max((tile + 1) * TILE - count, 0))
        for root in roots:
            below[n_below, 0], below[n_below, 1] = root, every
            reached[n_reached, 0], reached[n_reached, 1] = ~root, every
            n_below, n_reached = n_below + np.uint64(root >= 0), n_reached + np.uint64(root < 0)
        while n_below:
            level, below, n_level, n_below = below, level, n_below, none
            for k in range(n_level):
                node, over = level[k, 0], none
                for at in range(0, TILE, WIDTH):
                    values = load(tiles, (tile, feature[node], at))
                    over |= to_bits(values > threshold[node]) << np.uint64(at)
                overs[k] = over
            for k in range(n_level):
                node, rows = level[k, 0], level[k, 1]
                for side in range(2):
                    child, going = children[node, side], rows & (overs[k] if side else ~overs[k])
                    below[n_below, 0], below[n_below, 1] = child, going
                    reached[n_reached, 0], reached[n_reached, 1] = ~child, going
                    n_below += np.uint64((going != none) & (child >= 0))
                    n_reached += np.uint64((going != none) & (child < 0))
        for k in range(n_reached):
            leaf, rows = reached[k, 0], reached[k, 1]
            one = sure[leaf] >= 0
            for c in range(sure[leaf] if one else 0, sure[leaf] + 1 if one else len(votes)):
                share = leaves[leaf, np.uint64(c)]
                for at in range(0, TILE, WIDTH):
                    place, there = (c, tile * TILE + at), from_bits(rows >> np.uint64(at))
                    store(votes, place, load(votes, place) + where(there, share, 0))
