"""The stand-in's process. It speaks as an arm's driver and a camera's do, and knows nothing of the stack."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from rclpy.action import ActionServer
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory

from reprise_io import ros, topics
from reprise_io.errors import BadInput
from reprise_io.stamps import SECOND
from torobo_bridge.camera.capture import CameraSettings
from torobo_bridge.hardware.driver import Driver
from torobo_bridge.hardware.grippers import interface
from torobo_bridge.pid import SERVO_PERIOD
from torobo_bridge.sim.protocol import Setup
from torobo_bridge.sim.stage import StageNode, StageSettings
from torobo_bridge.sim.world import SERVO_STEPS
from torobo_bridge.stand_in.robot import Robot

LONGEST_STALL = 3
"""Seconds. If this process is held up for longer, the rest of that time does not pass for the arm."""


class StandInSettings(StageSettings):
    driver: Driver = Driver()
    camera: CameraSettings = CameraSettings()
    rate: Annotated[float, Field(ge=50, le=500)] = 125
    """Joint states a second."""
    delay: Annotated[float, Field(ge=0, le=0.2)] = 0.008
    jitter: Annotated[float, Field(ge=0, le=0.1)] = 0.004
    """A command acts after the delay, and up to this much more, in seconds."""
    from_desired: bool = True
    """The trajectory controller's `interpolate_from_desired_state`."""
    skew: Annotated[float, Field(ge=-1e8, le=1e8)] = 0
    """Seconds by which its clock is wrong."""


class StandInNode(StageNode[StandInSettings]):
    def __init__(self) -> None:
        super().__init__("stand_in", StandInSettings)
        settings, driver, arm = self.settings, self.settings.driver, self.world.arm
        self.robot, self.columns = Robot(self.world, settings.from_desired), driver.columns(arm)
        self.rng = np.random.default_rng(0)
        self.order = self.rng.permutation(len(arm.joints))
        self.on_the_way: deque[tuple[float, Callable[[], None]]] = deque()
        self.states = self.create_publisher(JointState, driver.joint_states, ros.COMMANDS)
        self.open(settings.camera.source if settings.camera.kind == "topic" else CameraSettings().source)

        if driver.command_type == "trajectory":
            self.listen(JointTrajectory, driver.command, self.on_trajectory)
        else:
            self.listen(Float64MultiArray, driver.command, self.on_positions)
        if driver.gripper_type.endswith("action"):
            ActionServer(self, interface(driver), driver.gripper, self.on_gripper_goal)
        else:
            self.listen(interface(driver), driver.gripper, self.on_gripper)
        self.create_subscription(String, topics.PENDANT, self.on_pendant, ros.COMMANDS)
        self.status = ros.StatusPublisher(self, topics.STAND_IN_STATUS, "running")
        self.clock = self.called = time.monotonic()
        ros.every(self, 1 / settings.rate, self.run)
        ros.every(self, 0.25, self.require_solitude)

    @property
    def stamp(self) -> int:
        return time.time_ns() + round(SECOND * (self.settings.skew + self.clock - time.monotonic()))

    @property
    def peaks(self) -> dict[str, float]:
        return self.robot.gauge.peaks

    def laid(self, setup: Setup) -> None:
        self.robot = Robot(self.world, self.settings.from_desired)

    def listen(self, kind: type, topic: str, act: Callable[[Any], None]) -> None:
        """A real controller has a processor to itself. So the delay counts from the sending, not from this call."""

        def delay(message: object, info: dict) -> None:
            waited = min(max(time.time_ns() - info["source_timestamp"], 0) / SECOND, LONGEST_STALL)
            due = time.monotonic() - waited + self.settings.delay + self.settings.jitter * self.rng.random()
            self.on_the_way.append((due, partial(act, message)))

        self.create_subscription(kind, topic, delay, ros.STREAM)

    def run(self) -> None:
        now, before = time.monotonic(), self.called
        self.called = now
        if now - before > 1.5 / self.settings.rate and before - self.clock < 0.05:
            return  # It was held up. The commands that came meanwhile must be read before that time is simulated.
        self.clock = max(self.clock, now - LONGEST_STALL)
        while self.clock + SERVO_PERIOD <= now:
            while self.on_the_way and self.on_the_way[0][0] <= self.clock:
                self.on_the_way.popleft()[1]()
            self.robot.step()
            self.clock += SERVO_PERIOD
            if self.robot.steps % SERVO_STEPS == 0:
                self.count_tick()
                self.show(self.stamp)
        names = [self.world.arm.joints[joint] for joint in self.order]
        glitch, stamp = self.robot.glitch, self.stamp
        positions = self.robot.positions()[self.order] + {"nan": np.nan, "jump": 0.5, "stale": -0.2}.get(glitch, 0)
        message = ros.joint_message(names, positions, stamp - SECOND * (glitch == "stale"))
        for _ in range(50 if glitch == "flood" else 1):
            self.states.publish(message)

    def on_trajectory(self, message: JointTrajectory) -> None:
        self.complain(self.robot.angles.accept(message, self.robot.positions()[:-1], self.stamp))

    def on_positions(self, message: Float64MultiArray) -> None:
        if len(message.data) != len(self.columns):
            self.complain(f"it does not have {len(self.columns)} values")
        elif not self.robot.halted:
            self.robot.angles.hold(np.array(message.data)[np.argsort(self.columns)])

    def on_gripper(self, message: Any) -> None:
        if isinstance(message, JointTrajectory):
            self.complain(self.robot.fingers.accept(message, self.robot.positions()[-1:], self.stamp))
        else:
            self.robot.fingers.hold(np.ravel(message.position))

    def on_gripper_goal(self, goal: Any) -> object:
        """It aborts every goal, as some drivers do each time that the fingers stall on a thing."""
        self.on_gripper(goal.request.command)
        goal.abort()
        return interface(self.settings.driver).Result()

    def on_pendant(self, message: String) -> None:
        try:
            self.robot.obey(message.data)
        except BadInput as error:
            self.status.set(self.status.state, reason=str(error))
        else:
            self.status.set("stopped" if self.robot.halted else "running", slider=self.robot.slider)

    def complain(self, reason: str) -> None:
        if reason:
            self.status.set(self.status.state, reason=f"a command was rejected: {reason}")

    def require_solitude(self) -> None:
        if self.count_publishers(self.states.topic_name) > 1:
            raise BadInput(
                f"something else publishes {self.states.topic_name}, and a rehearsal must not move a real arm. "
                "Set another ROS_DOMAIN_ID."
            )


def main() -> None:
    ros.spin(lambda: [StandInNode()], urgent=True)


if __name__ == "__main__":
    main()
