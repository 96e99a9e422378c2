"""The recorder node: it adds one bag to a folder, with the topics that training reads. It decodes nothing."""

import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from sensor_msgs.msg import Image, JointState

from reprise_io import ros, topics
from reprise_io.bag_writer import write_bag
from reprise_io.errors import BadInput
from reprise_io.settings import Settings


class RecorderSettings(Settings):
    out: Path


class RecorderNode(ros.ConfiguredNode[RecorderSettings]):
    def __init__(self, files: ExitStack) -> None:
        super().__init__("recorder", RecorderSettings)
        path = self.settings.out / time.strftime("recording_%Y%m%d_%H%M%S")
        try:
            self.bag = files.enter_context(write_bag(path))
        except OSError as error:
            raise BadInput(f"{path} cannot be written ({error.strerror}). Choose another folder.") from None
        for kind, topic in ((Image, topics.CAMERA), (JointState, topics.JOINT_STATES), (JointState, topics.TARGETS)):
            self.create_subscription(kind, topic, partial(self.on_message, topic), ros.STREAM, raw=True)
        ros.every(self, 0.2, self.bag.flush)

    def on_message(self, topic: str, message: bytes) -> None:
        self.bag.raw(topic, time.time_ns(), message)


def main() -> None:
    with ExitStack() as files:
        ros.spin(lambda: [RecorderNode(files)])


if __name__ == "__main__":
    main()
