"""Foveated attention: look at a fixation, and write back to it.

Images are (batch, channels, height, width). Fixations are (batch, 2): x and y, in pixels.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor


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
        """(batch, samples, extent) tent filters, as wide as the gaps so that the periphery does not alias."""
        offset, width = self.taps
        distance = (centre[:, None, None] + offset[:, None] - torch.arange(extent)).abs()
        return (1 - distance / width[:, None]).clamp(min=0) / width[:, None]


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
        # Two matrix products rather than grid_sample: the window is axis-aligned, so it separates.
        rows, columns = (
            tents / tents.sum(-1, keepdim=True).clamp(min=0.9) for tents in self._filters(at, images.shape[-2:])
        )
        return rows @ images @ columns.mT

    def unattend(self, glimpses: Tensor, at: Tensor, shape: torch.Size) -> Tensor:
        """Put glimpses back at `at`, in images of zeros. It inverts `attend` where the pitch is one."""
        rows, columns = self._filters(at, shape)
        return rows.mT @ glimpses @ columns

    def _filters(self, at: Tensor, shape: torch.Size) -> tuple[Tensor, Tensor]:
        return self.rows.weights(at[:, 1], shape[-2])[:, None], self.columns.weights(at[:, 0], shape[-1])[:, None]
