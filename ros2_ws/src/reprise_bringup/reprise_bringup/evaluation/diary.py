"""Listens to a running stack, and keeps what a report shows."""

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import Image, JointState
from trajectory_msgs.msg import JointTrajectory

from reprise_bringup.client import Client
from reprise_controller.wire import read_reference, stamp_of
from reprise_io import ros, topics
from reprise_io.images import Rgb, decode
from reprise_io.stamps import SECOND, nanoseconds
from reprise_io.trajectory import Trajectory


class Diary:
    """Everything is kept by stamp."""

    def __init__(self, client: Client) -> None:
        self.frames: dict[int, Rgb] = {}
        self.plans: dict[int, Rgb] = {}
        self.joints: dict[int, np.ndarray] = {}
        self._references: dict[int, Trajectory | None] = {}
        self._starts: dict[int, int] = {}
        for kind, topic, callback, qos in (
            (Image, topics.CAMERA, lambda m: self.frames.update({_stamp(m): decode(m)}), ros.COMMANDS),
            (Image, topics.IMAGINATION, lambda m: self.plans.update({_stamp(m): decode(m)}), ros.COMMANDS),
            (
                JointState,
                topics.JOINT_STATES,
                lambda m: self.joints.update({_stamp(m): np.array(m.position)}),
                ros.STREAM,
            ),
            (JointTrajectory, topics.REFERENCE, self._on_reference, ros.COMMANDS),
            (DiagnosticStatus, topics.CONTROLLER_STATUS, self._on_controller, ros.STATUSES),
        ):
            subscription = client.node.create_subscription(kind, topic, callback, qos, raw=kind is JointTrajectory)
            client.wait(subscription.get_publisher_count, f"a publisher of {topic}", 10)

    def tracking(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each move: the seconds of its reference's points, the joints wanted, and the joints measured."""
        stamps = sorted(self.joints)
        seconds, measured = np.array(stamps) / SECOND, np.array([self.joints[stamp] for stamp in stamps])
        moves = []
        for stamp, reference in self._references.items():
            if reference and stamp in self._starts:
                times = self._starts[stamp] / SECOND + reference.times
                actual = np.column_stack([np.interp(times, seconds, joint) for joint in measured.T])
                moves.append((times - seconds[0], reference.positions, actual))
        return moves

    def _on_reference(self, raw: bytes) -> None:
        self._references[stamp_of(raw)] = read_reference(raw)

    def _on_controller(self, message: DiagnosticStatus) -> None:
        if (status := ros.read_status(message)).state == "moving":
            self._starts[status.stamp] = int(status.details["started"])


def _stamp(message: Image | JointState) -> int:
    return nanoseconds(message.header.stamp)
