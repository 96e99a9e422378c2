"""Full search, through a list for each colour of the windows that have it.

It is quick just where a tree is lost: for a window of rare colours, which is far from every centre.
"""

from typing import NamedTuple

import numpy as np

from visual_attention.percepts.windows import Windows, compiled, texture_distance


class Index(NamedTuple):
    shares: np.ndarray
    holders: np.ndarray
    starts: np.ndarray
    """The histograms, as a CSC matrix."""

    @classmethod
    def of(cls, windows: Windows) -> "Index":
        columns = windows.histograms().tocsc()
        return cls(columns.data, columns.indices.astype(np.uint32), columns.indptr.astype(np.uint64))

    def costs(self, queries: Windows) -> np.ndarray:
        """How many entries the search for each would read."""
        return np.add.reduceat(np.diff(self.starts)[queries.bins], queries.starts[:-1].astype(int))


@compiled
def improve(
    index: Index, windows: Windows, queries: Windows, which: np.ndarray, found: np.ndarray, gaps: np.ndarray
) -> None:
    """For some queries, replace what was `found`, and its distance, with the nearest that shares a colour."""
    products, touched = np.zeros(len(windows.squares), np.float32), np.empty(len(windows.squares) + 1, np.uint32)
    for query in which:
        count, square = 0, queries.squares[query]
        for entry in range(queries.starts[query], queries.starts[query + 1]):
            colour, share = queries.bins[entry], queries.shares[entry]
            for place in range(index.starts[colour], index.starts[colour + 1]):
                touched[count] = window = index.holders[place]
                count += products[window] == 0
                products[window] += share * index.shares[place]
        for window in touched[:count]:
            colour_square, products[window] = square + windows.squares[window] - 2 * products[window], 0
            if colour_square < gaps[query] ** 2:
                gap = np.sqrt(max(colour_square, 0)) + texture_distance(queries, query, windows, window)
                if gap < gaps[query]:
                    found[query], gaps[query] = window, gap
