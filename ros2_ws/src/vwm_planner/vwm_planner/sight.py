"""The node's latest images. Where it attends, each counts only with its mask, and either may arrive first."""

from collections import deque
from typing import NamedTuple

import numpy as np
from sensor_msgs.msg import Image

from reprise_io.errors import BadInput
from reprise_io.images import Mask, Rgb, decode
from reprise_io.ros import goal_name
from reprise_io.stamps import nanoseconds

REMEMBERED = 15


class Shot(NamedTuple):
    image: Image
    mask: Image | None = None

    @property
    def stamp(self) -> int:
        return nanoseconds(self.image.header.stamp)

    def decoded(self) -> tuple[Rgb, Mask | None]:
        if self.mask and self.mask.encoding != "mono8":
            raise BadInput(f"a mask is {self.mask.encoding}. Send mono8.")
        return decode(self.image), self.mask and np.ascontiguousarray(decode(self.mask)[..., 0])


class Sight:
    def __init__(self, attends: bool) -> None:
        self.attends = attends
        self.masks: deque[Image] = deque(maxlen=REMEMBERED)
        self.frames: deque[Image] = deque(maxlen=REMEMBERED if attends else 1)

    def of_goal(self, goal: Image) -> Shot | None:
        if not self.attends:
            return Shot(goal)
        name = goal_name(goal)
        return next((Shot(goal, mask) for mask in self.masks if mask.header.frame_id == name), None)

    def latest(self) -> Shot | None:
        if not self.attends:
            return next(map(Shot, self.frames), None)
        shots = (Shot(frame, mask) for frame in reversed(self.frames) for mask in reversed(self.masks))
        return next((shot for shot in shots if shot.mask and shot.image.header == shot.mask.header), None)
