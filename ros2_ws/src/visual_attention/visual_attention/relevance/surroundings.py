"""Describes a spot by the shape of what it belongs to, and not by its hue: a block may be any colour."""

import cv2
import numpy as np

from reprise_io.images import Rgb
from visual_attention.saliency import changed

SIZE = 24
"""Of a typical object in the pictures that are described, in pixels."""
SHADE, TINT = 0.1, 0.15
"""By how much the logarithms of two colours differ within one face, and their tints within one object."""
GLOOM = 25
"""Grey levels that are added before the logarithm, or noise would give black a tint."""

RADII, SPOKES = np.array([2.5, 5, 8, 12, 16, 21, 27]), 12
_ANGLES = 2 * np.pi * (np.arange(SPOKES) + np.arange(len(RADII))[:, None] / 2) / SPOKES
RINGS = (RADII[:, None, None] * np.dstack([np.cos(_ANGLES), np.sin(_ANGLES)])).round().astype(int).reshape(-1, 2)
OWN_WEIGHTS = np.array([0.1, 0.4, 8, 4, 0.4], np.float32)
MEASURES = 5 * len(RINGS) + len(OWN_WEIGHTS)


class Surroundings:
    """One picture, beside the empty view. Spots and pixels are (..., 2): x and y."""

    def __init__(self, picture: Rgb, empty: Rgb) -> None:
        self.novel = changed(empty, picture)
        raw = np.log(picture + np.float32(GLOOM))
        self._colours, self._empty = cv2.GaussianBlur(raw, (3, 3), 0), empty
        # A solid thing has crisp edges, and a stain or a patch of light has soft ones.
        self._crisp = _length(cv2.GaussianBlur(raw, (0, 0), 0.5) - cv2.GaussianBlur(raw, (0, 0), 1))
        contrast = _length(cv2.morphologyEx(self._colours, cv2.MORPH_GRADIENT, np.ones((5, 5))))
        self._crispness = np.dstack(
            [
                cv2.blur(self._crisp * self.novel, side) / (cv2.blur(contrast * self.novel, side) + 0.01)
                for side in ((7, 7), (17, 17))
            ]
        )

    def describe(self, spots: np.ndarray) -> np.ndarray:
        """(spots, MEASURES), each of length one.

        For points on rings round a spot: whether each is novel; has the spot's tint, and is as light or lighter or
        darker; and is on an edge. Then how the spot differs from the empty view, and how crisp its edges are.
        """
        around, own = spots[:, None] + RINGS, at(self._colours, spots)
        novel, (light, tint) = at(self.novel, around), _split(at(self._colours, around) - own[:, None])
        alike, lighter = novel * np.exp(-((tint / TINT) ** 2)), np.tanh(light / TINT)
        edge = np.tanh(12 * at(cv2.dilate(self._crisp, np.ones((3, 3))), around))
        rings = np.hstack(
            [alike, alike * np.exp(-((light / SHADE) ** 2)), alike * lighter, novel * edge, novel / np.float32(2)]
        )
        light, tint = _split(own - np.log(at(self._empty, spots) + np.float32(GLOOM)))
        own = np.column_stack([np.tanh(2 * light), np.tanh(2 * tint), at(self._crispness, spots), np.ones_like(tint)])
        measures = np.hstack([rings / np.float32(len(RINGS) ** 0.5), own * OWN_WEIGHTS])
        return np.asarray(measures / np.linalg.norm(measures, axis=1, keepdims=True))

    def kinship(self, pixels: np.ndarray, others: np.ndarray) -> np.ndarray:
        """From 0 to 1: how well each of (n, m, 2) `others` would pass for the same object as its pixel of (n, 2)."""
        light, tint = _split(at(self._colours, others) - at(self._colours, pixels)[:, None])
        return np.asarray(at(self.novel, others) * np.exp(-((light / (3 * SHADE)) ** 2) - (tint / TINT) ** 2))


def at(image: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Beyond its edge, an image goes on as it is there."""
    height, width, *channels = image.shape
    index = pixels[..., 1].clip(0, height - 1) * width + pixels[..., 0].clip(0, width - 1)
    return image.reshape(-1, *channels).take(index, 0)


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt(np.einsum("...k,...k", vectors, vectors)))


def _split(difference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A difference of log colours, as one of light and the size of one of tint."""
    light = difference @ np.full(3, 1 / 3, np.float32)
    return light, _length(difference - light[..., None])
