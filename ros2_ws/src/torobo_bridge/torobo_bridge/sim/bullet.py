"""One quiet connection to PyBullet."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

STDOUT, STDERR = 1, 2


@contextmanager
def silenced(descriptor: int) -> Iterator[None]:
    """PyBullet prints from C, past Python's streams, which would spoil JSON and one-line errors."""
    saved = os.dup(descriptor)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), descriptor)
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(saved, descriptor)
        os.close(saved)


with silenced(STDERR):
    pb: Any = import_module("pybullet")


class Bullet:
    """PyBullet's functions, bound to a physics server of their own. Unlike `BulletClient`, it binds each once."""

    def __init__(self, window: bool = False) -> None:
        self._client = pb.connect(pb.GUI if window else pb.DIRECT)

    def __getattr__(self, name: str) -> Any:
        bound = partial(getattr(pb, name), physicsClientId=self._client)
        setattr(self, name, bound)
        return bound

    def __del__(self) -> None:
        self.disconnect()
