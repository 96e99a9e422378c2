"""The PID: a whole servo for an arm that takes torques, and a bounded trim for one that has a servo of its own."""

import numpy as np

from reprise_io.errors import BadInput
from torobo_bridge.arm import Arm

SERVO_PERIOD = 1 / 500
TRIM_RATE, TRIM_STILL = 0.1, 1e-4
"""The share of its error that a standing arm makes up in a tick; it stands if it moves less than so many rad."""


class Pid:
    def __init__(self, arm: Arm) -> None:
        self.settings = settings = arm.settings
        if not len(settings.kp) == len(settings.ki) == len(settings.kd) == len(settings.rest):
            raise BadInput(
                f"to simulate this arm, give {len(settings.rest)} values each for arm.kp, arm.ki and arm.kd."
            )
        self.scale(1, 1)
        self.limit = arm.effort[:-1]
        self.integral = np.zeros_like(self.kp)
        """In N·m."""

    def scale(self, stiffness: float, damping: float) -> None:
        """Set the gains to multiples of the arm's own."""
        self.kp, self.ki = stiffness * np.array([self.settings.kp, self.settings.ki], float)
        self.kd = np.multiply(damping, self.settings.kd)

    def torque(self, target: np.ndarray, position: np.ndarray, velocity: np.ndarray, gravity: np.ndarray) -> np.ndarray:
        """Damping acts on the measured velocity, so a late or lost target gives no kick."""
        error = target - position
        wanted = gravity + self.kp * error + self.integral - self.kd * velocity
        torque = np.minimum(np.maximum(wanted, -self.limit), self.limit)
        self.integral += SERVO_PERIOD * self.ki * error * (torque == wanted)  # No wind-up at the limit.
        return torque


class Trim:
    """An outer integral, which takes up the sag of a compliant servo. It learns only while the arm stands."""

    def __init__(self, joints: int, bound: float) -> None:
        self.bound, self.offset = bound, np.zeros(joints)
        """What to add to each target, in rad. The gripper's stays zero."""
        self._last = np.zeros((2, joints))

    def learn(self, target: np.ndarray, position: np.ndarray) -> None:
        """`target` is the last one that the arm was given, offset included."""
        now = np.array([target - self.offset, position])
        standing = (np.abs(now - self._last)[:, :-1] < TRIM_STILL).all()
        self.offset[:-1] = (self.offset + standing * TRIM_RATE * (now[0] - position))[:-1].clip(-self.bound, self.bound)
        self._last = now
