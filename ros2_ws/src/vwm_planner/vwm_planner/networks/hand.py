"""From a fixation to the joint angles at which the hand grasps or releases there."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from visual_attention.fovea import Axis, Fovea
from vwm_planner.networks import likeness
from vwm_planner.networks.cells import softmax_code
from vwm_planner.retina import THING

# Sharp at the fixation, and long below it: one pixel can be a spot on the table or the top of a stack in
# front of it, and only what the object stands on tells which.
FOVEA = Fovea(rows=Axis(16, 32, 1.1, 0.11), columns=Axis(16, 16, 1.1, 0.14))
GRASP, RECOGNISE, RELEASE = range(3)
"""What is asked: how to hold the thing there; the same, knowing which thing it is; how to put that thing there."""
WRIST_BINS = 24
DEPTH_CODE = 2
FEATURES = 192
HARMONICS = torch.tensor([2, 4])
"""A grip suits a thing again after half a turn, and some things after a quarter."""
OUTPUTS = [2, DEPTH_CODE, 2 * len(HARMONICS), 1, 2]


class Sighting(NamedTuple):
    correction: Tensor
    """(batch, 2) scene pixels from the fixation to the object's centre."""
    depth: Tensor
    wrist: Tensor
    """(batch, WRIST_BINS) logits. As in the paper it is a softmax code, which lets a cube have two best grips."""
    doubt: Tensor
    """(batch, 2): the errors that it expects of itself, in object sizes, in the image and in the joints."""


class Hand(nn.Module):
    def __init__(self, scene_size: tuple[int, int], lower: Tensor, upper: Tensor) -> None:
        """`lower` and `upper` bound the demonstrated angles. The last joint is taken to turn the gripper."""
        super().__init__()
        self.image_centre = torch.tensor(scene_size) / 2
        self.middle, self.bins = ((lower + upper)[:-1] / 2, torch.linspace(lower[-1], upper[-1] + 1e-3, WRIST_BINS))
        self.see = nn.Sequential(
            nn.Conv2d(3, 32, 4, 2, 1), nn.ReLU(True),
            nn.Conv2d(32, 48, 4, 2, 1), nn.ReLU(True),
            nn.Conv2d(48, 48, 3, 1, 1), nn.ReLU(True),
            nn.Conv2d(48, 48, 3, 2, 1), nn.ReLU(True),
            nn.Flatten(), nn.Linear(48 * 6 * 4, FEATURES),
        )  # fmt: skip
        self.recall = nn.Sequential(
            nn.Conv2d(3, 16, 4, 2, 1), nn.ReLU(True),
            nn.Conv2d(16, 32, 4, 2, 1), nn.ReLU(True),
            nn.Flatten(), nn.Linear(32 * (likeness.SIDE // 4) ** 2, 48), nn.SiLU(),
            nn.Linear(48, 3), nn.Linear(3, FEATURES),
        )  # fmt: skip
        self.where = nn.Linear(3, FEATURES)
        self.slant = nn.Linear(2, 1)
        self.heads = nn.Sequential(nn.SiLU(), nn.Linear(FEATURES, 160), nn.SiLU(), nn.Linear(160, 3 * sum(OUTPUTS)))
        self.reach = nn.Sequential(
            nn.Linear(2 + DEPTH_CODE, 96), nn.SiLU(), nn.Linear(96, 96), nn.SiLU(), nn.Linear(96, len(lower) - 1)
        )
        nn.init.zeros_(self.slant.weight)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def look(self, glimpse: Tensor, at: Tensor, side: Tensor) -> Tensor:
        """`side` is (batch,): 1, or -1 to look in a mirror. Being told which, it need not assume a symmetric view."""
        seen = self.see(_packed(mirrored(glimpse, side))).float()
        x, y = (at / self.image_centre - 1).unbind(1)
        return seen + self.where(torch.stack([side * x, y, side], 1)).float()

    def know(self, carried: Tensor) -> Tensor:
        """What to add to `look`, from a likeness glimpse of a thing in full view: in effect its size and shape."""
        return self.recall(_packed(carried)).float()

    def read(self, features: Tensor, question: Tensor | int, at: Tensor, side: Tensor) -> Sighting:
        answers = self.heads(features).unflatten(1, (3, -1))[torch.arange(len(features)), question]
        correction, depth, waves, thrift, doubt = answers.split(OUTPUTS, 1)
        correction = correction * torch.stack([side, side.abs()], 1)
        # The network says how a thing is turned in the image; what that is to the wrist depends on the place alone.
        turns = side[:, None] * (self.bins + self.slant(at / self.image_centre - 1))
        phases = HARMONICS[:, None] * turns[:, None]
        wrist = 4 * (waves[..., None] * torch.cat([phases.cos(), phases.sin()], 1)).sum(1)
        # Of grips that are as good, demonstrations take the least twisted.
        wrist = wrist - softplus(4 * thrift) * (2 * (self.bins - self.bins.mean())) ** 2
        return Sighting(correction, depth, wrist, 1e-3 + softplus(doubt) / 10)

    def angles(self, centre: Tensor, depth: Tensor) -> Tensor:
        """All joints but the wrist. Looks reach them only through `depth`, so few demonstrations suffice."""
        return self.middle + self.reach(torch.cat([(centre - self.image_centre) / (2 * THING), depth], 1)) / 4

    def wrist_code(self, angle: Tensor) -> Tensor:
        return softmax_code(angle, self.bins, self.bins[1] - self.bins[0])

    def wrist_angle(self, logits: Tensor) -> Tensor:
        """The mean of the strongest mode alone: between two good grips lies the worst one."""
        far = (torch.arange(WRIST_BINS) - logits.argmax(1, keepdim=True)).abs() > 2
        return logits.masked_fill(far, -torch.inf).softmax(1) @ self.bins


def mirrored(glimpses: Tensor, side: Tensor) -> Tensor:
    return torch.where(side[:, None, None, None] < 0, glimpses.flip(3), glimpses)


def _packed(glimpse: Tensor) -> Tensor:
    return 4 * glimpse.contiguous(memory_format=torch.channels_last)
