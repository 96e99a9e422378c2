"""The three-way tree, for near neighbours among windows."""

import heapq
from typing import NamedTuple

import numpy as np

from visual_attention.percepts.windows import BINS, Windows, compiled, distance, distances, spread

WAYS = 3
LEAF = 24
"""The most windows in a leaf."""
SAMPLE, ROUNDS, CENTRE_BINS = 500, 5, 128


class Tree(NamedTuple):
    windows: Windows
    """Leaf by leaf, so that a leaf is read in one sweep."""
    order: np.ndarray
    """Where each of them was among those that the tree was grown from."""
    centres: Windows
    """One for each node."""
    nodes: np.ndarray
    """(nodes, 3): its first child, or 0 for a leaf; and where its windows start and stop."""

    @classmethod
    def grow(cls, windows: Windows, rng: np.random.Generator) -> "Tree":
        order = rng.permutation(len(windows.squares))
        nodes, centres = [[0, 0, len(order)]], [windows.take(order[:1])]
        for node in nodes:
            _, start, stop = node
            if len(members := order[start:stop]) <= LEAF:
                continue
            centres.append(_centres(windows, members))
            sides = distances(centres[-1], np.arange(WAYS), windows, members).argmin(0)
            if (sides == sides[0]).all():  # They are all alike.
                sides = np.arange(len(members)) % WAYS
            node[0], order[start:stop] = len(nodes), members[sides.argsort(kind="stable")]
            stops = start + np.bincount(sides, minlength=WAYS).cumsum()
            nodes += [[0, first, last] for first, last in zip([start, *stops[:-1]], stops, strict=True)]
        return cls(windows.take(order), order, Windows.joined(centres), np.array(nodes))

    def nearest(self, queries: Windows, count: int, effort: int) -> tuple[np.ndarray, np.ndarray]:
        """(queries, count) neighbours and their distances, nearest first. Any that it lacks are at 1e30.

        The paper descends once. This goes on to the most promising branches, until it has tried `effort` windows.
        """
        found, gaps = _search(self.windows, self.centres, self.nodes, queries, count, effort)
        return self.order[found], gaps


def _centres(windows: Windows, members: np.ndarray) -> Windows:
    """By k-means on some of the members, which are in random order.

    The paper takes three members. Most windows share no colour with any of those, so they would say nothing.
    """
    some = members[:SAMPLE]
    sides = distances(windows, some[:WAYS], windows, some).argmin(0)
    for _ in range(ROUNDS):
        centres = _means(windows, some, sides)
        sides = distances(centres, np.arange(WAYS), windows, some).argmin(0)
    return centres


@compiled
def _means(windows: Windows, some: np.ndarray, sides: np.ndarray) -> Windows:
    """Only its fullest bins are kept of each."""
    shares, bins = np.zeros((WAYS, CENTRE_BINS), np.float32), np.zeros((WAYS, CENTRE_BINS), np.uint16)
    textures, starts = np.zeros((WAYS, windows.textures.shape[1]), np.float32), np.zeros(WAYS + 1, np.uint64)
    squares = np.zeros(WAYS, np.float32)
    for side in range(WAYS):
        group, dense = some[sides == side] if (sides == side).any() else some[-1:], np.zeros(BINS, np.float32)
        for window in group:
            textures[side] += windows.textures[window] / len(group)
            for entry in range(windows.starts[window], windows.starts[window + 1]):
                dense[windows.bins[entry]] += windows.shares[entry] / len(group)
        filled = np.flatnonzero(dense)
        kept, first = filled[np.argsort(-dense[filled])[:CENTRE_BINS]], np.int64(starts[side])
        shares.ravel()[first : first + len(kept)], bins.ravel()[first : first + len(kept)] = dense[kept], kept
        starts[side + 1], squares[side] = first + len(kept), np.square(dense[kept]).sum()
    return Windows(shares.ravel()[: starts[-1]], bins.ravel()[: starts[-1]], starts, squares, textures)


@compiled
def _search(
    windows: Windows, centres: Windows, nodes: np.ndarray, queries: Windows, count: int, effort: int
) -> tuple[np.ndarray, np.ndarray]:
    shape = len(queries.squares), count
    found, gaps = np.zeros(shape, np.int64), np.full(shape, 1e30, np.float32)
    dense, ways = np.zeros(BINS, np.float32), np.empty(WAYS)
    for query in range(len(found)):
        spread(queries, query, dense, 1)
        branches, tried = [(0.0, 0)], 0
        while branches and tried < effort:
            detour, node = heapq.heappop(branches)
            while nodes[node, 0]:
                child = nodes[node, 0]
                for way in range(WAYS):
                    ways[way] = distance(queries, query, dense, centres, child + way)
                node = child + ways.argmin()
                for way in range(WAYS):
                    if child + way != node:
                        heapq.heappush(branches, (detour + ways[way] - ways[node - child], child + way))
            tried += nodes[node, 2] - nodes[node, 1]
            for window in range(nodes[node, 1], nodes[node, 2]):
                gap, rank = distance(queries, query, dense, windows, window), count - 1
                if gap < gaps[query, rank]:
                    while rank and gap < gaps[query, rank - 1]:
                        found[query, rank], gaps[query, rank] = found[query, rank - 1], gaps[query, rank - 1]
                        rank -= 1
                    found[query, rank], gaps[query, rank] = window, gap
        spread(queries, query, dense, 0)
    return found, gaps
