"""How the hand holds a thing, judged from its neighbour in the image rather than from its own looks."""

import torch
from torch import Tensor, nn

from vwm_planner.retina import THING

NEAR = 1.4 * THING
"""How near two fixations are when their things are neighbours."""


class Company(nn.Module):
    """Depth is hard to see high up in a stack, but in the demonstrations most neighbours relate in one way."""

    def __init__(self, lower: Tensor, upper: Tensor) -> None:
        super().__init__()
        self.middle, joints = (lower + upper)[:-1] / 2, len(lower) - 1
        self.slopes = nn.Sequential(
            nn.Linear(joints + 2, 48), nn.SiLU(), nn.Linear(48, 48), nn.SiLU(), nn.Linear(48, 2 * joints)
        )

    def forward(self, neighbour: Tensor, offset: Tensor) -> Tensor:
        """The pose `offset` pixels from a neighbour that is held at `neighbour`. Both leave out the wrist."""
        slopes = self.slopes(torch.cat([3 * (neighbour - self.middle), offset / THING], 1)).unflatten(1, (-1, 2))
        return neighbour + torch.einsum("bjk,bk->bj", slopes, offset / THING) / 4
