"""What a node says of itself."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

SUPERSEDED = "a new reference came"
"""Why the controller aborts when someone takes over the arm. The planner then does not take it back."""
STEP = "step"
"""A goal with this `frame_id` has each of its moves wait for approval."""


class Applied(NamedTuple):
    """What the bridge gave the arm in one tick, after the link and its limits had had their say."""

    target: np.ndarray
    age: int
    """How many ticks old that target was."""
    pace: float = 1
    """The ticks of its motion that the sender should get through in each real one."""
    state: str = "enabled"
    reason: str = ""
    """The bridge's. Unless it is enabled, it follows no target."""


@dataclass(frozen=True)
class Status:
    state: str
    stamp: int = 0
    """Of the goal or reference that it is about, in ns."""
    reason: str = ""
    details: dict[str, str] = field(default_factory=dict)
