"""Two other ways to search, on the same model. Each is told how many moves there are, which ours is not.

Both minimise the pixel error of the imagined outcome, over (moves, 2, 2) fixations.
"""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from vwm_planner.model import PlannerModel
from vwm_planner.perception import Percept
from vwm_planner.retina import THING


def paper_search(model: PlannerModel, now: Percept, goal: Percept, moves: int) -> Tensor:
    """Gradient descent on a Gaussian posterior over the intention: 50 iterations of 16 samples."""
    hull = torch.tensor(model.card.cell.hull)
    centre, spread = hull.mean(0), hull.std(0)
    mean, log_scale = (torch.zeros(moves, 2, 2, requires_grad=True) for _ in range(2))
    optimiser = torch.optim.Adam([mean, log_scale], 0.08)
    best = torch.inf, centre.expand(moves, 2, 2)
    for _ in range(50):
        chains = centre + spread * (mean + log_scale.exp() * torch.randn(16, moves, 2, 2))
        errors = _goal_errors(model, now, goal, chains)
        divergence = ((mean**2 + (2 * log_scale).exp()) / 2 - log_scale).sum()
        optimiser.zero_grad()
        (errors.mean() + 0.01 * divergence).backward()
        optimiser.step()
        best = min(best, (errors.min().item(), chains[errors.argmin()].detach()), key=lambda found: found[0])
    return best[1]


@torch.no_grad()
def cross_entropy_method(model: PlannerModel, now: Percept, goal: Percept, moves: int) -> Tensor:
    """10 iterations of 100 samples and 10 elites, starting from the things in the two photos."""
    picks, places = (at[torch.randint(len(at), (100, moves))] for at in (now.things.at, goal.things.at))
    chains = torch.stack([picks, places], 2)
    for _ in range(10):
        elites = chains[_goal_errors(model, now, goal, chains).argsort()[:10]]
        chains = elites.mean(0) + elites.std(0).clamp(min=THING / 50) * torch.randn_like(chains)
        chains[0] = elites[0]
    return elites[0]


def _goal_errors(model: PlannerModel, now: Percept, goal: Percept, chains: Tensor) -> Tensor:
    scenes = now.scene.expand(len(chains), -1, -1, -1)
    for move in chains.unbind(1):
        lifted, carried = model.vision.lift(scenes, move[:, 0])
        scenes = model.vision.put(lifted, move[:, 1], carried)
    return avg_pool2d(scenes - goal.scene, 2).square().sum((1, 2, 3))
