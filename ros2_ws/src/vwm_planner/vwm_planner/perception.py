"""What the model makes of one photo: the scene for VWM-1, and the things that draw its attention."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from reprise_io.images import Rgb
from visual_attention.saliency import peaks
from vwm_planner.model import PlannerModel
from vwm_planner.networks import hand, likeness
from vwm_planner.networks.prior import Heat
from vwm_planner.retina import THING, to_scene, to_sharp

FAINTEST = 0.05
"""The least confidence at which something is looked at more closely."""
MOST_THINGS = 12


class Holds(NamedTuple):
    """How the hand would hold each of some things."""

    at: Tensor
    """(things, 2) fixations."""
    poses: Tensor
    """(things, joints)."""
    grips: Tensor
    """(things, bins): how well each wrist angle would suit."""
    doubt: Tensor
    """(things, 2): see `Sighting`."""

    def take(self, index: np.ndarray | list[int]) -> "Holds":
        return Holds(*(column[index] for column in self))


@dataclass(frozen=True)
class Percept:
    sharp: Tensor
    scene: Tensor
    heat: Heat
    things: Holds
    confidence: np.ndarray
    glimpses: Tensor
    looks: Tensor
    """(things, code)."""


def perceive(model: PlannerModel, crop: Rgb) -> Percept:
    sharp = model.retina.signal(crop[None])
    scene = to_scene(sharp)
    heat = model.prior(scene)
    centres, masses = peaks(heat.things[0].exp().numpy(), THING // 5, FAINTEST, MOST_THINGS)
    # A saccade to each thing, and a small corrective one.
    things = fixate(model, sharp, fixate(model, sharp, torch.from_numpy(centres)).at)
    # A faint peak on the flank of a strong one leads to the same thing.
    distinct = np.flatnonzero(~(torch.cdist(things.at, things.at) < THING / 4).tril(-1).any(1))
    things = things.take(distinct)
    glimpses = likeness.FOVEA.attend(sharp, to_sharp(things.at))
    return Percept(sharp, scene, heat, things, masses[distinct], glimpses, model.likeness(glimpses))


def fixate(
    model: PlannerModel, sharp: Tensor, at: Tensor, question: int = hand.GRASP, carried: Tensor | None = None
) -> Holds:
    """Ask the hand network about some fixations. Other questions than `GRASP` need a glimpse of the thing meant."""
    features = model.hand.look(hand.FOVEA.attend(sharp, to_sharp(at)), at)
    sighting = model.hand.read(features if carried is None else features + model.hand.know(carried), question)
    centre = at + sighting.correction
    poses = torch.column_stack([model.hand.angles(centre, sighting.depth), model.hand.wrist_angle(sighting.wrist)])
    return Holds(centre, poses, sighting.wrist.softmax(1), sighting.doubt)


def surprise(log_heat: Tensor, at: Tensor, radius: int) -> Tensor:
    """Nats of surprise at (n, 2) fixations, under one log heatmap: at falling within `radius` pixels of each."""
    near = at.round().long()[:, :, None] + torch.arange(-radius, radius + 1)
    rows, columns = near[:, 1].clamp(0, log_heat.shape[-2] - 1), near[:, 0].clamp(0, log_heat.shape[-1] - 1)
    return -log_heat[0, rows[:, :, None], columns[:, None]].logsumexp((1, 2))
