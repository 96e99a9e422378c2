"""Demonstrations as a person makes them, recorded as `ros2 bag record` would from the drivers' own topics."""

from collections import deque
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from reprise_io.bag_writer import BagWriter
from reprise_io.stamps import SECOND, TICK
from reprise_io.storage.records import COMPRESSED_IMAGE, JOINT_STATE
from reprise_io.trajectory import PERIOD, at_ticks
from torobo_bridge.sim import script
from torobo_bridge.sim.demonstrator import Demonstrator, tries
from torobo_bridge.sim.shuffling import EPISODE_MOVES

ARM, GRIPPER, CAMERA = "my_arm/joint_states", "my_gripper/state", "usb_cam/image_raw/compressed"
ARM_PERIOD, GRIPPER_TICKS, FRAME_TICKS = SECOND // 80, 3, 10
CAMERA_DELAY_TICKS = 11
DROPPED, MISSED = 0.05, 0.08
"""Shares of the frames, and of the grasps."""
REST_SPREAD, TREMOR, ENCODER_NOISE = 0.03, 0.0015, 1e-4
"""In rad."""
EPOCH = 1_800_000_000 * SECOND


def record_sloppily(path: Path, demonstrator: Demonstrator, moves: int, rng: Generator) -> None:
    """One bag of so many good moves, among bad ones. Now and then the blocks are changed while the arm rests."""
    arm = demonstrator.arm
    with BagWriter(path, {ARM: JOINT_STATE, GRIPPER: JOINT_STATE, CAMERA: COMPRESSED_IMAGE}) as bag:
        drivers, astray = _Drivers(bag, demonstrator, rng), np.zeros(len(arm.rest))

        def make(rows: np.ndarray, spread: float = REST_SPREAD) -> None:
            nonlocal astray
            astray, before = np.append(rng.normal(0, spread, len(astray) - 1), 0), astray
            drivers.follow(_by_hand(rows, before, astray, rng))

        fruitless = tries()
        while moves:
            next(fruitless)
            episode = demonstrator.begin(min(moves, EPISODE_MOVES), rng)
            make(np.tile(arm.rest, (50, 1)))
            for name, layout in episode:
                grasp, release = demonstrator.hands(name, layout, rng)
                if rng.random() < MISSED:
                    make(script.move(arm, grasp._replace(height=grasp.height + 0.05), release))
                make(script.move(arm, grasp, release))
                if not demonstrator.has_made(layout):
                    break
                moves, fruitless = moves - 1, tries()
            make(np.tile(arm.rest, (70, 1)), spread=0)  # The next table is laid with the arm exactly at rest.


def _by_hand(rows: np.ndarray, start: np.ndarray, end: np.ndarray, rng: Generator) -> np.ndarray:
    """A motion from rest to rest, at an uneven pace, with pauses and a tremor, and with its ends offset."""
    most = 4 * len(rows) + 400
    pace = rng.uniform(0.55, 1) + gaussian_filter1d(rng.standard_normal(most), 25)
    for pause in rng.integers(len(rows), size=rng.poisson(1)):
        pace[pause : pause + rng.integers(15, 70)] = -0.3
    clock = np.cumsum(
        gaussian_filter1d(pace.clip(-0.3, 1.1), 6).clip(0) + 0.1 * (np.arange(most) > 2 * len(rows) + 200)
    )
    moved = at_ticks(rows, clock[clock < len(rows)])

    share = clock[: len(moved), None] / len(rows)
    fade = (1 + np.cos(np.pi * (np.minimum(share, 1 - share) / 0.15).clip(max=1))) / 2
    tremor = 8 * TREMOR * gaussian_filter1d(rng.standard_normal(moved.shape), 18, axis=0) * (1 - fade)
    tremor[:, -1] = 0
    rest_ticks = round((0.2 + rng.exponential(0.5)) / PERIOD)
    return np.pad(moved + tremor + fade * np.where(share < 0.5, start, end), ((0, rest_ticks), (0, 0)), "edge")


class _Drivers:
    """Each has its own rate. The arm's lists its joints in any order, and the camera's stamps its frames late."""

    def __init__(self, bag: BagWriter, demonstrator: Demonstrator, rng: Generator) -> None:
        self.bag, self.demonstrator, self.rng = bag, demonstrator, rng
        self.order = rng.permutation(len(demonstrator.arm.joints) - 1)
        self.ticks, self.due, self.last = 0, EPOCH, demonstrator.arm.rest
        self.exposed: deque[tuple[int, np.ndarray]] = deque()

    def follow(self, reference: np.ndarray) -> None:
        for position, _ in self.demonstrator.follow(reference):
            now = EPOCH + self.ticks * TICK
            self._report(now, position)
            self._film(now)
            self.ticks, self.last = self.ticks + 1, position

    def _report(self, now: int, position: np.ndarray) -> None:
        arm = self.demonstrator.arm
        names = [*(arm.joints[joint] for joint in self.order), "head/pan"]
        while self.due <= now:
            angles = position + (self.last - position) * (now - self.due) / TICK
            noise = self.rng.normal(0, ENCODER_NOISE, len(names))
            self.bag.joints(ARM, self.due, names, np.append(angles[self.order], 0) + noise)
            self.due += ARM_PERIOD
        if self.ticks % GRIPPER_TICKS == 0:
            self.bag.joints(GRIPPER, now, arm.joints[-1:], np.array([arm.gripper_value(position[-1])]))

    def _film(self, now: int) -> None:
        if self.ticks % FRAME_TICKS == 0 and self.rng.random() > DROPPED:
            photo = self.demonstrator.camera.photo(self.demonstrator.world.solids(), self.rng)
            jpeg = cv2.imencode(".jpg", photo[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])[1].ravel()
            self.exposed.append((self.ticks + CAMERA_DELAY_TICKS, jpeg))
        if self.exposed and self.exposed[0][0] == self.ticks:
            self.bag.message(CAMERA, now, "rgb8; jpeg compressed bgr8", self.exposed.popleft()[1])
