"""The recorder's ROS side, and a node that records a stack for as long as it runs. Nothing is decoded."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pydantic import PositiveFloat
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs import msg

from reprise_io import ros, topics
from reprise_io.bag_writer import STACK_TOPICS
from reprise_io.recording.recorder import Recorder
from reprise_io.settings import Settings
from reprise_io.storage.records import PICTURES

WAITING_FRAMES, WAITING_STATES = 150, 5000
"""So many can wait in DDS while the disk stalls: five seconds' worth."""


@contextmanager
def recording(beside: Node, folder: Path, kinds: Mapping[str, str], fps: float | None = None) -> Iterator[Recorder]:
    """A recorder of some topics. It takes them in batches: an executor would spend ten times as long on each."""
    name, namespace = f"{beside.get_name()}_ears", beside.get_namespace()
    ears = Node(name, context=beside.context, namespace=namespace, start_parameter_services=False, enable_rosout=False)
    subscriptions = [
        ears.create_subscription(getattr(msg, kind.split("/")[-1]), topic, lambda _: None, _qos(beside, topic, kind))
        for topic, kind in kinds.items()
    ]

    def take() -> list[tuple[int, str, bytes]]:
        taken = []
        for subscription in subscriptions:
            with subscription.handle:
                for _ in range(subscription.qos_profile.depth):
                    if not (found := subscription.handle.take_message(subscription.msg_type, True)):
                        break
                    taken.append((found[1]["received_timestamp"], subscription.topic_name, found[0]))
        return sorted(taken, key=lambda message: message[0])

    try:
        with Recorder(folder, {ears.resolve_topic_name(t): kind for t, kind in kinds.items()}, take, fps) as recorder:
            yield recorder
    finally:
        ears.destroy_node()


def _qos(node: Node, topic: str, kind: str) -> QoSProfile:
    """Reliable, unless a publisher is not: a reliable subscriber would hear nothing of that one."""
    publishers = node.get_publishers_info_by_topic(node.resolve_topic_name(topic))
    lossy = any(end.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for end in publishers)
    return QoSProfile(
        depth=WAITING_FRAMES if kind in PICTURES else WAITING_STATES,
        reliability=ReliabilityPolicy.BEST_EFFORT if lossy else ReliabilityPolicy.RELIABLE,
    )


class RecorderSettings(Settings):
    out: Path
    fps: PositiveFloat | None = None


class RecorderNode(ros.ConfiguredNode[RecorderSettings]):
    def __init__(self, held: ExitStack) -> None:
        super().__init__("recorder", RecorderSettings)
        self.recorder = held.enter_context(recording(self, self.settings.out, STACK_TOPICS, self.settings.fps))
        self.recorder.start()
        self.status = ros.StatusPublisher(self, topics.RECORDER_STATUS, "waiting")
        ros.every(self, 0.2, self.check)

    def check(self) -> None:
        self.recorder.check()
        if self.status.state == "waiting" and all(map(self.count_publishers, STACK_TOPICS)):
            self.status.set("recording", reason=str(self.recorder.current))


def main() -> None:
    held = ExitStack()
    ros.spin(lambda: [RecorderNode(held)], tidy=held.close)


if __name__ == "__main__":
    main()
