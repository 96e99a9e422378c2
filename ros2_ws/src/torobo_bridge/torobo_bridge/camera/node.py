"""The camera node: it crops and shrinks each frame, and stamps it on the arm's clock.

So no two machines' clocks are ever compared, wherever the camera and its driver run.
"""

import time
from threading import Thread

import numpy as np
from sensor_msgs.msg import CompressedImage, Image, JointState

from reprise_io import ros, topics
from reprise_io.errors import BadInput
from reprise_io.images import Rgb, decode
from reprise_io.stamps import SECOND, nanoseconds
from torobo_bridge.camera.capture import CameraSettings, frames

BACKLOG = 0.25
"""After so many seconds of not being read, a source may have old frames waiting."""
BLIND = 1.0
"""Seconds without a new picture."""
KINDS = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}


class CameraNode(ros.ConfiguredNode[CameraSettings]):
    def __init__(self) -> None:
        super().__init__("camera", CameraSettings)
        self.frames = self.create_publisher(Image, topics.CAMERA, ros.LATEST)
        self.status = ros.StatusPublisher(self, topics.CAMERA_STATUS, "blind")
        self.status.set("blind", reason=f"no frame comes from {self.settings.label}")
        self.offset = time.time_ns() - time.monotonic_ns()
        """From the steady clock to the arm's."""
        self.last: Rgb | None = None
        self.stamp, self.came, self.changed = 0, -np.inf, -np.inf
        self.awake, self.stale_until = time.monotonic(), 0.0
        self.failure: Exception | None = None
        self.create_subscription(JointState, topics.JOINT_STATES, self.on_joint_states, ros.FRAMES)
        ros.every(self, BACKLOG / 2, self.check)
        self.topic = self.resolve_topic_name(self.settings.source) if self.settings.kind == "topic" else ""
        """One that has yet to be found."""
        if self.topic == self.frames.topic_name:
            raise BadInput(f"camera.source is {self.topic}, which this node publishes. Remap the camera's driver.")
        if not self.topic:
            Thread(target=self.capture, daemon=True).start()

    def on_joint_states(self, message: JointState) -> None:
        self.offset = nanoseconds(message.header.stamp) - time.monotonic_ns()

    def capture(self) -> None:
        try:
            for frame in frames(self.settings):
                self.publish(frame)
        except Exception as error:
            self.failure = error

    def on_image(self, message: Image | CompressedImage) -> None:
        try:
            frame = decode(message)
        except BadInput as error:
            self.status.warning = str(error)
        else:
            self.status.warning = ""
            self.publish(self.settings.framed(frame))

    def publish(self, frame: Rgb) -> None:
        """A frozen picture keeps the stamp of when it was new, so that nobody plans from it."""
        if (now := self.wake()) < self.stale_until:
            return
        may_repeat = self.settings.noiseless or self.settings.kind == "file"
        if may_repeat or self.last is None or not np.array_equal(frame, self.last):
            self.stamp, self.changed = round(now * SECOND) + self.offset, now
        self.last, self.came = frame, now
        message = ros.image_message(frame, self.stamp)
        message.header.frame_id = "camera"
        self.frames.publish(message)

    def wake(self) -> float:
        """The time. If this process was held up, what arrives for as long again may have waited, and is dropped."""
        now = time.monotonic()
        if now - self.awake > BACKLOG:
            self.stale_until = now + min(now - self.awake, 5)
        self.awake = now
        return now

    def check(self) -> None:
        if self.failure:
            raise self.failure
        for source in self.get_publishers_info_by_topic(self.topic)[:1] if self.topic else ():
            if source.topic_type not in KINDS:
                raise BadInput(f"camera.source {self.topic} carries {source.topic_type}. Give an image topic.")
            self.create_subscription(KINDS[source.topic_type], self.topic, self.on_image, ros.FRAMES)
            self.topic = ""
        now, label = self.wake(), self.settings.label
        reason = self.status.warning or f"no frame comes from {label}"
        if now - self.came < BLIND:
            reason = f"the picture from {label} is frozen" if now - self.changed > BLIND else ""
        if reason != self.status.reason or (self.status.state == "blind") != bool(reason):
            self.status.set("blind" if reason else "seeing", reason=reason)


def main() -> None:
    ros.spin(lambda: [CameraNode()])


if __name__ == "__main__":
    main()
