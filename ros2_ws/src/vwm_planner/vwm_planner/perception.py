"""What the model makes of one photo: the scene for VWM-1, and the things that draw its attention."""

from dataclasses import dataclass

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


@dataclass(frozen=True)
class Percept:
    sharp: Tensor
    scene: Tensor
    heat: Heat
    at: Tensor
    """(things, 2) fixations."""
    confidence: np.ndarray
    poses: Tensor
    """(things, joints): how the hand would hold each."""
    grips: Tensor
    """(things, bins): how well each wrist angle would suit."""
    looks: Tensor
    """(things, code)."""


def perceive(model: PlannerModel, crop: Rgb) -> Percept:
    sharp = model.retina.signal(crop[None])
    scene = to_scene(sharp)
    heat = model.prior(scene)
    centres, masses = peaks(heat.things[0].exp().numpy(), THING // 5, FAINTEST, MOST_THINGS)

    at, kind = torch.from_numpy(centres), torch.full((len(centres),), hand.GRASP)
    for _ in range(2):  # A saccade to each thing, and a small corrective one.
        sighting = model.hand(hand.FOVEA.attend(sharp, to_sharp(at)), at, kind)
        at = at + sighting.correction
    # A faint peak on the flank of a strong one leads to the same thing.
    repeats = (torch.cdist(at, at) < THING / 4).tril(-1).any(1)
    poses = torch.column_stack(
        [model.hand.angles(at, sighting.depth), model.hand.wrist_angle(sighting.wrist)]
    )
    looks = model.likeness(likeness.FOVEA.attend(sharp, to_sharp(at)))
    keep = ~repeats
    return Percept(
        sharp,
        scene,
        heat,
        at[keep],
        masses[keep.numpy()],
        poses[keep],
        sighting.wrist[keep].softmax(1),
        looks[keep],
    )


def surprise(log_heat: Tensor, at: Tensor, radius: int) -> Tensor:
    """Nats of surprise at (n, 2) fixations, under one log heatmap: at falling within `radius` pixels of each."""
    near = at.round().long()[:, :, None] + torch.arange(-radius, radius + 1)
    rows, columns = near[:, 1].clamp(0, log_heat.shape[-2] - 1), near[:, 0].clamp(0, log_heat.shape[-1] - 1)
    return -log_heat[0, rows[:, :, None], columns[:, None]].logsumexp((1, 2))
