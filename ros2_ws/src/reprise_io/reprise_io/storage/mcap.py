"""MCAP, front to back, so that a file needs neither its index nor its end.

The `mcap` library and rosbags both give up at the first damage, and take several times as long for each message.
"""

import os
import struct
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from reprise_io.storage.records import CODEC_ERRORS, LARGEST_CHUNK, Channel, Foreign, Messages, Reading, expanded

MAGIC = b"\x89MCAP0\r\n"
FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, MESSAGE_INDEX = 2, 3, 4, 5, 6, 7
RECORD = struct.Struct("<BQ")
MESSAGE_HEAD = struct.Struct("<H4xQ8x")
CHUNK_HEAD = struct.Struct("<16xQI")
SMALL = 4096
"""Bytes that are quicker to copy than to ask about."""
ENDING = struct.Struct("<BQQ12x8s")


def read_mcap(path: Path, reading: Reading) -> Messages:
    with path.open("rb") as file:
        if not MAGIC.startswith(file.read(len(MAGIC))):
            raise Foreign("it is no MCAP file")
        parser = _Parser(reading)
        # A whole file repeats its channels at its end, in case the chunk that named them is damaged.
        for kind, body in _records(file, _summary_start(file)):
            with suppress(struct.error):
                parser.define(kind, body)
        for kind, body in _records(file, len(MAGIC), parser.needs if parser.channels else None):
            if kind == FOOTER:
                break
            try:
                yield from (
                    parser.chunk(body)
                    if kind == CHUNK
                    else parser.messages(memoryview(RECORD.pack(kind, len(body)) + body))
                )
            except (struct.error, *CODEC_ERRORS) as error:
                reading.note(f"the messages of a damaged record that ends at byte {file.tell()} are missing ({error})")
        else:
            reading.note("it breaks off before its end, so the last messages may be missing")
        if parser.orphans:
            reading.note(f"{parser.orphans} messages belong to no known topic")


def _summary_start(file: BinaryIO) -> int:
    if (size := file.seek(0, os.SEEK_END)) < ENDING.size:
        return size
    file.seek(-ENDING.size, os.SEEK_END)
    kind, _, start, magic = ENDING.unpack(file.read())
    return int(start) if (kind, magic) == (FOOTER, MAGIC) and 0 < start < size else size


def _records(file: BinaryIO, start: int, needs: Callable[[bytes], bool] | None = None) -> Iterator[tuple[int, bytes]]:
    """The last may be cut short. Zeros, as a crash can leave at the end of a file, end them too.

    A chunk is skipped if it is followed by message indexes, and `needs` refuses them all.
    """
    left = file.seek(0, os.SEEK_END) - file.seek(start)
    while len(head := file.read(RECORD.size)) == RECORD.size and head[0]:
        kind, length = RECORD.unpack(head)
        if kind == CHUNK and needs and length < left:
            start = file.tell()
            indexes = [*_indexes(file, start + length)]
            if indexes and not any(map(needs, indexes)):
                continue
            file.seek(start)
        body = file.read(min(length, left, LARGEST_CHUNK))
        if len(body) == length or kind == CHUNK:
            yield kind, body
        if len(body) < length:
            return


def _indexes(file: BinaryIO, start: int) -> Iterator[bytes]:
    """Leaves the file at the record that follows them."""
    file.seek(start)
    while len(head := file.read(RECORD.size)) == RECORD.size:
        kind, length = RECORD.unpack(head)
        if kind != MESSAGE_INDEX or length > LARGEST_CHUNK:
            break
        yield file.read(length)
    file.seek(-len(head), os.SEEK_CUR)


def _text(body: bytes, at: int) -> tuple[str, int]:
    end = at + 4 + struct.unpack_from("<I", body, at)[0]
    return body[at + 4 : end].decode(errors="replace"), end


class _Parser:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.orphans = reading, 0
        self._kinds: dict[int, str] = {}
        self.channels: dict[int, Channel | None] = {}
        """None for those that are not wanted."""

    def define(self, kind: int, body: bytes) -> None:
        if kind == SCHEMA:
            self._kinds[struct.unpack_from("<H", body)[0]] = _text(body, 2)[0]
        elif kind == CHANNEL:
            (number, schema), (topic, end) = struct.unpack_from("<HH", body), _text(body, 4)
            if number not in self.channels:
                channel = Channel.named(topic, self._kinds.get(schema, ""), ros1=_text(body, end)[0] == "ros1")
                self.channels[number] = channel if self.reading.wants(channel) else None

    def needs(self, index: bytes) -> bool:
        """Whether a chunk must be read for one of its channels. In doubt it must."""
        number, entries = int.from_bytes(index[:2], "little"), index[6:]
        if number not in self.channels or len(entries) % 16:
            return True
        channel = self.channels[number]
        return bool(
            channel and any(self.reading.needs(channel, time) for time, _ in struct.iter_unpack("<QQ", entries))
        )

    def chunk(self, body: bytes) -> Messages:
        (size, checksum), (codec, at) = CHUNK_HEAD.unpack_from(body), _text(body, CHUNK_HEAD.size)
        whole = len(body) >= at + 8 + struct.unpack_from("<Q", body, at)[0]
        records = memoryview(expanded(memoryview(body)[at + 8 :], codec, size))
        if whole and (len(records) != size or checksum not in (0, zlib.crc32(records) if checksum else 0)):
            raise ValueError("its length or checksum is wrong")
        if not (yield from self.messages(records)) and whole:
            raise ValueError("its records overrun it")

    def messages(self, records: memoryview) -> Generator[tuple[Channel, int, bytes], None, bool]:
        """Returns whether the records ended where the bytes do."""
        at, size, channels = 0, len(records), self.channels
        while at + RECORD.size <= size:
            kind, length = RECORD.unpack_from(records, at)
            start, at = at + RECORD.size, at + RECORD.size + length
            if at > size or not kind:
                return False
            if kind != MESSAGE:
                self.define(kind, records[start:at].tobytes())
                continue
            number, time = MESSAGE_HEAD.unpack_from(records, start)
            if channel := channels.get(number):
                if length < SMALL or self.reading.needs(channel, time):
                    yield channel, time, records[start + MESSAGE_HEAD.size : at].tobytes()
            elif number not in channels:
                self.orphans += 1
        return at == size
