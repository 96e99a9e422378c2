"""The Gabor energies of an image's windows."""

from functools import lru_cache

import cv2
import numpy as np
from scipy import fft

SIDE, STRIDE = 15, 10
"""Of the windows, in pixels."""
MIDDLES = slice(SIDE // 2, -(SIDE // 2), STRIDE)
"""The rows, or columns, of their middle pixels."""
FREQUENCIES = 0.25 * 2 ** (-np.arange(5) / 2)
"""Cycles a pixel."""
ORIENTATIONS = np.pi * np.arange(8) / 8
SPREAD = 0.2
"""A filter's standard deviation in frequency, as a share of its own."""
MARGIN = 16
MEASURES = len(FREQUENCIES) * len(ORIENTATIONS) + 1


def grid(shape: tuple[int, ...]) -> tuple[int, int]:
    """How many rows and columns of windows an image has."""
    return (shape[0] - SIDE) // STRIDE + 1, (shape[1] - SIDE) // STRIDE + 1


def energies(grey: np.ndarray) -> np.ndarray:
    """(windows, MEASURES): each filter's mean magnitude, and last the Laplacian's. `grey` is float32, in 0…1.

    A filter passes a small part of the spectrum. Transforming only that part back gives its magnitude at a
    fraction of the resolution, which is all that a window's mean needs.
    """
    padded = [(MARGIN, fft.next_fast_len(length + 2 * MARGIN) - length - MARGIN) for length in grey.shape]
    spectrum, measures = fft.fft2(np.pad(grey - grey.mean(), padded, "reflect")), []
    for rows, columns, gains, down, across in _bank(grey.shape, spectrum.shape):
        responses = fft.ifft2(spectrum[rows, columns] * gains, norm="forward", overwrite_x=True)
        measures.append(down @ np.abs(responses) @ across)
    roughness = cv2.blur(np.abs(cv2.Laplacian(grey, cv2.CV_32F)), (SIDE, SIDE))
    return np.ascontiguousarray(
        np.concatenate([*measures, roughness[None, MIDDLES, MIDDLES] / 4]).reshape(MEASURES, -1).T
    )


@lru_cache(4)
def _bank(shape: tuple[int, ...], padded: tuple[int, ...]) -> list[tuple[np.ndarray, ...]]:
    """For each frequency: the parts of the spectrum, their gains, and the matrices that average over windows."""
    bank: list[tuple[np.ndarray, ...]] = []
    for frequency in FREQUENCIES:
        indices, gains, means = [], [], []
        for length, count, direction in zip(padded, grid(shape), (np.sin, np.cos), strict=True):
            size, centres = (
                fft.next_fast_len(round(6 * SPREAD * frequency * length)),
                frequency * direction(ORIENTATIONS),
            )
            index = np.round(centres * length).astype(int)[:, None] + np.arange(size) - size // 2
            indices.append(index % length)
            gains.append(np.exp(-(((index / length - centres[:, None]) / (SPREAD * frequency)) ** 2) / 2))
            pixels = MARGIN + STRIDE * np.arange(count)[:, None] + np.arange(SIDE)
            means.append((1 - np.abs(pixels[..., None] * size / length - np.arange(size))).clip(0).mean(1, np.float32))
        gain = (gains[0][:, :, None] * gains[1][:, None] / np.prod(padded)).astype(np.float32)
        bank.append((indices[0][:, :, None], indices[1][:, None], gain, means[0], means[1].T.copy()))
    return bank
