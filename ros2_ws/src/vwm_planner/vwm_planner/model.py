"""The default planner's model, which imagines one move at a time: its networks, and its card."""

from pathlib import Path
from typing import Annotated, Literal

import torch
from pydantic import Field

from reprise_io.errors import BadInput
from reprise_io.images import Rgb
from reprise_io.settings import Settings
from reprise_io.trajectory import Trajectory
from vwm_planner.cell import CellCard, CellModel
from vwm_planner.networks.company import Company
from vwm_planner.networks.hand import Hand
from vwm_planner.networks.likeness import Likeness
from vwm_planner.networks.motor import Motor
from vwm_planner.networks.prior import Heat, Prior
from vwm_planner.networks.vision import Vision
from vwm_planner.retina import to_scene

SHIPPED = Path(__file__).parent / "models" / "planner.safetensors"


class TrainingSettings(Settings):
    effort: Annotated[float, Field(gt=0, le=100)] = 1
    """Scales the number of training steps."""
    memories: Literal[0, 1, 2] = 2
    prior: bool = True
    """Without it no pick or place is surprising. This and `memories` are for ablations."""
    held_out: Annotated[float, Field(gt=0, le=0.5)] = 0.08
    """The share of the recordings, at their end, that is kept from training, to measure on."""


class Bounds(Settings):
    """Thresholds measured on held-out episodes."""

    usual_place: float
    """The surprise, in nats, that nearly all demonstrated places stay under."""
    company_doubt: float
    """The median error of a pose that is judged from a neighbour's, in strides."""


class Card(CellCard):
    settings: TrainingSettings
    bounds: Bounds | None = None


class PlannerModel(CellModel[Card]):
    def __init__(self, card: Card, background: Rgb) -> None:
        super().__init__(card, background)
        cell = card.cell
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
        """The motor LSTM's move between two poses."""
        return self.card.cell.move_along(self.motor(grasp[None], release[None])[0].double().numpy())

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "PlannerModel":
        return cls.read(path, Card)
