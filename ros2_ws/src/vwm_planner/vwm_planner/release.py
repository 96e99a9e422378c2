"""How to let go of a thing so that it stands as in the goal. Each source of evidence counts as it is sure."""

import torch
from torch import Tensor

from vwm_planner.goal import Match
from vwm_planner.model import PlannerModel
from vwm_planner.networks import hand
from vwm_planner.networks.company import NEAR
from vwm_planner.perception import Holds, Percept, fixate
from vwm_planner.retina import THING


def from_goal(model: PlannerModel, goal: Percept, pairs: Match, thing: int) -> Holds:
    """Putting a thing in its place is grasping it in the goal photo, played backwards."""
    return fixate(model, goal.sharp, pairs.there.at[[thing]], hand.RECOGNISE, pairs.glimpses[[thing]])


def refined(model: PlannerModel, now: Percept, pairs: Match, thing: int, release: Holds) -> Holds:
    """The goal may hide much of a thing, while its place is in full view just before it is put there."""
    at, poses, stride = release.at.clone(), release.poses.clone(), model.card.cell.stride
    if (pairs.here.at[thing] - at).norm() > THING:
        direct = fixate(model, now.sharp, at, hand.RELEASE, pairs.glimpses[[thing]])
        if (direct.poses - poses)[0, :-1].norm() < 1.5 * stride:
            at.lerp_(direct.at, _share(direct.doubt[0, 0], release.doubt[0, 0]))
            poses[:, :-1].lerp_(direct.poses[:, :-1], _share(direct.doubt.sum(), release.doubt.sum()))

    gaps = (pairs.here.at - at).norm(dim=1).where(torch.from_numpy(pairs.in_place), torch.inf)
    gaps[thing] = torch.inf
    if gaps.min() < NEAR:
        neighbour = pairs.here.take([int(gaps.argmin())])
        beside = model.company(neighbour.poses[:, :-1], at - neighbour.at)
        # Further off, the two only overlap in the image.
        if (gap := (beside - poses[:, :-1]).norm() / stride) < 0.8:
            poses[:, :-1].lerp_(beside, _share(model.bounds.company_doubt, release.doubt.sum() + gap / 2))
    return release._replace(at=at, poses=poses)


def _share(doubt: Tensor | float, other_doubt: Tensor) -> Tensor:
    return 1 / (1 + (doubt / other_doubt) ** 2)
