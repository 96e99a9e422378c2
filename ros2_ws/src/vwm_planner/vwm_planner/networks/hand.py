"""From a fixation to the joint angles at which the hand grasps or releases there."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from visual_attention.fovea import Axis, Fovea
from vwm_planner.retina import THING

# Sharp at the fixation, and long below it: one pixel can be a spot on the table or the top of a stack in
# front of it, and only what the object stands on tells which.
FOVEA = Fovea(rows=Axis(16, 32, 1.1, 0.1), columns=Axis(16, 16, 1.1, 0.14))
GRASP, RELEASE = 0, 1
WRIST_BINS = 24
DEPTH_CODE = 2


class Sighting(NamedTuple):
    correction: Tensor
    """(batch, 2) scene pixels from the fixation to the object's centre."""
    depth: Tensor
    wrist: Tensor
    """(batch, WRIST_BINS) logits. As in the paper it is a softmax code, which lets a cube have two best grips."""


class Hand(nn.Module):
    def __init__(self, scene_size: tuple[int, int], lower: Tensor, upper: Tensor) -> None:
        """`lower` and `upper` bound the demonstrated angles. The last joint is taken to turn the gripper."""
        super().__init__()
        self.half = torch.tensor(scene_size) / 2
        self.middle, self.bins = (
            (lower + upper)[:-1] / 2,
            torch.linspace(lower[-1], upper[-1] + 1e-3, WRIST_BINS),
        )
        self.see = nn.Sequential(
            nn.Conv2d(3, 24, 4, 2, 1), nn.SiLU(),
            nn.Conv2d(24, 32, 4, 2, 1), nn.SiLU(),
            nn.Conv2d(32, 48, 3, 1, 1), nn.SiLU(),
            nn.Conv2d(48, 48, 3, 2, 1), nn.SiLU(),
            nn.Flatten(), nn.Linear(48 * 6 * 4, 160),
        ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]  # fmt: skip
        self.where = nn.Linear(2, 160)
        self.read = nn.Sequential(
            nn.SiLU(), nn.Linear(160, 128), nn.SiLU(), nn.Linear(128, 2 * (2 + DEPTH_CODE + WRIST_BINS))
        )
        self.reach = nn.Sequential(
            nn.Linear(2 + DEPTH_CODE, 96),
            nn.SiLU(),
            nn.Linear(96, 96),
            nn.SiLU(),
            nn.Linear(96, len(lower) - 1),
        )

    def forward(self, glimpse: Tensor, at: Tensor, kind: Tensor) -> Sighting:
        features = self.see(4 * glimpse.contiguous(memory_format=torch.channels_last)).float()
        with torch.autocast("cpu", enabled=False):  # A millimetre is past the precision of bfloat16.
            both = self.read(features + self.where(at / self.half - 1)).unflatten(1, (2, -1))
        return Sighting(*both[torch.arange(len(at)), kind].split([2, DEPTH_CODE, WRIST_BINS], 1))

    def angles(self, centre: Tensor, depth: Tensor) -> Tensor:
        """All joints but the wrist. Looks reach them only through `depth`, so few demonstrations suffice."""
        with torch.autocast("cpu", enabled=False):
            return self.middle + self.reach(torch.cat([(centre - self.half) / (2 * THING), depth], 1)) / 4

    def wrist_code(self, angle: Tensor) -> Tensor:
        return (-(((angle[:, None] - self.bins) / (self.bins[1] - self.bins[0])) ** 2)).softmax(1)

    def wrist_angle(self, logits: Tensor) -> Tensor:
        """The mean of the strongest mode alone: between two good grips lies the worst one."""
        far = (torch.arange(WRIST_BINS) - logits.argmax(1, keepdim=True)).abs() > 2
        return logits.masked_fill(far, -torch.inf).softmax(1) @ self.bins
