"""Writing rosbag2 bags, without ROS."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import zstandard
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from reprise_io import topics
from reprise_io.bags import typestore
from reprise_io.images import Rgb
from reprise_io.stamps import SECOND
from reprise_io.storage.records import IMAGE, JOINT_STATE, PICTURES

STACK_TOPICS = {topics.CAMERA: IMAGE, topics.JOINT_STATES: JOINT_STATE, topics.TARGETS: JOINT_STATE}
"""What is recorded of a stack, with the type of each."""


class BagWriter:
    """A context for one new MCAP bag. However it ends, what was written is closed into a whole bag if there is room."""

    def __init__(self, path: Path, kinds: Mapping[str, str] = STACK_TOPICS) -> None:
        self.path, self._writer = path, Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._writer.open()
        self._storage = cast(Any, self._writer.storage)
        self._storage.compressor = zstandard.ZstdCompressor(level=1).compress  # Sensor noise defeats the higher ones.
        self._connections = {
            topic: self._writer.add_connection(f"/{topic.lstrip('/')}", kind, typestore=typestore())
            for topic, kind in kinds.items()
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, _: object) -> None:
        if isinstance(error, OSError):  # An index after half a chunk would make the file look whole.
            with suppress(OSError):
                self._writer.abort()
        else:
            self._writer.close()

    def image(self, stamp: int, image: Rgb, topic: str = topics.CAMERA) -> None:
        height, width, _ = image.shape
        self.message(topic, stamp, height, width, "rgb8", 0, 3 * width, image.ravel())

    def joints(self, topic: str, stamp: int, names: Sequence[str], positions: np.ndarray) -> None:
        self.message(topic, stamp, list(names), positions, np.empty(0), np.empty(0))

    def message(self, topic: str, stamp: int, *fields: Any) -> None:
        """`fields` are those that follow the header."""
        types, kind = typestore().types, self._connections[topic].msgtype
        header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](*divmod(stamp, SECOND)), "")
        self.raw(topic, stamp, typestore().serialize_cdr(types[kind](header, *fields), kind))

    def raw(self, topic: str, time: int, message: bytes | memoryview) -> None:
        """A picture gets a chunk to itself, so that a reader expands only those that it needs."""
        connection = self._connections[topic]
        if alone := connection.msgtype in PICTURES:
            self._close_chunk()
        self._writer.write(connection, time, message)
        if alone:
            self._close_chunk()

    def flush(self) -> None:
        """Hand all messages so far to the system, so that they can be read even if this process is killed."""
        self._close_chunk()
        self._storage.bio.flush()

    def _close_chunk(self) -> None:
        if self._storage.chunk.msgs:
            self._storage.close_chunk()
