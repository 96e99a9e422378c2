"""Gathers a driver's joint states, which come at any rate, in any order, and perhaps split over several messages."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf, isfinite, nan

import numpy as np

from reprise_io.stamps import SECOND
from torobo_bridge.arm import Arm

FRESH, GRIPPER_FRESH = 0.1, 1.0
"""Seconds. A gripper often has a slow driver of its own."""
FURTHEST_GUESS = 0.01
"""A reading is carried on to the present at its velocity, for so many seconds at most."""


@dataclass
class _Reading:
    position: float = nan
    velocity: float = 0
    stamp: int = 0
    came: float = -inf
    heard: int = 0
    """The stamp of the last message, whether or not that was believed."""


class Readings:
    """Times are seconds on this machine's steady clock. The driver's stamps are compared only with each other."""

    def __init__(self, arm: Arm) -> None:
        self.arm, self._joints = arm, {name: _Reading() for name in arm.joints}

    def note(self, names: Iterable[str], positions: Iterable[float], stamp: int, now: float) -> None:
        for name, position in zip(names, positions, strict=False):
            if not (last := self._joints.get(name)):
                continue
            # An older stamp is a straggler, unless nothing newer comes and those stamps go on: then a clock was reset.
            reset, last.heard = now - last.came > FRESH / 2 and stamp > last.heard, stamp
            if stamp > last.stamp or not stamp or reset:
                seconds = (stamp - last.stamp) / SECOND if stamp > last.stamp else now - last.came
                velocity = (position - last.position) / max(seconds, 1e-3)
                self._joints[name] = _Reading(position, velocity if isfinite(velocity) else 0, stamp, now, stamp)

    def latest(self, now: float) -> tuple[np.ndarray, np.ndarray]:
        """Positions and velocities, with the gripper's opening last. A joint with no fresh reading is NaN."""
        position, velocity, age = np.array([(r.position, r.velocity, now - r.came) for r in self._joints.values()]).T
        position[:-1] += (velocity * age.clip(0, FURTHEST_GUESS))[:-1]
        position[-1], velocity[-1] = self.arm.opening(position[-1]), velocity[-1] * self.arm.opens_by
        position[age > [*[FRESH] * (len(age) - 1), GRIPPER_FRESH]] = nan
        return position, velocity
