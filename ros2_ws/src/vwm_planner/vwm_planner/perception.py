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
GLANCES = THING / 8 * torch.tensor([[0.0, 0], [0, 1], [0, -1]])
"""Where to look to recognise a thing. Of one that is nearly covered, only a glance a little off may catch any."""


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

    def each(self) -> list["Holds"]:
        return [self.take([thing]) for thing in range(len(self.at))]


def joined(some: list[Holds]) -> Holds:
    return Holds(*map(torch.cat, zip(*some, strict=True)))


@dataclass(frozen=True)
class Percept:
    sharp: Tensor
    scene: Tensor
    heat: Heat
    things: Holds
    confidence: np.ndarray
    glimpses: Tensor
    looks: Tensor
    """(glances, things, code)."""


def perceive(model: PlannerModel, crop: Rgb, glare: float = 1) -> Percept:
    sharp = model.retina.signal(crop[None])
    scene = to_scene(sharp)
    heat = model.heat(scene)
    centres, masses = peaks(heat.things[0].exp().numpy(), THING // 5, FAINTEST, MOST_THINGS)
    # A saccade to each thing, and a small corrective one.
    things = fixate(model, sharp, fixate(model, sharp, torch.from_numpy(centres)).at)
    # A faint peak on the flank of a strong one leads to the same thing.
    distinct = np.flatnonzero(~(torch.cdist(things.at, things.at) < THING / 4).tril(-1).any(1))
    things = things.take(distinct)
    glimpses = likeness.FOVEA.attend(sharp, to_sharp((GLANCES[:, None] + things.at).flatten(0, 1)))
    looks = model.likeness(glimpses).unflatten(0, (len(GLANCES), len(distinct)))
    if glare > 1:  # The sun that a mask took off the table may still lie on a thing.
        looks = torch.cat([looks, *(likeness.dimmed(looks, glare**share) for share in (0.5, 1))])
    return Percept(sharp, scene, heat, things, masses[distinct], glimpses[: len(distinct)], looks)


def fixate(
    model: PlannerModel, sharp: Tensor, at: Tensor, question: int = hand.GRASP, carried: Tensor | None = None
) -> Holds:
    """Ask the hand network about some fixations. Other questions than `GRASP` need a glimpse of the thing meant."""
    # It looks twice, once in a mirror: the two answers err differently, and their gap adds to its doubt.
    network, side = model.hand, torch.tensor([1.0, -1.0]).repeat_interleave(len(at))
    features = network.look(hand.FOVEA.attend(sharp, to_sharp(at)).repeat(2, 1, 1, 1), at.repeat(2, 1), side)
    if carried is not None:
        features += network.know(carried).repeat(2, 1)
    answers = network.read(features, question, at.repeat(2, 1), side)
    correction, depth, wrist, doubt = (both.unflatten(0, (2, len(at))) for both in answers)
    centre, wrist = at + correction.mean(0), wrist.log_softmax(2).mean(0)
    angles = torch.stack([network.angles(centre, code) for code in depth])
    gaps = correction.diff(dim=0).norm(dim=2) / THING, angles.diff(dim=0).norm(dim=2) / model.card.cell.stride
    poses = torch.column_stack([angles.mean(0), network.wrist_angle(wrist)])
    return Holds(centre, poses, wrist.softmax(1), doubt.mean(0) + torch.cat(gaps).T / 2)


def surprise(log_heat: Tensor, at: Tensor, radius: int) -> Tensor:
    """Nats of surprise at (n, 2) fixations, under one log heatmap: at falling within `radius` pixels of each."""
    near = at.round().long()[:, :, None] + torch.arange(-radius, radius + 1)
    rows, columns = near[:, 1].clamp(0, log_heat.shape[-2] - 1), near[:, 0].clamp(0, log_heat.shape[-1] - 1)
    return -log_heat[0, rows[:, :, None], columns[:, None]].logsumexp((1, 2))
