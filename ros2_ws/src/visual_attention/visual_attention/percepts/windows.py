"""An image as overlapping windows, each with a colour histogram and texture measures; and how far apart two are."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit
from scipy.sparse import csr_array, vstack

from reprise_io.errors import BadInput
from reprise_io.images import Rgb, require_rgb
from visual_attention.percepts.texture import SIDE, STRIDE, energies, grid

HUES, LEVELS = 100, 10
BINS = HUES * LEVELS**2

compiled = njit(cache=True, fastmath=True, nogil=True)


class Windows(NamedTuple):
    """A window fills some tens of its 10,000 bins, so the first three arrays are those of a CSR matrix.

    It holds the square root of each bin's share. With plain shares, as in the paper, a window of many colours would
    be the nearest to every window of unseen ones.
    """

    shares: np.ndarray
    bins: np.ndarray
    starts: np.ndarray
    squares: np.ndarray
    """Each histogram's squared length."""
    textures: np.ndarray

    @classmethod
    def of(cls, histograms: csr_array, textures: np.ndarray) -> "Windows":
        shares, starts = histograms.data, histograms.indptr.astype(np.uint64)
        return cls(
            shares,
            histograms.indices.astype(np.uint16),
            starts,
            np.add.reduceat(shares**2, histograms.indptr[:-1]),
            textures,
        )

    @classmethod
    def joined(cls, parts: Sequence["Windows"]) -> "Windows":
        return cls.of(
            vstack([part.histograms() for part in parts], "csr"), np.vstack([part.textures for part in parts])
        )

    def histograms(self) -> csr_array:
        return csr_array(
            (self.shares, self.bins.astype(np.int32), self.starts.astype(np.int64)), (len(self.squares), BINS)
        )

    def take(self, index: np.ndarray) -> "Windows":
        return Windows.of(self.histograms()[index], self.textures[index])


def describe(image: Rgb) -> Windows:
    """Row by row."""
    require_rgb(image, "the image")
    if min(image.shape[:2]) < SIDE:
        raise BadInput(f"the image is {image.shape[1]}x{image.shape[0]}. Give one of {SIDE} pixels a side or more.")
    colours = image * np.float32(1 / 255)
    histograms = csr_array(_count(colour_bins(colours), *grid(image.shape)), (np.prod(grid(image.shape)), BINS))
    return Windows.of(histograms, energies(cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)))


def colour_bins(colours: np.ndarray) -> np.ndarray:
    """Each pixel's bin, from float32 RGB in 0…1."""
    hue, saturation, value = cv2.split(cv2.cvtColor(colours, cv2.COLOR_RGB2HSV))
    steps = ((hue, HUES / 360, HUES), (saturation, LEVELS, LEVELS), (value, LEVELS, LEVELS))
    h, s, v = (np.minimum((plane * scale).astype(np.uint16), count - 1) for plane, scale, count in steps)
    return np.asarray((h * LEVELS + s) * LEVELS + v)


@compiled
def _count(pixels: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    bins, counts = np.empty(rows * columns * SIDE**2 + 1, np.int32), np.zeros(BINS, np.uint8)
    shares, starts, filled = np.empty(len(bins), np.float32), np.zeros(rows * columns + 1, np.int32), 0
    for window in range(rows * columns):
        top, left = STRIDE * (window // columns), STRIDE * (window % columns)
        for row in range(top, top + SIDE):
            for colour in pixels[row, left : left + SIDE]:
                bins[filled] = colour
                filled += counts[colour] == 0
                counts[colour] += 1
        for entry in range(starts[window], filled):
            shares[entry], counts[bins[entry]] = np.sqrt(counts[bins[entry]]) / SIDE, 0
        starts[window + 1] = filled
    return shares[:filled].copy(), bins[:filled].copy(), starts


@njit(inline="always")
def spread(windows: Windows, one: int, dense: np.ndarray, weight: float) -> None:
    """Write a window's histogram into `dense`; or with a weight of 0, wipe it."""
    for entry in range(windows.starts[one], windows.starts[one + 1]):
        dense[windows.bins[entry]] = weight * windows.shares[entry]


@njit(inline="always")
def texture_distance(ours: Windows, one: int, theirs: Windows, other: int) -> float:
    total = np.float32(0)
    for measure in range(ours.textures.shape[1]):
        total += abs(ours.textures[one, measure] - theirs.textures[other, measure])
    return float(total)


@njit(inline="always")
def distance(ours: Windows, one: int, dense: np.ndarray, theirs: Windows, other: int) -> float:
    """Eq. 5: Euclidean in colour, plus city-block in texture. `dense` has our window's histogram."""
    product = np.float32(0)
    for entry in range(theirs.starts[other], theirs.starts[other + 1]):
        product += dense[theirs.bins[entry]] * theirs.shares[entry]
    square = max(ours.squares[one] + theirs.squares[other] - product - product, np.float32(0))
    return np.sqrt(square) + texture_distance(ours, one, theirs, other)


@compiled
def distances(ours: Windows, some: np.ndarray, theirs: Windows, others: np.ndarray) -> np.ndarray:
    """(some, others)."""
    found, dense = np.empty((len(some), len(others)), np.float32), np.zeros(BINS, np.float32)
    for row, one in enumerate(some):
        spread(ours, one, dense, 1)
        for column, other in enumerate(others):
            found[row, column] = distance(ours, one, dense, theirs, other)
        spread(ours, one, dense, 0)
    return found
