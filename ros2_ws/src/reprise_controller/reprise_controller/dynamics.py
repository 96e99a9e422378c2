"""The forward model: what the LSTM is shown of a servoed system, and what its output means.

Absolute targets make the model diverge, so it is shown differences. It predicts the change of
displacement, which is to say the acceleration, in units of one tick.
"""

from typing import NamedTuple

import numpy as np

from reprise_controller.lstm import Weights, f32, kernel

POSITION, DISPLACEMENT, LEAD, TARGET_CHANGE, INTEGRAL = range(5)
FEATURES = 5
"""Per joint. The context follows them in the LSTM's inputs."""
TARGET = 2
"""A motion is (4, joints): position, last displacement, last target, and the integral of the lead."""
SUM = 3
LEAK = f32(0.995)
"""The integral stands in for the servo's own; it leaks, so that encoder noise cannot make it drift."""


class Model(NamedTuple):
    weights: Weights
    centre: np.ndarray
    gain: np.ndarray
    """(FEATURES, joints) each: an input is `(feature - centre) * gain`."""
    unit: np.ndarray
    """(joints,) rad per tick², for an output of one."""


@kernel
def describe(model: Model, motion: np.ndarray, target: np.ndarray, row: np.ndarray) -> None:
    """Write the inputs for sending `target` in `motion` to the start of `row`."""
    joints = len(target)
    for j in range(joints):
        position = motion[POSITION, j]
        features = (
            position,
            motion[DISPLACEMENT, j],
            target[j] - position,
            target[j] - motion[TARGET, j],
            motion[SUM, j],
        )
        for k in range(FEATURES):
            row[k * joints + j] = (features[k] - model.centre[k, j]) * model.gain[k, j]


@kernel
def advance(motion: np.ndarray, target: np.ndarray, j: int, displacement: np.float32) -> None:
    """Move joint `j` on by one tick, in which `target` was sent."""
    motion[SUM, j] = LEAK * motion[SUM, j] + target[j] - motion[POSITION, j]
    motion[POSITION, j] += displacement
    motion[DISPLACEMENT, j] = displacement
    motion[TARGET, j] = target[j]


@kernel
def observe(
    model: Model, motion: np.ndarray, target: np.ndarray, position: np.ndarray, row: np.ndarray, outcome: np.ndarray
) -> None:
    """Account for a real tick, in which `target` led to `position`: the inputs, and the output they should give."""
    describe(model, motion, target, row)
    for j in range(len(target)):
        displacement = position[j] - motion[POSITION, j]
        outcome[j] = (displacement - motion[DISPLACEMENT, j]) / model.unit[j]
        advance(motion, target, j, displacement)


def at_rest(position: np.ndarray) -> np.ndarray:
    motion = np.zeros((4, len(position)), f32)
    motion[POSITION] = motion[TARGET] = position
    return motion
