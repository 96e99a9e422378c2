"""One quiet connection to PyBullet."""

import os
import sys
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any


def _import_quietly() -> Any:
    """PyBullet prints its build date from C, past `sys.stderr`, which would spoil one-line errors."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        return import_module("pybullet")
    finally:
        os.dup2(saved, 2)
        os.close(saved)


pb = _import_quietly()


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
