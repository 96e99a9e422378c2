"""The motor LSTM: the path that the demonstrations would take from one pose to another."""

import torch
from torch import Tensor, nn

WAYPOINTS = 24
PHASES = (1 - torch.cos(torch.linspace(0, torch.pi, WAYPOINTS))) / 2
"""Shares of a leg's length. They crowd at the ends, where the fingers pass close to things."""
LEGS = 3
"""Reach, carry and return."""


class Motor(nn.Module):
    def __init__(self, rest: Tensor) -> None:
        super().__init__()
        self.rest = rest
        self.intend = nn.Sequential(nn.Linear(2 * len(rest), 96), nn.SiLU(), nn.Linear(96, 64))
        self.clock = nn.Parameter(
            0.3 * torch.randn(LEGS, 1, 64) + 0.5 * torch.cos(PHASES[:, None] * torch.linspace(0, 12, 64))
        )
        self.lstm = nn.LSTM(64, 64, batch_first=True)
        self.bend = nn.Linear(64, len(rest))

    def forward(self, grasp: Tensor, release: Tensor) -> Tensor:
        """(batch, LEGS, WAYPOINTS, joints) paths from rest to `grasp`, to `release`, and back to rest."""
        rest = self.rest.expand_as(grasp)
        starts, ends = torch.stack([rest, grasp, release], 1), torch.stack([grasp, release, rest], 1)
        intention = self.intend(2 * torch.cat([starts - self.rest, ends - self.rest], 2))
        hidden = self.lstm((intention[:, :, None] + self.clock).flatten(0, 1))[0].unflatten(0, (-1, LEGS))
        # It bends a straight line, so each leg ends exactly where it should.
        phase = PHASES[:, None]
        return starts[:, :, None].lerp(ends[:, :, None], phase) + 4 * phase * (1 - phase) * self.bend(hidden)
