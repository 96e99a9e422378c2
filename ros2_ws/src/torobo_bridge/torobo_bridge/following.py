"""Watches how the arm follows its targets. One that is behind on its path is waited for; one that is off it is not."""

from typing import Annotated

import numpy as np
from pydantic import Field

from reprise_io.settings import Settings
from reprise_io.trajectory import GRIP_TICKS, PERIOD
from torobo_bridge.arm import Arm

CLOSE = 0.01
"""An arm within so many rad of a target is at it."""
REMEMBERED, SPACING = 128, 0.004
"""The path is so many targets, at least so many rad apart."""
SLOWING, QUICKENING = 0.1, 0.02
"""The most that the pace changes in a tick."""
CATCHING_UP = 0.4
"""The share of full speed at which an arm makes up lost ground."""
PATIENCE = 100
"""Ticks that an arm may stand still with somewhere to go, as it does in a short protective stop."""

Lag = Annotated[float, Field(ge=0.04, le=0.5)]
Stray = Annotated[float, Field(ge=0.02, le=0.5)]
Seconds = Annotated[float, Field(gt=0, le=5)]


class Tolerances(Settings):
    """How closely an arm is expected to follow. The defaults suit the soft servo of the simulated one."""

    lag: Lag = 0.4
    """Seconds that it may be behind before the clock slows. At a quarter more, the clock stands."""
    stray: Stray = 0.25
    """How far it may be from the path of its targets, in rad."""
    grip: Seconds = GRIP_TICKS * PERIOD
    """Seconds that the fingers need to close on a thing."""


class Following:
    def __init__(self, arm: Arm, tolerances: Tolerances, target: np.ndarray) -> None:
        self.arm, self.tolerances = arm, tolerances
        self.pace = 1.0
        """How fast the clock of the arm's motion should run, as a share of the speed that it is set to."""
        self.catching_up = 0.0
        """The seconds that the arm needs to make up what it is behind, beyond its usual lag."""
        self._path, self._seconds = np.tile(target[:-1], (REMEMBERED, 1)), np.zeros(REMEMBERED)
        """Newest first, with the time that each stretch took on that clock."""
        self._last, self._stalled = target, 0
        self._elapsed = self._waited = self._grasping = 0.0

    @property
    def stuck(self) -> bool:
        return self._stalled > PATIENCE

    def trouble(self, target: np.ndarray, position: np.ndarray, steady: bool, speed: float) -> str:
        """Take note of one tick, and say why the arm must be held, if it must."""
        step, errors, tolerances = np.abs(target - self._last)[:-1], np.abs(target - position)[:-1], self.tolerances
        self._remember(target)
        gaps = np.abs(self._path - position[:-1]).max(1)
        short = gaps[0] > tolerances.stray / 3
        pace = min(1, max(0, 1 - 4 * (self._lag(gaps, not step.any() and (short or not steady)) / tolerances.lag - 1)))
        self._stalled = (self._stalled + 1) * (steady and (short or pace < SLOWING))
        if self._grasping > 0:
            pace = min(pace, GRIP_TICKS * PERIOD / tolerances.grip / speed)
        self.pace = min(max(pace, self.pace - SLOWING), self.pace + QUICKENING)

        arrears = errors - CLOSE - step * tolerances.lag / PERIOD
        needed = max(0, (arrears / (CATCHING_UP * self.arm.speed[:-1])).max())
        self.catching_up = min(needed, self.catching_up + PERIOD / 3)  # One wild reading must not jolt the arm.

        if gaps.min() > tolerances.stray:
            return f"the arm left its path, at {self.arm.joints[errors.argmax()]}"
        if (errors > tolerances.stray + 2 * tolerances.lag * speed * self.arm.speed[:-1]).any():
            return "the arm has fallen far behind its targets"
        return ""

    def _lag(self, gaps: np.ndarray, awaited: bool) -> float:
        """Seconds on the motion's clock. If the arm is `awaited` at a target that stands, that time counts too."""
        # Going back along the path, the arm is at the first target that is close, or nearer than the one before it.
        here = int(np.append((gaps[:-1] < CLOSE) | (gaps[1:] > gaps[:-1]), True).argmax())
        self._waited = (self._waited + PERIOD * self.pace) * (awaited and here > 0)
        return float(self._seconds[:here].sum() + self._waited)

    def _remember(self, target: np.ndarray) -> None:
        changes, self._last = target != self._last, target
        self._grasping = self.tolerances.grip if changes[-1] else self._grasping - PERIOD
        self._elapsed = min(self._elapsed + PERIOD * self.pace * changes[:-1].any(), 3 * PERIOD)
        if np.abs(target[:-1] - self._path[0]).max() > SPACING:
            self._path[1:], self._seconds[1:] = self._path[:-1], self._seconds[:-1]
            self._path[0], self._seconds[0], self._elapsed = target[:-1], self._elapsed, 0
