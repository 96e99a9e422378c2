"""The simulated camera's node."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import Image

from reprise_io import ros, topics
from torobo_bridge.sim.camera import Camera, View


class CameraNode(Node):
    def __init__(self) -> None:
        super().__init__("camera")
        self.camera = Camera(View())
        self.frames = self.create_publisher(Image, topics.CAMERA, ros.LATEST)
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
