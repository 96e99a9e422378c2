"""The controller node: it answers each joint state with the targets that follow the reference."""

from collections import deque

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from reprise_controller.controller import Controller
from reprise_controller.model_file import SHIPPED, ControllerModel
from reprise_controller.pilot import Pilot
from reprise_io import ros, topics
from reprise_io.errors import BadInput
from reprise_io.stamps import TICK, nanoseconds
from reprise_io.status import SUPERSEDED, Applied

LONGEST_GAP = 5
"""Ticks without a joint state, after which the arm may be anywhere."""


class ControllerNode(Node):
    def __init__(self) -> None:
        super().__init__("controller")
        self.model = ControllerModel.load(self.declare_parameter("model", "").value or SHIPPED)
        Controller(self.model)  # Load the compiled code before the first joint state.
        self.pilot: Pilot | None = None
        self.applied = JointState()
        self.now = self.started = self.stamp = 0
        self.past_stamps: deque[int] = deque(maxlen=100)

        self.targets = self.create_publisher(JointState, topics.TARGETS, ros.LATEST)
        self.contexts = self.create_publisher(Float64MultiArray, topics.CONTEXT, ros.LATEST)
        self.surprises = self.create_publisher(Float64, topics.SURPRISE, ros.LATEST)
        self.create_subscription(JointState, topics.APPLIED, self.on_applied, ros.LATEST)
        self.create_subscription(JointState, topics.JOINT_STATES, self.on_joint_states, ros.LATEST)
        self.create_subscription(JointTrajectory, topics.REFERENCE, self.on_reference, ros.COMMANDS)
        self.status = ros.StatusPublisher(self, topics.CONTROLLER_STATUS, "done")

    def on_applied(self, message: JointState) -> None:
        self.applied = message

    def on_joint_states(self, message: JointState) -> None:
        stamp, joints, position = nanoseconds(message.header.stamp), tuple(message.name), np.array(message.position)
        if stamp == self.now or len(position) != len(joints) or not np.isfinite(position).all():
            return
        ticks, self.now = round((stamp - self.now) / TICK), stamp
        if not self.pilot or self.pilot.joints != joints:
            self.pilot, ticks = Pilot(self.model, joints, position), -1
        if not 0 <= ticks <= LONGEST_GAP:
            self.pilot.restart(position)
            self.finish("aborted", "the joint states were interrupted")
        pilot = self.pilot
        targets = pilot.step(position, ticks if 0 < ticks <= LONGEST_GAP else 1, self.applied_before(message))

        # Until a reference names the gripper it gets no target, so that it keeps any grip it has.
        count = len(joints) - (joints[-1] not in pilot.reference.named)
        self.targets.publish(ros.joint_message(joints[:count], targets[:count], stamp, self.get_fully_qualified_name()))
        if pilot.collided:
            self.finish("aborted", "the arm hit something, or could not follow", pilot.reference.ticks_left)
        elif not pilot.reference.ticks_left:
            self.finish("done")
        self.status.warning = pilot.objection and f"passing references through: {pilot.objection}"
        if pilot.controller and self.contexts.get_subscription_count():
            self.contexts.publish(Float64MultiArray(data=pilot.controller.context.tolist()))
        if pilot.controller and self.surprises.get_subscription_count():
            self.surprises.publish(Float64(data=pilot.controller.surprise))

    def applied_before(self, state: JointState) -> Applied | None:
        """The bridge says what it applied just before the joint state that this led to, under the same stamp."""
        if self.applied.header.stamp != state.header.stamp or self.applied.name != state.name:
            return None
        return Applied(np.array(self.applied.position), int(self.applied.header.frame_id))

    def on_reference(self, message: JointTrajectory) -> None:
        stamp = nanoseconds(message.header.stamp)
        if not self.pilot or (stamp and stamp in self.past_stamps):
            return  # Its sender repeats it until a status echoes the stamp.
        self.past_stamps.append(stamp)
        reference = self.pilot.reference
        try:
            if trajectory := ros.read_trajectory(message):
                self.started = self.now + TICK * reference.follow(trajectory)
            else:
                reference.hold()
        except BadInput as error:
            self.status.set("refused", stamp, str(error), ends=self.now)
            if not reference.ticks_left or reference.yielding:
                return  # Otherwise the earlier reference goes on, and so does its status.
        else:
            self.finish("aborted", SUPERSEDED)
            self.stamp = stamp
        state, ends = ("moving" if reference.ticks_left else "done", self.now + TICK * reference.ticks_left)
        self.status.set(state, self.stamp, started=self.started, ends=ends)

    def finish(self, state: str, reason: str = "", ticks_left: int = 0) -> None:
        if self.status.state == "moving":
            self.status.set(state, self.stamp, reason, started=self.started, ends=self.now + TICK * ticks_left)


def main() -> None:
    ros.spin(lambda: [ControllerNode()])


if __name__ == "__main__":
    main()
