"""The task of Queißer et al.: three blocks on a grid, stacked in two moves, with the arm in view."""

from functools import cache
from itertools import combinations
from math import dist, sqrt
from pathlib import Path

import numpy as np
from numpy.random import Generator

from torobo_bridge.arm import torobo
from torobo_bridge.sim import layouts
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.demonstrator import Demonstrator, tries
from torobo_bridge.sim.scene import CUBE, REACH, SPACING, Block, Scene, Stack

COLOURS = {"r": "#d92121", "g": "#21d921", "b": "#2121d9"}
TAUGHT_ORDERS, HELD_OUT_ORDERS = ("rgb", "rbg", "gbr", "grb"), ("bgr", "brg")
"""From the bottom up."""
SIDEWAYS = 0.12
LOOKS = ("seen_colour", "unseen_colour", "unseen_texture")
FILMED, FPS = View(width=160, height=120), 10


def any_scene(rng: Generator, taught: bool) -> Scene:
    """Taught scenes are on a 10x10 grid, and tests on an 8x8 one that shares no point with it."""
    count, order = (10, rng.choice(TAUGHT_ORDERS)) if taught else (8, rng.choice(HELD_OUT_ORDERS))
    blocks = {name: Block(colour=colour) for name, colour in COLOURS.items()}
    while True:
        grid = (rng.integers(count, size=(2, 3)) + 0.5) / count
        radii, ys = np.interp(grid[0], (0, 1), REACH), SIDEWAYS * (2 * grid[1] - 1)
        spots = [(sqrt(radius**2 - y**2), y) for radius, y in zip(radii, ys, strict=True)]
        start = [Stack(at=at, stack=[name]) for at, name in zip(spots, order, strict=True)]
        if min(dist(*pair) for pair in combinations(spots, 2)) >= SPACING:
            return Scene(name=order, blocks=blocks, start=start, goal=[Stack(at=spots[0], stack=list(order))])


def with_look(scene: Scene, look: str, rng: Generator) -> Scene:
    blocks, hues = dict(scene.blocks), rng.permutation(layouts.UNSEEN.hues)
    for (name, block), hue in zip(scene.blocks.items(), hues, strict=False):
        if look == "unseen_colour":
            blocks[name] = Block(colour=layouts.colour(rng, hue, 0.85, 0.85))
        elif look == "unseen_texture":
            blocks[name] = block.model_copy(update={"texture": str(rng.choice(layouts.UNSEEN.textures))})
    return scene.model_copy(update={"blocks": blocks})


def record_tower(path: Path, scene: Scene, seed: int) -> None:
    [tower], demonstrator, rng = scene.goal, _demonstrator(), np.random.default_rng(seed)
    half = [tower.model_copy(update={"stack": tower.stack[:2]}), scene.start[2]]
    for _ in tries():
        demonstrator.lay(scene.blocks, scene.start)
        if demonstrator.record(path, [(tower.stack[1], half), (tower.stack[2], scene.goal)], rng):
            return


@cache
def _demonstrator() -> Demonstrator:
    return Demonstrator(torobo(), FILMED, CUBE, fps=FPS)
