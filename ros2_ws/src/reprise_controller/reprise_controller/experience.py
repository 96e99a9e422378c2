"""Turns a user's runs of states and commands into the inputs and outcomes that training needs."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from reprise_controller.arrays import checked
from reprise_controller.compiling import compiled, f32
from reprise_controller.dynamics import Model, advance, at_rest, count_features, describe, measure
from reprise_controller.lstm import new_weights
from reprise_controller.model_file import LONGEST_DELAY, MOST_CONTEXTS
from reprise_io.errors import BadInput

WIDEST = 256
"""The most states, and the most commands."""
PLAINLY_BETTER = 0.95
"""The share of the error under no delay that is left under a delay worth believing."""

Run = tuple[np.ndarray, np.ndarray, np.ndarray]
"""States, commands and labels, one row a tick."""


@dataclass(frozen=True)
class Experience:
    inputs: np.ndarray
    outcomes: np.ndarray
    """One row for each tick of all runs, scaled as the model has them."""
    starts: np.ndarray
    kinds: np.ndarray
    """For each window: its first row, and the index of its label."""
    labels: tuple[str, ...]
    centre: np.ndarray
    gain: np.ndarray
    unit: np.ndarray
    limits: np.ndarray
    delay: int
    linear: np.ndarray
    """The least-squares map from inputs to outcomes."""


def gather(states: Any, commands: Any, labels: Any, servo: bool, window: int) -> Experience:
    runs = [run for run in _runs(states, commands, labels, servo) if len(run[0]) > window + 2]
    if not runs:
        raise BadInput(f"states has no run of more than {window + 2} ticks. Record some thousands.")
    names, kinds = np.unique(np.concatenate([named[1:-1] for _, _, named in runs]), return_inverse=True)
    if len(names) > MOST_CONTEXTS:
        raise BadInput(f"labels has {len(names)} different values. Give at most {MOST_CONTEXTS} kinds, or no labels.")
    # Windows overlap by half, and keep within one run and one label.
    run = np.repeat(np.arange(len(runs)), [len(named) - 2 for _, _, named in runs])
    stretch = np.cumsum(np.diff(run * MOST_CONTEXTS + kinds, prepend=0) != 0)
    starts = np.arange(0, len(run) - window + 1, window // 2)
    starts = starts[stretch[starts] == stretch[starts + window - 1]]
    if len(set(kinds[starts])) < len(names):
        raise BadInput(f"labels has a value that never lasts {window} ticks. Record each context for longer.")

    errors = [_regress(runs, servo, delay)[0] for delay in range(LONGEST_DELAY + 1 + servo)]
    # A servo feels a target most in the tick after it begins to.
    delay = int(np.argmin(errors)) - servo if min(errors) < PLAINLY_BETTER * errors[0] else 0
    _, inputs, outcomes, centre, gain, unit, linear = _regress(runs, servo, delay)
    given = np.concatenate([commands for _, commands, _ in runs])
    limits, named = np.array([given.min(0), given.max(0)]), () if labels is None else tuple(map(str, names))
    if not np.ptp(limits, axis=0).any():
        raise BadInput("commands never changes, so there is nothing to learn. Record the system in motion.")
    return Experience(inputs, outcomes, starts, kinds[starts], named, centre, gain, unit, limits, delay, linear)


def _runs(states: Any, commands: Any, labels: Any, servo: bool) -> list[Run]:
    several = isinstance(states, list | tuple | np.ndarray) and len(states) > 0 and np.ndim(states[0]) == 2
    if not several:
        states, commands, labels = [states], [commands], None if labels is None else [labels]
    labels = [None] * len(states) if labels is None else labels
    if not isinstance(commands, Collection) or not len(states) == len(commands) == len(labels):
        raise BadInput(f"states has {len(states)} runs. Give as many of commands, and of any labels.")
    runs: list[Run] = []
    for index, given in enumerate(zip(states, commands, labels, strict=True)):
        where = f"[{index}]" * several
        state, command = (
            _table(name + where, array) for name, array in zip(("states", "commands"), given[:2], strict=True)
        )
        named = np.zeros(len(command)) if given[2] is None else np.asarray(given[2])
        if len(state) - len(command) not in (0, 1):
            raise BadInput(f"commands{where} has {len(command)} ticks, but states{where} has {len(state)}.")
        if named.shape not in ((len(command),), (len(state),)):
            raise BadInput(f"labels{where} must have shape ({len(command)},), not {named.shape}.")
        if (named != named).any() or None in named.tolist():
            raise BadInput(f"labels{where} holds NaN or None. Label every tick, or none.")
        if servo and state.shape[1] != command.shape[1]:
            raise BadInput(f"commands{where} has {command.shape[1]} columns; a servo needs one for each state.")
        if runs and (state.shape[1], command.shape[1]) != (runs[0][0].shape[1], runs[0][1].shape[1]):
            raise BadInput(f"states{where} or commands{where} has other columns than the first run.")
        runs.append((state[: len(command)], command, named[: len(command)]))
    return runs


def _table(name: str, values: Any) -> np.ndarray:
    array = checked(name, values)
    if array.ndim != 2 or not 0 < array.shape[1] <= WIDEST:
        raise BadInput(f"{name} has shape {array.shape}, but must have (ticks, 1 to {WIDEST}).")
    return array


def _regress(runs: list[Run], servo: bool, delay: int) -> tuple[Any, ...]:
    """Under one delay: the linear model's error, the inputs and outcomes, their scales, and that model."""
    states, commands = (array.shape[1] for array in runs[0][:2])
    size, nothing = count_features(states, commands, servo), new_weights(np.empty((0, 0)), np.empty((0, 0)))
    raw = Model(nothing, np.zeros(size, f32), np.ones(size, f32), np.ones(states, f32), servo)
    observed = [
        _observe(raw, at_rest(state[0], command[0]), state, command[(np.arange(len(command)) - delay).clip(0)])
        for state, command, _ in runs
    ]
    inputs, outcomes = map(np.concatenate, zip(*observed, strict=True))
    centre, spread, unit = inputs[:, :-1].mean(0, float), inputs[:, :-1].std(0, float), outcomes.std(0, float)
    if servo:  # A joint that hardly moved must not have its noise blown up to the size of a signal.
        spread = np.maximum(spread, 0.1 * spread.reshape(-1, states).max(1).repeat(states))
        unit = np.maximum(unit, 0.1 * outcomes.std())
    centre, gain, unit = (x.astype(f32) for x in (centre, 1 / np.where(spread, spread, 1), np.where(unit, unit, 1)))
    inputs[:, :-1], outcomes = (inputs[:, :-1] - centre) * gain, outcomes / unit
    wide = inputs.astype(float)
    linear = np.linalg.solve(wide.T @ wide + 1e-8 * len(wide) * np.eye(size + 1), wide.T @ outcomes)
    return np.abs(wide @ linear - outcomes).mean(), inputs, outcomes, centre, gain, unit, linear


@compiled
def _observe(model: Model, motion: np.ndarray, states: np.ndarray, commands: np.ndarray) -> tuple[np.ndarray, ...]:
    """Every tick but the first, whose displacement is unknown, and the last, whose outcome is."""
    ticks = len(states) - 1
    rows, outcomes = np.empty((ticks, len(model.gain) + 1), f32), np.empty((ticks, len(model.unit)), f32)
    for t in range(ticks):
        describe(model, motion, commands[t], rows[t])
        measure(model, motion, states[t + 1], outcomes[t])
        advance(model, motion, commands[t], outcomes[t])
    return rows[1:], outcomes[1:]
