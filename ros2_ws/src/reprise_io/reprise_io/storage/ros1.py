"""ROS 1 bags, front to back, so that one whose recorder was killed needs no `rosbag reindex`."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from reprise_io.storage.records import CODEC_ERRORS, LARGEST_CHUNK, Channel, Foreign, Messages, Reading, expanded

MAGIC = b"#ROSBAG V2.0\n"
MESSAGE, CHUNK, CONNECTION = b"\2", b"\5", b"\7"
Fields = dict[bytes, bytes]


def read_ros1(path: Path, reading: Reading) -> Messages:
    channels: dict[bytes, Channel | None] = {}

    def messages(fields: Fields, data: bytes) -> Messages:
        if fields[b"op"] == CHUNK:
            codec, size = fields[b"compression"].decode(), int.from_bytes(fields[b"size"], "little")
            for record in _records(io.BytesIO(expanded(data, codec, size))):
                if record[0][b"op"] != CHUNK:
                    yield from messages(*record)
        elif fields[b"op"] == CONNECTION and fields[b"conn"] not in channels:
            topic, kind = (text.decode(errors="replace") for text in (fields[b"topic"], _fields(data)[b"type"]))
            channel = Channel.named(topic, kind, ros1=True)
            channels[fields[b"conn"]] = channel if reading.wants(channel) else None
        elif fields[b"op"] == MESSAGE and (wanted := channels[fields[b"conn"]]):
            seconds, rest = struct.unpack("<II", fields[b"time"])
            yield wanted, seconds * 1_000_000_000 + rest, data

    with path.open("rb") as file:
        if not MAGIC.startswith(file.read(len(MAGIC))):
            raise Foreign("it is no ROS 1 bag")
        index = 0
        for fields, data in _records(file):
            index = index or int.from_bytes(fields.get(b"index_pos", b""), "little")
            try:
                yield from messages(fields, data)
            except (KeyError, struct.error, *CODEC_ERRORS) as error:
                reading.note(f"the messages of a damaged record that ends at byte {file.tell()} are missing ({error})")
        if not 0 < index <= file.tell():
            reading.note("it breaks off before its index, so the last messages may be missing")


def _records(file: BinaryIO) -> Iterator[tuple[Fields, bytes]]:
    """A chunk that is cut short is given as far as it goes."""
    while header := file.read(min(int.from_bytes(file.read(4), "little"), 1 << 20)):
        fields, length = _fields(header), int.from_bytes(file.read(4), "little")
        data = file.read(min(length, LARGEST_CHUNK))
        if b"op" not in fields or (len(data) < length and fields[b"op"] != CHUNK):
            return
        yield fields, data


def _fields(header: bytes) -> Fields:
    fields, at = {}, 0
    while at < len(header):
        start, at = at + 4, at + 4 + int.from_bytes(header[at : at + 4], "little")
        name, _, value = header[start:at].partition(b"=")
        fields[name] = value
    return fields
