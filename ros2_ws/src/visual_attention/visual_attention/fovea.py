"""Foveated attention: look at a fixation, and write back to it.

Images are (batch, channels, height, width). Fixations are (batch, 2): x and y, in pixels.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor


class Window(NamedTuple):
    """Where a glimpse samples an image: (batch, 1, samples, pixels) filters along each axis.

    Two matrix products rather than grid_sample: a window is axis-aligned, so it separates.
    """

    rows: Tensor
    columns: Tensor

    def read(self, images: Tensor) -> Tensor:
        return self.rows @ images @ self.columns.mT

    def normalised(self, least: float = 1e-6) -> "Window":
        """Each sample is then a mean; but one whose weights sum to under `least` fades to zero."""
        return Window(*(filters / filters.sum(-1, keepdim=True).clamp(min=least) for filters in self))

    def reversed(self) -> "Window":
        """From glimpses back to images."""
        return Window(self.rows.mT, self.columns.mT)


def tents(places: Tensor, widths: Tensor | float, extent: int) -> Tensor:
    """(batch, 1, samples, extent) filters at (batch, samples) places, with a height of one."""
    distance = (places[:, None] - torch.arange(extent, device=places.device)[:, None]).abs()
    return (1 - distance / widths).clamp(min=0).mT[:, None]


def warped(focus: Tensor, share: Tensor, zoom: Tensor, samples: int, extent: int) -> Window:
    """The whole of a square image, magnified round a focus: Eq. A.1 of Queißer et al., with a step function.

    `focus` is (batch, 2): x and y, in 0…1. A (batch, 1) `share` of the samples on each axis lie `zoom` times closer.
    """
    even, filters = (torch.arange(samples, device=focus.device) + 0.5) / samples, []
    outer = (1 - share / zoom) / (1 - share)
    for centre in focus.flip(1).split(1, 1):
        inner = even.clamp(centre * (1 - share), centre + share * (1 - centre))
        places = centre + (inner - centre) / zoom + (even - inner) * outer
        gaps = torch.where(inner == even, 1 / zoom, outer).detach() * extent / samples
        filters.append(tents(extent * places - 0.5, gaps.clamp(min=1)[:, None], extent))
    return Window(*filters)


def shifted(scale: Tensor, shift: Tensor, side: int) -> Window:
    """A square image, scaled and shifted along x and y by (batch, 2). A shift of one is half its side."""
    middle = (side - 1) / 2
    places = middle + scale[..., None] * (torch.arange(side, device=scale.device) - middle) + middle * shift[..., None]
    return Window(tents(places[:, 1], 1, side), tents(places[:, 0], 1, side))


@dataclass(frozen=True)
class Axis:
    """Where a fovea samples along one axis: `pitch` pixels apart at the fixation, and wider further out."""

    before: float
    after: float
    """How many samples lie on each side of the fixation."""
    pitch: float = 1
    growth: float = 0
    """How much each gap is wider than the last, in pixels."""

    @cached_property
    def taps(self) -> tuple[Tensor, Tensor]:
        """Each sample's offset from the fixation, and its width."""
        with torch.inference_mode(False):
            index = torch.arange(-self.before, self.after) + 0.5
            return index * (self.pitch + self.growth * index.abs() / 2), self.pitch + self.growth * index.abs()

    def weights(self, centre: Tensor, extent: int) -> Tensor:
        """Tent filters, as wide as the gaps so that the periphery does not alias."""
        offset, width = self.taps
        return tents(centre[:, None] + offset, width, extent) / width[:, None]


@dataclass(frozen=True)
class Fovea:
    rows: Axis
    columns: Axis

    @classmethod
    def square(cls, size: int, pitch: float = 1) -> "Fovea":
        return cls(*[Axis(size / 2, size / 2, pitch)] * 2)

    @property
    def reach(self) -> tuple[int, int, int, int]:
        """How many pixels it can see to the left, right, top and bottom of a fixation."""
        left, right, top, bottom = (
            int(abs(axis.taps[0][end]) + axis.taps[1][end]) + 1 for axis in (self.columns, self.rows) for end in (0, -1)
        )
        return left, right, top, bottom

    def attend(self, images: Tensor, at: Tensor) -> Tensor:
        """The glimpses at `at`. What lies outside an image reads as zero."""
        return self.window(at, images.shape).normalised(0.9).read(images)

    def window(self, at: Tensor, shape: torch.Size) -> Window:
        """Where the pitch is one, its reverse is its inverse."""
        return Window(self.rows.weights(at[:, 1], shape[-2]), self.columns.weights(at[:, 0], shape[-1]))
