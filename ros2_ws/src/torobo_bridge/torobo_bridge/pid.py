"""The joint servo: position targets in, torques out."""

import numpy as np

from torobo_bridge.arm import Arm

SERVO_PERIOD = 1 / 500


class Pid:
    def __init__(self, arm: Arm) -> None:
        self.settings = arm.settings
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
