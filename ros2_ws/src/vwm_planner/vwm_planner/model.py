"""A trained planner model: its networks, what they were trained for, and its file."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field
from torch import nn

from reprise_io.errors import BadInput
from reprise_io.images import Rgb
from reprise_io.model_files import load_model, save_model
from reprise_io.settings import Settings
from reprise_io.trajectory import Trajectory, pick_and_place, timed
from vwm_planner.networks.company import Company
from vwm_planner.networks.hand import Hand
from vwm_planner.networks.likeness import Likeness
from vwm_planner.networks.motor import Motor
from vwm_planner.networks.prior import Heat, Prior
from vwm_planner.networks.vision import Vision
from vwm_planner.retina import Retina, to_scene, to_sharp

SHIPPED = Path(__file__).parent / "models" / "planner.safetensors"
CLUTTER, DRIFT = 0.2, 0.05
"""How much stranger than in training a photo may be: for planning from it, and for the view to count as unchanged."""


class TrainingSettings(Settings):
    effort: Annotated[float, Field(gt=0, le=100)] = 1
    """Scales the number of training steps."""
    memories: Literal[0, 1, 2] = 2
    prior: bool = True
    """Without it no pick or place is surprising. This and `memories` are for ablations."""
    held_out: Annotated[float, Field(gt=0, le=0.5)] = 0.08
    """The share of the recordings, at their end, that is kept from training, to measure on."""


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


class Bounds(Settings):
    """Thresholds measured on held-out episodes."""

    usual_place: float
    """The surprise, in nats, that nearly all demonstrated places stay under."""
    company_doubt: float
    """The median error of a pose that is judged from a neighbour's, in strides."""


class Card(Settings):
    cell: Cell
    settings: TrainingSettings
    seed: int
    moves: int
    bounds: Bounds | None = None
    report: dict[str, float] = Field(default_factory=dict)
    curves: dict[str, tuple[float, ...]] = Field(default_factory=dict)


class PlannerModel(nn.Module):
    def __init__(self, card: Card, background: Rgb) -> None:
        super().__init__()
        self.card, cell = card, card.cell
        self.retina = Retina(background, cell.crop)
        empty = to_scene(self.retina.signal(self.retina.empty_table[None]))
        self.vision = Vision(empty, card.settings.memories)
        self.prior = Prior()
        self.hand = Hand((empty.shape[3], empty.shape[2]), torch.tensor(cell.lower), torch.tensor(cell.upper))
        self.company = Company(torch.tensor(cell.lower), torch.tensor(cell.upper))
        self.likeness = Likeness()
        self.motor = Motor(torch.tensor(cell.rest))

    @property
    def bounds(self) -> Bounds:
        if not self.card.bounds:
            raise BadInput("this planner model is not fully trained. Run `reprise train planner` to its end.")
        return self.card.bounds

    def heat(self, scene: torch.Tensor) -> Heat:
        heat = self.prior(scene)
        return heat if self.card.settings.prior else heat._replace(pick=0 * heat.pick, place=0 * heat.place)

    def trajectory(self, grasp: torch.Tensor, release: torch.Tensor) -> Trajectory:
        """The motor LSTM's move between two poses, at the pace of the demonstrations."""
        cell, paths = self.card.cell, self.motor(grasp[None], release[None])[0].double().numpy()
        legs = [timed(path, cell.speed, cell.acceleration) for path in paths]
        return Trajectory.from_ticks(cell.joints, pick_and_place(legs, cell.opened, cell.closed))

    def has_drifted(self, photo: Rgb) -> bool:
        """Whether the view is off, even if not so far that it would be refused."""
        return self.retina.steady(photo).strangeness > self.card.cell.strangeness - CLUTTER + DRIFT

    def in_photo(self, at: torch.Tensor) -> tuple[int, int]:
        """A fixation, in the pixels of the camera's frames."""
        scale = self.card.cell.image_size[0] / self.retina.background.shape[1]
        x, y = ((to_sharp(at) + torch.tensor(self.retina.crop[:2]) + 0.5) * scale).int().tolist()
        return x, y

    def save(self, path: Path) -> None:
        arrays = {name: tensor.numpy() for name, tensor in self.state_dict().items()}
        save_model(path, "planner", self.card, arrays | {"background": self.retina.background})

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "PlannerModel":
        card, arrays = load_model(path, "planner", Card)
        try:
            model = cls(card, arrays.pop("background").astype(np.uint8))
            model.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        except (KeyError, RuntimeError, ValueError):
            raise BadInput(f"{path} has weights that do not fit its card. Train the planner again.") from None
        return model.eval().requires_grad_(False)
