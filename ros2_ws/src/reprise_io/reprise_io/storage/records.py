"""What the readers of each format share."""

import bz2
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import lz4.frame
import zstandard

JOINT_STATE = "sensor_msgs/msg/JointState"
IMAGE, COMPRESSED_IMAGE = PICTURES = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
LARGEST_CHUNK = 1 << 30
"""Bytes, once expanded."""
CODEC_ERRORS = (zstandard.ZstdError, RuntimeError, OSError, EOFError, ValueError)

Buffer = TypeVar("Buffer", bytes, memoryview)


class Channel(NamedTuple):
    topic: str
    kind: str
    """Spelled as ROS 2 does: `sensor_msgs/msg/Image`."""
    ros1: bool

    @classmethod
    def named(cls, topic: str, kind: str, ros1: bool = False) -> "Channel":
        return cls(topic, kind.replace("/", "/msg/") if kind.count("/") == 1 else kind, ros1)


Messages = Iterator[tuple[Channel, int, bytes]]
"""Each with the time at which it was recorded, in ns."""
Sieve = Callable[[Channel, int], bool]


@dataclass(frozen=True)
class Reading:
    wants: Callable[[Channel], bool]
    """Asked of every channel, even one that has no message."""
    note: Callable[[str], object]
    """Told what is missing."""
    sieve: Sieve | None = None
    """Asked of each wanted picture, by its time, and perhaps twice. One that it refuses may never be expanded."""

    def needs(self, channel: Channel, time: int) -> bool:
        return not self.sieve or channel.kind not in PICTURES or self.sieve(channel, time)


class Foreign(Exception):
    """The file is not in the format that its name claims."""


def expanded(data: Buffer, codec: str, size: int) -> Buffer | bytes:
    """At most `size` bytes, and fewer if the data is cut short. Raises one of `CODEC_ERRORS` if it is damaged."""
    if size > LARGEST_CHUNK:
        raise ValueError(f"it claims {size} bytes")
    match codec:
        case "" | "none":
            return data
        case "zstd":
            return zstandard.ZstdDecompressor().stream_reader(data).read(size)
        case "lz4":
            return bytes(lz4.frame.LZ4FrameDecompressor().decompress(data, size))
        case "bz2":
            return bz2.BZ2Decompressor().decompress(data, size)
    raise ValueError(f"its compression is {codec!r}")
