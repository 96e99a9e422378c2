"""The simulator's process: physics, clock and camera, with the bridge node beside them.

In real time a timer paces the ticks. In lockstep each tick waits for the controller's answer, and time
passes only while something needs it: a reference, a hold or a request. So the speed of the machine changes nothing,
and a seed repeats its result.
"""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from reprise_io import ros, topics
from reprise_io.dispatch import dispatch
from reprise_io.stamps import SECOND, TICK
from reprise_io.trajectory import PERIOD
from torobo_bridge.node import BridgeNode
from torobo_bridge.safety import Safety, Speed
from torobo_bridge.sim.disturbances import disturb
from torobo_bridge.sim.protocol import Setup
from torobo_bridge.sim.stage import StageNode, StageSettings
from torobo_bridge.sim.transforms import transforms


class SimSettings(StageSettings):
    lockstep: bool = False
    speed: Speed = 1


class SimNode(StageNode[SimSettings]):
    def __init__(self) -> None:
        super().__init__("sim", SimSettings)
        self.bridge = BridgeNode(Safety(self.world.arm, self.world.arm.rest, speed=self.settings.speed), self.asked)
        self.stamp = 0
        self.clock = self.create_publisher(Clock, topics.CLOCK, ros.LATEST)
        self.create_subscription(DiagnosticStatus, topics.CONTROLLER_STATUS, self.on_controller, ros.STATUSES)
        self.open(topics.CAMERA)
        if self.settings.lockstep:
            self.create_subscription(DiagnosticStatus, topics.PLANNER_STATUS, self.on_planner, ros.STATUSES)
            ros.every(self, 0.1, self.ask_again)
        else:
            ros.every(self, PERIOD, self.run_in_real_time)
            self.joint_states = self.create_publisher(JointState, topics.DRIVER_STATES, ros.COMMANDS)
            # tf2_msgs has no wheel. It is there wherever ROS is sourced, as it must be for RViz.
            tf = find_spec("tf2_msgs") and import_module("tf2_msgs.msg").TFMessage
            self.tf = tf and self.create_publisher(tf, topics.TF, ros.COMMANDS)

    def laid(self, setup: Setup) -> None:
        self.moves = self.moving_until = 0
        self.position, self.velocity = self.world.positions(), 0 * self.world.arm.rest
        self.bridge.restart(Safety(self.world.arm, self.world.arm.rest, speed=self.bridge.safety.speed))
        self.stamp += SECOND  # The gap tells the controller to forget the last scene.
        self.announce()

    def tick(self) -> None:
        target = self.bridge.target(self.position)
        self.bridge.tell(self.stamp + TICK)
        self.world.tick(target)
        self.position, before = self.world.positions(), self.position
        self.stamp, self.velocity = self.stamp + TICK, (self.position - before) / PERIOD
        if self.stamp == self.moving_until:
            self.after_move()
        self.announce()
        self.count_tick()

    def after_move(self) -> None:
        self.moves, self.world.jammed = self.moves + 1, False
        if (disturbance := self.setup.disturbance) and disturbance.after_moves == self.moves:
            self.disturbed = disturb(self.world, disturbance, np.random.default_rng(self.setup.seed))

    def announce(self) -> None:
        self.bridge.report(self.stamp, self.position, self.velocity)
        if self.clock.get_subscription_count():
            self.clock.publish(Clock(clock=ros.time_message(self.stamp)))

    def run_in_real_time(self) -> None:
        self.tick()
        self.show(self.stamp)
        arm = self.world.arm
        values = np.append(self.position[:-1], arm.gripper_value(self.position[-1]))
        if self.joint_states.get_subscription_count():
            self.joint_states.publish(ros.joint_message(arm.joints, values, self.stamp))
        if self.tf and self.ticks % 2 == 0 and self.tf.get_subscription_count():
            links = transforms(arm.description, dict(zip(arm.joints, values, strict=True)), self.stamp)
            self.tf.publish(self.tf.msg_type(transforms=links))

    def asked(self) -> None:
        """In lockstep, take one tick if the controller has answered the last, and there is cause to."""
        if self.settings.lockstep and self.bridge.playout.newest == self.stamp:
            if self.stamp < self.moving_until or self.owed or self.bridge.safety.state == "holding":
                self.tick()
            else:
                self.reply_if_due()

    def ask_again(self) -> None:
        """A controller that started late has missed the joint state that everything waits on."""
        if self.bridge.playout.newest != self.stamp:
            self.announce()

    def on_controller(self, message: DiagnosticStatus) -> None:
        # Told in advance when the reference ends, it stops there whichever message comes first.
        self.moving_until = int(ros.read_status(message).details.get("ends", 0))
        self.asked()

    def on_planner(self, message: DiagnosticStatus) -> None:
        """Show a planner that is looking the present, without moving time on. It asks again if that gets lost."""
        if message.message == "planning":
            self.announce()
            self.shutter.shoot(self.world.solids(), self.stamp, [self.setup.seed, self.ticks])


def _nodes() -> list[Node]:
    sim = SimNode()
    return [sim, sim.bridge]


def main() -> None:
    ros.spin(_nodes, dispatch)


if __name__ == "__main__":
    main()
