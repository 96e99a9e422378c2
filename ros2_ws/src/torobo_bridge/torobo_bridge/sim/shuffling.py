"""Random single moves of blocks, and the hands that make them: what every demonstrator does, simulated or real."""

from collections.abc import Mapping
from math import dist, pi, radians

import numpy as np
from numpy.random import Generator

from torobo_bridge.sim import layouts
from torobo_bridge.sim.camera import Camera
from torobo_bridge.sim.scene import Block, BlockState, Layout, Place, Stack, places
from torobo_bridge.sim.script import Hand

EPISODE_MOVES = 10
MARGIN = 0.008
"""Demonstrations reach this far beyond the workspace, so that its edge is not the edge of the data."""
DROP = 0.001
TALLEST = 0.2255
LEAST_SEEN = 0.12
SYMMETRY = {"cube": pi / 2, "bar": pi, "cylinder": 1e-9}


def is_fine(blocks: dict[str, Block], layout: Layout, camera: Camera) -> bool:
    """The arm can pass over every stack, and the camera sees something of every block."""
    tallest = max(sum(blocks[name].size for name in stack.stack) for stack in layout)
    return tallest < TALLEST and camera.shares_seen(blocks, layout).min() > LEAST_SEEN


def shuffle(
    rng: Generator, blocks: dict[str, Block], start: Layout, moves: int, camera: Camera
) -> list[tuple[str, Layout]]:
    """Each move's block, and the layout that it leaves. Raises `TableFull` if it finds too few."""
    found: list[tuple[str, Layout]] = []
    untouched, tidiness = set(blocks), rng.choice([0.1, 0.4, 0.7])
    for _ in range(20 * moves):
        try:
            name, layout = _draw_move(rng, blocks, found[-1][1] if found else start, untouched, tidiness)
        except layouts.TableFull:
            continue
        if is_fine(blocks, layout, camera):
            found.append((name, layout))
            untouched.discard(name)
        if len(found) == moves:
            return found
    raise layouts.TableFull


def hands(
    rng: Generator, blocks: dict[str, Block], name: str, after: Layout, now: Mapping[str, BlockState | Place]
) -> tuple[Hand, Hand, Place]:
    """Grasp where the block is `now`, and release on top of where its new support is. Also, where that puts it."""
    new = places(blocks, after)[name]
    (x, y, z), yaw, symmetry = new.centre, new.yaw, SYMMETRY[blocks[name].shape]
    if new.support:
        x, y = now[new.support].centre[:2] + rng.normal(0, 0.0015, 2)
        yaw += rng.normal(0, radians(4)) if rng.random() < 0.6 else rng.uniform(0, pi)
    grasp = Hand.holding(now[name].centre, now[name].yaw, symmetry)
    return grasp, Hand.holding((x, y, z + DROP), yaw, symmetry), Place((x, y, z), yaw, new.support)


def _draw_move(
    rng: Generator, blocks: dict[str, Block], layout: Layout, untouched: set[str], tidiness: float
) -> tuple[str, Layout]:
    """A block, and the layout after moving it. With probability `tidiness` it goes on the tallest stack."""
    stacks = sorted((stack.model_copy(deep=True) for stack in layout), key=lambda stack: len(stack.stack))
    destination: Stack | None = stacks[-1] if len(stacks) > 1 and rng.random() < tidiness else None
    # Training only learns of a block that the hand has touched, so stacks with untouched ones go first.
    appeal = np.array([(stack is not destination) * (1 + 3 * len(untouched & set(stack.stack))) for stack in stacks])
    source = stacks[rng.choice(len(stacks), p=appeal / appeal.sum())]
    others = [stack for stack in stacks if dist(stack.at, source.at) > 0]
    if not destination and others and rng.random() < 0.4:
        destination = others[rng.integers(len(others))]
    name = source.stack.pop()
    if destination:
        destination.stack.append(name)
    else:
        gap = layouts.spacing(blocks) - 0.003
        stacks.append(layouts.free_stack(rng, [name], stacks, gap, MARGIN, behind=rng.random() < 0.3))
    return name, [stack for stack in stacks if stack.stack]
