"""What both planners are built from: LSTM cells, the write to a memory, and the softmax code of an angle."""

import torch
from torch import Tensor, nn

from visual_attention.fovea import Window

State = tuple[Tensor, Tensor]
"""Hidden, and cell."""


class Cell(nn.Module):
    def __init__(self, gates: nn.Module, norm: nn.Module | None) -> None:
        super().__init__()
        self.gates, self.norm = gates, norm or nn.Identity()

    def forward(self, inputs: Tensor, state: State) -> State:
        hidden, cell = state
        write, keep, show, candidate = self.norm(self.gates(torch.cat([inputs, hidden], 1))).chunk(4, 1)
        cell = (keep + 1).sigmoid() * cell + write.sigmoid() * candidate.tanh()
        return show.sigmoid() * cell.tanh(), cell


class Lstm(Cell):
    def __init__(self, inputs: int, units: int) -> None:
        super().__init__(nn.Linear(inputs + units, 4 * units), nn.LayerNorm(4 * units))


class ConvLstm(Cell):
    def __init__(self, inputs: int, channels: int, kernel: int = 3, normed: bool = False) -> None:
        gates = nn.Conv2d(inputs + channels, 4 * channels, kernel, padding=kernel // 2)
        super().__init__(gates, nn.GroupNorm(4, 4 * channels) if normed else None)


def written(memory: Tensor, back: Window, mask: Tensor, pixels: Tensor) -> Tensor:
    """Eq. 17: an image, once attended `pixels` have been put `back` into it through an attended mask."""
    cover, paint = back.read(torch.cat([mask, mask * pixels], 1)).split([1, 3], 1)
    return (1 - cover) * memory + paint


def softmax_code(values: Tensor, centres: Tensor, width: Tensor | float) -> Tensor:
    """Each value as a bump of activity, on a last axis of `centres`."""
    return (-(((values[..., None] - centres) / width) ** 2)).softmax(-1)
