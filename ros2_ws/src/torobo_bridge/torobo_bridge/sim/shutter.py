"""Publishes the simulated camera's frames."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from reprise_io import ros
from torobo_bridge.sim.camera import Camera, View


class Shutter:
    def __init__(self, publisher: Any, view: View) -> None:
        self.frames, self.camera = publisher, Camera(view)
        self._renderer = ThreadPoolExecutor(1)
        self._exposure: Future | None = None

    def shoot(self, solids: np.ndarray, stamp: int, noise_seed: list[int]) -> None:
        message = ros.image_message(self.camera.photo(solids, np.random.default_rng(noise_seed)), stamp)
        message.header.frame_id = "camera"
        self.frames.publish(message)

    def shoot_aside(self, solids: np.ndarray, stamp: int, noise_seed: list[int]) -> None:
        """Render on another thread, so that no control tick waits. While one frame renders, others are dropped."""
        if self._exposure:
            if not self._exposure.done():
                return
            self._exposure.result()  # Raises what the thread raised.
        self._exposure = self._renderer.submit(self.shoot, solids, stamp, noise_seed)
