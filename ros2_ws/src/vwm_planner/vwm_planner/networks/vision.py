"""The dual visual working memory: it imagines a move in two steps, lift and put.

VWM-1 is the scene. VWM-2 is the glimpse of the carried object. A ConvLSTM looks through the fovea and
drives the masks that mix and write them. Equation numbers are those of Queißer et al. (2021).
"""

from functools import reduce
from operator import add, mul
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pixel_shuffle, silu

from visual_attention.fovea import Fovea
from vwm_planner.networks.cells import ConvLstm, State, written
from vwm_planner.retina import THING

SIDE = 2 * THING
FOVEA = Fovea.square(SIDE)
FINE, COARSE = 16, 24


class Carried(NamedTuple):
    """What a lift leaves for the put."""

    glimpse: Tensor
    mask: Tensor
    """VWM-2, and the mask through which it was taken from the scene."""
    fine: State
    coarse: State


class Vision(nn.Module):
    background: Tensor
    centre: Tensor

    def __init__(self, background: Tensor, memories: int = 2) -> None:
        """`background` is the empty scene. With one memory VWM-2 is cut; with none the whole fovea is drawn anew."""
        super().__init__()
        self.memories = memories
        self.register_buffer("background", background, persistent=False)
        offsets = FOVEA.rows.taps[0]
        self.register_buffer("centre", 2 - (offsets[:, None] ** 2 + offsets**2) * 3 / THING**2 * 2, persistent=False)
        self.see = nn.Conv2d(6, FINE, 4, 2, 1)
        self.down, self.up = nn.Conv2d(FINE, COARSE, 4, 2, 1), nn.Conv2d(COARSE, 4 * 8, 3, padding=1)
        self.coarse, self.fine = ConvLstm(COARSE, COARSE), ConvLstm(FINE + 8, FINE)
        self.cue = nn.Parameter(0.3 * torch.randn(2, COARSE, SIDE // 4, SIDE // 4))
        self.masks = nn.ModuleList(nn.Conv2d(FINE, 4 * 10, 3, padding=1) for _ in ("lift", "put"))
        self.transform = nn.Linear(COARSE * (SIDE // 4) ** 2, 2)
        nn.init.zeros_(self.transform.weight)

    def lift(self, scene: Tensor, at: Tensor, background: Tensor | None = None) -> tuple[Tensor, Carried]:
        """VWM-1 without the object at `at`, and that object in VWM-2."""
        fine, coarse = (
            torch.zeros(len(at), FINE, SIDE // 2, SIDE // 2),
            torch.zeros(len(at), COARSE, SIDE // 4, SIDE // 4),
        )
        return self._step(scene, at, background, None, (fine, fine), (coarse, coarse))

    def put(self, scene: Tensor, at: Tensor, carried: Carried, background: Tensor | None = None) -> Tensor:
        """VWM-1 with the carried object at `at`."""
        return self._step(scene, at, background, carried.glimpse, carried.fine, carried.coarse)[0]

    def _step(
        self, scene: Tensor, at: Tensor, background: Tensor | None, held: Tensor | None, fine: State, coarse: State
    ) -> tuple[Tensor, Carried]:
        background = self.background.expand_as(scene) if background is None else background
        seen = FOVEA.attend(torch.cat([scene, background], 1), at)  # Eq. 5
        glimpse, behind = seen.chunk(2, 1)
        step = int(held is not None)
        features = silu(self.see(4 * seen))
        coarse = self.coarse(silu(self.down(features)) + self.cue[step], coarse)  # Eq. 7
        fine = self.fine(torch.cat([features, pixel_shuffle(self.up(coarse[0]), 2)], 1), fine)
        outputs = pixel_shuffle(self.masks[step](fine[0]), 2).float()  # Eqs. 10-12
        drawn, write, mix, light, focus = outputs.split([3, 1, 4, 1, 1], 1)

        # Content can bypass the weights, as remembered pixels or as their colour, so unseen looks survive.
        remembered = glimpse
        if held is not None and self.memories == 2:
            remembered = FOVEA.attend(held, (SIDE - 1) / 2 + self.transform(coarse[0].flatten(1)).float() / 4)  # Eq. 18
        attention = (4 * focus + self.centre).flatten(2).softmax(2).view_as(focus)
        colour = (attention * remembered).sum((2, 3), keepdim=True)
        relit = [(source + 0.5) * light.exp() - 0.5 for source in (remembered, colour)]
        shares = (3 * mix).softmax(1).split(1, 1)
        pixels = reduce(add, map(mul, shares, [drawn, behind, *relit]))  # Eq. 19
        write = (6 * write + self.centre).sigmoid()
        if not self.memories:
            pixels, write = drawn, torch.ones_like(write)

        back = FOVEA.window(at, scene.shape).reversed()
        return written(scene, back, write, pixels), Carried(glimpse, write, fine, coarse)
