"""Where an arm's driver listens and speaks. The defaults are those of ros2_control's examples."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from reprise_io.errors import BadInput
from reprise_io.topics import NAME
from reprise_io.trajectory import PERIOD, Trajectory
from torobo_bridge.arm import Arm
from torobo_bridge.following import Lag, Seconds, Stray, Tolerances
from torobo_bridge.safety import Safety

Topic = Annotated[str, Field(pattern=NAME)]


class Driver(Tolerances):
    joint_states: Topic = "joint_states"
    command: Topic = "arm_controller/joint_trajectory"
    command_type: Literal["trajectory", "position"] = "trajectory"
    """A joint trajectory controller, or a forward position controller."""
    order: tuple[str, ...] = ()
    """The `joints` of a forward position controller, whose messages name none."""
    lookahead: Annotated[float, Field(ge=0.04, le=0.2)] = 0.06
    """The seconds that a trajectory controller is given to reach each target."""
    gripper: Topic = "gripper_controller/joint_trajectory"
    gripper_type: Literal["trajectory", "command_topic", "command_action", "parallel_action"] = "trajectory"
    """The last three are `control_msgs`: GripperCommand as a topic or an action, and ParallelGripperCommand."""
    grip_effort: Annotated[float, Field(gt=0)] = 20
    trim: Annotated[float, Field(ge=0, le=0.02)] = 0
    """The most that is added to a target to take up a compliant servo's sag, in rad."""
    lag: Lag = 0.12
    stray: Stray = 0.1
    grip: Seconds = 0.5

    def trajectory(self, safety: Safety, late: float) -> Trajectory:
        """The target, and the way to brake from it, so that the arm stops smoothly even if the bridge is killed.

        A message that is `late` makes that up. An arm that has fallen behind is given longer, or it would leap.
        """
        points = np.vstack([safety.target[:-1], safety.braking])
        first = self.lookahead + safety.catching_up - late
        return Trajectory(safety.arm.joints[:-1], first + PERIOD * np.arange(len(points)), points)

    def columns(self, arm: Arm) -> list[int]:
        """Which of the arm's joints each value of a forward position command is for."""
        if self.command_type == "position" and sorted(self.order) != sorted(arm.joints[:-1]):
            raise BadInput(f"driver.order must list {', '.join(arm.joints[:-1])}, in the controller's own order.")
        return [arm.joints.index(name) for name in self.order if name in arm.joints]
