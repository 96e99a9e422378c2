"""The controller node: it answers each joint state with the targets that follow the reference."""

import json
import os
import socket
from collections import deque
from typing import NamedTuple

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from reprise_controller.controller import Controller
from reprise_controller.model_file import SHIPPED, ControllerModel
from reprise_controller.pilot import Pilot
from reprise_controller.reference import Limits, Reference
from reprise_controller.wire import read_reference, stamp_of
from reprise_io import ros, topics
from reprise_io.dispatch import dispatch
from reprise_io.errors import BadInput
from reprise_io.settings import Settings
from reprise_io.stamps import SECOND, TICK, nanoseconds
from reprise_io.status import SUPERSEDED, Applied
from reprise_io.trajectory import BRAKING_TICKS, Trajectory

LONGEST_GAP = 5
"""Ticks without a joint state, after which the arm may be anywhere."""
LONGEST_WAIT = 2 * SECOND
"""How long a reference waits for a hold to end."""


class Waiting(NamedTuple):
    """A reference that has yet to be taken."""

    stamp: int
    trajectory: Trajectory | None
    came: int


class ControllerSettings(Settings):
    model: str = ""
    """A file; empty for the shipped model, or `none` to pass references through."""


class ControllerNode(ros.ConfiguredNode[ControllerSettings]):
    def __init__(self) -> None:
        super().__init__("controller", ControllerSettings)
        self.model = None if self.settings.model == "none" else ControllerModel.load(self.settings.model or SHIPPED)
        # Load the compiled code before the first joint state.
        read_reference(serialize_message(ros.trajectory_message(Trajectory(("",), np.ones(1), np.ones((1, 1))), 0)))
        if self.model:
            Controller(self.model)
        self.sender = f"{self.get_fully_qualified_name()} on {socket.gethostname()}, process {os.getpid()}"
        self.pilot: Pilot | None = None
        self.limits, self.applied, self.applied_at = Limits(), Applied(np.empty(0), 0), 0
        self.now = self.started = self.ends = self.stamp = 0
        self.past_stamps: deque[int] = deque(maxlen=100)
        self.waiting: Waiting | None = None

        self.targets = self.create_publisher(JointState, topics.TARGETS, ros.LATEST)
        self.contexts = self.create_publisher(Float64MultiArray, topics.CONTEXT, ros.LATEST)
        self.surprises = self.create_publisher(Float64, topics.SURPRISE, ros.LATEST)
        self.create_subscription(DiagnosticStatus, topics.BRIDGE_STATUS, self.on_bridge, ros.LATCHED)
        self.create_subscription(JointState, topics.APPLIED, self.on_applied, ros.LATEST)
        self.create_subscription(JointState, topics.JOINT_STATES, self.on_joint_states, ros.LATEST)
        self.create_subscription(JointTrajectory, topics.REFERENCE, self.on_reference, ros.COMMANDS, raw=True)
        self.status = ros.StatusPublisher(self, topics.CONTROLLER_STATUS, "done")

    def on_bridge(self, message: DiagnosticStatus) -> None:
        if "speed_limits" in (told := ros.read_status(message).details):
            speeds, ranges = (np.array(json.loads(told[key])) for key in ("speed_limits", "ranges"))
            self.limits = Limits(speeds, float(told["acceleration_limit"]), ranges)

    def on_applied(self, message: JointState) -> None:
        """The bridge says what it applied just before the joint state that this led to, under the same stamp."""
        self.applied, self.applied_at = ros.read_applied(message), nanoseconds(message.header.stamp)

    def on_joint_states(self, message: JointState) -> None:
        stamp, joints, position = nanoseconds(message.header.stamp), tuple(message.name), np.array(message.position)
        if stamp == self.now or len(position) != len(joints) or not np.isfinite(position).all():
            return
        ticks, self.now = round((stamp - self.now) / TICK), stamp
        if not self.pilot or self.pilot.joints != joints:
            self.pilot, ticks = Pilot(self.model, joints, position), -1
        pilot, interrupted = self.pilot, not 0 <= ticks <= LONGEST_GAP
        if interrupted:
            pilot.restart(position)
        applied = self.applied if self.applied_at == stamp or self.applied.state != "enabled" else None
        targets = pilot.step(position, 1 if interrupted else ticks or 1, applied)

        # Until a reference names the gripper it gets no target, so that it keeps any grip it has.
        count = len(joints) - (joints[-1] not in pilot.reference.named)
        self.targets.publish(ros.joint_message(joints[:count], targets[:count], stamp, self.sender))
        self.report(pilot, interrupted)
        self.take_reference(pilot.reference)

    def report(self, pilot: Pilot, interrupted: bool) -> None:
        if self.applied.state != "enabled":
            self.finish("aborted", self.objection, BRAKING_TICKS)
        elif interrupted:
            self.finish("aborted", "the joint states were interrupted")
        elif pilot.collided:
            self.finish("aborted", "the arm hit something, or could not follow", pilot.reference.ticks_left)
        elif not pilot.reference.ticks_left:
            self.finish("done")
        elif self.status.state == "moving" and self.now >= self.ends:
            self.announce("moving", "", pilot.reference.ticks_left)  # The bridge has slowed its clock.
        self.status.warning = pilot.objection and f"passing references through: {pilot.objection}"
        if pilot.controller and self.contexts.get_subscription_count():
            self.contexts.publish(Float64MultiArray(data=pilot.controller.context.tolist()))
        if pilot.controller and self.surprises.get_subscription_count():
            self.surprises.publish(Float64(data=pilot.controller.surprise))

    @property
    def objection(self) -> str:
        remedy = "; run `reprise enable`" * (self.applied.state == "stopped")
        return f"the bridge is {self.applied.state}: {self.applied.reason}{remedy}"

    def on_reference(self, raw: bytes) -> None:
        stamp = stamp_of(raw)
        if not self.pilot or (stamp and stamp in self.past_stamps):
            return  # Its sender repeats it until a status echoes the stamp.
        self.past_stamps.append(stamp)
        try:
            trajectory = read_reference(raw)
        except BadInput as error:
            self.refuse(stamp, str(error), self.pilot.reference)
            return
        if self.waiting:
            self.status.set("aborted", self.waiting.stamp, SUPERSEDED, ends=self.now)
        self.waiting = Waiting(stamp, trajectory, self.now)
        self.take_reference(self.pilot.reference)

    def take_reference(self, reference: Reference) -> None:
        if not self.waiting:
            return
        stamp, trajectory, came = self.waiting
        late = abs(self.now - came) > LONGEST_WAIT
        if trajectory and self.applied.state == "holding" and not late:
            return
        self.waiting = None
        try:
            if not trajectory:
                reference.hold()
            elif self.applied.state != "enabled":
                raise BadInput(self.objection)
            elif late:
                raise BadInput("the joint states were interrupted")
            else:
                self.started = self.now + TICK * reference.follow(trajectory, self.limits)
        except BadInput as error:
            self.refuse(stamp, str(error), reference)
            return
        self.finish("aborted", SUPERSEDED)
        self.stamp = stamp
        self.announce("moving" if reference.ticks_left else "done", "", reference.ticks_left)

    def refuse(self, stamp: int, reason: str, earlier: Reference) -> None:
        """An earlier reference goes on, and so does its status."""
        self.status.set("refused", stamp, reason, ends=self.now)
        if earlier.ticks_left and not earlier.yielding:
            self.announce("moving", "", earlier.ticks_left)

    def finish(self, state: str, reason: str = "", ticks_left: int = 0) -> None:
        if self.status.state == "moving":
            self.announce(state, reason, ticks_left)

    def announce(self, state: str, reason: str, ticks_left: int) -> None:
        self.ends = self.now + TICK * ticks_left
        self.status.set(state, self.stamp, reason, started=self.started, ends=self.ends)


def main() -> None:
    ros.spin(lambda: [ControllerNode()], dispatch, urgent=True)


if __name__ == "__main__":
    main()
