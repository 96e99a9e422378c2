"""rosbag2's SQLite files, which are never written to: not even to fold in a log that a crash left beside them."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from reprise_io.storage.records import Channel, Foreign, Messages, Reading


def read_sqlite(path: Path, reading: Reading) -> Messages:
    with path.open("rb") as file:
        page = int.from_bytes(file.read(18)[16:], "big")
    log, size = path.with_name(f"{path.name}-wal"), path.stat().st_size
    logged, torn = log.is_file() and log.stat().st_size, size % (page if page > 1 else 1 << 16)
    if not (logged or torn):
        yield from _read(f"{path.resolve().as_uri()}?immutable=1", reading)
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copyfile(path, Path(folder, path.name))
        os.truncate(copy, size - torn)  # SQLite would fill half a page with zeros, and read those as messages.
        if logged:
            shutil.copyfile(log, Path(folder, log.name))
        yield from _read(f"{copy.as_uri()}?mode=rw", reading)


def _read(address: str, reading: Reading) -> Messages:
    with closing(sqlite3.connect(address, uri=True)) as database:
        try:
            database.execute("PRAGMA writable_schema = ON")  # Else a file that is cut short is refused whole.
            rows = database.execute("SELECT CAST(id AS INTEGER), name, type FROM topics").fetchall()
        except sqlite3.Error as error:
            raise Foreign(str(error)) from None
        named = {number: Channel.named(str(topic), str(kind)) for number, topic, kind in rows if number is not None}
        channels = {number: channel for number, channel in named.items() if reading.wants(channel)}
        query = (
            f"SELECT topic_id, timestamp, data FROM messages NOT INDEXED WHERE topic_id IN ({str([*channels])[1:-1]})"
        )
        try:
            for number, time, data in database.execute(query):
                if not (number in channels and isinstance(time, int) and isinstance(data, bytes)):
                    raise sqlite3.DatabaseError("a row holds no message")
                yield channels[number], time, data
        except sqlite3.Error as error:
            reading.note(f"it is damaged, so the later messages are missing ({error})")
