"""What the camera node costs at 1280x720 and 30 Hz, from each kind of source."""

import tempfile
import time
from itertools import cycle
from typing import Any

import cv2
import numpy as np
import psutil
from sensor_msgs.msg import CompressedImage, Image

from reprise_bringup.client import Client
from reprise_bringup.evaluation.photos import start_photo
from reprise_bringup.evaluation.suites import Task
from reprise_bringup.network import private_network
from reprise_bringup.nodes import read_nodes
from reprise_bringup.stack import STARTUP, Stack
from reprise_io import ros, topics
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.scene import THREE_HIGH

RATE, SECONDS = 30, 5
VIEW = View(width=1280, height=720, look="realistic")


def bench_camera(seed: int) -> dict[str, Any]:
    """The file is Motion JPEG, as a USB camera sends. `ours_ms` is the processor time for one of its frames."""
    photos = [start_photo(Task(THREE_HIGH, seed + shot), VIEW) for shot in range(3)]
    jpegs = [cv2.imencode(".jpg", photo[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes() for photo in photos]
    with tempfile.TemporaryDirectory() as folder:
        video = f"{folder}/table.avi"
        writer = cv2.VideoWriter(video, cv2.VideoWriter.fourcc(*"MJPG"), RATE, (VIEW.width, VIEW.height))
        for photo in photos * RATE:
            writer.write(photo[..., ::-1])
        writer.release()
        sources = {
            "file": _measure(video, []),
            "raw": _measure("source", [ros.image_message(photo, 0) for photo in photos]),
            "compressed": _measure("source", [CompressedImage(format="jpeg", data=jpeg) for jpeg in jpegs]),
        }
    return {"ours_ms": 1000 * sources["file"]["cores"] / sources["file"]["hz"], "baselines_ms": {}} | sources


def _measure(source: str, messages: list[Any]) -> dict[str, float]:
    nodes, frames = read_nodes("real", {"camera": {"source": source}}, only=["camera"]), []
    with private_network() as network, Stack(nodes, network) as stack, Client(network, stack.check) as client:
        client.node.create_subscription(Image, topics.CAMERA, lambda _: frames.append(time.monotonic()), ros.FRAMES)
        if messages:
            driver, film = client.node.create_publisher(type(messages[0]), source, ros.FRAMES), cycle(messages)
            ros.every(client.node, 1 / RATE, lambda: driver.publish(next(film)))
        client.wait(lambda: frames, "a frame", STARTUP)
        process = psutil.Process(stack.processes["camera"].pid)
        process.cpu_percent()
        client.spin(SECONDS)
        return {"cores": process.cpu_percent() / 100, "hz": float(1 / np.diff(frames).mean())}
