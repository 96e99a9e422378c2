"""Teaches a glimpse agent."""

from collections.abc import Callable

import torch
from torch import Tensor

from visual_attention.glimpses.agent import Agent, Films, Policy
from visual_attention.precision import half_precision

BATCH, RATE = 100, 8e-3
WARM_UP, POINTS = 0.05, 50


def fit(
    agent: Agent, films: Callable[[Tensor], Films], count: int, steps: int, policy: Policy = "error"
) -> list[float]:
    """`films` gives some of `count` films, by index. Returns the curve of the cross-entropy after the last glimpse."""
    optimiser = torch.optim.Adam(agent.parameters(), betas=(0.9, 0.99), fused=True)
    curve = torch.zeros(steps)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / (WARM_UP * steps), 1 - step / steps)
        with half_precision:
            viewing = agent(films(torch.randint(count, (BATCH,))), policy)
        optimiser.zero_grad()
        viewing.free_energy.backward()
        torch.nn.utils.clip_grad_norm_(agent.parameters(), 1)
        optimiser.step()
        curve[step] = viewing.cross_entropy[:, -1].detach().mean()
    return [float(part.mean()) for part in curve.chunk(POINTS)]
