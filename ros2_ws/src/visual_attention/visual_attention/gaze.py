"""Finds each move's two fixations without labels or calibration.

What changed between the frames says roughly where the hand was. One smooth map from joint angles to
pixels, fitted to all moves, then says it exactly, also where the change was faint or had a shadow.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from reprise_io.errors import BadInput

FEWEST_MOVES, ENOUGH_MOVES = 10, 300
KERNELS, KERNEL_WIDTH = 120, 1.2


@dataclass(frozen=True)
class Gaze:
    fixations: np.ndarray
    """(moves, 2, 2): where each move picked and placed, as x and y in the frames' pixels."""
    size: float
    """The square root of a typical object's area, in those pixels."""

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        return self.fixations.min((0, 1)), self.fixations.max((0, 1))


def require_enough(moves: int, finding: str) -> None:
    if moves < FEWEST_MOVES:
        raise BadInput(f"{finding}. Record at least {FEWEST_MOVES} usable moves; a planner needs about {ENOUGH_MOVES}.")


def find_gaze(found: Sequence[tuple[np.ndarray, np.ndarray]], poses: np.ndarray) -> Gaze:
    """`found` are the spots and areas that each move changed. `poses` is (moves, 2, joints), without the wrist."""
    clear = np.array([len(areas) >= 2 and areas[1] > areas[0] / 3 for _, areas in found], bool)
    require_enough(clear.sum(), f"in only {clear.sum()} of {len(found)} moves are both ends plain to see")
    spots, areas = (np.array([found[move][part][:2] for move in np.flatnonzero(clear).tolist()]) for part in (0, 1))
    size = float(np.sqrt(np.median(areas)))

    flat = poses.reshape(-1, poses.shape[2])
    centres = flat[np.linspace(0, len(flat) - 1, KERNELS).astype(int)]
    features = np.exp(-cdist(flat, centres, "sqeuclidean") / (2 * KERNEL_WIDTH**2))
    features = np.column_stack([features, np.full(len(flat), 10)]).reshape(len(poses), 2, -1)

    # Which spot is the pick is unknown, but their midpoint does not depend on it.
    guess = features[clear] @ _robust_fit(features[clear].mean(1), spots.mean(1), size)
    swapped = np.abs(guess - spots).sum((1, 2)) > np.abs(guess - spots[:, ::-1]).sum((1, 2))
    spots[swapped] = spots[swapped, ::-1]
    return Gaze(features @ _robust_fit(np.concatenate(features[clear]), np.concatenate(spots), size), size)


def _robust_fit(features: np.ndarray, pixels: np.ndarray, size: float) -> np.ndarray:
    """Ridge regression that trusts a point less the further off it is."""
    trust = np.ones(len(features))
    for scale in size * np.geomspace(1, 0.04, 10):
        weighted = features.T * trust
        solution = np.linalg.solve(weighted @ features + 1e-7 * np.eye(len(weighted)), weighted @ pixels)
        trust = 1 / (1 + np.square(features @ solution - pixels).sum(1) / scale**2)
    return solution
