"""One self-contained page of a dataset: every move, those set aside, and how they cover the table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from reprise_bringup.pages import inline_image, write_page
from reprise_io.episodes import SetAside
from reprise_io.footage import Frame
from reprise_io.images import Rgb, no_wider_than, resized

if TYPE_CHECKING:
    from visual_attention.survey import Survey

THUMBNAIL, OVERVIEW = 200, 800
PICK, PLACE = (255, 255, 255), (255, 220, 0)


def write_contact_sheet(path: Path, result: dict[str, Any], seen: "Survey | None", set_aside: list[SetAside]) -> None:
    moves = zip(seen.shown.moves, seen.gaze.fixations, strict=True) if seen else ()
    write_page(
        path,
        "contact_sheet.html",
        result=result,
        coverage=seen and inline_image(_coverage(seen), "JPEG"),
        moves=((move.start, _strip((move.before, move.after), (seen, at))) for move, at in moves if seen),
        set_aside=[(aside, _strip((aside.before, aside.after))) for aside in set_aside],
    )


def _strip(frames: tuple[Frame | None, Frame | None], gaze: tuple["Survey", np.ndarray] | None = None) -> str:
    """Before, with the pick, and after, with the place."""
    pictures = [no_wider_than(frame.pixels(), THUMBNAIL).copy() for frame in frames if frame]
    if gaze:
        for picture, at, colour in zip(pictures, gaze[1], (PICK, PLACE), strict=True):
            _ring(picture, gaze[0], at, 0.8, colour)
    return inline_image(np.hstack(pictures), "JPEG") if len({picture.shape for picture in pictures}) == 1 else ""


def _coverage(seen: "Survey") -> Rgb:
    picture = resized(seen.empty, OVERVIEW, round(OVERVIEW * seen.size[1] / seen.size[0]))
    for fixations in seen.gaze.fixations:
        for at, colour in zip(fixations, (PICK, PLACE), strict=True):
            _ring(picture, seen, at, 0.05, colour)
    return picture


def _ring(picture: Rgb, seen: "Survey", at: np.ndarray, objects: float, colour: tuple[int, int, int]) -> None:
    scale = picture.shape[1] / seen.size[0]
    centre = np.round((at + 0.5) * scale - 0.5).astype(int).tolist()
    cv2.circle(picture, centre, max(1, round(objects * seen.gaze.size * scale)), colour, 1, cv2.LINE_AA)
