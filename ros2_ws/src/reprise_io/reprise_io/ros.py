"""The ROS side of what the nodes share: QoS, message conversion, statuses, and a node's `main`."""

import gc
import json
import signal
import sys
import zlib
from array import array
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

import numpy as np
import rclpy
from builtin_interfaces.msg import Duration, Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image, JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from reprise_io import topics
from reprise_io.errors import BadInput
from reprise_io.images import Mask, Rgb
from reprise_io.settings import Settings, flat, nested, validated
from reprise_io.stamps import SECOND
from reprise_io.status import Applied, Status
from reprise_io.trajectory import Trajectory
from reprise_io.workers import hurry

COMMANDS = QoSProfile(depth=10)
"""Reliable, and never latched, so that a restart moves nothing."""
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STATUSES = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""For a subscriber that must not miss a change of state."""
STREAM = QoSProfile(depth=500)
LATEST = QoSProfile(depth=1)
RECENT = QoSProfile(depth=20)
"""For a topic on which one sender's flood must not push out another's message."""
READINGS = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
FRAMES = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""A best-effort subscriber hears cameras of either kind."""

ROS_OWN_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides")
TROUBLE = {"failed", "refused", "aborted", "holding", "stopped", "blind"}

S = TypeVar("S", bound=Settings)


def time_message(stamp: int) -> Time:
    seconds, rest = divmod(stamp, SECOND)
    return Time(sec=seconds, nanosec=rest)


def image_message(image: Rgb | Mask, stamp: int) -> Image:
    height, width = image.shape[:2]
    message = Image(height=height, width=width, encoding="rgb8" if image.ndim == 3 else "mono8", step=image[0].size)
    message.header.stamp, message.data = time_message(stamp), array("B", image.tobytes())
    return message


def goal_name(goal: Image) -> str:
    """The `frame_id` of its mask. A goal need not have a stamp, so this is made from its pixels."""
    return f"goal_{zlib.crc32(goal.data):08x}"


def joint_message(
    names: Sequence[str], positions: np.ndarray, stamp: int, frame: str = "", velocity: np.ndarray | None = None
) -> JointState:
    message = JointState(name=names, position=array("d", positions.tolist()))
    message.header.stamp, message.header.frame_id = time_message(stamp), frame
    if velocity is not None:
        message.velocity = array("d", velocity.tolist())
    return message


def applied_message(names: Sequence[str], applied: Applied, stamp: int) -> JointState:
    return joint_message(names, applied.target, stamp, json.dumps(applied[1:]))


def read_applied(message: JointState) -> Applied:
    return Applied(np.array(message.position), *json.loads(message.header.frame_id))


def trajectory_message(trajectory: Trajectory | None, stamp: int) -> JointTrajectory:
    """Without a trajectory it is empty, which means hold."""
    message = JointTrajectory()
    message.header.stamp = time_message(stamp)
    if trajectory:
        message.joint_names = trajectory.joints
        for time, row in zip(trajectory.times.tolist(), trajectory.positions.tolist(), strict=True):
            seconds, rest = divmod(round(time * SECOND), SECOND)
            message.points.append(
                JointTrajectoryPoint(positions=array("d", row), time_from_start=Duration(sec=seconds, nanosec=rest))
            )
    return message


def read_status(message: DiagnosticStatus) -> Status:
    details = {pair.key: pair.value for pair in message.values}
    return Status(message.message, int(details.pop("stamp", 0)), details.pop("reason", ""), details)


class ConfiguredNode(Node, Generic[S]):
    """A node whose settings are its parameters, with dots for nesting. They are read once, at its start."""

    def __init__(self, name: str, shape: type[S], section: str = "") -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        given = {key: parameter.value for key, parameter in self.get_parameters_by_prefix("").items()}
        ours = {key: value for key, value in given.items() if not key.startswith(ROS_OWN_PARAMETERS)}
        self.settings = validated(nested(ours), shape, f"the settings of {section or name}")
        for key, value in flat(self.settings.model_dump(mode="json")).items():
            if key not in given:
                self.declare_parameter(key, value)
        refusal = SetParametersResult(successful=False, reason="settings are read at the start; restart the node")
        self.add_on_set_parameters_callback(lambda _: refusal)


def every(node: Node, seconds: float, callback: Callable[[], None]) -> None:
    """A timer on the steady clock, which runs on while simulated time stands still or jumps."""
    node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class StatusPublisher:
    """Publishes a node's status when it changes, and repeats it at 2 Hz, also on `/diagnostics`."""

    def __init__(self, node: Node, topic: str, state: str) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticStatus, topic, LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, COMMANDS)
        self.warning = ""
        """A lasting trouble that is no state. It goes to `/diagnostics` alone."""
        self.set(state)
        every(node, 0.5, self._repeat)

    def set(self, state: str, stamp: int = 0, reason: str = "", **details: object) -> None:
        self.state, self.reason = state, reason
        values = {"stamp": stamp, "reason": reason} | details
        self._message = DiagnosticStatus(
            level=DiagnosticStatus.WARN if state in TROUBLE else DiagnosticStatus.OK,
            name=self._node.get_fully_qualified_name(),
            message=state,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        self._publisher.publish(self._message)

    def _repeat(self) -> None:
        self._publisher.publish(self._message)
        report = DiagnosticArray(status=[self._message])
        if self.warning:
            name = f"{self._message.name}: warning"
            report.status.append(DiagnosticStatus(level=DiagnosticStatus.WARN, name=name, message=self.warning))
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._diagnostics.publish(report)


def execute(nodes: Sequence[Node]) -> None:
    executor = SingleThreadedExecutor()
    for node in nodes:
        executor.add_node(node)
    executor.spin()


def spin(
    make_nodes: Callable[[], Sequence[Node]],
    serve: Callable[[Sequence[Node]], None] = execute,
    urgent: bool = False,
    tidy: Callable[[], object] = lambda: None,
) -> None:
    """Run a process's nodes until it is told to stop. Bad input ends it with one line, and status 2."""
    # Python takes the signals, not rclpy, whose handler would shut ROS down under a running callback.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        nodes = make_nodes()
        gc.freeze()  # A full collection of all that was imported would take several ticks.
        if urgent:
            hurry()
        try:
            serve(nodes)
        finally:
            for stop in (signal.SIGINT, signal.SIGTERM):
                signal.signal(stop, signal.SIG_IGN)
            tidy()
    except KeyboardInterrupt:
        pass
    except BadInput as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        rclpy.shutdown()
