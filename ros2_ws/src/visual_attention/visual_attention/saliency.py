"""Where to look: the peaks of a heatmap, and what changed between two frames."""

from functools import lru_cache

import cv2
import numpy as np

from reprise_io.images import Rgb

CHANGED = 18
"""A colour distance, in grey levels, that smoothed sensor noise does not reach."""


def most_salient(maps: np.ndarray, blur: float) -> np.ndarray:
    """The (..., 2) x and y at which (..., height, width) maps are highest, once smoothed by a Gaussian.

    It is Eq. 3 of Baruah et al., and leads both the glimpse agent's gaze and the planner's.
    """
    *batch, height, width = maps.shape
    smooth = _gaussian(height, blur) @ maps @ _gaussian(width, blur)
    y, x = np.divmod(smooth.reshape(*batch, -1).argmax(-1), width)
    return np.stack([x, y], -1)


@lru_cache(8)
def _gaussian(length: int, blur: float) -> np.ndarray:
    distance = np.abs(np.arange(length)[:, None] - np.arange(length)) / blur
    return np.where(distance < 4, np.exp(-(distance**2) / 2), 0).astype(np.float32)


def peaks(heat: np.ndarray, radius: int, floor: float, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The (x, y) centres and masses of a non-negative heatmap's peaks, heaviest first.

    A peak takes all mass within `radius` pixels; attention does not return to it.
    """
    left, side = np.pad(heat, radius), 2 * radius + 1
    offsets = np.arange(side) - radius
    centres, masses = [], []
    for _ in range(most):
        x, y = most_salient(left[radius:-radius, radius:-radius], radius / 2)
        window = left[y : y + side, x : x + side]
        if (mass := window.sum()) < floor:
            break
        centres.append((x + window.sum(0) @ offsets / mass, y + window.sum(1) @ offsets / mass))
        masses.append(mass)
        window[:] = 0
    return np.array(centres, np.float32).reshape(-1, 2), np.array(masses)


def changed(before: Rgb, after: Rgb) -> np.ndarray:
    """(height, width): which pixels differ between two frames."""
    difference = cv2.GaussianBlur(after.astype(np.float32) - before, (3, 3), 0)
    return np.asarray(np.einsum("ijk,ijk->ij", difference, difference) > CHANGED**2)


def changes(before: Rgb, after: Rgb) -> tuple[np.ndarray, np.ndarray]:
    """The (x, y) centres and areas of the regions that differ between two frames, largest first."""
    pixels, square = changed(before, after).view(np.uint8), np.ones((3, 3), np.uint8)
    solid = cv2.morphologyEx(cv2.morphologyEx(pixels, cv2.MORPH_OPEN, square), cv2.MORPH_CLOSE, square)
    _, _, statistics, centres = cv2.connectedComponentsWithStats(solid)
    areas = statistics[1:, cv2.CC_STAT_AREA]
    order = np.argsort(-areas)
    return centres[1:][order], areas[order]
