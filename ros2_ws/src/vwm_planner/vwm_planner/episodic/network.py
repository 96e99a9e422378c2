"""Imagines an episode, through learned attention and two memories. Equation numbers are the paper's."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from visual_attention.fovea import shifted, warped
from vwm_planner.episodic.settings import EpisodeSettings
from vwm_planner.episodic.streams import Streams, deconvolution
from vwm_planner.networks.cells import softmax_code, written

CODE_UNITS, CODE_WIDTH = 10, 0.1
TRUTH = 0.1
"""The share of a known step that is mixed into what it feeds back to itself."""
MASK_BIASES = (-2.0, -1, 1, 0)
"""At first it mostly keeps and shows its memories."""


class Episodes(NamedTuple):
    """Each field is (batch, steps, ...)."""

    images: Tensor
    """(3, pixels, pixels), in -1…1."""
    joints: Tensor
    """With the gripper, each within 0…1."""
    filmed: Tensor
    """1 where a step has an image, and otherwise 0."""

    def take(self, index: Tensor) -> "Episodes":
        return Episodes(*(column[index] for column in self))

    def to(self, device: torch.device) -> "Episodes":
        return Episodes(*(column.to(device) for column in self))


class Imagined(NamedTuple):
    """Each field is (batch, steps, ...), for the steps after the first."""

    images: Tensor
    codes: Tensor
    """Logarithms of the joints' softmax codes."""
    joints: Tensor
    focus: Tensor
    extent: Tensor
    """Of attention: x and y, and the side of the focal area, in 0…1."""
    scene: Tensor
    carried: Tensor
    """VWM-1, and VWM-2."""
    drawn: Tensor
    """The mask by which the attended prediction is drawn afresh, rather than read from VWM-2."""


class Network(nn.Module):
    centres: Tensor

    def __init__(self, sizes: EpisodeSettings, joints: int) -> None:
        super().__init__()
        self.sizes, self.streams = sizes, Streams(sizes, joints * CODE_UNITS)
        self.register_buffer("centres", torch.linspace(0, 1, CODE_UNITS), persistent=False)
        self.paint = deconvolution(sizes.channels[0], 3 + len(MASK_BIASES))
        self.feel, self.look, self.carry = (
            nn.Sequential(
                nn.Linear(sizes.units[0], sizes.head),
                nn.LayerNorm(sizes.head),
                nn.ReLU(),
                nn.Linear(sizes.head, outputs),
            )
            for outputs in (joints * CODE_UNITS, 4, 4)
        )
        self.prior = nn.Parameter(torch.zeros(2, sizes.latents))
        """The mean of the initial states, and the logarithm of their deviation."""
        with torch.no_grad():
            self.get_parameter("paint.0.bias")[12:] = torch.tensor(MASK_BIASES).repeat_interleave(4)
            for name in ("look.3.weight", "look.3.bias", "carry.3.weight", "carry.3.bias"):
                self.get_parameter(name).mul_(0.01)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @property
    def steps(self) -> int:
        return self.sizes.lead + self.sizes.moves * sum(self.sizes.stills)

    def code(self, joints: Tensor) -> Tensor:
        return softmax_code(joints, self.centres, CODE_WIDTH)

    def forward(self, latent: Tensor, known: Episodes) -> Imagined:
        """From an initial state and the first step. Further `known` steps are mixed in, as far as they go."""
        sizes, activity, rows = self.sizes, self.streams.initial(latent), []
        image, joints = known.images[:, 0], known.joints[:, 0]
        scenes, carried = [image], image.new_zeros(len(image), 3, sizes.attended, sizes.attended)
        for step in range(self.steps - 1):
            if 0 < step < known.images.shape[1]:  # Eqs. 27 and 28
                image = image.lerp(known.images[:, step], TRUTH * known.filmed[:, step, None, None, None])
                joints = joints.lerp(known.joints[:, step], TRUTH)
            focus, share, zoom = self.look(activity.motor[0][0]).sigmoid().split([2, 1, 1], 1)  # Eq. 14
            share, zoom = 0.3 + 0.5 * share, 1 + 2 * zoom
            window = warped(focus, share, zoom, sizes.attended, sizes.pixels)
            attend, back = window.normalised(), window.reversed().normalised()

            activity = self.streams(attend.read(image), self.code(joints).flatten(1), activity)  # Eqs. 5 to 9
            codes = self.feel(activity.motor[0][0]).unflatten(1, (-1, CODE_UNITS)).log_softmax(2)  # Eq. 13
            joints = (codes.exp() * self.centres).sum(2)  # Eq. 16
            pixels, masks = self.paint(activity.vision[0][0]).contiguous().split([3, 4], 1)
            pixels, (write, show, keep, draw) = pixels.tanh(), masks.sigmoid().split(1, 1)  # Eqs. 10 to 12

            if sizes.memories == 2:
                scale, shift = (self.carry(activity.motor[0][0]).tanh() / 2).chunk(2, 1)  # Eq. 15
                moved = shifted(1 + scale, shift, sizes.attended).read(carried)
                pixels = moved.lerp(pixels, draw)  # Eq. 19
                earlier = attend.read(scenes[max(0, step - sizes.delay)].detach())
                carried = (earlier * (50 * (show - 0.65)).sigmoid()).lerp(moved, keep)  # Eq. 18
            if sizes.memories:
                fresh, shown = back.read(torch.cat([pixels, show], 1)).split([3, 1], 1)
                image = scenes[-1].lerp(fresh, shown)  # Eq. 20
                scenes.append(written(scenes[-1], back, write, pixels))  # Eq. 17
            else:
                image = back.read(pixels)
            rows.append((image, codes, joints, focus, share / zoom, scenes[-1], carried, draw))
        return Imagined(*(torch.stack(column, 1) for column in zip(*rows, strict=True)))

    def errors(self, imagined: Imagined, truth: Episodes) -> tuple[Tensor, Tensor]:
        """Eqs. 24 and 25, as (batch, steps) means, for as many steps after the first as are known."""
        images, joints, filmed = (column[:, 1:] for column in truth)
        steps, code = images.shape[1], self.code(joints)
        visual = (imagined.images[:, :steps] - images).square().mean((2, 3, 4)) * filmed
        return visual, (torch.xlogy(code, code) - code * imagined.codes[:, :steps]).sum(3).mean(2)

    def divergence(self, posterior: Tensor) -> Tensor:
        """The KL divergence from the prior of each of (batch, 2, latents) posteriors."""
        gap, ratio = (posterior - self.prior).unbind(1)
        return (((gap / self.prior[1].exp()) ** 2 + (2 * ratio).exp() - 1) / 2 - ratio).sum(1)


def sampled(posterior: Tensor, noise: Tensor) -> Tensor:
    """Eq. 21."""
    return posterior[:, 0] + posterior[:, 1].exp() * noise
