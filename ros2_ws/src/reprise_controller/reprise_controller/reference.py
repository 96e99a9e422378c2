"""The reference that the controller follows: where every joint should be at each coming tick."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicHermiteSpline, PchipInterpolator

from reprise_io.errors import BadInput
from reprise_io.trajectory import BRAKING_TICKS, PERIOD, Trajectory, braking

APPROACH_SPEED = 0.5
"""Peak speed, in rad/s, towards a first point that is far from the arm."""
YIELD_TICKS = 15
LONGEST, MOST_POINTS = 600, 30_000
"""Seconds, and points. More would take so long to prepare that the bridge would hold for want of a target."""
OVERSHOOT = 0.05
"""How far beyond its range a joint may be sent, in rad; a gripper, a quarter of its stroke. The bridge clips it."""
HEADROOM = 0.8
"""The share of the arm's limits that a reference may use. The rest is for corrections."""


class Limits(NamedTuple):
    speeds: np.ndarray | float = np.inf
    """In rad/s, for each joint but the gripper."""
    acceleration: float = np.inf
    ranges: np.ndarray | None = None
    """(joints, 2): the least and the most of each, with the gripper."""


class Reference:
    def __init__(self, joints: tuple[str, ...], position: np.ndarray) -> None:
        """It starts as a hold at `position`."""
        self.joints = joints
        self.named: set[str] = set()
        """The joints that any trajectory has named."""
        self.yielding = False
        """Whether the last reference was given up to an obstacle."""
        self.pace = 1.0
        """How many of its own ticks pass in each real one."""
        self._rows, self._clock = position[None], 0.0
        """One row a tick; the present is a share of a tick after the first."""

    @property
    def ticks_left(self) -> int:
        return len(self._rows) - 1

    @property
    def now(self) -> np.ndarray:
        return np.asarray(self._rows[0] if not self._clock else self._at(np.zeros(1))[0])

    def hold(self) -> None:
        self._start(self._stopping())

    def give_way(self, position: np.ndarray, displacement: np.ndarray, clear: np.ndarray) -> None:
        """Brake from how the arm really moves, and back off to where it was `clear` of an obstacle. The grip stays."""
        way = CubicHermiteSpline([0, YIELD_TICKS], [position, clear], [displacement, 0 * displacement])
        rows = way(np.arange(YIELD_TICKS + 1))
        rows[:, -1] = self._rows[0, -1]
        self._start(rows)
        self.yielding = True

    def follow(self, trajectory: Trajectory, limits: Limits | None = None) -> int:
        """Stop, then follow `trajectory`; joints that it leaves out hold. Returns the ticks before its time 0.

        One that is too fast for the `limits` keeps its path, and is slowed as a whole.
        """
        _check(trajectory, self.joints)
        stopping = self._stopping()
        start, columns = stopping[-1], [self.joints.index(name) for name in trajectory.joints]
        points = np.tile(start, (len(trajectory.times), 1))
        points[:, columns] = trajectory.positions
        if limits and limits.ranges is not None:
            _check_ranges(points, start, limits.ranges, self.joints)
        if self.joints[-1] in set(trajectory.joints) - self.named:
            # Fingers that hold a thing were told to close further. Starting from their width would drop it.
            stopping[:, -1] = points[0, -1]

        # A cubic from rest to rest peaks at 1.5 times its mean speed.
        approach = max(PERIOD, 1.5 * np.abs(points[0] - start).max() / APPROACH_SPEED)
        delay = int(np.ceil(max(0, approach - trajectory.times[0]) / PERIOD - 1e-6))
        times = trajectory.times + delay * PERIOD
        # This spline never overshoots, and the repeated ends make it start and stop at rest.
        spline = PchipInterpolator([-1, 0, *times, times[-1] + 1], np.vstack([start, start, points, points[-1]]))
        self._start(np.vstack([stopping, _sampled(spline, times[-1], limits or Limits())]))
        self.named.update(trajectory.joints)
        self.yielding = False
        return len(stopping) - 1 + delay

    def advance(self, ticks: int) -> None:
        whole, part = divmod(self._clock + self.pace * ticks, 1)
        self._rows = self._rows[min(int(whole), self.ticks_left) :]
        self._clock = part if self.ticks_left else 0.0

    def ahead(self, ticks: int) -> np.ndarray:
        """(ticks, joints) positions, from the next tick on."""
        if self.pace == 1 and not self._clock:
            return self._rows.take(np.arange(1, ticks + 1), 0, mode="clip")
        return self._at(self.pace * np.arange(1, ticks + 1))

    def _at(self, ticks: np.ndarray) -> np.ndarray:
        """Positions so many of its own ticks from now."""
        whole, part = np.divmod(self._clock + ticks, 1)
        before, after = (self._rows.take(whole.astype(int) + later, 0, mode="clip") for later in (0, 1))
        return np.asarray(before + part[:, None] * (after - before))

    def _start(self, rows: np.ndarray) -> None:
        self._rows, self._clock = rows, 0.0

    def _stopping(self) -> np.ndarray:
        return braking(self._at(np.arange(BRAKING_TICKS))) if self.ticks_left else self._rows.copy()


def _sampled(spline: PchipInterpolator, end: float, limits: Limits) -> np.ndarray:
    """One row for each tick after time 0, with the spline's clock slowed as far as the limits demand."""
    step = PERIOD
    while (seconds := end * PERIOD / step) <= LONGEST:
        rows = spline((step * np.arange(-1, np.ceil(end / step - 1e-6) + 2)).clip(0, end))
        speed, acceleration = (np.abs(np.diff(rows[:, :-1], order, axis=0)) / PERIOD**order for order in (1, 2))
        excess = max(
            (speed / limits.speeds).max() / HEADROOM, (acceleration.max() / limits.acceleration / HEADROOM) ** 0.5
        )
        if excess <= 1:
            return np.asarray(rows[2:-1])
        step /= 1.02 * excess
    raise BadInput(f"it would take {seconds:.3g} s; the most is {LONGEST} s, so send it in parts")


def _check(trajectory: Trajectory, joints: tuple[str, ...]) -> None:
    if len(trajectory.times) > MOST_POINTS:
        raise BadInput(f"it has {len(trajectory.times)} points; the most is {MOST_POINTS}, so send it in parts")
    if unknown := sorted(set(trajectory.joints) - set(joints)):
        raise BadInput(f"{unknown[0]} is not one of the arm's joints: {', '.join(joints)}")
    if len(set(trajectory.joints)) < len(trajectory.joints):
        raise BadInput("a joint is named twice")
    if not np.isfinite(trajectory.positions).all():
        raise BadInput(f"{trajectory.joints[np.isfinite(trajectory.positions).all(0).argmin()]} has NaN or infinity")
    if np.abs(trajectory.positions).max() > 1000:
        raise BadInput("it has a position beyond 1000; give them in rad")
    if trajectory.times[0] < 0 or (np.diff(trajectory.times) <= 0).any():
        raise BadInput("its times are out of order")


def _check_ranges(points: np.ndarray, start: np.ndarray, ranges: np.ndarray, joints: tuple[str, ...]) -> None:
    """A joint that is out of range already may be brought back."""
    for name, column, now, (lower, upper) in zip(joints, points.T, start, ranges, strict=False):
        slack = (upper - lower) / 4 if name == joints[-1] else OVERSHOOT
        for value in (column.min(), column.max()):
            if not min(lower, now) - slack <= value <= max(upper, now) + slack:
                raise BadInput(f"{name} is sent to {value:.3g}, and its range is {lower:.3g} to {upper:.3g}")
