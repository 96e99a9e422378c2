"""Measures how near an arm's true motion comes to its limits."""

from collections import deque

import numpy as np

from reprise_io.trajectory import PERIOD
from torobo_bridge.arm import Arm


class Gauge:
    def __init__(self, arm: Arm) -> None:
        self.arm = arm
        self.peaks = dict.fromkeys(("range", "speed", "acceleration", "jerk", "table"), 0.0)
        """A limit is broken where its peak is over one. The table's is one less the least clearance, in m."""
        self._angles: deque[np.ndarray] = deque(maxlen=4)

    def forget(self) -> None:
        """For when the arm is put somewhere, rather than driven there."""
        self._angles.clear()

    def note(self, angles: np.ndarray) -> None:
        """Call once a control tick."""
        self._angles.extend([angles] * max(1, 4 - len(self._angles)))
        arm, settings, rows = self.arm, self.arm.settings, np.array(self._angles)
        speed, acceleration, jerk = (np.diff(rows, order, axis=0)[-1] / PERIOD**order for order in (1, 2, 3))
        shares = (
            (2 * angles - (arm.upper + arm.lower)[:-1]) / (arm.upper - arm.lower)[:-1],
            speed / arm.speed[:-1],
            acceleration / settings.acceleration,
            jerk / settings.jerk,
            1 - arm.clearance(rows[-1:]).clip(max=1),
        )
        for name, share in zip(self.peaks, shares, strict=True):
            self.peaks[name] = max(self.peaks[name], float(np.abs(share).max()))
