"""The scripted demonstrator: it shuffles and stacks random blocks under real physics, and records bags."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from math import dist
from pathlib import Path

import numpy as np
from numpy.random import Generator

from reprise_io import topics
from reprise_io.bag_writer import BagWriter
from reprise_io.errors import BadInput
from reprise_io.stamps import SECOND, TICK
from torobo_bridge.arm import Arm, ArmSettings
from torobo_bridge.safety import Safety
from torobo_bridge.sim import layouts, script, shuffling
from torobo_bridge.sim.camera import Camera, View
from torobo_bridge.sim.clutter import some_clutter
from torobo_bridge.sim.scene import CUBE, Block, Layout, Mess, places
from torobo_bridge.sim.script import Hand
from torobo_bridge.sim.world import World

ASTRAY = 0.02
MOST_TRIES = 25


def tries() -> Iterator[int]:
    """A loop over this is to be left on success."""
    yield from range(MOST_TRIES)
    raise BadInput(
        f"in {MOST_TRIES} tries the simulated arm did not put the blocks where it meant to. "
        "Check arm.kp, ki, kd, fingertips and opened, and the URDF's masses and its fingers' collision shapes."
    )


class Demonstrator:
    def __init__(
        self, arm: ArmSettings, view: View, size: float | None, cluttered: bool = False, fps: float = 0
    ) -> None:
        """It handles cubes of `size`; or, given none, the standard cube and in some episodes assorted shapes.

        It takes a frame after each move, and `fps` of them a second during it.
        """
        self.frame_ticks = fps and round(SECOND / TICK / fps)
        self.size, self.assorted, self.cluttered = size or CUBE, not size, cluttered
        self.arm, self.camera = Arm(arm), Camera(view)
        self.world = World(self.arm)

    def record_episode(self, path: Path, moves: int, rng: Generator) -> None:
        """Write one bag of `moves` moves, each starting from the scene that the last one left.

        Now and then a tower of odd shapes falls. That episode is thrown away, and another is drawn.
        """
        for _ in tries():
            if self.record(path, self.begin(moves, rng), rng):
                return

    def begin(self, moves: int, rng: Generator) -> list[tuple[str, Layout]]:
        """Lay the table with new blocks, and draw the moves to make of them."""
        while True:
            blocks = self._draw_blocks(rng)
            with suppress(layouts.TableFull):
                start = layouts.scatter(rng, blocks, rng.choice([0, 0.3, 0.6]), shuffling.MARGIN)
                if shuffling.is_fine(blocks, start, self.camera):
                    episode = shuffling.shuffle(rng, blocks, start, moves, self.camera)
                    stacks = [*start, *(stack for _, layout in episode for stack in layout)]
                    mess = some_clutter(rng, layouts.TRAINING.hues, stacks) if self.cluttered else ()
                    self.lay(blocks, start, mess)
                    return episode

    def lay(self, blocks: dict[str, Block], start: Layout, clutter: Mess = ()) -> None:
        self.world.reset(blocks, start, clutter)
        self._safety = Safety(self.arm, self.arm.rest)

    def hands(self, name: str, after: Layout, rng: Generator) -> tuple[Hand, Hand]:
        return shuffling.hands(rng, self.world.blocks, name, after, self.world.snapshot().blocks)[:2]

    def follow(self, reference: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yields the position before each tick, and the target that answers it."""
        for wanted in script.feedforward(self.world, reference):
            position = self.world.positions()
            yield position, (target := self._safety.admit(wanted, position))
            self.world.tick(target)

    def has_made(self, layout: Layout) -> bool:
        truth, wanted = self.world.snapshot().blocks, places(self.world.blocks, layout)
        return all(dist(truth[name].centre, place.centre) <= ASTRAY for name, place in wanted.items())

    def record(self, path: Path, episode: list[tuple[str, Layout]], rng: Generator) -> bool:
        """Make some moves on the table as it is laid. Returns whether each left its layout; if not, no bag is left."""
        stamp, pause = SECOND, np.tile(self.arm.rest, (10, 1))

        def record(reference: np.ndarray, then_look: bool = True) -> None:
            nonlocal stamp
            for tick, (position, target) in enumerate(self.follow(reference), 1):
                if self.frame_ticks and tick % self.frame_ticks == 0:
                    bag.image(stamp, self.camera.photo(self.world.solids(), rng))
                bag.joints(topics.JOINT_STATES, stamp, self.arm.joints, position)
                bag.joints(topics.TARGETS, stamp, self.arm.joints, target)
                stamp += TICK
            if then_look:
                bag.image(stamp, self.camera.photo(self.world.solids(), rng))

        with BagWriter(path) as bag:
            record(pause)
            for name, layout in episode:
                record(script.move(self.arm, *self.hands(name, layout, rng)))
                if not self.has_made(layout):
                    break
            else:
                record(pause, then_look=False)
                return True
        shutil.rmtree(path)
        return False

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
