"""Scenes for the prior to learn from: the real ones, and the ones that vision imagines.

The search asks the prior about imagined scenes, so the prior has to know what those look like.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass, fields
from itertools import count, islice

import cv2
import numpy as np
import torch

from reprise_io.images import Rgb
from vwm_planner.learning.lessons import Lessons
from vwm_planner.model import PlannerModel

MOST_DREAMS = 4500
REAL_SHARE = 0.45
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
        """The chance of drawing each."""
        return torch.from_numpy(
            np.where(self.real, REAL_SHARE / self.real.sum(), (1 - REAL_SHARE) / (~self.real).sum())
        )

    def take(self, index: np.ndarray) -> "Scenes":
        return Scenes(*(getattr(self, field.name)[index] for field in fields(self)))


def shrunk(sharp: Rgb) -> Rgb:
    return np.asarray(cv2.resize(sharp, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)


Row = tuple[Rgb, int, np.ndarray, list, list]
"""An image, the frame that it stands for, its things, and some picks and places that would do in it."""


@torch.no_grad()
def gather_scenes(model: PlannerModel, lessons: Lessons) -> Scenes:
    story = _Story(model, lessons)
    known = _known(model, lessons, story.leaving)
    rows = [story.row(shrunk(lessons.frames[frame]), frame) for frame in known]
    real = len(rows)
    rows += [*story.daydreams(), *story.unstackings()]
    images, frames, things, picks, places = zip(*rows, strict=True)
    masks = np.array([known[frame] for frame in frames])
    return Scenes(
        np.array(images), masks, _padded(things), _padded(picks), _padded(places), np.arange(len(rows)) < real
    )


class _Story:
    """What happened in the moves that are taught. Each can be played backwards, too."""

    def __init__(self, model: PlannerModel, lessons: Lessons) -> None:
        self.vision, self.retina, self.lessons = model.vision, model.retina, lessons
        self.leaving = {int(move["frame"]): move for move in lessons.moves if not move["held_out"]}
        sights = lessons.sights
        self.sights = np.split(sights, np.searchsorted(sights["frame"], np.arange(1, len(lessons.frames))))

    def row(self, image: Rgb, frame: int) -> Row:
        nearby = [(self.leaving[frame - back], back) for back in (0, 1) if frame - back in self.leaving]
        picks, places = ([move["at"][end ^ back] for move, back in nearby] for end in (0, 1))
        return image, frame, self.sights[frame]["at"], picks, places

    def daydreams(self) -> Iterator[Row]:
        """The demonstrated moves, as vision imagines them."""
        dream = torch.empty(0)
        for step, (frame, move) in enumerate(islice(self.leaving.items(), MOST_DREAMS)):
            if step % DAYDREAM == 0 or frame - 1 not in self.leaving:
                dream = self._scene(frame)
            pick, place = torch.from_numpy(move["at"].copy()).split(1)
            dream, carried = self.vision.lift(dream, pick)
            left = self.sights[frame][self.sights[frame]["object"] != move["object"]]
            yield self.retina.picture(dream[0]), frame, left["at"], [], list(move["at"])
            dream = self.vision.put(dream, place, carried)
            yield self.row(self.retina.picture(dream[0]), frame + 1)

    def unstackings(self) -> Iterator[Row]:
        """Scenes taken partly apart, in an order that is known to work: the last to arrive leaves first."""
        stays, first = np.unique(self.lessons.sights["stay"], return_index=True)
        since = dict(zip(stays, self.lessons.sights["frame"][first], strict=True))
        for frame in islice(reversed(self.leaving), MOST_DREAMS):
            # Things that were there from the start leave in the order that they really did, which is their stay's.
            things = np.array(sorted(self.sights[frame], key=lambda sight: (-since[sight["stay"]], sight["stay"])))[
                "at"
            ]
            if len(things) > 1:
                dream, gone = self._scene(frame), int(torch.randint(1, len(things), ()))
                for at in things[:gone]:
                    dream, _ = self.vision.lift(dream, torch.tensor(at[None]))
                yield self.retina.picture(dream[0]), frame, things[gone:], [things[gone]], [things[gone - 1]]

    def _scene(self, frame: int) -> torch.Tensor:
        return self.retina.signal(shrunk(self.lessons.frames[frame])[None])


def _known(model: PlannerModel, lessons: Lessons, moved: Container[int]) -> dict[int, np.ndarray]:
    """For each frame, where its labels are complete: wherever the table was bare at some time in its episode.

    An object that the hand never touched has no label, and must not be taught as bare table.
    """
    empty = shrunk(model.retina.empty_table)
    masks: dict[int, np.ndarray] = {}
    for first in range(len(lessons.frames)):
        if first in moved and first - 1 not in moved:
            episode = range(first, 1 + next(frame for frame in count(first) if frame not in moved))
            covered = np.all([cv2.absdiff(shrunk(lessons.frames[frame]), empty).max(2) > 12 for frame in episode], 0)
            solid = cv2.morphologyEx(covered.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
            masks |= dict.fromkeys(episode, cv2.dilate(solid, np.ones((3, 3), np.uint8)) == 0)
    return masks


def _padded(lists: tuple) -> np.ndarray:
    points = np.full((len(lists), max(map(len, lists)), 2), np.nan, np.float32)
    for row, found in zip(points, lists, strict=True):
        row[: len(found)] = np.reshape(found, (-1, 2))
    return points
