"""Scripted motion, from known poses and the arm's own model. The planner never uses any of it."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from reprise_io.errors import BadInput
from reprise_io.timing import pick_and_place, timed
from reprise_io.trajectory import PERIOD, shifted_to
from torobo_bridge.arm import Arm
from torobo_bridge.sim.scene import REACH, SIDEWAYS
from torobo_bridge.sim.world import World

SPEED, ACCELERATION = 1.4, 5.0
TRAVEL_HEIGHT = 0.266
"""Of the fingertips, in m: a carried block clears four others, and the empty hand clears five."""
CORNER = 0.02
GRIP_DEPTH = 0.01
"""How far the fingertips reach below a block's centre."""


class Hand(NamedTuple):
    """The fingertips in cylindrical coordinates, pointing down; `twist` is relative to the azimuth."""

    azimuth: float
    radius: float
    height: float
    twist: float

    @classmethod
    def holding(cls, centre: tuple[float, ...], yaw: float, symmetry: float) -> "Hand":
        """The least twisted grip on a block that looks the same every `symmetry` rad."""
        x, y, z = centre
        azimuth = np.arctan2(y, x)
        return cls(azimuth, np.hypot(x, y), z - GRIP_DEPTH, (yaw - azimuth + symmetry / 2) % symmetry - symmetry / 2)

    def raised(self) -> "Hand":
        return self._replace(height=TRAVEL_HEIGHT)


def resting(arm: Arm) -> Hand:
    (ahead, *_, x), (aside, *_, y), (*_, z), _ = arm.tool_poses(arm.rest[None])[0]
    azimuth = np.arctan2(y, x)
    twist = (np.arctan2(-aside, -ahead) - azimuth + np.pi) % (2 * np.pi) - np.pi
    return Hand(azimuth, np.hypot(x, y), z - arm.settings.fingertips, twist)


def _leg(arm: Arm, route: Sequence[Hand]) -> np.ndarray:
    """(ticks, joints) without the gripper, from a standstill to a standstill."""
    return timed(angles(arm, _rounded(np.array(route))), SPEED, ACCELERATION)


def legs(arm: Arm, grasp: Hand, release: Hand) -> list[np.ndarray]:
    """Reach, carry and return. They end at the rest pose itself, even if that does not point straight down."""
    rest = resting(arm)
    return [
        shifted_to(arm.rest[:-1], _leg(arm, [rest, grasp.raised(), grasp])),
        _leg(arm, [grasp, grasp.raised(), release.raised(), release]),
        shifted_to(arm.rest[:-1], _leg(arm, [rest, release.raised(), release]))[::-1],
    ]


def move(arm: Arm, grasp: Hand, release: Hand) -> np.ndarray:
    """One pick and place from rest to rest: (ticks, joints)."""
    return pick_and_place(legs(arm, grasp, release), opened=arm.upper[-1], closed=arm.lower[-1])


def check_reach(arm: Arm, margin: float) -> None:
    """Refuse an arm that cannot hold a block at every corner of the workspace, however the block is turned."""
    radii, heights = (REACH[0] - margin, REACH[1] + margin), (0, TRAVEL_HEIGHT)
    corners = product((-1, 0, 1), radii, heights, (-np.pi / 2, 0, np.pi / 2))
    found = angles(
        arm, np.array([Hand(side * np.arcsin((SIDEWAYS + margin) / r), r, *rest) for side, r, *rest in corners])
    )
    if (beyond := (found < arm.lower[:-1]) | (found > arm.upper[:-1])).any():
        raise BadInput(f"{arm.joints[beyond.any(0).argmax()]} would leave its range. Choose another rest pose.")


def _rounded(corners: np.ndarray) -> np.ndarray:
    """Points along the straight lines between hands, with the corners rounded off."""
    metres = np.diff(corners, axis=0) * [corners[0, 1], 1, 1, 0.1]
    along = np.append(0, np.linalg.norm(metres, axis=1).cumsum())
    samples, stride = np.linspace(0, along[-1], 61, retstep=True)
    points = np.column_stack([np.interp(samples, along, column) for column in corners.T])
    # Odd reflection continues each end in a straight line, so smoothing leaves the ends in place.
    padded = np.pad(points, ((30, 30), (0, 0)), "reflect", reflect_type="odd")
    return np.asarray(gaussian_filter1d(padded, CORNER / stride, axis=0)[30:-30])


def angles(arm: Arm, hands: np.ndarray) -> np.ndarray:
    """(hands, joints), without the gripper."""
    azimuth, radius, height, twist = hands.T
    poses = np.tile(np.eye(4), (len(hands), 1, 1))
    poses[:, :3, :3] = Rotation.from_euler(
        "ZY", np.column_stack([azimuth + twist, np.full_like(twist, np.pi)])
    ).as_matrix()
    poses[:, :3, 3] = np.column_stack(
        [radius * np.cos(azimuth), radius * np.sin(azimuth), height + arm.settings.fingertips]
    )
    return arm.solve(poses)


def wander(arm: Arm, rng: np.random.Generator, seconds: float) -> np.ndarray:
    """Free motion of every joint, between random poses that keep the tool well above the table."""
    legs: list[np.ndarray] = []
    pose = arm.rest[:-1]
    while sum(map(len, legs)) * PERIOD < seconds:
        wanted = arm.rest[:-1] + rng.normal(0, 0.6, len(pose))
        path = np.linspace(pose, wanted.clip(arm.lower[:-1] + 0.2, arm.upper[:-1] - 0.2), 12)
        if arm.tool_poses(path)[:, 2, 3].min() > 0.15:
            pace = rng.uniform(0.3, 1)
            legs.append(
                np.pad(timed(path, pace * SPEED, pace * ACCELERATION), ((0, int(rng.integers(20))), (0, 0)), "edge")
            )
            pose = path[-1]
    rows = np.vstack(legs)
    return np.column_stack([rows, np.full(len(rows), arm.rest[-1])])


def workout(arm: Arm, rng: np.random.Generator, seconds: float) -> np.ndarray:
    """Empty-handed moves over the table, in turn with free motion there and back."""
    parts: list[np.ndarray] = []
    while sum(map(len, parts)) * PERIOD < seconds:
        away = wander(arm, rng, 3)
        parts += [move(arm, any_hand(rng), any_hand(rng)), away, away[::-1]]
    rows = np.vstack(parts)
    rows[:, -1] = arm.rest[-1]
    return rows


def any_hand(rng: np.random.Generator) -> Hand:
    return Hand(*rng.uniform([-0.6, REACH[0], 0.02, -1], [0.6, REACH[1], 0.2, 1]))


def feedforward(world: World, reference: np.ndarray) -> Iterator[np.ndarray]:
    """Targets that make the PID follow a (ticks, joints) reference, by inverting it. Tick after each."""
    velocity = np.gradient(reference[:, :-1], PERIOD, axis=0)
    acceleration = np.gradient(velocity, PERIOD, axis=0)
    pid, still = world.pid, np.zeros(velocity.shape[1])
    for row, v, a in zip(reference, velocity, acceleration, strict=True):
        inertia = world.inverse_dynamics(row[:-1], v, a) - world.inverse_dynamics(row[:-1], still, still)
        yield row + np.append((inertia + pid.kd * v - pid.integral) / pid.kp, 0)
