"""One goal, and how it has fared so far."""

from dataclasses import dataclass, field
from typing import NamedTuple

from reprise_io.trajectory import Trajectory
from vwm_planner.kinds import AnyPlanner
from vwm_planner.sight import Shot


class Proposal(NamedTuple):
    move: Trajectory
    title: str
    seen: Shot
    """What it was planned from."""


@dataclass
class Pursuit:
    stamp: int = 0
    stepping: bool = False
    """Each move waits for approval."""
    planner: AnyPlanner | None = None
    """None once the goal is reached, or given up."""
    proposal: Proposal | None = None
    moves: int = 0
    retreats: int = 0
    """Since the last move."""
    plan_ms: float = 0
    """Until the first move."""
    mishaps: list[str] = field(default_factory=list)
    """Why the controller has cut moves short."""

    @property
    def figures(self) -> dict[str, float]:
        return {"moves": self.moves, "stops": len(self.mishaps), "plan_ms": round(self.plan_ms, 1)}

    def end(self) -> None:
        if self.planner:
            self.planner.abandon()
        self.planner = self.proposal = None
