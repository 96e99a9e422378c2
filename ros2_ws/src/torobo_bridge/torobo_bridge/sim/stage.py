"""What the simulator and the stand-in share: a world with a camera, which an evaluator can lay out and read."""

import os
from pathlib import Path
from typing import TypeVar

from sensor_msgs.msg import Image
from std_msgs.msg import String

from reprise_io import ros, topics
from reprise_io.errors import BadInput
from reprise_io.settings import Settings
from reprise_io.trajectory import PERIOD
from torobo_bridge.arm import Arm, ArmSettings, torobo
from torobo_bridge.sim.camera import Camera, View
from torobo_bridge.sim.protocol import Reply, Request, Setup
from torobo_bridge.sim.scene import THREE_HIGH, Layout, Snapshot, read_scenes
from torobo_bridge.sim.shutter import Shutter
from torobo_bridge.sim.world import World

FRAME_TICKS = 5
FILM_TICKS = 5


class StageSettings(Settings):
    arm: ArmSettings = torobo()
    view: View = View()
    scenes: str = ""
    """A scene file whose first start is laid out; empty for three loose blocks."""
    gui: bool = False
    """Show PyBullet's window."""


S = TypeVar("S", bound=StageSettings)


class StageNode(ros.ConfiguredNode[S]):
    def __init__(self, name: str, shape: type[S]) -> None:
        super().__init__(name, shape)
        if self.settings.gui and not os.environ.get("DISPLAY"):
            raise BadInput("there is no display for PyBullet's window. Set DISPLAY, or leave out --gui.")
        self.world = World(Arm(self.settings.arm), self.settings.gui)
        Camera(self.settings.view).photo(self.world.solids())  # Compile the renderer before any node speaks.
        self.owed = 0
        self.request: Request | None = None
        self.replied: int | None = None
        self.replies = self.create_publisher(String, topics.SIM_REPLY, ros.LATCHED)
        self.create_subscription(String, topics.SIM_REQUEST, self.on_request, ros.COMMANDS)
        self.description = self.create_publisher(String, topics.DESCRIPTION, ros.LATCHED)
        self.description.publish(String(data=self.world.arm.description.text))

    def open(self, camera_topic: str) -> None:
        """Lay the first scene, once the rest of the node is there."""
        self.shutter = Shutter(self.create_publisher(Image, camera_topic, ros.LATEST), self.settings.view)
        scene = read_scenes(Path(self.settings.scenes))[0] if self.settings.scenes else THREE_HIGH
        self.lay(Setup.of(scene, view=self.settings.view))

    @property
    def peaks(self) -> dict[str, float]:
        return {}

    def laid(self, setup: Setup) -> None:
        """The world has started afresh."""

    def asked(self) -> None:
        """A request has come."""

    def lay(self, setup: Setup) -> None:
        self.setup, self.ticks = setup, 0
        self.film: list[Snapshot] = []
        self.disturbed: Layout | None = None
        self.world.reset(setup.blocks, setup.layout, setup.clutter)
        if setup.obstacle:
            self.world.obstruct(setup.obstacle)
        if setup.view != self.shutter.camera.view:
            self.shutter.camera = Camera(setup.view)
        self.laid(setup)

    def count_tick(self) -> None:
        self.ticks, self.owed = self.ticks + 1, max(0, self.owed - 1)
        if self.setup.film and self.ticks % FILM_TICKS == 0:
            self.film.append(self.world.snapshot())

    def show(self, stamp: int) -> None:
        """What follows each tick in real time."""
        self.reply_if_due()
        if self.ticks % FRAME_TICKS == 0 and self.shutter.frames.get_subscription_count():
            self.shutter.shoot_aside(self.world.solids(), stamp, [self.setup.seed, self.ticks])

    def on_request(self, message: String) -> None:
        request = Request.model_validate_json(message.data)
        if request.id != self.replied and request != self.request:
            self.request, self.owed = request, request.ticks
            if request.setup:
                self.lay(request.setup)
            self.asked()

    def reply_if_due(self) -> None:
        if self.request and not self.owed:
            reply = Reply(
                id=self.request.id,
                seconds=self.ticks * PERIOD,
                truth=self.world.snapshot(),
                supports=self.world.supports(),
                disturbed=self.disturbed,
                film=self.film,
                peaks=self.peaks,
            )
            self.replies.publish(String(data=reply.model_dump_json()))
            self.request, self.replied = None, reply.id
