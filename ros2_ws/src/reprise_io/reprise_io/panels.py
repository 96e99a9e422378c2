"""The layout of `planner/imagination`: a row for each imagined move, of panels shaped like the camera's frames."""

import numpy as np

from reprise_io.images import Rgb

PANELS = ("Fixations", "VWM-1 after the lift", "VWM-2, the carried object", "VWM-1 after the put")
PANEL_WIDTH = 320


def panel_height(frame_shape: tuple[int, ...]) -> int:
    return round(PANEL_WIDTH * frame_shape[0] / frame_shape[1])


def first_move(picture: Rgb, frame_shape: tuple[int, ...]) -> list[Rgb]:
    return np.hsplit(picture[: panel_height(frame_shape)], len(PANELS))
