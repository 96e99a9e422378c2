"""Talks to a running stack over its topics."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image, JointState
from std_srvs.srv import SetBool, Trigger
from trajectory_msgs.msg import JointTrajectory

from reprise_bringup.errors import StackError
from reprise_bringup.network import Network
from reprise_io import ros, topics
from reprise_io.errors import BadInput
from reprise_io.images import Rgb, decode, no_wider_than, require_rgb
from reprise_io.status import STEP, Status
from reprise_io.trajectory import Trajectory

if TYPE_CHECKING:
    from torobo_bridge.arm import Arm

SILENCE = 10
"""Seconds without a word, after which a node is given up."""
DISCOVERY = 3.5
"""Seconds in which every node is found. Those that do not have our profile announce themselves every 3 s."""
WIDEST_GOAL = 1280
"""More pixels would only slow the message down."""
LAST_WORDS = ("reached", "failed", "idle")
SPEAKERS = {
    "attention": topics.ATTENTION_STATUS,
    "bridge": topics.BRIDGE_STATUS,
    "camera": topics.CAMERA_STATUS,
    "controller": topics.CONTROLLER_STATUS,
    "planner": topics.PLANNER_STATUS,
    "recorder": topics.RECORDER_STATUS,
    "stand_in": topics.STAND_IN_STATUS,
}

T = TypeVar("T")


def speaker(process: str) -> str:
    """The node whose status shows that a process is running."""
    return "bridge" if process == "sim" else process


def _is_at_a_stop(bridge: Status) -> bool:
    return bridge.state == "stopped" and bridge.details["idle"] == "True"


class Client:
    """A context for a connection. The `watches` are called while it waits, and may raise."""

    def __init__(self, network: Network, *watches: Callable[[], object]) -> None:
        self.network, self.watches = network, list(watches)
        self.statuses: dict[str, Status] = {}
        self._heard: dict[str, float] = {}

    def __enter__(self) -> Self:
        os.environ.update({key: value for key, value in self.network.environment.items() if key != "ROS_DOMAIN_ID"})
        context = self._context = rclpy.Context()
        rclpy.init(
            args=["--ros-args", "--disable-external-lib-logs"],
            context=context,
            domain_id=self.network.domain,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.node = rclpy.create_node(
            f"client_{os.getpid()}",
            context=context,
            namespace=self.network.namespace,
            start_parameter_services=False,
            enable_rosout=False,
        )
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self._goals = self.node.create_publisher(Image, topics.GOAL, ros.COMMANDS)
        self.references = self.node.create_publisher(JointTrajectory, topics.REFERENCE, ros.COMMANDS)
        triggers = (topics.CANCEL, topics.APPROVE, topics.ENABLE, topics.STOP, topics.TEACH)
        self._services = {name: self.node.create_client(Trigger, name) for name in triggers}
        self._services[topics.BRIDGE_PARAMETERS] = self.node.create_client(SetParameters, topics.BRIDGE_PARAMETERS)
        self._services[topics.GRIP] = self.node.create_client(SetBool, topics.GRIP)
        for name, topic in SPEAKERS.items():
            self.node.create_subscription(DiagnosticStatus, topic, self._listener(name), ros.STATUSES)
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    def spin(self, seconds: float, until: Callable[[], object] = lambda: False) -> None:
        """Listen for so long, or until something is so."""
        end = time.monotonic() + seconds
        while not until() and (left := end - time.monotonic()) > 0:
            for watch in self.watches:
                watch()
            self._executor.spin_once(min(left, 0.1))

    def wait(
        self, result: Callable[[], T | None], what: str, seconds: float, repeat: Callable[[], Any] = lambda: None
    ) -> T:
        """Spin until `result` gives something. `repeat` is called at once, and again every second."""
        started = time.monotonic()
        while not (found := result()):
            now = time.monotonic()
            for name, heard in self._heard.items():
                if now - max(heard, started) > SILENCE:
                    raise StackError(f"the {name} node has been silent for {SILENCE} s")
            if now - started > seconds:
                raise StackError(f"waited {seconds:.0f} s for {what}, on ROS domain {self.network.domain}")
            repeat()
            self.spin(1, result)
        return found

    def connect(self, seconds: float = SILENCE, nodes: Iterable[str] = ("bridge", "controller", "planner")) -> None:
        """Wait until some nodes have spoken."""
        for name in nodes:
            self.wait(lambda: name in self.statuses, f"the {name} node, which `reprise up` starts", seconds)  # noqa: B023

    def forget(self, node: str) -> None:
        """For a node that is known to be starting again, so that its silence is no error."""
        del self.statuses[node], self._heard[node]

    def receive(self, kind: type[T], topic: str, seconds: float = SILENCE, qos: QoSProfile = ros.FRAMES) -> T:
        """The next message on a topic."""
        messages: list[T] = []
        subscription = self.node.create_subscription(kind, topic, messages.append, qos)
        try:
            return self.wait(lambda: messages, f"a message on {subscription.topic_name}", seconds)[0]
        finally:
            self.node.destroy_subscription(subscription)

    def snap(self) -> Rgb:
        frame = self.receive(Image, topics.CAMERA)
        if (camera := self.statuses.get("camera")) and "frozen" in camera.reason:
            raise StackError(camera.reason)
        return decode(frame)

    def opening(self) -> float:
        """The gripper's, now."""
        return float(self.receive(JointState, topics.JOINT_STATES).position[-1])

    def show(self, goal: Rgb, step: bool = False) -> int:
        """Give the planner a goal, and return its stamp. With `step`, each move waits for `approve`."""
        require_rgb(goal, "the goal photo")
        self.connect(nodes=["planner"])
        message = ros.image_message(no_wider_than(goal, WIDEST_GOAL), stamp := time.time_ns())
        message.header.frame_id = STEP * step
        self.wait(self._goals.get_subscription_count, "the planner to listen", SILENCE)
        self._send(self._goals, message, "planner", stamp)
        return stamp

    def result(self, stamp: int, on_change: Callable[[Status], None] = lambda _: None) -> Status:
        """Wait for the planner's last word on the goal that `show` gave this stamp."""
        while (status := self.statuses["planner"]).state not in LAST_WORDS and status.stamp == stamp:
            on_change(status)
            self.wait(lambda: self.statuses["planner"] != status, "the planner to go on", 600)
        why = "another goal replaced it" if status.stamp else "the planner restarted"
        return status if status.stamp == stamp else Status("failed", stamp, why)

    def pursue(self, goal: Rgb, on_change: Callable[[Status], None] = lambda _: None, step: bool = False) -> Status:
        """Send a goal, and wait for its result. If the wait is interrupted, the goal is cancelled."""
        try:
            return self.result(self.show(goal, step), on_change)
        except KeyboardInterrupt:
            self.cancel()
            raise

    def follow(self, trajectory: Trajectory) -> Status:
        """Send the controller a reference, and return its last word on it. If the wait is interrupted, it holds."""
        stamp = time.time_ns()
        try:
            self._send(self.references, ros.trajectory_message(trajectory, stamp), "controller", stamp)
            while (status := self.statuses["controller"]).state == "moving" and status.stamp == stamp:
                self.wait(lambda: self.statuses["controller"] != status, "the controller to finish", 3600)
        except KeyboardInterrupt:
            self._send(self.references, ros.trajectory_message(None, stamp + 1), "controller", stamp + 1)
            raise
        return status if status.stamp == stamp else Status("aborted", stamp, "the controller gave it up")

    def cancel(self) -> None:
        self._call(topics.CANCEL, Trigger.Request())

    def approve(self) -> None:
        self._call(topics.APPROVE, Trigger.Request())

    def enable(self, speed: float | None = None) -> Status:
        """Let the arm move, and return the bridge's status: it is `holding` if something else is amiss."""
        self.connect(nodes=["bridge"])
        if speed is not None:
            change = SetParameters.Request(parameters=[Parameter("speed", value=float(speed)).to_parameter_msg()])
            if not self._call(topics.BRIDGE_PARAMETERS, change).results[0].successful:
                raise BadInput(f"the bridge refuses a speed of {speed}. Give a share of full speed.")
        self._call(topics.ENABLE, Trigger.Request())
        return self._bridge(lambda now: now.state == "enabled" and speed in (None, float(now.details["speed"])))

    def stop(self) -> Status:
        """Brake, and keep the arm stopped until it is enabled. Returns the bridge's status once it is at rest."""
        self._call(topics.STOP, Trigger.Request())
        self.connect(nodes=["bridge"])
        return self._bridge(_is_at_a_stop)

    def teach(self) -> None:
        """Stop the arm, so that it may be guided by hand, and let `grip` work the fingers until `stop` or `enable`."""
        self.connect(nodes=["bridge"])
        self._call(topics.TEACH, Trigger.Request())
        self._bridge(_is_at_a_stop)

    def grip(self, closed: bool) -> bool:
        """Returns whether the bridge lets it."""
        return bool(self._call(topics.GRIP, SetBool.Request(data=closed)).success)

    def require_arm(self, arm: "Arm") -> None:
        """Whoever works out joint angles must have the arm and the table that the bridge has."""
        if self.statuses["bridge"].details["arm"] != arm.fingerprint:
            raise BadInput("the running stack has another URDF, tool, table or rest pose. Give its --config here too.")

    def _bridge(self, expected: Callable[[Status], bool]) -> Status:
        self.spin(2, lambda: expected(self.statuses["bridge"]))
        return self.statuses["bridge"]

    def _send(self, publisher: Any, message: object, node: str, stamp: int) -> None:
        self.wait(
            lambda: self.statuses[node].stamp == stamp,
            f"the {node} to answer",
            SILENCE,
            lambda: publisher.publish(message),
        )

    def _call(self, name: str, request: object) -> Any:
        """A server that has only just been found may lose a request or its answer, so it is repeated."""
        service, calls = self._services[name], []
        self.wait(service.service_is_ready, f"the service {name}", SILENCE)
        done = self.wait(
            lambda: [call for call in calls if call.done()],
            f"an answer from {name}",
            SILENCE,
            lambda: calls.append(service.call_async(request)),
        )
        return done[0].result()

    def _listener(self, name: str) -> Callable[[DiagnosticStatus], None]:
        def on_status(message: DiagnosticStatus) -> None:
            self.statuses[name], self._heard[name] = ros.read_status(message), time.monotonic()

        return on_status


@contextmanager
def connect(namespace: str = "", interface: str = "") -> Iterator[Client]:
    """A client of the stack that runs on `ROS_DOMAIN_ID`. It is found as by the `reprise` command."""
    namespace, interface = namespace or os.getenv("ROS_NAMESPACE", ""), interface or os.getenv("REPRISE_INTERFACE", "")
    with Client(Network.of_user(namespace, interface)) as client:
        client.connect(nodes=["bridge"])
        yield client
