"""The forward model: what the LSTM is shown of a system, and what its output means.

It is shown the state, its last displacement, the command and a context. It predicts the change of
displacement, which is to say the acceleration, in units of one tick.

A *servo* is a system whose commands are targets for its state. Absolute targets make a model diverge, so it is shown
their lead over the state instead, with their last change and the integral of the lead.
"""

from typing import NamedTuple

import numpy as np

from reprise_controller.compiling import f32, kernel
from reprise_controller.lstm import Weights, copy

STATE, DISPLACEMENT, COMMAND, INTEGRAL = range(4)
"""The rows of a *motion*, which holds all that the inputs need of the past."""
LEAK = f32(0.995)
"""The integral stands in for the servo's own; it leaks, so that encoder noise cannot make it drift."""


class Model(NamedTuple):
    weights: Weights
    centre: np.ndarray
    gain: np.ndarray
    """(features,) each: an input is `(feature - centre) * gain`."""
    unit: np.ndarray
    """(states,): the acceleration for an output of one."""
    servo: bool


def count_features(states: int, commands: int, servo: bool) -> int:
    return 2 * states + (3 if servo else 1) * commands


def at_rest(state: np.ndarray, command: np.ndarray) -> np.ndarray:
    motion = np.zeros((4, max(len(state), len(command))), f32)
    motion[STATE, : len(state)], motion[COMMAND, : len(command)] = state, command
    return motion


@kernel
def describe(model: Model, motion: np.ndarray, command: np.ndarray, row: np.ndarray) -> None:
    """Write the inputs for giving `command` in `motion` to the start of `row`. The one and the context follow them."""
    n = len(model.unit)
    for j in range(n):
        row[j], row[n + j] = motion[STATE, j], motion[DISPLACEMENT, j]
    for j in range(len(command)):
        if model.servo:
            row[2 * n + j] = command[j] - motion[STATE, j]
            row[3 * n + j] = command[j] - motion[COMMAND, j]
            row[4 * n + j] = motion[INTEGRAL, j]
        else:
            row[2 * n + j] = command[j]
    for k in range(len(model.gain)):
        row[k] = (row[k] - model.centre[k]) * model.gain[k]
    row[len(model.gain)] = 1


@kernel
def advance(model: Model, motion: np.ndarray, command: np.ndarray, output: np.ndarray) -> None:
    """Move on by one tick, in which `command` had the effect `output`."""
    for j in range(len(model.unit)):
        if model.servo:
            motion[INTEGRAL, j] = LEAK * motion[INTEGRAL, j] + (command[j] - motion[STATE, j])
        motion[DISPLACEMENT, j] += model.unit[j] * output[j]
        motion[STATE, j] += motion[DISPLACEMENT, j]
    copy(command, motion[COMMAND])


@kernel
def measure(model: Model, motion: np.ndarray, state: np.ndarray, outcome: np.ndarray) -> None:
    """Write the output that leads from `motion` to `state`."""
    for j in range(len(state)):
        outcome[j] = (state[j] - motion[STATE, j] - motion[DISPLACEMENT, j]) / model.unit[j]


@kernel
def undescribe(model: Model, d_row: np.ndarray, d_motion: np.ndarray, d_command: np.ndarray) -> None:
    """Carry a gradient back through `describe`, and through what `advance` does with a servo's command."""
    n, gain = len(model.unit), model.gain
    for j in range(n):
        d_motion[STATE, j] += gain[j] * d_row[j]
        d_motion[DISPLACEMENT, j] += gain[n + j] * d_row[n + j]
    for j in range(len(d_command)):
        d_command[j] = gain[2 * n + j] * d_row[2 * n + j]
        if model.servo:
            d_lead, d_change = d_command[j] + d_motion[INTEGRAL, j], gain[3 * n + j] * d_row[3 * n + j]
            d_command[j] = d_lead + d_change + d_motion[COMMAND, j]
            d_motion[STATE, j] -= d_lead
            d_motion[COMMAND, j] = -d_change
            d_motion[INTEGRAL, j] = LEAK * d_motion[INTEGRAL, j] + gain[4 * n + j] * d_row[4 * n + j]
