"""Scenes for the prior to learn from: the real ones, and the ones that vision imagines.

The search asks the prior about imagined scenes, so the prior has to know what those look like.
"""

from collections.abc import Container
from dataclasses import dataclass, fields
from itertools import count

import cv2
import numpy as np
import torch

from reprise_io.images import Rgb
from vwm_planner.learning.lessons import Lessons
from vwm_planner.model import PlannerModel

DAYDREAM = 3
"""How many moves are imagined in a row before a real frame is taken up again."""


@dataclass(frozen=True)
class Scenes:
    """Points are (scenes, most, 2), padded with NaN."""

    images: np.ndarray
    known: np.ndarray
    """(scenes, height, width): where `things` is complete."""
    things: np.ndarray
    picks: np.ndarray
    places: np.ndarray
    real: np.ndarray

    @property
    def weights(self) -> torch.Tensor:
        """Half of a batch is real, although two in three scenes are imagined."""
        return torch.from_numpy(1.0 + self.real)

    def take(self, index: np.ndarray) -> "Scenes":
        return Scenes(*(getattr(self, field.name)[index] for field in fields(self)))


def shrunk(sharp: Rgb) -> Rgb:
    return np.asarray(cv2.resize(sharp, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)


@torch.no_grad()
def gather_scenes(model: PlannerModel, lessons: Lessons, held_out: bool) -> Scenes:
    """Every move can be played backwards: where it placed can be picked next, and where it picked is a place."""
    moves, sights = lessons.moves[lessons.moves["held_out"] == held_out], lessons.sights
    leaving = {int(move["frame"]): move for move in moves}
    starts = np.searchsorted(sights["frame"], np.arange(len(lessons.frames) + 1))
    rows: list[tuple[Rgb, np.ndarray, np.ndarray, list, list, bool]] = []
    known = _known(model, lessons, leaving)

    def add(image: Rgb, frame: int, real: bool, lifted: int = -1) -> None:
        nearby = [(leaving[frame - back], back) for back in (0, 1) if frame - back in leaving]
        seen = sights[starts[frame] : starts[frame + 1]]
        picks = [move["at"][back] for move, back in nearby if move["object"] != lifted]
        places = (
            list(leaving[frame]["at"]) if lifted >= 0 else [move["at"][1 - back] for move, back in nearby]
        )
        rows.append((image, known[frame], seen["at"][seen["object"] != lifted], picks, places, real))

    for frame in known:
        add(shrunk(lessons.frames[frame]), frame, real=True)
    dream = torch.empty(0)
    for step, (frame, move) in enumerate(leaving.items()):
        if step % DAYDREAM == 0 or frame - 1 not in leaving:
            dream = model.retina.signal(shrunk(lessons.frames[frame])[None])
        pick, place = torch.from_numpy(move["at"].copy()).split(1)
        dream, carried = model.vision.lift(dream, pick)
        add(model.retina.picture(dream[0]), frame, real=False, lifted=move["object"])
        dream = model.vision.put(dream, place, carried)
        add(model.retina.picture(dream[0]), frame + 1, real=False)

    images, masks, things, picks, places, real = zip(*rows, strict=True)
    return Scenes(
        np.array(images), np.array(masks), _padded(things), _padded(picks), _padded(places), np.array(real)
    )


def _known(model: PlannerModel, lessons: Lessons, moved: Container[int]) -> dict[int, np.ndarray]:
    """For each frame, where its labels are complete: wherever the table was bare at some time in its episode.

    An object that the hand never touched has no label, and must not be taught as bare table.
    """
    empty, masks = shrunk(model.retina.empty_table), {}
    for first in range(len(lessons.frames)):
        if first in moved and first - 1 not in moved:
            episode = range(first, 1 + next(frame for frame in count(first) if frame not in moved))
            covered = np.all(
                [cv2.absdiff(shrunk(lessons.frames[frame]), empty).max(2) > 12 for frame in episode], 0
            )
            solid = cv2.morphologyEx(covered.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
            masks |= dict.fromkeys(episode, cv2.dilate(solid, np.ones((3, 3), np.uint8)) == 0)
    return masks


def _padded(lists: tuple) -> np.ndarray:
    points = np.full((len(lists), max(map(len, lists)), 2), np.nan, np.float32)
    for row, found in zip(points, lists, strict=True):
        row[: len(found)] = np.reshape(found, (-1, 2))
    return points
