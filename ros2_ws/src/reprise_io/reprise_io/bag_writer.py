"""Writing rosbag2 bags, without ROS."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from reprise_io import topics
from reprise_io.bags import IMAGE, JOINT_STATE, typestore
from reprise_io.images import Rgb
from reprise_io.stamps import SECOND


def _message(name: str, *fields: Any) -> Any:
    return typestore().types[name](*fields)


class BagWriter:
    """Writes the topics that training reads into one new MCAP bag."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        types = {topics.CAMERA: IMAGE, topics.JOINT_STATES: JOINT_STATE, topics.TARGETS: JOINT_STATE}
        self._connections = {
            topic: writer.add_connection(f"/{topic}", name, typestore=typestore()) for topic, name in types.items()
        }

    def image(self, stamp: int, image: Rgb) -> None:
        height, width, _ = image.shape
        self._write(topics.CAMERA, stamp, height, width, "rgb8", 0, 3 * width, image.ravel())

    def joints(self, topic: str, stamp: int, names: Sequence[str], positions: np.ndarray) -> None:
        self._write(topic, stamp, list(names), positions, np.empty(0), np.empty(0))

    def raw(self, topic: str, stamp: int, message: bytes | memoryview) -> None:
        self._writer.write(self._connections[topic], stamp, message)

    def flush(self) -> None:
        """Hand all messages so far to the system, so that they can be read even if this process is killed."""
        storage: Any = self._writer.storage
        if storage.chunk.msgs:
            storage.close_chunk()
        storage.bio.flush()

    def _write(self, topic: str, stamp: int, *fields: Any) -> None:
        connection = self._connections[topic]
        header = _message("std_msgs/msg/Header", _message("builtin_interfaces/msg/Time", *divmod(stamp, SECOND)), "")
        message = _message(connection.msgtype, header, *fields)
        self.raw(topic, stamp, typestore().serialize_cdr(message, connection.msgtype))


@contextmanager
def write_bag(path: Path) -> Iterator[BagWriter]:
    """Write a new bag. However the block ends, what was written is closed into a whole bag."""
    writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    writer.open()
    try:
        yield BagWriter(writer)
    finally:
        writer.close()
