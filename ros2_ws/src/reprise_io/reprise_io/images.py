"""Photos and image messages, as (height, width, 3) RGB arrays of bytes."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from pydantic import NonNegativeInt, PositiveInt
from rosbags.image import ImageError, image_to_cvimage
from rosbags.image.image import to_cvtype

from reprise_io.errors import BadInput

Rgb: TypeAlias = NDArray[np.uint8]
Mask: TypeAlias = NDArray[np.uint8]
"""(height, width): how much each pixel of an image matters, from 0 to 255."""
Crop = tuple[NonNegativeInt, NonNegativeInt, PositiveInt, PositiveInt]
"""Left, top, width and height."""


def read_photo(path: Path) -> Rgb:
    """Read a photo upright, whatever its EXIF rotation. Alpha is dropped."""
    try:
        with Image.open(path) as photo:
            return np.array(ImageOps.exif_transpose(photo).convert("RGB"))
    except FileNotFoundError:
        raise BadInput(f"{path} does not exist. Give a PNG or JPEG photo.") from None
    except (OSError, Image.DecompressionBombError) as error:
        raise BadInput(f"{path} cannot be read as a photo ({error}). Give a PNG or JPEG.") from None


def write_photo(path: Path, image: Rgb) -> None:
    try:
        Image.fromarray(image).save(path)
    except (OSError, ValueError) as error:
        raise BadInput(f"{path} cannot be written ({error}). Give a .png or .jpg path.") from None


def require_rgb(photo: np.ndarray, what: str) -> None:
    if photo.ndim != 3 or photo.shape[2] != 3 or photo.dtype != np.uint8 or not photo.size:
        raise BadInput(f"{what} is {photo.dtype} of shape {photo.shape}. Give RGB bytes, as (height, width, 3).")


def resized(frame: Rgb, width: int, height: int) -> Rgb:
    way = cv2.INTER_AREA if frame.shape[1] > width else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(frame, (width, height), interpolation=way), np.uint8)


def expose_like(frame: Rgb, reference: Rgb) -> Rgb:
    """Undo a change of exposure and white balance. Most of the frame must show the same things."""
    ratios = (reference[::6, ::6] + np.float32(1)) / (frame[::6, ::6] + np.float32(1))
    return np.asarray(cv2.transform(frame, np.diag(np.median(ratios.reshape(-1, 3), 0))), np.uint8)


def no_wider_than(frame: Rgb, most: int) -> Rgb:
    height, width, _ = frame.shape
    return frame if width <= most else resized(frame, most, max(1, round(height * most / width)))


def framed(frame: Rgb, crop: Crop | None, widest: int) -> Rgb:
    if crop:
        left, top, width, height = crop
        if left + width > frame.shape[1] or top + height > frame.shape[0]:
            raise BadInput(f"camera.crop {crop} is not within the {frame.shape[1]}x{frame.shape[0]} frame.")
        frame = frame[top : top + height, left : left + width]
    return no_wider_than(frame, widest)


def decode(message: Any) -> Rgb:
    """Read a `sensor_msgs/Image` or `CompressedImage`, from rclpy or from a bag."""
    if hasattr(message, "format"):
        message = _expanded(message)
    try:
        depth, _, _, channels = to_cvtype(message.encoding)
        rows = np.frombuffer(message.data, np.uint8).reshape(message.height, message.step)
        # rosbags-image ignores `step`, and would shear padded rows.
        packed = np.ascontiguousarray(rows[:, : message.width * channels * depth // 8]).ravel()
        layout = {name: getattr(message, name) for name in ("encoding", "height", "width", "is_bigendian")}
        bare: Any = SimpleNamespace(data=packed, **layout)
        return np.asarray(image_to_cvimage(bare, "rgb8"), np.uint8)
    except (ImageError, ValueError, cv2.error) as error:
        raise BadInput(f"a {message.encoding!r} image cannot be decoded ({error}). Send rgb8.") from None


def _expanded(message: Any) -> SimpleNamespace:
    """A format reads like `rgb8; jpeg compressed bgr8`: what the camera gave, and what OpenCV was given of it."""
    original, _, packed = message.format.partition(";")
    mosaic, data = original.startswith("bayer"), np.frombuffer(message.data, np.uint8)
    pixels = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE if mosaic else cv2.IMREAD_COLOR) if len(data) else None
    if pixels is None:
        raise BadInput(f"a {message.format!r} image cannot be decoded. Send JPEG or PNG.")
    encoding = original if mosaic else "rgb8" if "compressed rgb" in packed else "bgr8"
    height, width = pixels.shape[:2]
    return SimpleNamespace(
        data=pixels, encoding=encoding, height=height, width=width, step=pixels.strides[0], is_bigendian=False
    )
