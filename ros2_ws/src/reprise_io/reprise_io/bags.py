"""Finding and reading bags, of ROS 2 or ROS 1, without ROS."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from struct import Struct
from typing import Any

import numpy as np
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from reprise_io import topics
from reprise_io.errors import BadInput
from reprise_io.images import Rgb, decode
from reprise_io.progress import console
from reprise_io.stamps import SECOND, nanoseconds
from reprise_io.storage.files import PACKED, format_of, read_file
from reprise_io.storage.records import Channel, Foreign, Messages, Reading

IMAGE, JOINT_STATE = "sensor_msgs/msg/Image", "sensor_msgs/msg/JointState"
STAMP_END = 12
"""A message with a header starts with four bytes, which in ROS 2 name its byte order, and then has its stamp."""


@cache
def typestore(ros1: bool = False) -> Typestore:
    return get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)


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

    def messages(self, wants: Callable[[Channel], bool], note: Callable[[str], object]) -> Messages:
        """In the order of their recording, and not decoded. `note` is told what is missing."""
        unreadable = []
        for file in self.files:
            try:
                yield from read_file(file, Reading(wants, lambda text: note(f"{file}: {text}")))  # noqa: B023
            except (Foreign, OSError) as error:
                unreadable.append(f"{file} cannot be read ({error})")
        if len(unreadable) == len(self.files):
            raise BadInput(f"{unreadable[0]}. Leave that bag out.")
        for text in unreadable:
            note(text)

    def joints(self, topic: str) -> JointLog:
        names: list[str] = []
        stamps, rows = [], []
        layout, fields = b"", Struct("")
        for channel, raw in self._topic(topic, JOINT_STATE, console.print):
            # Between stamp and positions one message repeats the last, so only a change there needs decoding.
            if not (layout and len(raw) > fields.size and raw.startswith(layout, STAMP_END)):
                message = self.decoded(channel, raw)
                names = names or message.name
                if message.name != names or not len(message.position) == len(names) > 0:
                    raise BadInput(f"{self.path} changes its joints on {topic}. Record one arm in a bag.")
                layout = raw[STAMP_END : message.position.ctypes.data - np.frombuffer(raw, np.uint8).ctypes.data]
                fields = Struct(f"{_byte_order(channel, raw)}4xiI{len(layout)}x{len(names)}d")
            seconds, rest, *row = fields.unpack_from(raw)
            stamps.append(seconds * SECOND + rest)
            rows.append(row)
        if not np.isfinite(rows).all() or (np.diff(stamps) <= 0).any():
            raise BadInput(f"{self.path} has NaN or stamps out of order on {topic}. Leave that bag out.")
        return JointLog(tuple(names), np.array(stamps), np.array(rows))

    def frames(self, spans: Sequence[tuple[int, int]]) -> list[Rgb | None]:
        """The last camera frame stamped within each (first, last) span; only those are turned into pixels."""
        latest: list[Any] = [None] * len(spans)
        first, last = np.reshape(spans, (-1, 2)).T
        for channel, raw in self._topic(topics.CAMERA, IMAGE, lambda _: None):
            message = self.decoded(channel, raw)
            stamp = nanoseconds(message.header.stamp)
            for index in np.flatnonzero((first <= stamp) & (stamp <= last)):
                latest[index] = message
        return [message and decode(message) for message in latest]

    def decoded(self, channel: Channel, raw: bytes) -> Any:
        """A message of a standard type. Its arrays are views of `raw`."""
        store = typestore(channel.ros1)
        try:
            return (store.deserialize_ros1 if channel.ros1 else store.deserialize_cdr)(memoryview(raw), channel.kind)
        except (SerdeError, ValueError) as error:
            raise BadInput(f"{self.path} has a damaged {channel.kind} ({error}). Leave that bag out.") from None

    def _topic(self, topic: str, kind: str, note: Callable[[str], object]) -> Iterator[tuple[Channel, bytes]]:
        seen, found = set(), False

        def wants(channel: Channel) -> bool:
            seen.update([channel.topic] * (channel.kind == kind))
            return channel.kind == kind and f"/{channel.topic}".endswith(f"/{topic}")

        for channel, _, raw in self.messages(wants, note):
            found = True
            yield channel, raw
        if not found:
            others = sorted(name for name in seen if not f"/{name}".endswith(f"/{topic}"))
            has = f"It has {', '.join(others)}" if others else f"It has no {kind} at all"
            raise BadInput(f"{self.path} has nothing on {topic}. {has}; record that topic.")


def _byte_order(channel: Channel, raw: bytes) -> str:
    return "<" if channel.ros1 or raw[1] else ">"


def find_bags(paths: Iterable[Path]) -> list[Bag]:
    """Every bag at or below the given paths, once each. Hidden folders are passed over."""
    bags: dict[Path, Bag] = {}
    for path in paths:
        if not path.exists():
            raise BadInput(f"{path} does not exist. Give a bag, or a folder of bags from `reprise collect`.")
        folders: dict[Path, list[Path]] = {}
        for file in [path] if path.is_file() else path.rglob("*"):
            hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
            doubled = file != path and file.suffix == PACKED and file.with_suffix("").exists()
            if (form := format_of(file)) and file.is_file() and not hidden and not doubled:
                folders.setdefault(file if file == path or form.startswith(".bag") else file.parent, []).append(file)
        if not folders:
            raise BadInput(f"{path} holds no .mcap, .db3 or .bag file. Give a bag, or a folder of bags.")
        for folder, files in sorted(folders.items()):
            # A split bag numbers its parts _0, _1 … _10, so shorter names come first.
            parts = sorted(files, key=lambda file: (len(name := file.name.removesuffix(PACKED)), name))
            bags[folder.resolve()] = Bag(folder, tuple(parts))
    return list(bags.values())
