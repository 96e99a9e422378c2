"""What every planner model has: the facts of the cell that it was trained in, a retina for its view, and a file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Generic, Self, TypeVar

import numpy as np
import torch
from pydantic import Field
from torch import nn

from reprise_io.errors import BadInput
from reprise_io.images import Mask, Rgb, require_rgb
from reprise_io.model_files import load_model, save_model
from reprise_io.settings import Settings
from reprise_io.timing import pick_and_place, timed
from reprise_io.trajectory import Trajectory
from visual_attention.saliency import changes
from vwm_planner.plans import Unreachable
from vwm_planner.retina import THING, Retina, Steadied, to_sharp

CLUTTER, DRIFT = 0.2, 0.05
"""How much stranger than in training a photo may be: for planning from it, and for the view to count as unchanged."""
ALIKE = 0.25 * (2 * THING) ** 2
"""The area by which two crops of one layout may differ: a quarter of an object's."""


def alike(one: Rgb, other: Rgb) -> bool:
    """Whether two of the retina's crops show the same layout."""
    return bool(changes(one, other)[1].sum() < ALIKE)


class Cell(Settings):
    """What the bags showed of the arm and the view. Angles are in rad, and leave out the gripper."""

    joints: tuple[str, ...]
    """With the gripper, last."""
    image_size: tuple[int, int]
    crop: tuple[int, int, int, int]
    rest: tuple[float, ...]
    opened: float
    closed: float
    speed: float
    acceleration: float
    lower: tuple[float, ...]
    upper: tuple[float, ...]
    """The range of the demonstrated grasps and releases."""
    hull: tuple[tuple[float, float], ...]
    """The outline of the demonstrated fixations."""
    stride: float
    """The least that the joints turn to move the hand by the size of an object."""
    strangeness: float
    """The most that a photo of this cell can differ from the empty view."""

    def move_along(self, paths: Iterable[np.ndarray]) -> Trajectory:
        """Reach, carry and return, at the pace of the demonstrations."""
        legs = [timed(path, self.speed, self.acceleration) for path in paths]
        return Trajectory.from_ticks(self.joints, pick_and_place(legs, self.opened, self.closed))


class CellCard(Settings):
    cell: Cell
    seed: int
    moves: int
    report: dict[str, float] = Field(default_factory=dict)
    curves: dict[str, tuple[float, ...]] = Field(default_factory=dict)


C = TypeVar("C", bound=CellCard)


class CellModel(nn.Module, Generic[C]):
    def __init__(self, card: C, background: Rgb) -> None:
        super().__init__()
        self.card, self.retina = card, Retina(background, card.cell.crop)

    def see(self, photo: Rgb, mask: Mask | None, what: str) -> Steadied:
        """Raises `Unreachable` for a photo of another view. `what` names the photo."""
        require_rgb(photo, what)
        if mask is not None and (mask.dtype != np.uint8 or mask.shape != photo.shape[:2]):
            raise BadInput(
                f"the mask of {what} is {mask.dtype} of shape {mask.shape}. Give bytes of {photo.shape[:2]}."
            )
        try:
            view = self.retina.steady(photo, mask)
        except BadInput as error:
            raise Unreachable(f"{what} cannot be used: {error}") from None
        if view.strangeness > self.card.cell.strangeness:
            raise Unreachable(f"{what} does not show the view that the model was trained on")
        return view

    def has_drifted(self, photo: Rgb) -> bool:
        """Whether the view is off, even if not so far that it would be refused."""
        return self.retina.steady(photo).strangeness > self.card.cell.strangeness - CLUTTER + DRIFT

    def in_photo(self, at: torch.Tensor) -> tuple[int, int]:
        """A fixation, in the pixels of the camera's frames."""
        scale = self.card.cell.image_size[0] / self.retina.background.shape[1]
        x, y = ((to_sharp(at) + torch.tensor(self.retina.crop[:2]) + 0.5) * scale).int().tolist()
        return x, y

    def save(self, path: Path) -> None:
        arrays = {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}
        save_model(path, "planner", self.card, arrays | {"background": self.retina.background})

    @classmethod
    def read(cls, path: Path, shape: type[C]) -> Self:
        card, arrays = load_model(path, "planner", shape)
        try:
            model = cls(card, arrays.pop("background").astype(np.uint8))
            model.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        except (KeyError, RuntimeError, ValueError):
            raise BadInput(f"{path} has weights that do not fit its card. Train the planner again.") from None
        return model.eval().requires_grad_(False)
