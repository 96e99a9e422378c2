"""The prior over intentions: where things are, and where the demonstrations would pick and place."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pixel_shuffle

WIDTH = 48
STRIDE = 4


class Heat(NamedTuple):
    """Log heatmaps, (batch, height, width) each."""

    things: Tensor
    """The expected number of object centres in each pixel, covered objects included."""
    pick: Tensor
    place: Tensor
    """Probabilities, which sum to one over the scene."""


def coordinates(shape: torch.Size) -> Tensor:
    """(1, 2, height, width) planes that tell a convolution where it is."""
    axes = torch.linspace(-1, 1, shape[-1]), torch.linspace(-1, 1, shape[-2])
    return torch.stack(torch.meshgrid(*axes, indexing="xy"))[None]


class Prior(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 16, 4, 2, 1), nn.ReLU(True), nn.Conv2d(16, WIDTH, 4, 2, 1))
        self.where = nn.Conv2d(2, WIDTH, 1, STRIDE)
        self.layers = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 3, padding=d, dilation=d) for d in (1, 2, 4, 2, 1))
        self.head = nn.Conv2d(WIDTH, len(Heat._fields) * STRIDE**2, 1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, scene: Tensor, where: Tensor | None = None) -> Heat:
        """`where` replaces the coordinate planes, for a scene that has been shifted or mirrored."""
        x = self.stem(4 * scene.contiguous(memory_format=torch.channels_last))
        x = x + self.where(coordinates(scene.shape) if where is None else where)
        for layer in self.layers:
            x = x + layer(x.relu())
        things, pick, place = (3 * pixel_shuffle(self.head(x.relu()).float(), STRIDE)).unbind(1)
        return Heat(things - 8, *(heat.flatten(1).log_softmax(1).view_as(heat) for heat in (pick, place)))
