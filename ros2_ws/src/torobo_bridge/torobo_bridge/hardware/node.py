"""The bridge's process on hardware: it reads the driver's joint states, and streams the safe targets to it."""

import time

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from reprise_io import ros
from reprise_io.settings import Settings
from reprise_io.stamps import TICK, nanoseconds
from reprise_io.trajectory import PERIOD
from torobo_bridge.arm import Arm, ArmSettings, torobo
from torobo_bridge.hardware.driver import Driver
from torobo_bridge.hardware.grippers import GRIPPER_SECONDS, connect_gripper
from torobo_bridge.hardware.readings import Readings
from torobo_bridge.node import BridgeNode
from torobo_bridge.safety import Safety, Speed

LONGEST_STALL = 50
"""Of the ticks that this process has missed, so many are gone through. The arm has braked by then."""


class HardwareSettings(Settings):
    arm: ArmSettings = torobo()
    driver: Driver = Driver()
    speed: Speed = 0.25


class HardwareNode(ros.ConfiguredNode[HardwareSettings]):
    def __init__(self) -> None:
        super().__init__("hardware", HardwareSettings, section="bridge")
        self.arm, self.driver = arm, driver = Arm(self.settings.arm), self.settings.driver
        self.readings, self.columns = Readings(arm), driver.columns(arm)
        self.bridge = BridgeNode(self.gate(arm.rest, "it starts disabled"), trim=driver.trim)
        self.opening: float | None = None
        """What the gripper was last told; at first, where it was found."""
        self.gripped_at = self.quiet_until = self.ticks = 0

        self.create_subscription(JointState, driver.joint_states, self.on_joint_states, ros.READINGS)
        kind = JointTrajectory if driver.command_type == "trajectory" else Float64MultiArray
        self.commands = self.create_publisher(kind, driver.command, ros.LATEST)
        self.grip = connect_gripper(self, driver, arm.joints[-1])
        # Stamps start at the time of day, and then count steady ticks, so that setting the clock does no harm.
        self.epoch, self.began = time.time_ns(), time.monotonic()
        ros.every(self, PERIOD, self.tick)

    def gate(self, position: np.ndarray, stopped: str) -> Safety:
        safety = Safety(self.arm, position, self.driver, self.settings.speed)
        safety.stop(stopped)
        safety.idle = True
        return safety

    def on_joint_states(self, message: JointState) -> None:
        self.readings.note(message.name, message.position, nanoseconds(message.header.stamp), time.monotonic())

    def tick(self) -> None:
        now, bridge = time.monotonic(), self.bridge
        ticks = int((now - self.began) / PERIOD)
        position, velocity = self.readings.latest(now)
        known = np.isfinite(position).all()
        if known and self.opening is None:
            bridge.restart(self.gate(position, bridge.safety.stopped))
            self.opening = float(position[-1])
        if not (passed := ticks - self.ticks):
            return
        # While no message comes, a trajectory controller goes on along the way to brake. A position controller stands.
        goes_on, held_up = self.driver.command_type == "trajectory", passed * PERIOD > self.driver.lookahead
        if held_up and goes_on:  # Another message would only jolt it.
            self.quiet_until = self.ticks + len(bridge.safety.braking) + round(self.driver.lookahead / PERIOD) + 1
        if held_up or self.ticks < self.quiet_until:
            bridge.safety.hold("the bridge was held up")
        for self.ticks in range(ticks + 1 - min(passed, LONGEST_STALL if goes_on else 1), ticks + 1):
            bridge.target(position)
            bridge.now = self.epoch + self.ticks * TICK
        bridge.tell(bridge.now)
        if ticks > self.quiet_until and not bridge.safety.idle:
            self.send(bridge.safety)
        if self.opening is not None:
            self.send_opening(float(bridge.safety.target[-1]))
        if known:
            bridge.report(bridge.now, position, velocity)

    def send(self, safety: Safety) -> None:
        angles = safety.target.tolist()
        if self.driver.command_type == "position":
            self.commands.publish(Float64MultiArray(data=[angles[column] for column in self.columns]))
        else:
            late = min(time.monotonic() - self.began - self.ticks * PERIOD, 1.5 * PERIOD)
            self.commands.publish(ros.trajectory_message(self.driver.trajectory(safety, late), 0))

    def send_opening(self, opening: float) -> None:
        if opening != self.opening and (self.ticks - self.gripped_at) * PERIOD >= GRIPPER_SECONDS:
            self.opening, self.gripped_at = opening, self.ticks
            self.grip(self.arm.gripper_value(opening))


def _nodes() -> list[Node]:
    hardware = HardwareNode()
    return [hardware, hardware.bridge]


def main() -> None:
    ros.spin(_nodes, urgent=True)


if __name__ == "__main__":
    main()
