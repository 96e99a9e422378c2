"""What an object looks like, as a code that stays the same when it is moved, turned or covered."""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d

from visual_attention.fovea import Fovea

SIDE = 24
FOVEA = Fovea.square(SIDE, pitch=1.4)
FORM = 3


class Likeness(nn.Module):
    """Squared distances between its codes are in nats: `same` less the distance is the log odds of a match."""

    def __init__(self) -> None:
        super().__init__()
        self.see = nn.Sequential(
            nn.Conv2d(3, 24, 4, 2, 1), nn.SiLU(),
            nn.Conv2d(24, 32, 4, 2, 1), nn.SiLU(),
            nn.Conv2d(32, 32, 4, 2, 1), nn.SiLU(),
            nn.Flatten(), nn.Linear(32 * 9, 96), nn.SiLU(),
            nn.Linear(96, (SIDE // 2) ** 2 + 1 + FORM),
        )  # fmt: skip
        self.metric = nn.Parameter(torch.eye(3))
        self.same = nn.Parameter(torch.tensor(1.0))

    def forward(self, glimpse: Tensor) -> Tensor:
        # The network only chooses pixels and judges the light. Their colour bypasses it, so any hue works.
        focus, light, form = self.see(4 * glimpse).float().split([(SIDE // 2) ** 2, 1, FORM], 1)
        colour = (avg_pool2d(glimpse, 2).flatten(2) * (3 * focus).softmax(1)[:, None]).sum(2)
        return torch.cat([(10 * ((colour + 0.5) * light.exp())[:, None] * self.metric).sum(2), 3 * form], 1)

    def odds(self, one: Tensor, other: Tensor) -> Tensor:
        """The log odds that each of (n, code) shows the same object as each of (m, code)."""
        return 4 * self.same - (one[:, None] - other).square().sum(2)

    def best_odds(self, one: Tensor, other: Tensor) -> Tensor:
        """`odds` for (glances, n, code) and (glances, m, code), by the best pair of glances. The first counts most."""
        odds = self.odds(one.flatten(0, 1), other.flatten(0, 1)).view(*one.shape[:2], *other.shape[:2])
        return torch.maximum(odds[0, :, 0], odds.amax((0, 2)) - 5)


def dimmed(code: Tensor, times: float) -> Tensor:
    """The code of the same things in less light."""
    return torch.cat([code[..., :-FORM] / times, code[..., -FORM:]], -1)
