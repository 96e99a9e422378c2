"""The way back to rest after a move was cut short."""

import numpy as np

from reprise_io.gestures import HOLDING, NEAR_REST
from reprise_io.trajectory import SETTLE_TICKS, Trajectory, eased_in

ON_PATH = 0.05
"""How far any joint may be from the move's path, in rad, for that path to be a safe way home."""


def retreat(move: Trajectory, position: np.ndarray) -> Trajectory | None:
    """Retrace `move`, which puts a carried thing back, or finish it if the thing is already released.

    Returns None if the arm is not on that move's path.
    """
    rows, opened = move.positions, move.positions[:, -1].max()
    carrying = rows[:, -1] < HOLDING * opened
    gaps = np.where(carrying == (position[-1] < HOLDING * opened), np.abs(rows - position)[:, :-1].max(1), np.inf)
    if gaps[here := int(gaps.argmin())] > ON_PATH:
        return None
    way = rows[here:] if not carrying[here:].any() else rows[here::-1]
    return Trajectory.from_ticks(move.joints, np.pad(eased_in(way), ((0, SETTLE_TICKS), (0, 0)), "edge"))


def settle(joints: tuple[str, ...], rest: tuple[float, ...], position: np.ndarray) -> Trajectory | None:
    """Straight to the rest pose, from as near as a demonstrator's hand would have left the arm. The grip stays."""
    if np.abs(position[:-1] - rest).max() > NEAR_REST:
        return None
    return Trajectory.from_ticks(joints[:-1], np.tile(rest, (SETTLE_TICKS, 1)))
