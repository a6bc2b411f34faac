"""A layer's spatial index, packed at once into the three tables of an SQLite R*Tree.

SQLite itself can only add features to an index one by one, which is slow.
"""

import numpy as np
import pyarrow as pa

_CELL = np.dtype([("id", ">i8"), ("box", ">f4", 4)])
_HEAD = [("depth", ">u2"), ("count", ">u2")]


def packed_index(bounds: np.ndarray, node_bytes: int) -> dict[str, pa.Table]:
    """The rows of the tables `node`, `rowid` and `parent`; nothing if no feature has a place.

    `bounds` has the rows west, south, east and north, and a column for each feature from 1 on.
    """
    ids = 1 + np.flatnonzero(~np.isnan(bounds).any(axis=0))
    if not len(ids):
        return {}
    fan = (node_bytes - np.dtype(_HEAD).itemsize) // _CELL.itemsize
    kind = np.dtype([*_HEAD, ("cells", _CELL, fan)])
    low = _rounded(bounds[:2], -np.inf).take(ids - 1, axis=1)
    high = _rounded(bounds[2:], np.inf).take(ids - 1, axis=1)
    levels: list[tuple[np.ndarray, np.ndarray]] = []
    holders: list[pa.Table] = []
    while not levels or len(ids) > 1:
        order, n_nodes = _tiled(low + high, fan), -(-len(ids) // fan)
        # The root is node 1, and the others are numbered from the leaves up.
        first = 1 if n_nodes == 1 else 2 + sum(len(numbers) for numbers, _ in levels)
        numbers, starts = first + np.arange(n_nodes), np.arange(0, len(ids), fan)
        low, high = low.take(order, axis=1), high.take(order, axis=1)
        cells = np.zeros(n_nodes * fan, _CELL)
        cells["id"][: len(ids)] = ids[order]
        for place, edge in enumerate((low[0], high[0], low[1], high[1])):
            cells["box"][: len(ids), place] = edge
        nodes = np.zeros(n_nodes, kind)
        nodes["depth"] = len(levels) * (n_nodes == 1)
        nodes["count"], nodes["cells"] = np.diff(starts, append=len(ids)), cells.reshape(-1, fan)
        holder = np.empty(len(ids), np.int64)
        holder[order] = numbers.repeat(fan)[: len(ids)]
        levels.append((numbers, nodes))
        holders.append(pa.table([ids, holder], ["id", "holder"]))
        ids = numbers
        low, high = np.minimum.reduceat(low, starts, 1), np.maximum.reduceat(high, starts, 1)
    data = [node.tobytes().ljust(node_bytes, b"\0") for _, nodes in levels for node in nodes]
    of_features = holders[0].rename_columns(["rowid", "nodeno"])
    return {
        "node": pa.table({"nodeno": np.concatenate([n for n, _ in levels]), "data": data}),
        # SQLite is quicker at numbering rows from 1 than at being told those numbers.
        "rowid": of_features.select([1]) if len(holders[0]) == bounds.shape[1] else of_features,
        "parent": pa.concat_tables([holders[0][:0], *holders[1:]]).rename_columns(
            ["nodeno", "parentnode"]
        ),
    }


def _rounded(edges: np.ndarray, towards: float) -> np.ndarray:
    """In 32 bits, and outwards, so that a box never loses what it holds."""
    near = edges.astype(np.float32)
    inside = near > edges if towards < 0 else near < edges
    # Of two floats of one sign, the one whose bits count one more is the next from zero.
    away = np.where(np.signbit(near) == (towards < 0), 1, -1).astype(np.int32)
    return (near.view(np.int32) + inside * away).view(np.float32)


def _tiled(centres: np.ndarray, fan: int) -> np.ndarray:
    """Sort-tile-recursive order: in strips from west to east, each from the south."""
    order = np.argsort(centres[0])
    strip = fan * int(np.ceil(np.sqrt(len(order) / fan)))
    for start in range(0, len(order), strip):
        rows = order[start : start + strip]
        rows[:] = rows[np.argsort(centres[1][rows])]
    return order
