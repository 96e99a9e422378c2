"""A corridor like that of Tugcu et al., whose pictures were not published."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.random import Generator

from reprise_io.images import Rgb

MATERIALS = ("yellow floor", "white floor", "black floor", "wood panel", "blue wall", "railing", "brick", "ceiling")
YELLOW, WHITE, BLACK, WOOD, BLUE, RAILING, BRICK, CEILING = range(len(MATERIALS))
COLOURS = np.array(
    [
        (0.8, 0.68, 0.33), (0.8, 0.79, 0.75), (0.13, 0.13, 0.15), (0.56, 0.35, 0.17),
        (0.58, 0.7, 0.8), (0.38, 0.55, 0.74), (0.55, 0.25, 0.2), (0.85, 0.85, 0.85),
    ]
)  # fmt: skip
HALF_WIDTH, HEIGHT, TILE = 1.2, 2.6, 0.3
BAND, BAND_EVERY = 0.6, 9.0
"""A black band starts at each multiple of `BAND_EVERY`. Lengths are in m, and x runs along the corridor."""
EYE, TILT, HALF_VIEW = 0.8, np.radians(10), np.tan(np.radians(37))
RADIUS, FURTHEST = 0.25, 5.0
"""The robot's, and the most that it drives in an episode."""
NOISE = 3 / 255


class Pose(NamedTuple):
    x: float
    y: float
    heading: float


class Picture(NamedTuple):
    image: Rgb
    materials: np.ndarray
    """Of each pixel. They stand for a user's labels, and for the judge's knowledge."""


class Camera:
    def __init__(self, width: int, height: int, bottom_half: bool = False) -> None:
        self._scale, self._middle = 2 * HALF_VIEW / width, np.array([width - 1, -1 if bottom_half else height - 1]) / 2
        pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height // 2 if bottom_half else height)))
        self._rays = self._through(pixels)

    def shoot(self, pose: Pose, rng: Generator) -> Picture:
        """Each picture has its own exposure and white balance, and lamps leave pools of light."""
        image, materials = _render(self._rays, *pose)
        image *= rng.uniform(0.7, 1.15) * rng.uniform(0.95, 1.05, 3).astype(np.float32)
        image += NOISE * rng.standard_normal(image.shape, np.float32)
        return Picture((255 * image + 0.5).clip(0, 255).astype(np.uint8), materials)

    def bearing(self, x: float, y: float) -> float:
        ahead, left, _ = self._through(np.array([x, y]))
        return float(np.arctan2(left, ahead))

    def _through(self, pixels: np.ndarray) -> np.ndarray:
        right, down = np.moveaxis((pixels - self._middle) * self._scale, -1, 0)
        return np.stack([np.cos(TILT) - down * np.sin(TILT), -right, -np.sin(TILT) - down * np.cos(TILT)], -1)


def any_pose(rng: Generator, x: float | None = None) -> Pose:
    return Pose(rng.uniform(0, 900) if x is None else x, rng.uniform(-0.4, 0.4), rng.uniform(-0.2, 0.2))


def drive(pose: Pose, bearing: float) -> float:
    """How far the robot gets before its sonar finds a wall."""
    sideways = np.sin(pose.heading + bearing)
    return float(min(FURTHEST, (HALF_WIDTH - RADIUS - np.sign(sideways) * pose.y) / (abs(sideways) + 1e-9)))


@njit(cache=True, fastmath=True, error_model="numpy")
def _render(rays: np.ndarray, x0: float, y0: float, heading: float) -> tuple[np.ndarray, np.ndarray]:
    image, materials = np.empty(rays.shape, np.float32), np.empty(rays.shape[:2], np.uint8)
    cos, sin = np.cos(heading), np.sin(heading)
    for row in range(rays.shape[0]):
        for column in range(rays.shape[1]):
            ahead, left, dz = rays[row, column]
            dx, dy = cos * ahead - sin * left, sin * ahead + cos * left
            to_wall = (HALF_WIDTH - np.sign(dy) * y0) / (abs(dy) + 1e-9)
            reach = min(to_wall, (HEIGHT - EYE if dz > 0 else EYE) / (abs(dz) + 1e-9))
            x, y, z = x0 + reach * dx, y0 + reach * dy, EYE + reach * dz
            material, shade = _wall(x, z) if reach == to_wall else (CEILING, 1.0) if dz > 0 else _floor(x, y)
            materials[row, column], light = material, shade * (0.92 + 0.08 * np.cos(1.6 * x))
            for channel in range(3):
                image[row, column, channel] = light * COLOURS[material, channel]
    return image, materials


@njit(inline="always")
def _floor(x: float, y: float) -> tuple[int, float]:
    material = WHITE if abs(y) > 2 * TILE else BLACK if x % BAND_EVERY < BAND else YELLOW
    return material, 0.85 if min(x % TILE, y % TILE) < 0.008 else 1.0


@njit(inline="always")
def _wall(x: float, z: float) -> tuple[int, float]:
    if x % 7 < 0.6:
        return BRICK, 1.3 if min(z % 0.075, (x + 0.1 * (z // 0.075)) % 0.2) < 0.01 else 1.0
    if 0.85 < z < 0.95:
        return RAILING, 1.0
    return (WOOD, 0.94 + 0.06 * np.sin(70 * x + 2 * np.sin(3 * z))) if x % 7 < 4 else (BLUE, 1.0)
