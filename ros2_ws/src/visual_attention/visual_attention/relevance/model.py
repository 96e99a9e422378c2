"""A trained attention model: it turns a photo into a mask."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from reprise_io.errors import BadInput
from reprise_io.images import Crop, Mask, Rgb, expose_like, require_rgb, resized
from reprise_io.model_files import load_model, save_model
from reprise_io.settings import Settings
from visual_attention.relevance.surroundings import MEASURES, SIZE, Surroundings, at
from visual_attention.saliency import changed, changes

SHIPPED = Path(__file__).parents[1] / "models" / "attention.safetensors"
IGNORED, HEEDED = 0.38, 0.58
"""The worths between which the mask rises from nothing to full. A typical grasped thing's is 1."""
MOST_NOVEL = 0.4
"""If more of a photo than this is unlike the empty view, it is of another one."""
STIRRED = 0.1 * SIZE**2
"""The area of a change that is more than noise, in pixels."""
VOTERS = np.array([(x, y) for x in range(-12, 13, 2) for y in range(-12, 13, 2) if x * x + y * y <= (SIZE / 2) ** 2])
BATCH = 2000


class TrainingSettings(Settings):
    spots: Annotated[int, Field(ge=100, le=200_000)] = 100_000
    """That the percepts come from."""
    fewest: Annotated[int, Field(ge=4, le=1000)] = 6
    """A percept has more of them than this."""


class Card(Settings):
    settings: TrainingSettings
    seed: int
    moves: int
    workspace: Crop
    """The part of the empty view in which things were moved."""
    familiar: float
    """A spot that is less like its percept than this is of an unknown thing, and votes to be kept."""
    report: dict[str, float] = Field(default_factory=dict)
    curve: tuple[float, ...] = ()


@dataclass(frozen=True)
class Attention:
    card: Card
    empty: Rgb
    """The view with nothing on the table, at the scale of `Surroundings`."""
    percepts: np.ndarray
    """(percepts, MEASURES): the mean description of each."""
    worths: np.ndarray

    def mask(self, photo: Rgb) -> Mask:
        """Of the photo's size. A photo of another view is left whole."""
        return self.mask_of(self.picture(photo), photo.shape[1::-1])

    def mask_of(self, picture: Rgb, size: tuple[int, ...]) -> Mask:
        """`size` is the width and height of the picture's photo."""
        return np.asarray(cv2.resize(cv2.convertScaleAbs(1 - self.hidden(picture), alpha=255), size), np.uint8)

    def picture(self, photo: Rgb) -> Rgb:
        """The photo, at the size and exposure of the empty view."""
        require_rgb(photo, "the photo")
        return expose_like(resized(photo, *self.empty.shape[1::-1]), self.empty)

    def knows(self, picture: Rgb) -> bool:
        return bool(changed(self.empty, picture).mean() < MOST_NOVEL)

    def workspace(self, picture: Rgb) -> Rgb:
        left, top, width, height = self.card.workspace
        return picture[top : top + height, left : left + width]

    def stirs(self, before: Rgb, after: Rgb) -> bool:
        """Whether anything in the workspace differs between two pictures."""
        _, areas = changes(self.workspace(before), self.workspace(after))
        return bool(areas.sum() > STIRRED)

    def hidden(self, picture: Rgb) -> np.ndarray:
        """(height, width), from 0 to 1."""
        heeded = np.zeros(picture.shape[:2], np.float32)
        if not self.knows(picture):
            return heeded
        scene = Surroundings(picture, self.empty)
        pixels, worths = np.argwhere(scene.novel)[:, ::-1], np.zeros_like(heeded)
        spots = pixels[(pixels % 2 == 0).all(1)]
        likeness = scene.describe(spots) @ self.percepts.T
        known = likeness.max(1) > self.card.familiar
        worths[spots[:, 1], spots[:, 0]] = np.where(known, self.worths[likeness.argmax(1)], 1)
        # One spot is easily mistaken, so each pixel takes the vote of those that seem to be of the same thing.
        for some in np.split(pixels, range(BATCH, len(pixels), BATCH)):
            voters = some[:, None] // 2 * 2 + VOTERS
            worth = np.average(at(worths, voters), 1, scene.kinship(some, voters) + 1e-9)
            heeded[some[:, 1], some[:, 0]] = np.interp(worth, (IGNORED, HEEDED), (0, 1))
        # A hidden thing takes its outline with it, unless that belongs to something solid.
        hidden, square = scene.novel - heeded, np.ones((5, 5), np.uint8)
        return np.maximum(hidden, cv2.dilate(hidden, square) - cv2.morphologyEx(heeded, cv2.MORPH_OPEN, square))

    def save(self, path: Path) -> None:
        arrays: dict[str, np.ndarray] = {
            "empty": self.empty,
            "percepts": self.percepts.astype(np.float16),
            "worths": self.worths,
        }
        save_model(path, "attention", self.card, arrays)

    @classmethod
    def named(cls, name: str) -> "Attention":
        """A file, or `shipped`."""
        return cls.load(SHIPPED if name == "shipped" else Path(name))

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "Attention":
        card, arrays = load_model(path, "attention", Card)
        empty, percepts, worths = (arrays.get(name, np.empty(0)) for name in ("empty", "percepts", "worths"))
        if empty.shape[2:] != (3,) or percepts.shape != (*worths.shape, MEASURES):
            raise BadInput(f"{path} has arrays that do not fit each other. Train the attention again.")
        return cls(card, empty.astype(np.uint8), percepts.astype(np.float32), worths)
