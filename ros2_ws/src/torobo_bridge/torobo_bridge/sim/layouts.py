"""Random blocks and layouts, for the demonstrator and for evaluation suites."""

import colorsys
from dataclasses import dataclass
from math import dist, sqrt

import numpy as np
from numpy.random import Generator

from torobo_bridge.sim.scene import REACH, SIDEWAYS, SPACING, Block, Layout, Stack, Texture

GRIPPER_RADIUS = 0.058
"""The gripper's body, with a few millimetres to spare."""


@dataclass(frozen=True)
class Palette:
    hues: tuple[int, ...]
    """Degrees. Each colour lies within 10° of one of them."""
    textures: tuple[Texture, ...]


# The two share no hue and no texture: suites never show what the bags did.
TRAINING = Palette(hues=(0, 60, 120, 180, 240, 300), textures=("stripes", "rings", "patches"))
UNSEEN = Palette(hues=(30, 90, 150, 210, 270, 330), textures=("checks", "dots", "marble"))


class TableFull(Exception):
    """There is no room for another stack."""


def colour(rng: Generator, hue: float, saturation: float, value: float) -> str:
    rgb = colorsys.hsv_to_rgb((hue + rng.uniform(-10, 10)) / 360 % 1, saturation, value)
    return "#" + bytes(round(255 * channel) for channel in rgb).hex()


def any_shape(rng: Generator) -> dict:
    """The fields of a cube or cylinder of 35 to 55 mm, or of a bar 35 to 40 mm wide."""
    shape = str(rng.choice(["cube", "cylinder", "bar"]))
    return {"shape": shape, "size": round(rng.uniform(0.035, 0.04 if shape == "bar" else 0.055), 4)}


def spacing(blocks: dict[str, Block]) -> float:
    """How far apart stacks of these blocks must stand, for the gripper to pass between them."""
    return max(SPACING, GRIPPER_RADIUS + max(block.radius for block in blocks.values()))


def free_stack(
    rng: Generator, names: list[str], others: Layout, gap: float, margin: float = 0, behind: bool = False
) -> Stack:
    """A stack at a random yaw, `gap` from all others, in the workspace widened by `margin`.

    With `behind`, it tries to line up with another stack, as seen from in front of the arm.
    """
    sideways = SIDEWAYS + margin
    for attempt in range(200):
        radius, y = rng.uniform(REACH[0] - margin, REACH[1] + margin), rng.uniform(-sideways, sideways)
        if behind and others and attempt < 50:
            y = float(np.clip(others[rng.integers(len(others))].at[1] + rng.normal(0, 0.03), -sideways, sideways))
        at = sqrt(radius**2 - y**2), y
        if all(dist(at, other.at) >= gap for other in others):
            return Stack(at=at, yaw=rng.uniform(-90, 90), stack=names)
    raise TableFull


def scatter(rng: Generator, blocks: dict[str, Block], stacked: float, margin: float = 0) -> Layout:
    """All blocks in random order; each goes on an earlier stack with probability `stacked`."""
    layout: Layout = []
    for name in rng.permutation(list(blocks)).tolist():
        if layout and rng.random() < stacked:
            layout[rng.integers(len(layout))].stack.append(name)
        else:
            layout.append(free_stack(rng, [name], layout, spacing(blocks), margin))
    return layout
