"""From an image to its percepts, and to their blobs."""

from typing import NamedTuple

import cv2
import numpy as np

from reprise_io.images import Rgb
from visual_attention.percepts.index import Index, improve
from visual_attention.percepts.texture import SIDE, STRIDE, grid
from visual_attention.percepts.tree import Tree
from visual_attention.percepts.windows import Windows, describe

EFFORT, MOST_EFFORT = 150, 600
LOST, MOST_ENTRIES = 0.6, 100_000
"""If the tree's neighbour is further than this share of a histogram's length, the search is done again: exactly,
unless that would read more than so many entries of the index; and then in the tree, with the most effort."""


class Blob(NamedTuple):
    percept: int
    windows: int
    x: float
    y: float
    """Its centre, in pixels."""


class Segmenter:
    def __init__(self, examples: Windows, labels: np.ndarray, rng: np.random.Generator) -> None:
        """`labels` number the examples' percepts, whether they were given or come from `cluster`."""
        self.examples, self.labels = examples, labels
        self.tree, self.index = Tree.grow(examples, rng), Index.of(examples)

    def label(self, windows: Windows) -> np.ndarray:
        found, gaps = (column.ravel() for column in self.tree.nearest(windows, 1, EFFORT))
        lost, rare = gaps**2 > LOST**2 * windows.squares, self.index.costs(windows) < MOST_ENTRIES
        improve(self.index, self.examples, windows, np.flatnonzero(lost & rare), found, gaps)
        if len(common := np.flatnonzero(lost & ~rare)):
            found[common] = self.tree.nearest(windows.take(common), 1, MOST_EFFORT)[0][:, 0]
        return np.asarray(self.labels[found])

    def segment(self, image: Rgb) -> np.ndarray:
        """(rows, columns): the percept of each window."""
        return self.label(describe(image)).reshape(grid(image.shape))


def blobs(percepts: np.ndarray, fewest: int = 1) -> list[Blob]:
    """The connected regions of a segmented image that have at least so many windows, largest first."""
    found = []
    for percept in np.unique(percepts).tolist():
        _, _, statistics, centres = cv2.connectedComponentsWithStats((percepts == percept).view(np.uint8))
        areas, pixels = statistics[1:, cv2.CC_STAT_AREA].tolist(), (STRIDE * centres[1:] + SIDE // 2).tolist()
        found += [Blob(percept, area, *at) for area, at in zip(areas, pixels, strict=True) if area >= fewest]
    return sorted(found, key=lambda blob: -blob.windows)
