"""The recurrent core: a ConvLSTM stack for vision, an LSTM stack for the joints, and an associative LSTM over both."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from vwm_planner.episodic.settings import EpisodeSettings
from vwm_planner.networks.cells import ConvLstm, Lstm, State


class Activity(NamedTuple):
    vision: list[State]
    motor: list[State]
    """From the lowest layer up."""
    associative: State


def deconvolution(inputs: int, outputs: int) -> nn.Module:
    """The same as a transposed 6x6 convolution of stride 2, and faster."""
    return nn.Sequential(nn.Conv2d(inputs, 4 * outputs, 3, padding=1), nn.PixelShuffle(2))


class Streams(nn.Module):
    def __init__(self, sizes: EpisodeSettings, joint_code: int) -> None:
        super().__init__()
        channels, units, top = sizes.channels, sizes.units, sizes.associative
        self.maps = [
            (count, sizes.attended >> layer, sizes.attended >> layer) for layer, count in enumerate(channels, 1)
        ]
        flat = [count * side * side for count, side, _ in self.maps]

        def into_maps(inputs: int, layer: int) -> nn.Module:
            return nn.Sequential(nn.Linear(inputs, flat[layer]), nn.Unflatten(1, self.maps[layer]))

        self.upward = nn.ModuleList(nn.Conv2d(a, b, 5, 2, 2) for a, b in zip((3, *channels), channels, strict=False))
        self.downward = nn.ModuleList([*map(deconvolution, channels[1:], channels), into_maps(top, 2)])
        self.sideways = nn.ModuleList(map(into_maps, units, range(3)))
        self.vision = nn.ModuleList(ConvLstm(count, count, sizes.kernel, normed=True) for count in channels)
        inputs = map(sum, zip((joint_code, *units), flat, (*units[1:], top), strict=False))
        self.motor = nn.ModuleList(map(Lstm, inputs, units))
        self.associative = Lstm(flat[-1] + units[-1], top)
        self.widths = [*units, top]
        self.begin = nn.Linear(sizes.latents, 2 * sum(self.widths))

    def initial(self, latent: Tensor) -> Activity:
        hidden, cell = (part.split(self.widths, 1) for part in self.begin(latent).chunk(2, 1))
        *motor, associative = zip(map(torch.tanh, hidden), cell, strict=True)
        blank = [
            latent.new_zeros(len(latent), *shape).contiguous(memory_format=torch.channels_last) for shape in self.maps
        ]
        return Activity([(maps, maps) for maps in blank], motor, associative)

    def forward(self, seen: Tensor, felt: Tensor, before: Activity) -> Activity:
        """Eqs. 7 to 9. A layer hears the one below as it is now, and those beside and above it as they were."""
        sights, motions = ([hidden for hidden, _ in (*stack, before.associative)] for stack in before[:2])
        vision, motor, seen = [], [], seen.contiguous(memory_format=torch.channels_last)
        for layer in range(3):
            heard = (
                self.upward[layer](seen)
                + self.sideways[layer](motions[layer])
                + self.downward[layer](sights[layer + 1])
            )
            vision.append(self.vision[layer](heard, before.vision[layer]))
            motor.append(
                self.motor[layer](
                    torch.cat([felt, sights[layer].flatten(1), motions[layer + 1]], 1), before.motor[layer]
                )
            )
            seen, felt = vision[-1][0], motor[-1][0]
        return Activity(vision, motor, self.associative(torch.cat([seen.flatten(1), felt], 1), before.associative))
