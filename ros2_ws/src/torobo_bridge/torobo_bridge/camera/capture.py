"""Frames from OpenCV, as they come. A source that ends or fails is opened again."""

import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field, PositiveInt

from reprise_io.errors import BadInput
from reprise_io.images import Crop, Rgb, framed
from reprise_io.settings import Settings
from reprise_io.topics import NAME

RETRY, TIMEOUT_MS = 0.5, 3000


class CameraSettings(Settings):
    source: str = "image_raw"
    """A ROS topic, raw or compressed; a device, such as 0 or /dev/video0; a video file; or a stream's URL."""
    size: tuple[PositiveInt, PositiveInt] = (1280, 720)
    """What a device is asked for."""
    crop: Crop | None = None
    """Left, top, width and height, in the source's pixels."""
    width: Annotated[int, Field(ge=32, le=4096)] = 640
    """A wider frame is shrunk to this."""
    noiseless: bool = False
    """A real sensor never repeats a frame exactly, so one that does has frozen. A simulator's may."""

    @property
    def kind(self) -> str:
        if self.source.isdecimal() or self.source.startswith("/dev/"):
            return "device"
        return "stream" if "://" in self.source else "topic" if re.match(NAME, self.source) else "file"

    @property
    def label(self) -> str:
        """The source, without what a URL may hold of passwords and tokens."""
        return re.sub(r"(?<=://)(?:.*@)?([^/?]*).*", r"\1", self.source)

    def framed(self, frame: np.ndarray) -> Rgb:
        return framed(frame, self.crop, self.width)


def frames(settings: CameraSettings) -> Iterator[Rgb]:
    """For ever. A file plays at its own rate, again and again."""
    recorded = settings.kind == "file"
    if recorded and not (Path(settings.source).is_file() and _open(settings).grab()):
        raise BadInput(f"camera.source {settings.source} is no video file, device, URL or topic.")
    while True:
        capture, due = _open(settings), time.monotonic()
        period = 1 / (capture.get(cv2.CAP_PROP_FPS) or 30)
        while (frame := capture.read()[1]) is not None:
            yield np.asarray(cv2.cvtColor(settings.framed(frame), cv2.COLOR_BGR2RGB))
            if recorded:
                due = max(due + period, time.monotonic() - period)
                time.sleep(max(0, due - time.monotonic()))
        capture.release()
        time.sleep(RETRY * (not recorded))


def _open(settings: CameraSettings) -> cv2.VideoCapture:
    if settings.kind != "device":
        # Each further decoding thread would hold one frame back.
        options = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, TIMEOUT_MS, cv2.CAP_PROP_READ_TIMEOUT_MSEC, TIMEOUT_MS]
        return cv2.VideoCapture(settings.source, cv2.CAP_FFMPEG, [*options, cv2.CAP_PROP_N_THREADS, 1])
    path = f"/dev/video{settings.source}" if settings.source.isdecimal() else settings.source
    capture = cv2.VideoCapture(path, cv2.CAP_V4L2)
    capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # USB 2 cannot carry raw 720p at 30 Hz.
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.size[0])
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.size[1])
    capture.set(cv2.CAP_PROP_BUFFERSIZE, 2)
    return capture
