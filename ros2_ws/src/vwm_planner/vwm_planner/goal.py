"""A goal photo, as the planner understands it."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from visual_attention.saliency import changes
from vwm_planner.model import PlannerModel
from vwm_planner.perception import Holds, Percept, surprise
from vwm_planner.plans import Unreachable
from vwm_planner.retina import THING, to_sharp

UNPICKABLE = 4.5
"""Nats of surprise beyond which no demonstration would pick there."""
FREE = 2.5
"""Nats of surprise under which a thing is plainly there for the picking."""
OVERLAP = 0.85 * THING
"""How near two fixations are when their things overlap in the image."""
DOUBTS = 2.5
"""By how many times the expected error two sightings of one place may differ."""
SURE = 0.5
"""The confidence from which a thing must be accounted for."""
UNLIKE = -15.0
"""The log odds below which two things are not taken for the same."""
TURN, TURNED = np.radians(17), 0.15
"""A thing counts as turned if the chance that two grips are within `TURN` is less than `TURNED`."""


@dataclass(frozen=True)
class Match:
    """Pairs the things on the table with those in the goal. Each field has one entry a pair."""

    names: np.ndarray
    """Indices into the goal's things, which stay the same from look to look."""
    here: Holds
    there: Holds
    glimpses: Tensor
    """Of the things on the table."""
    covered_here: np.ndarray
    covered_there: np.ndarray
    in_line: np.ndarray
    """It is where the goal shows it in the image."""
    aligned: np.ndarray
    in_place: np.ndarray
    """It is in line, turned as in the goal, and as far away."""


def match(model: PlannerModel, now: Percept, goal: Percept) -> Match:
    """Say which thing is which. Among things that look alike, one that is already in place keeps its place."""
    in_line, level, aligned = _agreement(model, now.things, goal.things)
    in_place = in_line & level & aligned
    sure = np.add.outer(now.confidence.clip(max=1), goal.confidence.clip(max=1))
    evidence = model.likeness.best_odds(now.looks, goal.looks).numpy() + 3 * in_place - UNLIKE
    worth = np.where((evidence > 0) & (sure > SURE), evidence + 20 * sure, 0)
    here, there = linear_sum_assignment(worth, maximize=True)
    here, there = here[worth[here, there] > 0], there[worth[here, there] > 0]

    if (np.delete(goal.confidence, there) > SURE).any():
        raise Unreachable("the goal shows something that is not on the table")
    if (np.delete(now.confidence, here) > SURE).any():
        raise Unreachable("the table holds something that the goal does not show")
    return Match(
        there,
        now.things.take(here),
        goal.things.take(there),
        now.glimpses[here],
        _covered(now)[here],
        _covered(goal)[there],
        *(verdicts[here, there] for verdicts in (in_line, aligned, in_place)),
    )


def require_nothing_else(model: PlannerModel, now: Percept, goal: Percept) -> None:
    """With every thing in place, the photos may still differ by something that the model takes for no thing."""
    centres, areas = changes(*(model.retina.picture(seen.sharp[0]) for seen in (now, goal)))
    for centre in centres[areas > THING**2]:
        if ((to_sharp(goal.things.at) - torch.from_numpy(centre)).norm(dim=1) > 2 * THING).all():
            raise Unreachable("the table differs from the goal by something unlike what the demonstrations moved")


def _covered(seen: Percept) -> np.ndarray:
    return (surprise(seen.heat.pick, seen.things.at, THING // 5) > UNPICKABLE).numpy()


def _agreement(model: PlannerModel, some: Holds, others: Holds) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which of some things agree with which others, for all that the model can tell: in image, distance and turn."""
    stride, bins = model.card.cell.stride, model.hand.bins
    aim, reach = (DOUBTS * (some.doubt[:, None] + others.doubt)).unbind(2)
    near = torch.cdist(some.at, others.at) / THING < aim.clamp(1 / 12, 1 / 4)
    # One pixel can be a stack's top or the table behind it; the arm's pose tells them apart.
    level = torch.cdist(some.poses[:, :-1], others.poses[:, :-1]) / stride < (aim + reach).clamp(0.3, 1.2)
    aligned = some.grips @ ((bins[:, None] - bins).abs() < TURN).float() @ others.grips.T > TURNED
    return near.numpy(), level.numpy(), aligned.numpy()


def unstack(model: PlannerModel, goal: Percept, at: Tensor) -> list[set[int]]:
    """Take the goal apart in imagination, and return what each of the things at `at` had to be lifted from.

    Moves can be played backwards. So a thing that lies partly behind a lifted one, or that only becomes
    pickable once that one is gone, must be in place before that one is put down.
    """
    needs: list[set[int]] = [set() for _ in at]
    scene, left = goal.scene, list(range(len(at)))
    surprises = surprise(goal.heat.pick, at, THING // 5)
    while len(left) > 1:
        left.remove(top := min(left, key=surprises.tolist().__getitem__))
        scene, _ = model.vision.lift(scene, at[[top]])
        before, surprises = surprises, surprise(model.heat(scene).pick, at, THING // 5)
        likeliest = min(UNPICKABLE, float(surprises[left].min())) + FREE
        needs[top] = {thing for thing in left if (at[thing] - at[top]).norm() < OVERLAP}
        needs[top] |= {
            thing
            for thing in left
            if before[thing] > FREE and surprises[thing] < min(likeliest, float(before[thing]) - 1)
        }
    return needs
