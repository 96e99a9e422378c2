"""Talks to a running stack over its topics."""

import os
import tempfile
import time
from collections.abc import Callable
from typing import Any, Self, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from reprise_bringup.errors import StackError
from reprise_bringup.network import LOOPBACK
from reprise_io import ros, topics
from reprise_io.images import Rgb, decode, no_wider_than
from reprise_io.status import Status

SILENCE = 10
"""Seconds without a word, after which a node is given up."""
WIDEST_GOAL = 1280
"""More pixels would only slow the message down."""
LAST_WORDS = ("reached", "failed", "idle")

T = TypeVar("T")


class Client:
    """A context for a connection on loopback. `watch` is called while it waits, and may raise."""

    def __init__(self, domain: int, watch: Callable[[], None] = lambda: None) -> None:
        self.domain, self._watch = domain, watch
        self.statuses: dict[str, Status] = {}
        self._heard: dict[str, float] = {}

    def __enter__(self) -> Self:
        os.environ.update(LOOPBACK)
        os.environ.setdefault("ROS_LOG_DIR", tempfile.gettempdir())
        self._context = rclpy.Context()
        rclpy.init(
            args=[], context=self._context, domain_id=self.domain, signal_handler_options=SignalHandlerOptions.NO
        )
        self.node = rclpy.create_node(
            f"client_{os.getpid()}", context=self._context, start_parameter_services=False, enable_rosout=False
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._goals = self.node.create_publisher(Image, topics.GOAL, ros.COMMANDS)
        self._cancel = self.node.create_client(Trigger, topics.CANCEL)
        for name, topic in (
            ("sim", topics.BRIDGE_STATUS),
            ("controller", topics.CONTROLLER_STATUS),
            ("planner", topics.PLANNER_STATUS),
        ):
            self.node.create_subscription(DiagnosticStatus, topic, self._listener(name), ros.STATUSES)
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    def wait(
        self, result: Callable[[], T | None], what: str, seconds: float, repeat: Callable[[], Any] = lambda: None
    ) -> T:
        """Spin until `result` gives something. `repeat` is called at once, and again every second."""
        started, repeated = time.monotonic(), -float("inf")
        while not (found := result()):
            self._watch()
            now = time.monotonic()
            for name, heard in self._heard.items():
                if now - max(heard, started) > SILENCE:
                    raise StackError(f"the {name} node has been silent for {SILENCE} s")
            if now - started > seconds:
                raise StackError(f"waited {seconds:.0f} s for {what}, on ROS domain {self.domain}")
            if now - repeated > 1:
                repeat()
                repeated = now
            self._executor.spin_once(0.1)
        return found

    def connect(self, seconds: float = SILENCE) -> None:
        """Wait until every node has spoken, and the planner can hear a goal."""
        for name in ("sim", "controller", "planner"):
            self.wait(lambda: name in self.statuses, f"the {name} node to start", seconds)  # noqa: B023
        self.wait(self._goals.get_subscription_count, "the planner to listen", seconds)

    def snap(self) -> Rgb:
        frames: list[Image] = []
        subscription = self.node.create_subscription(Image, topics.CAMERA, frames.append, ros.FRAMES)
        try:
            return decode(self.wait(lambda: frames, f"a frame on {topics.CAMERA}", SILENCE)[0])
        finally:
            self.node.destroy_subscription(subscription)

    def pursue(self, goal: Rgb, on_change: Callable[[Status], None] = lambda _: None) -> Status:
        """Send a goal, and return the planner's last word on it. If the wait is interrupted, the goal is cancelled."""
        stamp = time.time_ns()
        message = ros.image_message(no_wider_than(goal, WIDEST_GOAL), stamp)
        try:
            self.wait(
                lambda: self.statuses["planner"].stamp == stamp,
                "the planner to take the goal",
                SILENCE,
                lambda: self._goals.publish(message),
            )
            while (status := self.statuses["planner"]).state not in LAST_WORDS and status.stamp == stamp:
                on_change(status)
                self.wait(lambda: self.statuses["planner"] != status, "the planner to go on", 120)
        except KeyboardInterrupt:
            self.cancel()
            raise
        return status if status.stamp == stamp else Status("failed", stamp, "another goal replaced it")

    def cancel(self) -> None:
        self.wait(self._cancel.service_is_ready, "the planner's cancel service", SILENCE)
        self.wait(self._cancel.call_async(Trigger.Request()).done, "the planner to cancel", SILENCE)

    def _listener(self, name: str) -> Callable[[DiagnosticStatus], None]:
        def on_status(message: DiagnosticStatus) -> None:
            self.statuses[name], self._heard[name] = ros.read_status(message), time.monotonic()

        return on_status
