"""How a path gets its timing, and three paths become one move."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import uniform_filter1d

from reprise_io.trajectory import GRIP_TICKS, PERIOD, SETTLE_TICKS


def timed(path: np.ndarray, speed: float, acceleration: float) -> np.ndarray:
    """Follow a (points, joints) path from rest to rest, as fast as the limits allow: one row a tick.

    `speed` (rad/s) bounds every joint. `acceleration` (rad/s²) bounds speeding up along the path, and
    separately the turning in its bends.
    """
    steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
    distinct = np.append(True, steps > 1e-6)
    if distinct.sum() < 2:
        return path[-1:]
    spline = CubicSpline(np.append(0, steps.cumsum())[distinct], path[distinct])
    along, stride = np.linspace(0, spline.x[-1], 200, retstep=True)
    slope, bend = (np.abs(spline(along, order)).max(1) + 1e-9 for order in (1, 2))

    squared = np.minimum((speed / slope) ** 2, acceleration / bend)
    squared[[0, -1]] = 0
    # From one point to the next, speed² may change by 2·a·ds: a running minimum, once in each direction.
    budget = np.cumsum(2 * stride * acceleration / slope)
    squared = np.minimum.accumulate(squared - budget) + budget
    squared = np.minimum.accumulate((squared + budget)[::-1])[::-1] - budget
    rate = np.sqrt(squared.clip(0))
    arrival = np.append(0, np.cumsum(2 * stride / (rate[1:] + rate[:-1])))

    # Averaging the progress, not the joints, rounds off the jerk and leaves the path as it is.
    clock = PERIOD * np.arange(-2, np.ceil(arrival[-1] / PERIOD) + 3)
    return np.asarray(spline(uniform_filter1d(np.interp(clock, arrival, along), 5, mode="nearest")))


def pick_and_place(legs: list[np.ndarray], opened: float, closed: float) -> np.ndarray:
    """Join three timed legs (reach, carry, return) into one move, with the gripper as a last column."""
    rows = []
    for leg, during, after in zip(legs, (opened, closed, opened), (closed, opened, opened), strict=True):
        gripper = np.repeat([during, after], [len(leg) + SETTLE_TICKS, GRIP_TICKS])
        rows.append(np.column_stack([np.pad(leg, ((0, SETTLE_TICKS + GRIP_TICKS), (0, 0)), "edge"), gripper]))
    return np.vstack(rows)
