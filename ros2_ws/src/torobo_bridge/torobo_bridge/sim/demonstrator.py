"""The scripted demonstrator: it shuffles and stacks random blocks under real physics, and records bags."""

import shutil
from itertools import pairwise
from math import dist, pi, radians
from pathlib import Path

import numpy as np
from numpy.random import Generator

from reprise_io import topics
from reprise_io.bag_writer import BagWriter, write_bag
from reprise_io.stamps import SECOND, TICK
from torobo_bridge.arm import Arm, ArmSettings
from torobo_bridge.safety import Safety
from torobo_bridge.sim import layouts, script
from torobo_bridge.sim.camera import Camera, View
from torobo_bridge.sim.scene import CUBE, Block, Layout, Stack, places
from torobo_bridge.sim.script import Hand
from torobo_bridge.sim.world import World

MARGIN = 0.008
"""Demonstrations reach this far beyond the workspace, so that its edge is not the edge of the data."""
DROP = 0.001
ASTRAY = 0.02
TALLEST = 0.2255
LEAST_SEEN = 0.12
SYMMETRY = {"cube": pi / 2, "bar": pi, "cylinder": 1e-9}


class Demonstrator:
    def __init__(self, arm: ArmSettings, view: View, size: float | None) -> None:
        """It handles cubes of `size`; or, given none, the standard cube and in some episodes assorted shapes."""
        self.size, self.assorted = size or CUBE, not size
        self.arm, self.camera = Arm(arm), Camera(view)
        self.world = World(self.arm)

    def record_episode(self, path: Path, moves: int, rng: Generator) -> None:
        """Write one bag of `moves` moves, each starting from the scene that the last one left.

        Now and then a tower of odd shapes falls. That episode is thrown away, and another is drawn.
        """
        while not self._try_episode(path, moves, rng):
            shutil.rmtree(path)

    def _try_episode(self, path: Path, moves: int, rng: Generator) -> bool:
        blocks, scenes = self._draw_episode(moves, rng)
        self._begin(blocks, scenes[0])
        with write_bag(path) as bag:
            self._follow(bag, np.tile(self.arm.rest, (10, 1)))
            bag.image(self._stamp, self.camera.photo(self.world.solids(), rng))
            for before, after in pairwise(scenes):
                self._follow(bag, script.move(self.arm, *self._hands(before, after, rng)))
                bag.image(self._stamp, self.camera.photo(self.world.solids(), rng))
                truth = self.world.snapshot().blocks
                if any(
                    dist(truth[name].centre, place.centre) > ASTRAY for name, place in places(blocks, after).items()
                ):
                    return False
            self._follow(bag, np.tile(self.arm.rest, (10, 1)))
        return True

    def _begin(self, blocks: dict[str, Block], layout: Layout) -> None:
        self.world.reset(blocks, layout)
        self._safety, self._stamp = Safety(self.arm, self.arm.rest), SECOND

    def _follow(self, bag: BagWriter, reference: np.ndarray) -> None:
        for wanted in script.feedforward(self.world, reference):
            position = self.world.positions()
            target = self._safety.admit(wanted, position)
            bag.joints(topics.JOINT_STATES, self._stamp, self.arm.joints, position)
            bag.joints(topics.TARGETS, self._stamp, self.arm.joints, target)
            self.world.tick(target)
            self._stamp += TICK

    def _hands(self, before: Layout, after: Layout, rng: Generator) -> tuple[Hand, Hand]:
        """Grasp where the moved block really is, and release on top of where its new support really is."""
        blocks, truth = self.world.blocks, self.world.snapshot().blocks
        old, new = places(blocks, before), places(blocks, after)
        [name] = [name for name in blocks if old[name].centre != new[name].centre]
        (x, y, z), yaw, support = new[name].centre, new[name].yaw, new[name].support
        if support:
            x, y = truth[support].centre[:2] + rng.normal(0, 0.0015, 2)
            yaw += rng.normal(0, radians(4)) if rng.random() < 0.6 else rng.uniform(0, pi)
        symmetry = SYMMETRY[blocks[name].shape]
        return Hand.holding(truth[name].centre, truth[name].yaw, symmetry), Hand.holding(
            (x, y, z + DROP), yaw, symmetry
        )

    def _draw_episode(self, moves: int, rng: Generator) -> tuple[dict[str, Block], list[Layout]]:
        while True:
            blocks = self._draw_blocks(rng)
            try:
                scenes = [layouts.scatter(rng, blocks, rng.choice([0, 0.3, 0.6]), MARGIN)]
            except layouts.TableFull:
                continue
            if not self._is_fine(blocks, scenes[0]):
                continue
            untouched, tidiness = set(blocks), rng.choice([0.1, 0.4, 0.7])
            for _ in range(20 * moves):
                try:
                    name, layout = _draw_move(rng, blocks, scenes[-1], untouched, tidiness)
                except layouts.TableFull:
                    continue
                if self._is_fine(blocks, layout):
                    scenes.append(layout)
                    untouched.discard(name)
                if len(scenes) > moves:
                    return blocks, scenes

    def _draw_blocks(self, rng: Generator) -> dict[str, Block]:
        assorted, textured = self.assorted and rng.random() < 0.6, rng.random() < 0.25
        blocks = {}
        for name in "abcde"[: rng.choice([2, 3, 4, 5], p=[0.05, 0.2, 0.3, 0.45])]:
            saturation = rng.uniform(0.5, 1) if rng.random() < 0.85 else rng.uniform(0, 0.5)
            value = rng.uniform(0.6, 1) if rng.random() < 0.85 else rng.uniform(0.1, 0.6)
            blocks[name] = Block(
                colour=layouts.colour(rng, rng.choice(layouts.TRAINING.hues), saturation, value),
                texture=rng.choice(layouts.TRAINING.textures) if textured else "plain",
                **(layouts.any_shape(rng) if assorted else {"size": self.size}),
            )
        return blocks

    def _is_fine(self, blocks: dict[str, Block], layout: Layout) -> bool:
        """The arm can pass over every stack, and the camera sees something of every block."""
        tallest = max(sum(blocks[name].size for name in stack.stack) for stack in layout)
        return tallest < TALLEST and self.camera.shares_seen(blocks, layout).min() > LEAST_SEEN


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
