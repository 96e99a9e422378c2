"""Cuts continuous recordings into moves, from the gripper and joint signals.

The last joint of a recording is the gripper, and a larger value is more open.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from scipy.spatial import KDTree

from reprise_io import topics
from reprise_io.bags import Bag, JointLog
from reprise_io.errors import BadInput
from reprise_io.images import Rgb
from reprise_io.progress import progress_bars
from reprise_io.stamps import SECOND
from reprise_io.workers import in_parallel, in_threads

AT_REST = 0.02
"""How near to the rest pose every joint must be, in rad, for the arm to be out of the picture."""
HOLDING = 0.9
"""The share of its full opening below which the gripper counts as closed."""
STILL = 0.05
"""Joint speed, in rad/s, below which the arm counts as still."""
LONGEST_GAP = SECOND // 5
"""A move in which the joint states pause for longer may have lost its grasp or its release."""


@dataclass(frozen=True)
class Move:
    """One pick and place. Joint values leave out the gripper."""

    before: Rgb
    after: Rgb
    """The same array as the next move's `before`, when that move follows directly."""
    legs: tuple[np.ndarray, np.ndarray, np.ndarray]
    """(samples, joints) each: from rest to the grasp, on to the release, and back to rest."""
    width: float
    """The gripper's value while it carried."""
    speed: float
    acceleration: float
    """The brisk end of the fastest joint's motion, in rad/s and rad/s²."""

    @property
    def grasp(self) -> np.ndarray:
        return self.legs[1][0]

    @property
    def release(self) -> np.ndarray:
        return self.legs[1][-1]


@dataclass(frozen=True)
class Demonstrations:
    joints: tuple[str, ...]
    rest: np.ndarray
    opened: float
    episodes: list[list[Move]]
    """Runs of moves, each starting from the scene that the one before it left."""


def read_demonstrations(bags: Sequence[Bag]) -> Demonstrations:
    with progress_bars() as bars:
        read = in_parallel(_read_joints, [(bag,) for bag in bags])
        found = dict(bars.track(read, len(bags), description="Reading joints"))
    logs = [found[bag] for bag in bags]
    for bag, log in zip(bags, logs, strict=True):
        if log.names != logs[0].names:
            raise BadInput(f"{bag.path} and {bags[0].path} have different joints. Train on one arm's bags.")
    opened = float(np.percentile(np.concatenate([log.positions[:, -1] for log in logs]), 90))
    gripping = [(bag, log) for bag, log in zip(bags, logs, strict=True) if _holds(log, opened)]
    if not gripping:
        raise BadInput(f"the gripper ({logs[0].names[-1]}) never grasps in these bags. Record some moves.")
    rest = _rest_pose([log for _, log in gripping])
    with progress_bars() as bars:
        cut = in_threads(lambda bag, log: _episodes(bag, log, rest, opened), *zip(*gripping, strict=True))
        episodes = [*chain.from_iterable(bars.track(cut, len(gripping), description="Reading frames"))]
    if not episodes:
        raise BadInput("these bags hold no move from rest to rest with a camera frame at each end. Record some.")
    return Demonstrations(logs[0].names, rest, opened, episodes)


def _read_joints(bag: Bag) -> tuple[Bag, JointLog]:
    return bag, bag.joints(topics.JOINT_STATES)


def _runs(flags: np.ndarray) -> list[tuple[int, int]]:
    """The first and last index of each run of true flags."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [(int(start), int(stop) - 1) for start, stop in edges.reshape(-1, 2)]


def _holds(log: JointLog, opened: float) -> list[tuple[int, int]]:
    return _runs(log.positions[:, -1] < HOLDING * opened)


def _velocity(log: JointLog) -> np.ndarray:
    return np.asarray(np.gradient(log.positions[:, :-1], (log.stamps - log.stamps[0]) / SECOND, axis=0))


def _rest_pose(logs: list[JointLog]) -> np.ndarray:
    """The pose at which the arm most often stands still."""
    still = np.vstack([log.positions[np.abs(_velocity(log)).max(1) < STILL, :-1] for log in logs])
    if not len(still):
        raise BadInput("the arm never stands still in these bags. Pause it at one rest pose between moves.")
    still = still[:: 1 + len(still) // 2000]
    crowd = max(KDTree(still).query_ball_point(still, AT_REST, p=np.inf), key=len)
    return np.asarray(np.median(still[crowd], axis=0))


def _episodes(bag: Bag, log: JointLog, rest: np.ndarray, opened: float) -> list[list[Move]]:
    arm, velocity = log.positions[:, :-1], _velocity(log)
    speed = np.abs(velocity).max(1)
    acceleration = np.abs(np.gradient(velocity, (log.stamps - log.stamps[0]) / SECOND, axis=0)).max(1)
    rests, holds = _runs(np.abs(arm - rest).max(1) < AT_REST), _holds(log, opened)
    frames = bag.frames([(log.stamps[first], log.stamps[last]) for first, last in rests])

    episodes: list[list[Move]] = [[]]
    for ((_, leaves), (returns, _)), (before, after) in zip(pairwise(rests), pairwise(frames), strict=True):
        held = [hold for hold in holds if leaves < hold[0] and hold[1] < returns]
        broken = np.diff(log.stamps[leaves : returns + 1]).max() > LONGEST_GAP
        if broken or len(held) != 1 or before is None or after is None:
            episodes.append([])
            continue
        [(grasps, releases)] = held
        reach, carry, back = arm[leaves : grasps + 1], arm[grasps : releases + 1], arm[releases : returns + 1]
        episodes[-1].append(
            Move(
                before,
                after,
                legs=(np.vstack([rest, reach]), carry, np.vstack([back, rest])),
                width=float(np.median(log.positions[grasps : releases + 1, -1])),
                speed=float(np.percentile(speed[leaves:returns], 95)),
                acceleration=float(np.percentile(acceleration[leaves:returns], 90)),
            )
        )
    return [episode for episode in episodes if episode]
