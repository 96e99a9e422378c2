"""A goal photo, as the planner understands it."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from vwm_planner.model import PlannerModel
from vwm_planner.perception import Percept, surprise
from vwm_planner.retina import THING

UNPICKABLE = 4.5
"""Nats of surprise beyond which no demonstration would pick there."""
SURE = 0.5
"""The confidence from which a thing must be accounted for."""
UNLIKE = -6.0
"""The log odds below which two things are not taken for the same."""
TURNED = 0.05
"""How little two grips must overlap for a thing to count as turned."""


class Unreachable(Exception):
    """The goal cannot be reached from here. The message says why."""


@dataclass(frozen=True)
class Match:
    """Pairs the things on the table with those in the goal. Each array has one entry a pair."""

    here: np.ndarray
    there: np.ndarray
    in_place: np.ndarray


def match(model: PlannerModel, now: Percept, goal: Percept) -> Match:
    """Say which thing is which. Among things that look alike, one that is already in place keeps its place."""
    near = torch.cdist(now.at, goal.at) < model.bounds.tolerance
    # One pixel can be a stack's top or the table behind it; the arm's pose tells them apart.
    level = torch.cdist(now.poses[:, :-1], goal.poses[:, :-1]) < model.card.cell.stride
    in_place = (near & level).numpy()

    sure = np.add.outer(now.confidence.clip(max=1), goal.confidence.clip(max=1))
    odds = model.likeness.odds(now.looks, goal.looks).numpy()
    worth = np.where(
        (odds + 3 * in_place > UNLIKE) & (sure > SURE), odds - UNLIKE + 3 * in_place + 20 * sure, 0
    )
    here, there = linear_sum_assignment(worth, maximize=True)
    here, there = here[worth[here, there] > 0], there[worth[here, there] > 0]

    if (np.delete(goal.confidence, there) > SURE).any():
        raise Unreachable("the goal shows something that is not on the table")
    if (np.delete(now.confidence, here) > SURE).any():
        raise Unreachable("the table holds something that the goal does not show")
    return Match(here, there, in_place[here, there])


def unstack(model: PlannerModel, goal: Percept, at: Tensor) -> list[set[int]]:
    """Take the goal apart in imagination, and return what each of the things at `at` had to be lifted from.

    Moves can be played backwards. So a thing that only becomes pickable once another is lifted must be
    in place before that other one is put down.
    """
    needs: list[set[int]] = [set() for _ in at]
    scene, heat, left = goal.scene, goal.heat, set(range(len(at)))
    free: set[int] = set()
    lifted = None
    while left:
        surprises = surprise(heat.pick, at, THING // 5).tolist()
        top = min(left, key=surprises.__getitem__)
        uncovered = {thing for thing in left if surprises[thing] < UNPICKABLE or thing == top} - free
        if lifted is not None:
            needs[lifted] = uncovered
        free |= uncovered
        left.remove(lifted := top)
        if left - free:
            scene, _ = model.vision.lift(scene, at[[top]])
            heat = model.prior(scene)
    return needs
