"""Variety that the recordings lack: other colours, light, focus and noise, and a wandering fixation."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from visual_attention.fovea import Fovea
from vwm_planner.networks.hand import mirrored

GREY = torch.full((3, 3), 1 / 3)
SPIN = torch.tensor([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / 3**0.5
_NOISE = torch.randn(1 << 21, generator=torch.Generator().manual_seed(0))  # Slicing is faster than drawing.


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return torch.empty(shape).uniform_(low, high)


def palettes(count: int) -> Tensor:
    """(count, 3, 3) colour maps: any turn of hue, mirrored or not, and a change of saturation. Grey stays."""
    angle, strength = uniform(0, 2 * torch.pi, count, 1, 1), uniform(0.6, 1.2, count, 1, 1)
    turned = GREY + strength * (angle.cos() * (torch.eye(3) - GREY) + angle.sin() * SPIN)
    return torch.where(torch.rand(count, 1, 1) < 0.5, turned, turned.flip(2))


def recoloured(images: Tensor, palette: Tensor) -> Tensor:
    return (palette @ images.flatten(2)).view_as(images)


def degraded(images: Tensor) -> Tensor:
    """As from a worse camera: slightly blurred, differently exposed, and noisier."""
    count = len(images)
    blurred, some = images.clone(), torch.randperm(count)[: count // 6]
    # Pooling is quick only across channels, so all planes pass as the channels of one image.
    planes = images[some].flatten(0, 1)[None].contiguous(memory_format=torch.channels_last)
    soft = avg_pool2d(planes, 3, 1, 1, count_include_pad=False).contiguous().view(-1, *images.shape[1:])
    blurred[some] = images[some].lerp(soft, uniform(0, 0.7, len(some), 1, 1, 1))
    gain = 1 + 0.03 * torch.randn(count, 1, 1, 1)
    start = int(torch.randint(len(_NOISE) - images.numel(), ()))
    noise = _NOISE[start : start + images.numel()].view(images.shape)
    return torch.addcmul((blurred + 0.5) * gain - 0.5, noise, 0.025 * torch.rand(count, 1, 1, 1) ** 2)


def sometimes_mirrored(images: Tensor) -> Tensor:
    return mirrored(images, torch.randn(len(images)))


def blinkered(glimpses: Tensor) -> Tensor:
    """Light each glimpse unevenly, and blank some of its outermost columns, by which a scene could be recognised."""
    count, _, height, width = glimpses.shape
    light = 1 + 0.06 * torch.randn(count, 3, 1, 1) * torch.linspace(-1, 1, height)[:, None]
    left, right = uniform(-width / 5, width / 5, 2, count, 1, 1, 1)
    columns = torch.arange(width)
    return ((glimpses + 0.5) * light - 0.5) * ((columns >= left) & (columns.flip(0) >= right))


def jitter(count: int, pixels: float) -> Tensor:
    """(count, 2) offsets, mostly small."""
    return pixels * torch.randn(count, 2).clamp(-2.5, 2.5) * torch.rand(count, 1)


def patches(
    frames: np.ndarray, which: np.ndarray, at: Tensor, fovea: Fovea, fill: np.ndarray
) -> tuple[np.ndarray, Tensor]:
    """Cut out what a fovea at `at` can see of each frame, which is far cheaper than attending to it whole.

    Returns the patches, with `fill` beyond the frames' edges, and the fixations within them.
    """
    left, right, top, bottom = fovea.reach
    corners = at.floor().long() - torch.tensor([left, top])
    height, width = top + bottom + 2, left + right + 2
    cut = np.empty((len(which), height, width, 3), np.uint8)
    for patch, frame, (x, y) in zip(cut, which, corners.tolist(), strict=True):
        inside = frames[frame, max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
        if inside.shape != patch.shape:
            patch[:] = np.tile(fill, (width, 1))
        patch[max(-y, 0) :, max(-x, 0) :][: inside.shape[0], : inside.shape[1]] = inside
    return cut, at - corners
