"""Saving a file so that a crash, a full disk or a power cut leaves the old one or the new one, and never half."""

import os
from pathlib import Path

from reprise_io.errors import BadInput


def save_whole(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise BadInput(f"{path} cannot be written ({error.strerror}). Make room, or choose another place.") from None
    finally:
        partial.unlink(missing_ok=True)
