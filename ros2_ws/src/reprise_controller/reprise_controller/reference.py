"""The reference that the controller follows: where every joint should be at each coming tick."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline, PchipInterpolator

from reprise_io.errors import BadInput
from reprise_io.trajectory import BRAKING_TICKS, PERIOD, Trajectory, braking

APPROACH_SPEED = 0.5
"""Peak speed, in rad/s, towards a first point that is far from the arm."""
YIELD_TICKS = 15
LONGEST = 3600
"""Seconds."""


class Reference:
    def __init__(self, joints: tuple[str, ...], position: np.ndarray) -> None:
        """It starts as a hold at `position`."""
        self.joints = joints
        self.named: set[str] = set()
        """The joints that any trajectory has named."""
        self.yielding = False
        """Whether the last reference was given up to an obstacle."""
        self._rows = position[None]

    @property
    def ticks_left(self) -> int:
        return len(self._rows) - 1

    @property
    def now(self) -> np.ndarray:
        return np.asarray(self._rows[0])

    def hold(self) -> None:
        self._rows = self._stopping()

    def give_way(self, position: np.ndarray, displacement: np.ndarray, clear: np.ndarray) -> None:
        """Brake from how the arm really moves, and back off to where it was `clear` of an obstacle. The grip stays."""
        way = CubicHermiteSpline([0, YIELD_TICKS], [position, clear], [displacement, 0 * displacement])
        rows = way(np.arange(YIELD_TICKS + 1))
        rows[:, -1] = self._rows[0, -1]
        self._rows, self.yielding = rows, True

    def follow(self, trajectory: Trajectory) -> int:
        """Stop, then follow `trajectory`; joints that it leaves out hold. Returns the ticks before its time 0."""
        _check(trajectory, self.joints)
        stopping = self._stopping()
        start, columns = stopping[-1], [self.joints.index(name) for name in trajectory.joints]
        points = np.tile(start, (len(trajectory.times), 1))
        points[:, columns] = trajectory.positions

        # A cubic from rest to rest peaks at 1.5 times its mean speed.
        approach = max(PERIOD, 1.5 * np.abs(points[0] - start).max() / APPROACH_SPEED)
        delay = int(np.ceil(max(0, approach - trajectory.times[0]) / PERIOD - 1e-6))
        times = trajectory.times + delay * PERIOD
        if times[-1] > LONGEST:
            raise BadInput(f"it would take {times[-1]:.0f} s; the most is {LONGEST} s")
        # This spline never overshoots, and the repeated ends make it start and stop at rest.
        spline = PchipInterpolator([-1, 0, *times, times[-1] + 1], np.vstack([start, start, points, points[-1]]))
        self._rows = np.vstack([stopping, spline(PERIOD * np.arange(1, np.ceil(times[-1] / PERIOD - 1e-6) + 1))])
        self.named.update(trajectory.joints)
        self.yielding = False
        return len(stopping) - 1 + delay

    def advance(self, ticks: int) -> None:
        self._rows = self._rows[min(ticks, self.ticks_left) :]

    def ahead(self, ticks: int) -> np.ndarray:
        """(ticks, joints) positions, from the next tick on."""
        return self._rows.take(np.arange(1, ticks + 1), 0, mode="clip")

    def _stopping(self) -> np.ndarray:
        return braking(self._rows[:BRAKING_TICKS]) if self.ticks_left else self._rows


def _check(trajectory: Trajectory, joints: tuple[str, ...]) -> None:
    if unknown := sorted(set(trajectory.joints) - set(joints)):
        raise BadInput(f"{unknown[0]} is not one of the arm's joints: {', '.join(joints)}")
    if len(set(trajectory.joints)) < len(trajectory.joints):
        raise BadInput("a joint is named twice")
    if not np.isfinite(trajectory.positions).all():
        raise BadInput(f"{trajectory.joints[np.isfinite(trajectory.positions).all(0).argmin()]} has NaN or infinity")
    if trajectory.times[0] < 0 or (np.diff(trajectory.times) <= 0).any():
        raise BadInput("its times are out of order")
