"""What lies on a real table besides the blocks. The camera sees it, but the arm passes through it."""

from collections.abc import Sequence
from math import dist
from typing import get_args

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from torobo_bridge.sim import layouts, raycast
from torobo_bridge.sim.scene import Clutter, ClutterKind, Layout, Mess, rgb

KINDS: tuple[ClutterKind, ...] = get_args(ClutterKind)
SIZES = {"mug": (0.07, 0.09), "cable": (0.25, 0.4), "sun": (0.12, 0.3), "stain": (0.05, 0.14)}
CABLE_RADIUS, CABLE_PIECES = 0.0035, 14
SUNLIGHT = 0.5
"""How much a patch of white sun adds to the light."""


def _any_clutter(rng: Generator, kind: ClutterKind, hues: Sequence[int], stacks: Layout) -> Clutter:
    """Sun, stains and cables may lie under blocks. A mug leaves the gripper room at each of `stacks`."""
    size = rng.uniform(*SIZES[kind])
    if kind == "sun":
        colour = layouts.colour(rng, 45, rng.uniform(0, 0.4), rng.uniform(0.6, 1))
    elif kind == "stain":
        colour = layouts.colour(rng, rng.choice(hues), rng.uniform(0.1, 0.5), rng.uniform(0.55, 0.85))
    else:
        saturation, value = [(0.05, 0.92), (0.05, 0.12), tuple(rng.uniform(0.4, 0.95, 2))][rng.integers(3)]
        colour = layouts.colour(rng, rng.choice(hues), saturation, value)
    for _ in range(200):
        at = rng.uniform(0.24, 0.56), rng.uniform(-0.28, 0.28)
        if kind != "mug" or all(dist(at, stack.at) > layouts.GRIPPER_RADIUS + 0.8 * size for stack in stacks):
            return Clutter(kind=kind, at=at, yaw=rng.uniform(-180, 180), size=size, colour=colour)
    raise layouts.TableFull


def some_clutter(rng: Generator, hues: Sequence[int], stacks: Layout) -> Mess:
    """One to three different kinds."""
    kinds = rng.permutation(len(KINDS))[: rng.integers(1, 4)]
    return tuple(_any_clutter(rng, KINDS[kind], hues, stacks) for kind in kinds)


def clutter_solids(things: Mess) -> np.ndarray:
    rows = []
    for thing in things:
        turn = Rotation.from_euler("z", thing.yaw, degrees=True)
        for centre, tilt, *rest in {"mug": _mug, "cable": _cable}.get(thing.kind, _mark)(thing):
            rows.append((np.add((*thing.at, 0), turn.apply(centre)), (turn * tilt).as_matrix(), *rest))
    return np.array(rows, raycast.SOLID)


def _mug(mug: Clutter) -> list[tuple]:
    radius, colour = mug.size / 2, np.array(rgb(mug.colour))
    parts = [
        ((0, 0, 1.15), (1, 1, 1.15), True, colour),
        ((0, 0, 2.3), (0.88, 0.88, 0.01), True, 0.45 * colour),  # Its inside.
        ((1.3, 0, 1.8), (0.35, 0.15, 0.1), False, colour),
        ((1.3, 0, 0.6), (0.35, 0.15, 0.1), False, colour),
        ((1.6, 0, 1.2), (0.1, 0.15, 0.7), False, colour),
    ]
    return [
        (radius * np.array(centre), Rotation.identity(), radius * np.array(half), *looks, raycast.PLAIN)
        for centre, half, *looks in parts
    ]


def _cable(cable: Clutter) -> list[tuple]:
    piece, along = cable.size / CABLE_PIECES, np.linspace(-1, 1, CABLE_PIECES)
    headings = 0.9 * np.sin(3 * along + cable.yaw) + 0.5 * np.sin(1.3 * along + 2 * cable.yaw)
    steps = piece * np.column_stack([np.cos(headings), np.sin(headings), 0 * headings])
    middles, half = steps.cumsum(0) - steps / 2, (CABLE_RADIUS, CABLE_RADIUS, 0.55 * piece)
    middles += (0, 0, CABLE_RADIUS) - middles.mean(0)
    return [
        (middle, Rotation.from_euler("ZY", (heading, np.pi / 2)), half, True, rgb(cable.colour), raycast.PLAIN)
        for middle, heading in zip(middles, headings, strict=True)
    ]


def _mark(mark: Clutter) -> list[tuple]:
    half, colour = (mark.size / 2, 0.35 * mark.size, 0), np.array(rgb(mark.colour))
    gains, texture = (1 + SUNLIGHT * colour, raycast.SUN) if mark.kind == "sun" else (colour, raycast.STAIN)
    return [((0, 0, 0), Rotation.identity(), half, False, gains, texture)]
