"""Finds percepts among windows, by cutting their minimum spanning tree."""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from visual_attention.percepts.tree import Tree
from visual_attention.percepts.windows import Windows

NEIGHBOURS, EFFORT = 12, 200
TIDYINGS, BATCH = 3, 10_000


def cluster(windows: Windows, rng: np.random.Generator, fewest: int = 100) -> np.ndarray:
    """Each window's percept, numbered from 0. An edge is cut if it would join two groups of over `fewest` windows.

    The spanning tree is that of each window's near neighbours, not of all pairs.
    """
    count = len(windows.squares)
    neighbours, gaps = Tree.grow(windows, rng).nearest(windows, min(NEIGHBOURS, count), EFFORT)
    starts = neighbours.shape[1] * np.arange(count + 1, dtype=np.int32)
    # SciPy takes a length of zero for no edge, and Ubuntu 24.04's takes only 32-bit indices.
    graph = csr_array((gaps.ravel() + 1e-6, neighbours.ravel().astype(np.int32), starts), (count, count))
    edges = minimum_spanning_tree(graph).tocoo()
    groups = DisjointSet(range(count))
    for one, other in np.column_stack([edges.row, edges.col])[edges.data.argsort()].tolist():
        if min(groups.subset_size(one), groups.subset_size(other)) <= fewest:
            groups.merge(one, other)
    _, labels, sizes = np.unique([groups[window] for window in range(count)], return_inverse=True, return_counts=True)
    return _tidied(windows.histograms(), labels, large=(sizes > fewest) | (sizes == sizes.max()))


def directions(histograms: csr_array, labels: np.ndarray) -> np.ndarray:
    """Each percept's mean histogram, at a length of one."""
    sums = (csr_array((np.ones(len(labels), np.float32), (labels, np.arange(len(labels))))) @ histograms).toarray()
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))


def _tidied(histograms: csr_array, labels: np.ndarray, large: np.ndarray) -> np.ndarray:
    """Windows on the border of two surfaces chain them together. So each then moves to the likest mean colours."""
    for _ in range(TIDYINGS):
        means = directions(histograms, labels)[large].T.copy()
        likest = [(histograms[at : at + BATCH] @ means).argmax(1) for at in range(0, len(labels), BATCH)]
        kept, labels = np.unique(np.concatenate(likest), return_inverse=True)
        large = np.ones(len(kept), bool)
    return labels
