"""A small ray caster for boxes and cylinders.

PyBullet's CPU renderer holds the interpreter for several control ticks a frame, and has no lens
distortion. This one is compiled, releases the interpreter, and takes its rays from the caller.
"""

from typing import Any, TypeAlias, get_args

import numpy as np
from numba import njit

from torobo_bridge.sim.scene import Texture

SOLID = np.dtype(
    [
        ("centre", "f8", 3),
        ("rotation", "f8", (3, 3)),
        ("half", "f8", 3),
        ("round", "?"),  # A cylinder along its own z; otherwise a box.
        ("colour", "f8", 3),
        ("texture", "i8"),
    ],
    align=True,
)
TEXTURES = (*get_args(Texture), "wood", "sun", "stain")
PLAIN, STRIPES, RINGS, PATCHES, CHECKS, DOTS, MARBLE, WOOD, SUN, STAIN = range(len(TEXTURES))
"""The last two make a solid a mark: flat, and multiplying the colour of what it falls on by its own."""
BACKDROP = (0.33, 0.35, 0.38)
LIGHT = (0.42, 0.31, 0.853)
AMBIENT, DIRECT = 0.55, 0.5
BEVEL, MARK_EDGE = 0.0008, 0.006
SUBSAMPLES = 3

Vector: TypeAlias = tuple[float, float, float]
compiled = njit(cache=True, fastmath={"contract", "reassoc", "nsz", "arcp"}, nogil=True, error_model="numpy")


def sifted(solids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The bodies, and the marks."""
    return solids[solids["texture"] < SUN], solids[solids["texture"] >= SUN]


@compiled
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def _along(start: Vector, direction: Vector, distance: float) -> Vector:
    return (start[0] + distance * direction[0], start[1] + distance * direction[1], start[2] + distance * direction[2])


@compiled
def _turned(solid: Any, v: Vector) -> Vector:
    """A direction in the solid's own axes."""
    r = solid.rotation
    return (
        r[0, 0] * v[0] + r[1, 0] * v[1] + r[2, 0] * v[2],
        r[0, 1] * v[0] + r[1, 1] * v[1] + r[2, 1] * v[2],
        r[0, 2] * v[0] + r[1, 2] * v[1] + r[2, 2] * v[2],
    )


@compiled
def _entry(solid: Any, start: Vector, direction: Vector) -> float:
    """How far a unit ray travels before it enters the solid; infinite if it never does."""
    offset, half = _along(start, solid.centre, -1.0), solid.half
    if _dot(offset, offset) - _dot(offset, direction) ** 2 > _dot(half, half):
        return np.inf
    o, d = _turned(solid, offset), _turned(solid, direction)
    near, far = 0.0, np.inf
    for axis in range(2 if solid.round else 0, 3):
        a, b = (-half[axis] - o[axis]) / d[axis], (half[axis] - o[axis]) / d[axis]
        near, far = max(near, min(a, b)), min(far, max(a, b))
    if solid.round:
        a, b = d[0] ** 2 + d[1] ** 2, o[0] * d[0] + o[1] * d[1]
        discriminant = b * b - a * (o[0] ** 2 + o[1] ** 2 - half[0] ** 2)
        if discriminant < 0:
            return np.inf
        near, far = max(near, (-b - np.sqrt(discriminant)) / a), min(far, (-b + np.sqrt(discriminant)) / a)
    return near if 0 < near < far else np.inf


@compiled
def _nearest(solids: np.ndarray, start: Vector, direction: Vector) -> tuple[int, float]:
    which, distance = -1, np.inf
    for index in range(len(solids)):
        entry = _entry(solids[index], start, direction)
        if entry < distance:
            which, distance = index, entry
    return which, distance


@compiled
def _pattern(texture: int, x: float, y: float, z: float) -> float:
    """How much of the solid's colour shows at a point in its own axes, in m."""
    if texture == PLAIN:
        return 1.0
    if texture == WOOD:
        grain = np.sin(260 * x + 5 * np.sin(11 * y + 17 * x) + 9 * np.sin(31 * x))
        return 0.9 + 0.07 * grain + 0.06 * np.sin(43 * x + 2 * np.sin(7 * y))
    if texture == STRIPES:
        ink = np.sin(330 * (x + 0.6 * y + 0.8 * z)) > 0.2
    elif texture == RINGS:
        ink = np.sin(520 * np.sqrt(x * x + y * y + z * z)) > 0.2
    elif texture == PATCHES:
        ink = np.sin(170 * x + 90 * z + 1) + np.sin(210 * y - 60 * x) + np.sin(190 * z + 70 * y + 2) > 0.4
    elif texture == CHECKS:
        ink = np.cos(230 * x) * np.cos(230 * y) * np.cos(230 * z) > 0
    elif texture == DOTS:
        ink = np.cos(419 * x) + np.cos(419 * y) + np.cos(419 * z) < -1.0
    else:
        ink = np.sin(240 * (x - z) + 3 * np.sin(190 * y + 2 * np.sin(150 * z))) > 0.3
    return 0.5 if ink else 1.0


@compiled
def _surface(solid: Any, p: Vector) -> tuple[Vector, bool]:
    """The outward normal at a surface point in the solid's own axes, and whether it is on an edge."""
    half = solid.half
    top = half[2] - abs(p[2])
    if solid.round:
        radius = np.hypot(p[0], p[1])
        side, normal = half[0] - radius, (p[0] / radius, p[1] / radius, 0.0)
        edge = max(side, top)
    else:
        x, y = half[0] - abs(p[0]), half[1] - abs(p[1])
        side, normal = (x, (np.sign(p[0]), 0.0, 0.0)) if x < y else (y, (0.0, np.sign(p[1]), 0.0))
        edge = max(side, min(max(x, y), top))
    return (normal if side < top else (0.0, 0.0, np.sign(p[2]))), edge < BEVEL


@compiled
def _strength(mark: Any, point: Vector) -> float:
    """How much of a mark falls on a point. The sun slants in from above; a stain is only on the table."""
    x, y, _ = _turned(mark, _along(_along(point, LIGHT, -point[2] / LIGHT[2]), mark.centre, -1.0))
    if mark.texture == SUN:
        inside = min(mark.half[0] - abs(x), mark.half[1] - abs(y))
    else:
        angle, phase = np.arctan2(y, x), 100 * mark.centre[0]
        outline = 1 + 0.2 * np.sin(3 * angle + phase) + 0.12 * np.sin(5 * angle + 2 * phase)
        inside = mark.half[1] * (outline - np.hypot(x / mark.half[0], y / mark.half[1])) * (abs(point[2]) < 1e-4)
    return float(min(1.0, max(0.0, inside / MARK_EDGE)))


@compiled
def _colour(solids: np.ndarray, marks: np.ndarray, eye: Vector, ray: Vector, shadows: bool) -> Vector:
    ray = _along((0.0, 0.0, 0.0), ray, 1 / np.sqrt(_dot(ray, ray)))
    which, distance = _nearest(solids, eye, ray)
    if which < 0:
        return BACKDROP
    solid, point = solids[which], _along(eye, ray, distance - 1e-6)
    local = _turned(solid, _along(point, solid.centre, -1.0))
    normal, on_edge = _surface(solid, local)
    lit = max(0.0, _dot(normal, _turned(solid, LIGHT)))
    if shadows and lit > 0 and _nearest(solids, point, LIGHT)[0] >= 0:
        lit *= 0.25
    shade = (AMBIENT + DIRECT * lit) * _pattern(solid.texture, *local) * (0.75 if on_edge else 1.0)
    colour = _along((0.0, 0.0, 0.0), solid.colour, shade)
    for mark in marks:
        change = colour[0] * (mark.colour[0] - 1), colour[1] * (mark.colour[1] - 1), colour[2] * (mark.colour[2] - 1)
        colour = _along(colour, change, _strength(mark, point))
    return colour


@compiled
def render(solids: np.ndarray, marks: np.ndarray, eye: Vector, rays: np.ndarray, shadows: bool) -> np.ndarray:
    """A (height, width, 3) image in 0…1. `rays` is (height + 1, width + 1, 3), through the pixels' corners."""
    corners = np.empty_like(rays)
    for row in range(rays.shape[0]):
        for column in range(rays.shape[1]):
            ray = rays[row, column, 0], rays[row, column, 1], rays[row, column, 2]
            corners[row, column] = _colour(solids, marks, eye, ray, shadows)

    image = np.empty((rays.shape[0] - 1, rays.shape[1] - 1, 3), np.float32)
    for row in range(image.shape[0]):
        for column in range(image.shape[1]):
            contrast = 0.0
            for k in range(3):
                a, b = corners[row, column, k], corners[row, column + 1, k]
                c, d = corners[row + 1, column, k], corners[row + 1, column + 1, k]
                image[row, column, k] = (a + b + c + d) / 4
                contrast = max(contrast, max(a, b, c, d) - min(a, b, c, d))
            if contrast > 0.04:  # Only a pixel that an edge crosses is worth more rays.
                image[row, column] = _pixel(solids, marks, eye, rays, row, column, shadows)
    return image


@compiled
def _pixel(
    solids: np.ndarray, marks: np.ndarray, eye: Vector, rays: np.ndarray, row: int, column: int, shadows: bool
) -> Vector:
    total, count = (0.0, 0.0, 0.0), SUBSAMPLES**2
    for sample in range(count):
        # A sheared grid: no two samples share a row or a column, so upright edges get every grey level.
        across, down = ((sample + 0.5) / count, (sample % SUBSAMPLES * SUBSAMPLES + sample // SUBSAMPLES + 0.5) / count)
        ray = _along((0.0, 0.0, 0.0), rays[row, column], 1 - across - down)
        ray = _along(_along(ray, rays[row, column + 1], across), rays[row + 1, column], down)
        total = _along(total, _colour(solids, marks, eye, ray, shadows), 1 / count)
    return total


@compiled
def shares_seen(solids: np.ndarray, eye: Vector, rays: np.ndarray) -> np.ndarray:
    """For each solid, the share of its outline that no other solid hides."""
    seen, outline = np.zeros(len(solids)), np.zeros(len(solids))
    for row in range(rays.shape[0]):
        for column in range(rays.shape[1]):
            ray = _along((0.0, 0.0, 0.0), rays[row, column], 1 / np.sqrt(_dot(rays[row, column], rays[row, column])))
            which = _nearest(solids, eye, ray)[0]
            if which >= 0:
                seen[which] += 1
                for index in range(len(solids)):
                    outline[index] += _entry(solids[index], eye, ray) < np.inf
    return seen / np.maximum(outline, 1)
