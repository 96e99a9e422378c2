"""What a planner answers with."""

from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from reprise_io.trajectory import Trajectory


class Unreachable(Exception):
    """The goal cannot be reached from here. The message says why."""


class Memories(NamedTuple):
    """What was imagined of a move, as (1, 3, height, width) signals of the retina."""

    lifted: Tensor
    carried: Tensor
    after: Tensor
    """VWM-1 after the lift, VWM-2, and VWM-1 after the put."""


@dataclass(frozen=True)
class Move:
    pick: tuple[int, int]
    place: tuple[int, int]
    """x and y, in pixels of the camera that the model was trained with."""
    parks: bool
    """It only gets a thing out of the way."""
    trajectory: Trajectory
    memories: Memories


@dataclass(frozen=True)
class Plan:
    moves: tuple[Move, ...]
    """None if the goal already holds. Make the first, and plan again."""
    seen: Tensor
