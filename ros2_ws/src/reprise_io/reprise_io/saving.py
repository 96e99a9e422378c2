"""Saving results, so that no work is lost to a bad folder, a crash, a full disk or a power cut."""

import os
import tempfile
from pathlib import Path

from reprise_io.errors import BadInput


def make_folder(path: Path) -> None:
    """Make sure that results can be written there, before any time goes into them."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError as error:
        raise BadInput(f"{path} cannot be used as a folder ({error.strerror}). Choose another.") from None


def save_whole(path: Path, data: bytes) -> None:
    """Whatever happens, it leaves the old file or the new one, and never half."""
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
