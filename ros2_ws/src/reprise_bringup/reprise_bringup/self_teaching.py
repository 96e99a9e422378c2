"""A real arm demonstrates to itself. It sees nothing: it knows where each block is because it put it there."""

from collections.abc import Callable
from contextlib import suppress
from math import copysign, pi, radians

import numpy as np
from numpy.random import Generator

from reprise_bringup.client import Client
from reprise_bringup.errors import StackError
from reprise_io.errors import BadInput
from reprise_io.gestures import HOLDING
from reprise_io.recording.recorder import Recorder
from reprise_io.trajectory import GRIP_TICKS, SETTLE_TICKS, Trajectory
from torobo_bridge.arm import Arm
from torobo_bridge.sim import layouts, script, shuffling
from torobo_bridge.sim.camera import Camera
from torobo_bridge.sim.scene import Block, Layout, places
from torobo_bridge.sim.script import Hand

LOOK_SECONDS = 0.6
"""At rest, for a frame to come from a slow camera."""
FPS = 5
EMPTY = 0.1
"""Fingers that close to this share of their stroke hold nothing."""
ASKEW = 0.15
"""By this share a grasp may be wider or narrower than that of the first block."""
CROSSWISE, CROSSWISE_FROM = 0.3, radians(30)
"""Fingers centre a block one way only. So of the grasps that are twisted this far, some take its other faces."""


class SelfTeacher:
    def __init__(self, client: Client, arm: Arm, blocks: dict[str, Block], camera: Camera, rng: Generator) -> None:
        """`camera` stands for the real one, to judge which block would hide which. Nothing moves yet."""
        self.client, self.arm, self.blocks, self.camera, self.rng = client, arm, blocks, camera, rng
        script.check_reach(arm, shuffling.MARGIN)
        self.layout = self._spots()
        self.places, self.width = places(blocks, self.layout), 0.0
        self.opened, self.closed = arm.upper[-1], arm.lower[-1]

    def receive_blocks(self, ask: Callable[[str], object]) -> None:
        """The open fingers wait on the table for each block, and then centre it both ways."""
        self._follow(self.arm.rest[None, :-1], self.opened)
        for number, place in enumerate(self.places.values(), 1):
            hand = Hand.holding(place.centre, place.yaw, pi / 2)
            across = _crosswise(hand)
            reach, turn, back = script.legs(self.arm, across, hand)
            self._follow(reach, self.opened)
            ask(f"Stand block {number} of {len(self.places)} on the table between the fingers. Take your hand away")
            self._close(any_width=True)
            self._grip(self.opened)
            self._follow(turn, self.opened)
            width = self._close(any_width=number == 1)
            self.width = self.width or width
            self._grip(self.opened)
            self._follow(back, self.opened)

    def demonstrate(self, moves: int, recorder: Recorder, on_move: Callable[[], object]) -> None:
        for done in range(0, moves, shuffling.EPISODE_MOVES):
            episode = self._draw(min(shuffling.EPISODE_MOVES, moves - done))
            recorder.start()
            self.client.spin(LOOK_SECONDS)
            for name, layout in episode:
                self._move(name, layout)
                self.client.spin(LOOK_SECONDS)
                on_move()
            recorder.keep()

    def _move(self, name: str, layout: Layout) -> None:
        grasp, release, place = shuffling.hands(self.rng, self.blocks, name, layout, self.places)
        if abs(grasp.twist) > CROSSWISE_FROM and self.rng.random() < CROSSWISE:
            grasp = _crosswise(grasp)
        reach, carry, back = script.legs(self.arm, grasp, release)
        self._follow(reach, self.opened)
        self._close()
        self._follow(carry, self.closed)
        self._check_grasp()
        self._grip(self.opened)
        self._follow(back, self.opened)
        self.layout, self.places[name] = layout, place

    def _draw(self, moves: int) -> list[tuple[str, Layout]]:
        for _ in range(20):
            with suppress(layouts.TableFull):
                return shuffling.shuffle(self.rng, self.blocks, self.layout, moves, self.camera)
        raise BadInput("no move leaves every block in sight. Check --view, or use fewer --blocks.")

    def _spots(self) -> Layout:
        while True:
            with suppress(layouts.TableFull):
                return layouts.scatter(self.rng, self.blocks, stacked=0)

    def _follow(self, angles: np.ndarray, opening: float) -> None:
        rows = np.pad(angles, ((0, SETTLE_TICKS), (0, 0)), "edge")
        self._send(np.column_stack([rows, np.full(len(rows), opening)]))
        self._angles = angles[-1]

    def _grip(self, opening: float) -> None:
        self._send(np.tile([*self._angles, opening], (GRIP_TICKS, 1)))

    def _send(self, rows: np.ndarray) -> None:
        if (status := self.client.follow(Trajectory.from_ticks(self.arm.joints, rows))).state != "done":
            raise StackError(f"the controller {status.state} a move: {status.reason}")

    def _close(self, any_width: bool = False) -> float:
        self._grip(self.closed)
        return self._check_grasp(any_width)

    def _check_grasp(self, any_width: bool = False) -> float:
        """Its width, once the fingers are still."""
        last, width = np.inf, self.client.opening()
        while abs(width - last) > self.opened / 100:
            self.client.spin(0.06)
            last, width = width, self.client.opening()
        if width < EMPTY * self.opened:
            fault = "a grasp came up empty"
        elif width > HOLDING * self.opened:
            fault = "the fingers did not close, or the block is too wide for them"
        elif not any_width and abs(width / self.width - 1) > ASKEW:
            fault = "a block is askew, or of another size than the first"
        else:
            return width
        self.client.stop()
        raise StackError(f"{fault}, so the arm has stopped. Clear the table, and run this again to add more moves")


def _crosswise(hand: Hand) -> Hand:
    return hand._replace(twist=hand.twist - copysign(pi / 2, hand.twist))
