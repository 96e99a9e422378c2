"""Joint trajectories, and motions that start or stop along them."""

from dataclasses import dataclass

import numpy as np

from reprise_io.stamps import SECOND, TICK

PERIOD = TICK / SECOND
GRIP_TICKS = 12
"""How long the arm waits for the fingers."""
SETTLE_TICKS = 8
"""How long the arm is given to come to rest."""
BRAKING_TICKS = 15


@dataclass(frozen=True)
class Trajectory:
    joints: tuple[str, ...]
    times: np.ndarray
    """(points,) seconds from the start."""
    positions: np.ndarray
    """(points, joints), in rad, or m for the gripper."""

    @classmethod
    def from_ticks(cls, joints: tuple[str, ...], positions: np.ndarray) -> "Trajectory":
        return cls(joints, PERIOD * np.arange(1, len(positions) + 1), positions)

    def as_json(self) -> dict[str, list]:
        return {"joints": list(self.joints), "times": self.times.tolist(), "positions": self.positions.tolist()}


def shifted_to(start: np.ndarray, leg: np.ndarray) -> np.ndarray:
    """The leg, shifted to begin at `start`. The shift fades over its first half."""
    along = np.append(0, np.linalg.norm(np.diff(leg, axis=0), axis=1).cumsum())
    return np.asarray(leg + (start - leg[0]) * (1 - 2 * along / (along[-1] + 1e-9)).clip(0)[:, None] ** 2)


def braking(rows: np.ndarray) -> np.ndarray:
    """Come to rest along the start of a (ticks, joints) motion: its path is kept, and only its clock slows."""
    clock = np.cumsum(np.linspace(1, 0, BRAKING_TICKS)) - 1
    return at_ticks(rows, clock)


def eased_in(rows: np.ndarray) -> np.ndarray:
    """Follow a (ticks, joints) motion from rest, although it was timed to start at speed."""
    clock = np.cumsum(np.minimum(1, np.arange(len(rows) + BRAKING_TICKS) / BRAKING_TICKS))
    return at_ticks(rows, clock)


def at_ticks(rows: np.ndarray, clock: np.ndarray) -> np.ndarray:
    """A (ticks, joints) motion at moments between its ticks."""
    return np.column_stack([np.interp(clock, np.arange(len(rows)), column) for column in rows.T])
