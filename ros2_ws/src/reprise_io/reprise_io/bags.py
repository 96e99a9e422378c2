"""Writing and reading rosbag2 bags, without ROS."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from struct import Struct
from typing import Any

import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Reader, StoragePlugin, Writer
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from reprise_io import topics
from reprise_io.errors import BadInput
from reprise_io.images import Rgb, decode
from reprise_io.stamps import SECOND, nanoseconds

IMAGE, JOINT_STATE = "sensor_msgs/msg/Image", "sensor_msgs/msg/JointState"
STORAGE_SUFFIXES = (".mcap", ".db3")
STAMP_END = 12
"""A serialised message with a header has four bytes that name its byte order, and then its stamp."""


@cache
def _typestore() -> Typestore:
    return get_typestore(Stores.ROS2_JAZZY)


def _message(name: str, *fields: Any) -> Any:
    return _typestore().types[name](*fields)


class BagWriter:
    """Writes the topics that training reads into one new MCAP bag."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        types = {topics.CAMERA: IMAGE, topics.JOINT_STATES: JOINT_STATE, topics.TARGETS: JOINT_STATE}
        self._connections = {
            topic: writer.add_connection(f"/{topic}", name, typestore=_typestore()) for topic, name in types.items()
        }

    def image(self, stamp: int, image: Rgb) -> None:
        height, width, _ = image.shape
        self._write(topics.CAMERA, stamp, height, width, "rgb8", 0, 3 * width, image.ravel())

    def joints(self, topic: str, stamp: int, names: Sequence[str], positions: np.ndarray) -> None:
        self._write(topic, stamp, list(names), positions, np.empty(0), np.empty(0))

    def raw(self, topic: str, stamp: int, message: bytes | memoryview) -> None:
        self._writer.write(self._connections[topic], stamp, message)

    def _write(self, topic: str, stamp: int, *fields: Any) -> None:
        connection = self._connections[topic]
        header = _message("std_msgs/msg/Header", _message("builtin_interfaces/msg/Time", *divmod(stamp, SECOND)), "")
        message = _message(connection.msgtype, header, *fields)
        self.raw(topic, stamp, _typestore().serialize_cdr(message, connection.msgtype))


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


@dataclass(frozen=True)
class JointLog:
    names: tuple[str, ...]
    stamps: np.ndarray
    """(samples,) nanoseconds."""
    positions: np.ndarray
    """(samples, joints)."""


@dataclass(frozen=True)
class Bag:
    path: Path
    files: tuple[Path, ...]

    def joints(self, topic: str) -> JointLog:
        names: list[str] = []
        stamps, rows = [], []
        layout, fields = b"", Struct("")
        for raw in self._messages(topic, JOINT_STATE):
            # Between stamp and positions one message repeats the last, so only a change there needs decoding.
            if not (layout and len(raw) > fields.size and raw.startswith(layout, STAMP_END)):
                message = self._decoded(raw, JOINT_STATE)
                names = names or message.name
                if message.name != names or not len(message.position) == len(names) > 0:
                    raise BadInput(f"{self.path} changes its joints on {topic}. Record one arm in a bag.")
                start = message.position.ctypes.data - np.frombuffer(raw, np.uint8).ctypes.data
                layout = raw[STAMP_END:start]
                fields = Struct(f"{'<' if raw[1] else '>'}4xiI{len(layout)}x{len(names)}d")
            seconds, rest, *row = fields.unpack_from(raw)
            stamps.append(seconds * SECOND + rest)
            rows.append(row)
        if not np.isfinite(rows).all() or (np.diff(stamps) <= 0).any():
            raise BadInput(f"{self.path} has NaN or stamps out of order on {topic}. Leave that bag out.")
        return JointLog(tuple(names), np.array(stamps), np.array(rows))

    def frames(self, spans: Sequence[tuple[int, int]]) -> list[Rgb | None]:
        """The last camera frame stamped within each (first, last) span; only those are decoded."""
        latest: list[Any] = [None] * len(spans)
        first, last = np.reshape(spans, (-1, 2)).T
        for raw in self._messages(topics.CAMERA, IMAGE):
            message = self._decoded(raw, IMAGE)
            stamp = nanoseconds(message.header.stamp)
            for index in np.flatnonzero((first <= stamp) & (stamp <= last)):
                latest[index] = message
        return [message and decode(message) for message in latest]

    def _decoded(self, raw: bytes, kind: str) -> Any:
        try:
            return _typestore().deserialize_cdr(memoryview(raw), kind)
        except SerdeError as error:
            raise BadInput(f"{self.path} has a damaged {kind} ({error}). Leave that bag out.") from None

    def _messages(self, topic: str, kind: str) -> Iterator[bytes]:
        seen: set[str] = set()
        count = 0
        for file in self.files:
            # The storage file is opened rather than its folder: where metadata.yaml disagrees with it
            # on QoS, rosbags reads nothing from the folder, in silence.
            try:
                with Reader(file) as reader:
                    seen |= {c.topic for c in reader.connections if c.msgtype == kind and c.msgcount}
                    wanted = [
                        c for c in reader.connections if c.msgtype == kind and f"/{c.topic}".endswith(f"/{topic}")
                    ]
                    for _, _, raw in reader.messages(wanted) if wanted else ():
                        count += 1
                        yield raw
            except Exception as error:  # Damage surfaces as whatever the container or the codec raises.
                raise BadInput(f"{file} cannot be read ({error}). Leave that bag out.") from None
        if not count:
            found = f"It has {', '.join(sorted(seen))}" if seen else f"It has no {kind} at all"
            raise BadInput(f"{self.path} has nothing on {topic}. {found}; record that topic.")


def find_bags(paths: Iterable[Path]) -> list[Bag]:
    """Every bag at or below the given paths, once each. Hidden folders are passed over."""
    bags: dict[Path, Bag] = {}
    for path in paths:
        if not path.exists():
            raise BadInput(f"{path} does not exist. Give a bag, or a folder of bags from `reprise collect`.")
        folders: dict[Path, list[Path]] = {}
        for file in [path] if path.is_file() else path.rglob("*"):
            if file.suffix in STORAGE_SUFFIXES and not any(p.startswith(".") for p in file.relative_to(path).parts):
                folders.setdefault(path if path.is_file() else file.parent, []).append(file)
        if not folders:
            raise BadInput(f"{path} holds no .mcap or .db3 file. Give a bag, or a folder of bags.")
        for folder, files in sorted(folders.items()):
            # A split bag numbers its parts _0, _1 … _10, so shorter names come first.
            bags[folder.resolve()] = Bag(folder, tuple(sorted(files, key=lambda f: (len(f.name), f.name))))
    return list(bags.values())
