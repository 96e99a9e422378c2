"""Pairs the attention node's masks with the images that they are for. Either may arrive first."""

from collections import deque

import numpy as np
from sensor_msgs.msg import Image

from reprise_io.errors import BadInput
from reprise_io.images import Mask, Rgb, decode
from reprise_io.ros import goal_name

REMEMBERED = 15


class Masks:
    def __init__(self) -> None:
        self.masks: deque[Image] = deque(maxlen=REMEMBERED)
        self.frames: deque[Image] = deque(maxlen=REMEMBERED)

    def for_goal(self, goal: Image) -> Image | None:
        name = goal_name(goal)
        return next((mask for mask in self.masks if mask.header.frame_id == name), None)

    def latest(self) -> tuple[Image, Image] | None:
        """The newest frame that has a mask, and that mask."""
        pairs = ((frame, mask) for frame in reversed(self.frames) for mask in reversed(self.masks))
        return next((pair for pair in pairs if pair[0].header == pair[1].header), None)


def decoded(image: Image, mask: Image | None) -> tuple[Rgb, Mask | None]:
    if mask and mask.encoding != "mono8":
        raise BadInput(f"a mask is {mask.encoding}. Send mono8.")
    return decode(image), mask and np.ascontiguousarray(decode(mask)[..., 0])
