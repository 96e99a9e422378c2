"""The controller node: it answers each joint state with the targets that follow the reference."""

from collections import deque
from pathlib import Path

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from reprise_controller.controller import Controller
from reprise_controller.model_file import SHIPPED, ControllerModel
from reprise_controller.reference import Reference
from reprise_io import ros, topics
from reprise_io.errors import BadInput
from reprise_io.stamps import TICK, nanoseconds
from reprise_io.status import SUPERSEDED

LONGEST_GAP = 5
"""Ticks without a joint state, after which the arm may be anywhere."""


class ControllerNode(Node):
    def __init__(self) -> None:
        super().__init__("controller")
        self.controller = Controller(ControllerModel.load(Path(self.declare_parameter("model", "").value or SHIPPED)))
        self.reference: Reference | None = None
        self.now = self.started = self.stamp = 0
        self.past_stamps: deque[int] = deque(maxlen=100)

        self.targets = self.create_publisher(JointState, topics.TARGETS, ros.LATEST)
        self.contexts = self.create_publisher(Float64MultiArray, topics.CONTEXT, ros.LATEST)
        self.surprises = self.create_publisher(Float64, topics.SURPRISE, ros.LATEST)
        self.create_subscription(JointState, topics.JOINT_STATES, self.on_joint_states, ros.LATEST)
        self.create_subscription(JointTrajectory, topics.REFERENCE, self.on_reference, ros.COMMANDS)
        self.status = ros.StatusPublisher(self, topics.CONTROLLER_STATUS, "done")

    def on_joint_states(self, message: JointState) -> None:
        stamp, position = nanoseconds(message.header.stamp), np.array(message.position)
        if tuple(message.name[:-1]) != self.controller.joints:
            raise BadInput(
                f"the controller model is for {', '.join(self.controller.joints)}, but the arm has "
                f"{', '.join(message.name[:-1])}. Train one on this arm's bags."
            )
        if stamp == self.now or not np.isfinite(position).all():
            return
        ticks, self.now = round((stamp - self.now) / TICK), stamp
        if self.reference and 0 <= ticks <= LONGEST_GAP:
            self.reference.advance(ticks)
        else:
            self.controller.reset()
            self.reference = Reference(tuple(message.name), position)
            self.finish("aborted", "the joint states were interrupted")
        if not self.reference.ticks_left:
            self.finish("done")

        ahead = self.reference.ahead(self.controller.tuning.future)
        targets = self.controller.step(position[:-1], ahead[:, :-1])
        # Until a reference names the gripper it gets no target, so that it keeps any grip it has.
        if message.name[-1] in self.reference.named:
            targets = np.append(targets, ahead[0, -1])
        self.targets.publish(
            ros.joint_message(message.name[: len(targets)], targets, stamp, self.get_fully_qualified_name())
        )
        if self.contexts.get_subscription_count():
            self.contexts.publish(Float64MultiArray(data=self.controller.context.tolist()))
        if self.surprises.get_subscription_count():
            self.surprises.publish(Float64(data=self.controller.surprise))

    def on_reference(self, message: JointTrajectory) -> None:
        stamp = nanoseconds(message.header.stamp)
        if not self.reference or (stamp and stamp in self.past_stamps):
            return  # Its sender repeats it until a status echoes the stamp.
        self.past_stamps.append(stamp)
        try:
            if trajectory := ros.read_trajectory(message):
                self.started = self.now + TICK * self.reference.follow(trajectory)
            else:
                self.reference.hold()
        except BadInput as error:
            self.status.set("refused", stamp, str(error), ends=self.now)
            if not self.reference.ticks_left:
                return  # Otherwise the earlier reference goes on, and so does its status.
        else:
            self.finish("aborted", SUPERSEDED)
            self.stamp = stamp
        state, ends = ("moving" if self.reference.ticks_left else "done", self.now + TICK * self.reference.ticks_left)
        self.status.set(state, self.stamp, started=self.started, ends=ends)

    def finish(self, state: str, reason: str = "") -> None:
        if self.status.state == "moving":
            self.status.set(state, self.stamp, reason, started=self.started, ends=self.now)


def main() -> None:
    ros.spin(lambda: [ControllerNode()])


if __name__ == "__main__":
    main()
