"""Takes the node's references to the controller, and brings back how each ended."""

import time
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from trajectory_msgs.msg import JointTrajectory

from reprise_io import ros, topics
from reprise_io.stamps import nanoseconds
from reprise_io.status import Status
from reprise_io.trajectory import Trajectory


class Courier:
    def __init__(self, node: Any, on_end: Callable[[Status], None], on_restart: Callable[[], None]) -> None:
        self.pending: JointTrajectory | None = None
        """The reference that the controller has yet to finish."""
        self._heard, self._on_end, self._on_restart = False, on_end, on_restart
        self._references = node.create_publisher(JointTrajectory, topics.REFERENCE, ros.COMMANDS)
        node.create_subscription(DiagnosticStatus, topics.CONTROLLER_STATUS, self._on_status, ros.STATUSES)
        ros.every(node, 0.2, self._repeat)

    def send(self, trajectory: Trajectory | None) -> None:
        """Without a trajectory, the arm holds."""
        self.pending, self._heard = ros.trajectory_message(trajectory, time.time_ns()), False
        self._repeat()

    def _repeat(self) -> None:
        if self.pending and not self._heard:
            self._references.publish(self.pending)

    def _on_status(self, message: DiagnosticStatus) -> None:
        if not self.pending:
            return
        status = ros.read_status(message)
        if status.stamp == nanoseconds(self.pending.header.stamp):
            self._heard = True
            if status.state != "moving":
                self.pending = None
                self._on_end(status)
        elif self._heard and not status.details:  # Only a controller that has just started says so little.
            self.pending = None
            self._on_restart()
