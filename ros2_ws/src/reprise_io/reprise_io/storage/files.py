"""Reads a storage file of any format, whether or not rosbag2 has compressed it, or each message in it."""

import shutil
import tempfile
from pathlib import Path

import zstandard

from reprise_io.storage.mcap import read_mcap
from reprise_io.storage.records import LARGEST_CHUNK, Messages, Reading
from reprise_io.storage.ros1 import read_ros1
from reprise_io.storage.sqlite import read_sqlite

READERS = {".mcap": read_mcap, ".db3": read_sqlite, ".bag": read_ros1, ".bag.active": read_ros1}
PACKED = ".zstd"


def format_of(path: Path) -> str:
    """A key of `READERS`, or nothing."""
    return next((suffix for suffix in READERS if path.name.removesuffix(PACKED).endswith(suffix)), "")


def read_file(path: Path, reading: Reading) -> Messages:
    if path.suffix == PACKED:
        with tempfile.TemporaryDirectory() as folder:
            plain = Path(folder, path.stem)
            with zstandard.open(path) as source, plain.open("wb") as copy:
                try:
                    shutil.copyfileobj(source, copy)
                except zstandard.ZstdError as error:
                    reading.note(f"it cannot be expanded to its end ({error})")
            yield from read_file(plain, reading)
        return
    lost = 0
    for channel, time, data in READERS[format_of(path)](path, reading):
        if reading.sieve and not reading.needs(channel, time):
            continue
        if data.startswith(zstandard.FRAME_HEADER) and not channel.ros1:  # CDR starts with a zero.
            try:
                data = zstandard.ZstdDecompressor().decompress(data, LARGEST_CHUNK) if _fits(data) else b""
            except zstandard.ZstdError:
                data = b""
            if not data:
                lost += 1
                continue
        yield channel, time, data
    if lost:
        reading.note(f"{lost} messages cannot be expanded")


def _fits(frame: bytes) -> bool:
    return zstandard.frame_content_size(frame) <= LARGEST_CHUNK
