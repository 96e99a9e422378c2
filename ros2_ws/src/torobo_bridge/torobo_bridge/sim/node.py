"""The simulator's process: physics and clock, with the camera and bridge nodes beside them.

In real time a timer paces the ticks. In lockstep each tick waits for the controller's answer, and time
passes only while something needs it: a reference or a request. So the speed of the machine changes nothing,
and a seed repeats its result.
"""

from pathlib import Path

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from reprise_io import ros, topics
from reprise_io.stamps import SECOND, TICK
from reprise_io.trajectory import PERIOD
from torobo_bridge.arm import Arm
from torobo_bridge.node import BridgeNode
from torobo_bridge.sim.camera import Camera
from torobo_bridge.sim.camera_node import CameraNode
from torobo_bridge.sim.disturbances import disturb
from torobo_bridge.sim.protocol import Reply, Request, Setup
from torobo_bridge.sim.scene import THREE_HIGH, Layout, Snapshot, read_scenes
from torobo_bridge.sim.world import World

FRAME_TICKS = 5
FILM_TICKS = 5


class SimNode(Node):
    def __init__(self) -> None:
        super().__init__("sim")
        self.lockstep = self.declare_parameter("lockstep", False).value
        self.world = World(Arm())
        self.camera = CameraNode()
        self.bridge = BridgeNode(self.world.arm, self.world.positions(), self.run_if_due)
        self.stamp = self.owed = 0
        self.request: Request | None = None
        self.replied: int | None = None

        self.clock = self.create_publisher(Clock, topics.CLOCK, ros.LATEST)
        self.replies = self.create_publisher(String, topics.SIM_REPLY, ros.LATCHED)
        self.create_subscription(String, topics.SIM_REQUEST, self.on_request, ros.COMMANDS)
        self.create_subscription(DiagnosticStatus, topics.CONTROLLER_STATUS, self.on_controller, ros.STATUSES)
        path = self.declare_parameter("scenes", "").value
        scene = read_scenes(Path(path))[0] if path else THREE_HIGH
        self.lay(Setup(blocks=scene.blocks, layout=scene.start))
        self.camera.camera.photo(self.world.solids())  # Load the compiled renderer before the first tick.
        if self.lockstep:
            self.create_subscription(DiagnosticStatus, topics.PLANNER_STATUS, self.on_planner, ros.STATUSES)
            ros.every(self, 0.1, self.ask_again)
        else:
            ros.every(self, PERIOD, self.run_in_real_time)

    def lay(self, setup: Setup) -> None:
        self.setup, self.ticks, self.moves, self.moving_until = setup, 0, 0, 0
        self.film: list[Snapshot] = []
        self.disturbed: Layout | None = None
        self.world.reset(setup.blocks, setup.layout)
        if setup.obstacle:
            self.world.obstruct(setup.obstacle)
        self.bridge.restart(self.world.arm.rest)
        if setup.view != self.camera.camera.view:
            self.camera.camera = Camera(setup.view)
        self.stamp += SECOND  # The gap tells the controller to forget the last scene.
        self.announce()

    def tick(self) -> None:
        self.world.tick(self.bridge.target())
        self.stamp, self.ticks, self.owed = self.stamp + TICK, self.ticks + 1, max(0, self.owed - 1)
        if self.stamp == self.moving_until:
            self.after_move()
        self.announce()
        if self.setup.film and self.ticks % FILM_TICKS == 0:
            self.film.append(self.world.snapshot())

    def after_move(self) -> None:
        self.moves, self.world.jammed = self.moves + 1, False
        if (disturbance := self.setup.disturbance) and disturbance.after_moves == self.moves:
            self.disturbed = disturb(self.world, disturbance, np.random.default_rng(self.setup.seed))

    def announce(self) -> None:
        self.bridge.report(self.stamp, self.world.positions())
        self.clock.publish(Clock(clock=ros.time_message(self.stamp)))

    def run_in_real_time(self) -> None:
        self.tick()
        self.reply_if_due()
        if self.ticks % FRAME_TICKS == 0 and self.camera.frames.get_subscription_count():
            self.camera.shoot_aside(self.world.solids(), self.stamp, [self.setup.seed, self.ticks])

    def run_if_due(self) -> None:
        """In lockstep, take one tick if the controller has answered the last, and there is cause to."""
        if self.lockstep and self.bridge.playout.newest == self.stamp:
            if self.stamp < self.moving_until or self.owed:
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
        self.run_if_due()

    def on_planner(self, message: DiagnosticStatus) -> None:
        """Show a planner that is looking the present, without moving time on. It asks again if that gets lost."""
        if message.message == "planning":
            self.announce()
            self.camera.shoot(self.world.solids(), self.stamp, [self.setup.seed, self.ticks])

    def on_request(self, message: String) -> None:
        request = Request.model_validate_json(message.data)
        if request.id != self.replied and request != self.request:
            self.request, self.owed = request, request.ticks
            if request.setup:
                self.lay(request.setup)
            self.run_if_due()

    def reply_if_due(self) -> None:
        if self.request and not self.owed:
            reply = Reply(
                id=self.request.id,
                seconds=self.ticks * PERIOD,
                truth=self.world.snapshot(),
                supports=self.world.supports(),
                disturbed=self.disturbed,
                film=self.film,
            )
            self.replies.publish(String(data=reply.model_dump_json()))
            self.request, self.replied = None, reply.id


def _nodes() -> list[Node]:
    sim = SimNode()
    return [sim, sim.camera, sim.bridge]


def main() -> None:
    ros.spin(_nodes)


if __name__ == "__main__":
    main()
