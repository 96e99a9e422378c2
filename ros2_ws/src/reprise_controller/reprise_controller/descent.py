"""Nesterov's method within bounds, which both inferences use. Its step follows the curvature that it meets."""

from typing import NamedTuple

import numpy as np

from reprise_controller.compiling import f32, kernel

RELAX = 0.9
"""How fast a curvature that is no longer met is forgotten, per cycle."""
STEEPEST = 1e6
"""More would come from a glitch, and make the steps too short ever to measure it again."""


class Descent(NamedTuple):
    """Flat arrays of one size. The caller takes the gradient at `probe`, and finds the result in `point`."""

    point: np.ndarray
    probe: np.ndarray
    gradient: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    rate: np.ndarray
    """The longest step for a gradient of one."""
    last: np.ndarray
    """(2, size): the probe and gradient of the cycle before."""
    curvature: np.ndarray
    """(1,): by how much the steps are shortened."""


def new_descent(point: np.ndarray, lower: np.ndarray, upper: np.ndarray, rate: np.ndarray) -> Descent:
    flat = (
        np.broadcast_to(values, point.shape).astype(f32).ravel() for values in (point, point, 0, lower, upper, rate)
    )
    return Descent(*flat, np.zeros((2, point.size), f32), np.ones(1, f32))  # type: ignore[call-arg]


@kernel
def begin(descent: Descent) -> None:
    for k in range(len(descent.point)):
        descent.point[k] = descent.probe[k] = min(max(descent.point[k], descent.lower[k]), descent.upper[k])
        descent.last[0, k] = descent.probe[k]


@kernel
def descend(descent: Descent, momentum: float) -> None:
    point, probe, gradient, lower, upper, rate, last, curvature = descent
    moved = changed = f32(0)
    for k in range(len(point)):
        moved += (probe[k] - last[0, k]) ** 2 / (rate[k] + f32(1e-20))
        changed += (gradient[k] - last[1, k]) ** 2 * rate[k]
    if moved > 1e-13 and np.isfinite(changed):
        curvature[0] = min(max(np.sqrt(changed / moved), RELAX * curvature[0], 1), STEEPEST)
    caution = f32(1) / curvature[0]
    for k in range(len(point)):
        last[0, k], last[1, k] = probe[k], gradient[k]
        step = caution * rate[k] * gradient[k]
        new = min(max(probe[k] - step, lower[k]), upper[k]) if np.isfinite(step) else point[k]
        probe[k] = min(max(new + f32(momentum) * (new - point[k]), lower[k]), upper[k])
        point[k] = new
