"""The bridge node: joint states out, and targets in through the safety gate."""

from collections.abc import Callable

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState

from reprise_io import ros, topics
from reprise_io.stamps import nanoseconds
from torobo_bridge.arm import Arm
from torobo_bridge.playout import Playout
from torobo_bridge.safety import Safety


class BridgeNode(Node):
    def __init__(self, arm: Arm, position: np.ndarray, on_answer: Callable[[], None]) -> None:
        super().__init__("bridge")
        self.arm, self.on_answer = arm, on_answer
        self.now = 0
        self.restart(position)
        self.states = self.create_publisher(JointState, topics.JOINT_STATES, ros.STREAM)
        self.applied = self.create_publisher(JointState, topics.APPLIED, ros.STREAM)
        self.create_subscription(JointState, topics.TARGETS, self.on_targets, ros.LATEST)
        self.status = ros.StatusPublisher(self, topics.BRIDGE_STATUS, "holding")

    def restart(self, position: np.ndarray) -> None:
        self.safety, self.playout = Safety(self.arm, position), Playout()

    def report(self, stamp: int, position: np.ndarray) -> None:
        self.now = stamp
        self.applied.publish(ros.joint_message(self.arm.joints, self.safety.target, stamp, str(self.playout.age)))
        self.states.publish(ros.joint_message(self.arm.joints, position, stamp))

    def on_targets(self, message: JointState) -> None:
        stamp, given = (nanoseconds(message.header.stamp), dict(zip(message.name, message.position, strict=False)))
        wanted = np.array([given.get(*held) for held in zip(self.arm.joints, self.safety.target, strict=True)])
        self.playout.receive(stamp, wanted, self.now)
        self.on_answer()

    def target(self) -> np.ndarray:
        """What the arm may do in the coming tick."""
        before = self.safety.objection
        target = self.safety.admit(self.playout.due(self.now))
        state = "holding" if self.safety.objection else "enabled"
        if (state, self.safety.objection) != (self.status.state, before):
            self.status.set(state, reason=self.safety.objection)
        return target
