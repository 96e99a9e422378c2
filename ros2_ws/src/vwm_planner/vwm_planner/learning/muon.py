"""Muon: momentum whose step for each weight matrix is made orthogonal, so that rare directions learn as fast as common.

torch's own takes no convolutions, and always uses bfloat16, which is slow on a processor that lacks it.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

from visual_attention.precision import half_precision

MOMENTUM = 0.95
NARROWEST = 16
"""Matrices with fewer rows or columns are left to Adam, as are vectors."""


class Muon:
    def __init__(self, parameters: Iterable[Tensor], decay: float, orthogonal: bool) -> None:
        every = list(parameters)
        self.decay = decay
        self.moments = {
            p: torch.zeros_like(p)
            for p in every
            if orthogonal and p.dim() > 1 and min(len(p), p[0].numel()) >= NARROWEST
        }
        rest = [parameter for parameter in every if parameter not in self.moments]
        self.adam = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=decay, fused=True)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        for parameter, moment in self.moments.items():
            if parameter.grad is None:
                continue
            ahead = parameter.grad.lerp(moment.lerp_(parameter.grad, 1 - MOMENTUM), MOMENTUM).flatten(1)
            # At this scale a step is as large as Adam's, so one rate serves both.
            step = _orthogonal(ahead).view(parameter.shape)
            parameter.mul_(1 - rate * self.decay).sub_(step, alpha=rate * 0.2 * max(ahead.shape) ** 0.5)


@half_precision
def _orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz iterations, which bring every singular value near one."""
    tall = len(matrix) > matrix.shape[1]
    x = (matrix.T if tall else matrix) / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if tall else x
