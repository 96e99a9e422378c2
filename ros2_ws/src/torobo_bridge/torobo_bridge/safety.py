"""The one gate between whoever sends targets and the arm, for every back end."""

from collections import deque
from typing import Annotated

import numpy as np
from pydantic import Field

from reprise_io.trajectory import PERIOD
from torobo_bridge.arm import Arm
from torobo_bridge.following import CLOSE, SLOWING, Following, Tolerances
from torobo_bridge.limiter import Limiter

SLOWEST = 0.05
Speed = Annotated[float, Field(ge=SLOWEST, le=1)]
"""A share of full speed."""

STEADY_TICKS, STEADY = 6, 0.004
"""The arm is steady when it has stayed within so many rad for so many ticks. A hold lasts at least as long."""
BEYOND_RANGE, BELOW_TABLE = 0.2, 0.03
"""In rad and m. A servo's targets lead the arm, so up to here they are merely kept in bounds. Further, it holds."""


class Safety:
    """Positions and targets have the gripper last. Call `admit` once a tick, and give the arm `target`."""

    def __init__(self, arm: Arm, start: np.ndarray, tolerances: Tolerances | None = None, speed: float = 1) -> None:
        self.arm, self.tolerances, self.speed = arm, tolerances or Tolerances(), speed
        self.stopped = self.holding = ""
        """Why the arm does not follow. A stop lasts until `enable`; a hold, until its cause has gone."""
        self.idle = False
        """The arm has been brought to rest, and needs no more targets. It may be moved by hand."""
        self._taught: float | None = None
        """While the arm is guided by hand: the opening that its teacher wants."""
        self._opening, self._speed = float(start[-1]), speed
        self._positions: deque[np.ndarray] = deque(maxlen=STEADY_TICKS)
        self._start_from(start)

    @property
    def target(self) -> np.ndarray:
        return np.append(self._limiter.target, self._opening)

    @property
    def braking(self) -> np.ndarray:
        """(ticks, joints) without the gripper: how the arm comes to rest after `target`, should no more follow."""
        return self._limiter.braking

    @property
    def state(self) -> str:
        return "stopped" if self.stopped else "holding" if self.holding else "enabled"

    @property
    def reason(self) -> str:
        return self.stopped or self.holding

    @property
    def pace(self) -> float:
        """The ticks of its motion that a sender should get through in each real one, to keep to its path."""
        return self._speed * self._following.pace

    @property
    def catching_up(self) -> float:
        """The seconds more that an arm which has fallen behind should be given to reach `target`."""
        return self._following.catching_up

    def stop(self, reason: str) -> None:
        self.stopped, self._taught = reason, None
        self.hold("the arm is coming to rest")

    def enable(self) -> None:
        self.stopped, self._taught = "", None

    def teach(self) -> None:
        """A stop in which `work_gripper` still moves the fingers."""
        self.stop("it is being taught by hand")
        self._taught = self._opening

    def work_gripper(self, closed: bool) -> bool:
        """Returns whether it may."""
        if self._taught is not None:
            self._taught = 0 if closed else self.arm.upper[-1]
        return self._taught is not None

    def hold(self, reason: str) -> None:
        if not self.holding:
            self._positions.clear()
        self.holding = reason

    def admit(self, wanted: np.ndarray | None, position: np.ndarray) -> np.ndarray:
        """The target for one control tick. What is not fresh is None for `wanted`, and NaN in `position`."""
        self._speed += min(max(self.speed - self._speed, -SLOWING / 2), SLOWING / 5)
        self._positions.append(position[:-1] if np.isfinite(position).all() else np.nan * self._limiter.target)
        if trouble := self._trouble(wanted, position):
            self.hold(trouble)
        elif self._following.stuck and not self.holding:  # Trying again would press on, or start without warning.
            self.stop("the arm does not follow; it may be blocked, or in a protective stop")
        if not self.holding and wanted is not None:
            if not self._limiter.follow(wanted[:-1], self._speed):
                self.hold("the table is in the way")
            self._grip(wanted[-1])
        else:
            self._limiter.brake()
            if self._taught is not None:
                self._grip(self._taught)
            if not len(self.braking) and self._is_steady():
                self._settle(position, resume=not (trouble or self.stopped))
        return self.target

    def _trouble(self, wanted: np.ndarray | None, position: np.ndarray) -> str:
        if not np.isfinite(position).all():
            return f"no fresh, finite position for {self.arm.joints[np.isfinite(position).argmin()]}"
        if wanted is None:
            return "no fresh target"
        if not np.isfinite(wanted).all():
            return f"no finite target for {self.arm.joints[np.isfinite(wanted).argmin()]}"
        # What is no further out than the arm already is must pass, or nothing could bring it back.
        lower, upper = np.minimum(self.arm.lower, position), np.maximum(self.arm.upper, position)
        if (beyond := np.maximum(lower - wanted, wanted - upper)[:-1]).max() > BEYOND_RANGE:
            return f"the target for {self.arm.joints[beyond.argmax()]} is out of its range"
        there, here = self.arm.clearance(np.array([wanted, position]))
        if there < min(0, here) - BELOW_TABLE:
            return "the target is below the table"
        return "" if self.holding else self._following.trouble(self.target, position, self._is_steady(), self._speed)

    def _is_steady(self) -> bool:
        positions = self._positions
        return len(positions) == STEADY_TICKS and bool(np.ptp(np.array(positions), axis=0).max() < STEADY)

    def _grip(self, wanted: float) -> None:
        """A wish to stay as it is passes even out of range: a gripper that nobody has asked to move is left alone."""
        if wanted != self._opening:
            stride, within = PERIOD * self.arm.speed[-1], min(max(wanted, 0), self.arm.upper[-1])
            self._opening = min(max(within, self._opening - stride), self._opening + stride)

    def _settle(self, position: np.ndarray, resume: bool) -> None:
        """Whatever has blocked or moved the arm, it goes on from where it is."""
        if np.abs(position[:-1] - self._limiter.target).max() > CLOSE:
            self._start_from(position)
            return
        self.idle = not resume
        if resume:
            self.holding = ""
            self._start_from(self.target)

    def _start_from(self, position: np.ndarray) -> None:
        self._limiter = Limiter(self.arm, position[:-1])
        self._following = Following(self.arm, self.tolerances, self.target)
