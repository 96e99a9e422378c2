"""The one gate between whoever sends targets and the arm."""

import numpy as np

from reprise_io.trajectory import PERIOD
from torobo_bridge.arm import Arm


class Safety:
    """Keeps targets finite, within the joints' ranges, and no faster than the joints' speeds."""

    def __init__(self, arm: Arm, start: np.ndarray) -> None:
        self.arm = arm
        self.target = start
        self.objection = ""
        """Why the arm is holding; empty while it follows."""

    def admit(self, wanted: np.ndarray | None) -> np.ndarray:
        """The target for one control tick. `wanted` is None when none arrived."""
        if wanted is None:
            self.objection = "no fresh target"
        elif not np.isfinite(wanted).all():
            self.objection = f"no finite target for {self.arm.joints[np.isfinite(wanted).argmin()]}"
        else:
            self.objection = ""
            stride = PERIOD * self.arm.speed
            within_range = wanted.clip(self.arm.lower, self.arm.upper)
            self.target = within_range.clip(self.target - stride, self.target + stride)
        return self.target
