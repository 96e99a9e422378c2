"""Keeps a stream of targets within the arm's limits: position, speed, acceleration, jerk, and the table.

A target is taken only together with a way to brake from it, and only if all of that has been checked. Where no target
passes, the way to brake that was checked last is followed. So nothing unchecked is ever given out.

Time is in ticks throughout, and no array includes the gripper.
"""

from functools import cache
from math import ceil

import numpy as np

from reprise_io.trajectory import PERIOD
from torobo_bridge.arm import Arm

CLEARANCE = 0.002
"""What the fingertips keep from the table, in m."""
CRUISE = 0.9
"""The share of the limits that is used to catch up, which leaves room to begin braking."""
GLIDE = 0.02
"""A goal near the table is aimed at so many m higher for each rad still to go, so that the way there clears it."""
NUDGES = 6
"""A target just beyond the limits is cut to them, joint by joint. Done for more ticks than these, that would ring."""
JUMP = 0.2
"""However high the limits, a target that is so many rad off its course is no longer just beyond them."""
NEARING, EAGERNESS = 0.25, 0.6
"""The shares of an error in position and in speed that are made up in a tick. Together they are critically damped."""


class Limiter:
    def __init__(self, arm: Arm, start: np.ndarray) -> None:
        self.arm, self._past, self._wanted, self._behind = arm, np.tile(start, (3, 1)), start, 0
        self._acceleration, self._jerk = PERIOD**2 * arm.settings.acceleration, PERIOD**3 * arm.settings.jerk
        self.braking = self._past[:0]
        """The targets that bring the arm to rest after the present one."""

    @property
    def target(self) -> np.ndarray:
        return np.asarray(self._past[-1])

    def follow(self, wanted: np.ndarray, speed: float) -> bool:
        """Move on by a tick: to `wanted` if that is allowed at this share of full speed, and else towards it.

        Returns False if no step towards it is allowed even from a standstill, as when the table is in the way.
        """
        stride, before, self._wanted = speed * PERIOD * self.arm.speed[:-1], self._wanted, wanted
        if not len(self.braking) and (wanted == self._past).all():
            return True
        jerk = np.abs(wanted - 3 * (self._past[2] - self._past[1]) - self._past[0]).max()
        nearly = jerk < min(NUDGES * self._jerk, JUMP)
        # After a chase, falling in at the limit of jerk would only throw it out again on the next tick.
        if (self._behind < NUDGES or jerk < self._jerk / 4) and self._take(wanted, stride):
            self._behind = max(0, self._behind - 1)
        elif self._behind < NUDGES and nearly and self._take(self._nudge(wanted, stride), stride):
            self._behind += 1
        else:
            self._behind = NUDGES
            self._take(self._chase(wanted, wanted - before, stride), stride)
        free = len(self.braking) > 0
        self.brake()
        return free

    def brake(self) -> None:
        """Move on by a tick, towards rest."""
        self._past = np.vstack([self._past[1:], self.braking[:1] if len(self.braking) else self._past[-1:]])
        self.braking = self.braking[1:]

    def _take(self, target: np.ndarray, stride: np.ndarray) -> bool:
        """If it is allowed, put a target and the way to brake from it in place of the old way."""
        velocity = target - self._past[2]
        acceleration = velocity - (self._past[2] - self._past[1])
        if not ((np.abs(velocity) <= stride).all() and np.abs(acceleration).max() <= self._acceleration):
            return False
        way = target + _stopping(self._ticks_to_stop(velocity, acceleration)) @ [velocity, acceleration]
        speeds = np.diff(np.vstack([self._past, way]), axis=0)
        accelerations = np.diff(speeds, axis=0)
        # An arm that starts beyond a bound may come back, but go no further.
        lower, upper = np.minimum(self.arm.lower[:-1], self.target), np.maximum(self.arm.upper[:-1], self.target)
        heights = self.arm.clearance(np.vstack([self.target, way]))
        allowed = (
            ((lower <= way) & (way <= upper)).all()
            and (np.abs(speeds[2:]) <= stride).all()
            and np.abs(accelerations[1:]).max() <= self._acceleration
            and np.abs(np.diff(accelerations, axis=0)).max() <= self._jerk
            and heights.min() >= min(CLEARANCE, heights[0])
        )
        if allowed:
            self.braking = way if velocity.any() or acceleration.any() else way[:1]
        return bool(allowed)

    def _motion(self) -> tuple[np.ndarray, np.ndarray]:
        """The present velocity and acceleration."""
        velocity = self._past[2] - self._past[1]
        return velocity, velocity - (self._past[1] - self._past[0])

    def _ticks_to_stop(self, velocity: np.ndarray, acceleration: np.ndarray) -> int:
        """Over n ticks, the stop's jerk is at most 6v/n² + 4a/n, and its acceleration 1.5v/n + a/3."""
        v, a = np.abs(velocity).max(), np.abs(acceleration).max()
        for_jerk = (2 * a + (4 * a**2 + 6 * v * self._jerk) ** 0.5) / self._jerk
        return max(2, ceil(for_jerk), ceil(1.5 * v / (self._acceleration - a / 3)))

    def _nudge(self, wanted: np.ndarray, stride: np.ndarray) -> np.ndarray:
        """Each joint as near to `wanted` as its own limits allow, with room to level off below its top speed."""
        (velocity, acceleration), most, jerk = self._motion(), CRUISE * self._acceleration, CRUISE * self._jerk
        push = (wanted - self.target - velocity).clip((-stride - velocity) / 2, (stride - velocity) / 2)
        return np.asarray(
            self.target + velocity + push.clip(-most, most).clip(acceleration - jerk, acceleration + jerk)
        )

    def _chase(self, wanted: np.ndarray, drift: np.ndarray, stride: np.ndarray) -> np.ndarray:
        """A step towards `wanted`. All joints are slowed alike, so that they head straight for it."""
        goal = self._within_bounds(wanted)
        drift = drift * ((goal == wanted).all() and (np.abs(drift) <= stride).all())
        (velocity, acceleration), gap = self._motion(), goal - drift - self.target
        # Under a low limit of jerk, only so much acceleration can be taken back in time.
        usable = min(0.7 * self._acceleration, 2 * self._jerk)
        nearing = min(NEARING, (0.6 * usable / (np.abs(gap).max() + 1e-12)) ** 0.5)
        push = _shrunk(EAGERNESS * (_shrunk(drift + nearing * gap, CRUISE * stride) - velocity), usable)
        return np.asarray(self.target + velocity + acceleration + _shrunk(push - acceleration, CRUISE * self._jerk))

    def _within_bounds(self, wanted: np.ndarray) -> np.ndarray:
        """The nearest pose within the joints' ranges, and about the nearest that is above the table."""
        goal = wanted.clip(self.arm.lower[:-1] + 1e-4, self.arm.upper[:-1] - 1e-4)
        floor = 1.2 * CLEARANCE + GLIDE * np.abs(goal - self.target).max()
        for _ in range(2):  # Newton's method.
            height, *nudged = self.arm.clearance(goal + 1e-3 * np.eye(len(goal) + 1, len(goal), -1))
            slope = (np.array(nudged) - height) / 1e-3
            goal = goal + max(0, floor - height) * slope / (slope @ slope + 1e-3)
        return goal


def _shrunk(vector: np.ndarray, limit: np.ndarray | float) -> np.ndarray:
    return np.asarray(vector / max(1, (np.abs(vector) / limit).max()))


@cache
def _stopping(ticks: int) -> np.ndarray:
    """(ticks + 2, 2): how far a stop has come at each tick, for a unit of velocity and one of acceleration.

    Its velocity is the cubic through that of the last two ticks, and through zero at `ticks` and the tick after.
    """
    known = np.vander([-1, 0, ticks, ticks + 1], 4)
    velocities = np.vander(np.arange(1, ticks), 4) @ np.linalg.solve(known, [[1, -1], [1, 0], [0, 0], [0, 0]])
    return np.pad(velocities, ((1, 2), (0, 0))).cumsum(0)
