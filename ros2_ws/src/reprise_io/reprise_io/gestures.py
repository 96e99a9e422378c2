"""What an arm is doing in a joint log: holding, standing still, or resting out of the picture."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial import KDTree

from reprise_io.errors import BadInput
from reprise_io.joint_logs import JointLog
from reprise_io.stamps import SECOND
from reprise_io.trajectory import shifted_to

AT_REST, NEAR_REST = 0.02, 0.2
"""How far from the rest pose a joint is, in rad: at most, when a controller has put it there; and when a person has."""
HOLDING = 0.9
"""The share of its full opening below which the gripper counts as closed."""
STILL = 0.05
"""Joint speed, in rad/s, below which the arm counts as still."""
BRIEFEST = SECOND // 10
"""Of a hold, and of standing still."""

Span = tuple[int, int]
"""A first and a last sample."""


class Gestures:
    def __init__(self, log: JointLog, opened: float) -> None:
        self.log, self.arm, self.opened = log, log.positions[:, :-1], opened
        self.holds = self._runs(log.positions[:, -1] < HOLDING * opened)

    def width(self, hold: Span) -> float:
        return float(np.median(self.log.positions[hold[0] : hold[1] + 1, -1]))

    def pace(self, span: Span) -> tuple[float, float]:
        """Speed and acceleration while it moves, so that pauses do not count."""
        speed, acceleration = (values[span[0] : span[1]] for values in self._motion)
        moving = speed >= min(STILL, speed.max())
        return float(np.percentile(speed[moving], 94)), float(np.percentile(acceleration[moving], 87))

    def stands(self) -> np.ndarray:
        """The pose of each time that it stands still with open fingers."""
        runs = self._runs((self._motion[0] < STILL) & (self.log.positions[:, -1] >= HOLDING * self.opened))
        return self.arm[[(first + last) // 2 for first, last in runs]]

    def rests(self, rest: np.ndarray) -> list[np.ndarray]:
        """The samples at which it rests, for each stretch between holds in which it does. The wrist may be anywhere."""
        distance, found = np.abs(self.arm - rest)[:, :-1].max(1), []
        edges = [-1, *(sample for hold in self.holds for sample in hold), len(distance)]
        for released, grasps in zip(edges[::2], edges[1::2], strict=True):
            near = released + 1 + np.flatnonzero(distance[released + 1 : grasps] < NEAR_REST)
            if len(near):
                still = self._motion[0][near] < STILL
                beyond = distance[near] - distance[near[still] if still.any() else near].min()
                found.append(near[beyond < AT_REST * np.where(still, 3, 1)])
        return found

    def legs(self, span: Span, hold: Span, rest: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Reach, carry and return. They are cut where the fingers meet and leave the thing, and end at `rest`."""
        grasps, releases = self._grip(hold)
        reach, back = self.arm[span[0] : grasps + 1], self.arm[releases : span[1] + 1]
        return shifted_to(rest, reach), self.arm[grasps : releases + 1], shifted_to(rest, back[::-1])[::-1]

    def evenly(self, span: Span, hold: Span, counts: Sequence[int]) -> np.ndarray:
        """So many samples of each leg, evenly along its path. The last of each is its end."""
        samples = []
        for (first, last), count in zip(pairwise([span[0], *self._grip(hold), span[1]]), counts, strict=True):
            along = np.linalg.norm(np.diff(self.arm[first : last + 1], axis=0), axis=1).cumsum()
            samples += [*first + 1 + along.searchsorted(along[-1] * np.arange(1, count) / count), last]
        return np.array(samples)

    def _grip(self, hold: Span) -> np.ndarray:
        """The samples at which the fingers meet and leave the thing."""
        shut = self.log.positions[hold[0] : hold[1] + 1, -1] <= (3 * self.width(hold) + self.opened) / 4
        return hold[0] + np.flatnonzero(shut)[[0, -1]]

    @cached_property
    def _motion(self) -> tuple[np.ndarray, np.ndarray]:
        """The fastest joint's speed and acceleration at each sample."""
        seconds = (self.log.stamps - self.log.stamps[0]) / SECOND
        steps = np.gradient(uniform_filter1d(seconds, 3, mode="nearest"))[:, None]
        velocity = np.gradient(uniform_filter1d(self.arm, 3, axis=0, mode="nearest"), axis=0) / steps
        return np.abs(velocity).max(1), np.abs(np.gradient(velocity, axis=0) / steps).max(1)

    def _runs(self, flags: np.ndarray) -> list[Span]:
        """Of true flags, if they last."""
        runs = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2) - np.arange(2)
        return [(first, last) for first, last in runs[np.diff(self.log.stamps[runs])[:, 0] >= BRIEFEST].tolist()]


def rest_pose(everything: Iterable[Gestures]) -> np.ndarray:
    """The pose round which the arm most often comes to stand."""
    if not len(stands := np.vstack([gestures.stands() for gestures in everything])):
        raise BadInput("the arm never stands still in these bags. Pause it at one rest pose between moves.")
    tree, tried = KDTree(stands[:, :-1]), stands[:: 1 + len(stands) // 200, :-1]
    middle = tried[tree.query_ball_point(tried, NEAR_REST / 2, p=np.inf, return_length=True).argmax()]
    return np.asarray(np.median(stands[tree.query_ball_point(middle, NEAR_REST, p=np.inf)], axis=0))
