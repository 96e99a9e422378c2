"""From a camera's photo to what the networks see: steadied, exposed alike, cropped and scaled.

There are two resolutions. In the *sharp* image a typical object is `2 * THING` pixels across; the
*scene* has half as many. Fixations are always in scene pixels.
"""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from reprise_io.errors import BadInput
from reprise_io.images import Mask, Rgb, expose_like, resized

THING = 12
"""The size of a typical object in the scene: the square root of its area, in pixels."""
LANDMARKS = 1500
LARGEST_SHIFT = 0.04
"""As a share of the frame's width. Beyond it the camera has moved, not been nudged."""


def to_sharp(at: Tensor) -> Tensor:
    return 2 * at + 0.5


def to_scene(sharp: Tensor) -> Tensor:
    return torch.nn.functional.avg_pool2d(sharp, 2)


class Steadied(NamedTuple):
    crop: Rgb
    """At the sharp scale."""
    strangeness: float
    """The share of the photo that is not the known view."""
    glare: float
    """How many times brighter than the table the brightest patch is that a mask hid."""


class Retina:
    def __init__(self, background: Rgb, crop: tuple[int, int, int, int]) -> None:
        """`background` is the whole empty view at the sharp scale; `crop` is left, top, width and height in it."""
        self.background, self.crop = background, crop
        self.empty_table = self._cropped(background, np.eye(2, 3))
        self.table = torch.tensor(np.median(self.empty_table.reshape(-1, 3), 0).clip(40), dtype=torch.float32)[
            :, None, None
        ]

        # A nudge of the camera is measured at the background's strongest edges.
        grey = _grey(background)
        dy, dx = np.gradient(grey)
        strength = np.pad(np.hypot(dx, dy)[3:-3, 3:-3], 3)
        rows, columns = np.unravel_index(np.argsort(-strength, None)[:LANDMARKS], grey.shape)
        self._middle = (np.array(grey.shape[::-1]) - 1) / 2
        self._landmarks, self._shades = np.column_stack([columns, rows]) - self._middle, grey[rows, columns]
        (x, y), gx, gy = self._landmarks.T / self._middle[0], dx[rows, columns], dy[rows, columns]
        self._slopes = np.column_stack([gx, gy, gx * x + gy * y, gy * x - gx * y])

    def steady(self, photo: Rgb, mask: Mask | None = None) -> Steadied:
        """A `mask` weights how the photo differs from the empty view, so that what it hides causes no error later."""
        height, width, _ = self.background.shape
        if abs(photo.shape[1] / photo.shape[0] * height / width - 1) > 0.02:
            raise BadInput(
                f"it is {photo.shape[1]}x{photo.shape[0]}, but the model was trained on a view {width / height:.2f} "
                "times as wide as high. Take it with the robot's camera."
            )
        frame = expose_like(resized(photo, width, height), self.background)
        grey = _grey(frame)
        nudge = np.zeros(4)
        for _ in range(8):  # Gauss-Newton, with weights that let objects hide some landmarks.
            x, y = (self._landmarks @ self._turn(nudge).T + self._middle + nudge[:2]).T.astype(np.float32)
            error = (
                cv2.remap(grey, x[None], y[None], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0] - self._shades
            )
            weighted = self._slopes.T / (1 + (error / (2 + 2 * np.median(np.abs(error)))) ** 2) ** 2
            nudge -= np.linalg.solve(weighted @ self._slopes + 100 * np.eye(4), weighted @ error + 100 * nudge)

        turn, middle = self._turn(nudge), 2 * self._middle + 0.5
        warp = np.column_stack([turn, middle + 2 * nudge[:2] - turn @ middle])
        sharp, glare = self._cropped(frame, warp), 1.0
        if mask is not None:
            weight = self._cropped(resized(mask, width, height), warp) / np.float32(255)
            sharp, whole = np.asarray(cv2.blendLinear(sharp, self.empty_table, weight, 1 - weight), np.uint8), sharp
            glare += cv2.blur(cv2.subtract(whole, sharp), (THING, THING)).mean(2).max() / float(self.table.mean())
        unlike = cv2.absdiff(sharp[::4, ::4], self.empty_table[::4, ::4]).max(2) > 30
        moved = np.abs(nudge).max() > LARGEST_SHIFT * grey.shape[1]
        return Steadied(sharp, float(max(unlike.mean(), (np.abs(error) > 12).mean(), moved)), glare)

    def signal(self, crops: np.ndarray) -> Tensor:
        """(batch, height, width, 3) bytes as network input: the bare table is 0, and black is -0.5."""
        return torch.from_numpy(crops).permute(0, 3, 1, 2).contiguous() * (0.5 / self.table) - 0.5

    def picture(self, signal: Tensor) -> Rgb:
        """The inverse of `signal`."""
        return ((signal + 0.5) * (2 * self.table)).round().clamp(0, 255).byte().movedim(-3, -1).contiguous().numpy()

    def _turn(self, nudge: np.ndarray) -> np.ndarray:
        zoom, roll = nudge[2:] / self._middle[0]
        return np.array([[1 + zoom, -roll], [roll, 1 + zoom]])

    def _cropped(self, frame: Rgb, warp: np.ndarray) -> Rgb:
        left, top, width, height = self.crop
        shifted = np.column_stack([warp[:, :2], warp @ [left, top, 1]])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return np.asarray(
            cv2.warpAffine(frame, shifted, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE), np.uint8
        )


def _grey(frame: Rgb) -> np.ndarray:
    """Half size, and blurred enough that a nudge of a few pixels is within an edge's width."""
    even = frame[: len(frame) // 2 * 2, : frame.shape[1] // 2 * 2]
    half = cv2.resize(cv2.cvtColor(even, cv2.COLOR_RGB2GRAY), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(half.astype(np.float32), (0, 0), 1.2)
