"""Infers how many ticks commands take to act: one copy of the model runs under each delay, and the best is believed.

Each copy keeps its own hidden state and integral, and has no context. Shared ones would be fitted to the delay that
is believed, and defend it.
"""

from typing import NamedTuple

import numpy as np

from reprise_controller.compiling import f32, kernel
from reprise_controller.dynamics import Model, advance, describe
from reprise_controller.lstm import Tape, copy, forward, new_tape, outputs

FLOOR = 0.1
"""Errors of prediction under this tell nothing."""
LOYALTY, MOST_EVIDENCE, HABIT = 3.0, 0.7, 0.1
"""In nats: the lead that a rival must overcome, the most that it gains in a tick, and what it loses in every tick."""


class Delays(NamedTuple):
    applied: np.ndarray
    """(delays, commands): the latest commands, newest first."""
    tape: Tape
    """The copy for a delay runs step `2 · delay`."""
    motions: np.ndarray
    misses: np.ndarray
    """(delays, states): each copy's recent mean error."""
    blame: np.ndarray
    """(2, delays): how far each trails the best, and the log of its error in the last tick."""


def new_delays(model: Model, motion: np.ndarray, command: np.ndarray, count: int, believed: int) -> Delays:
    blame = np.tile(LOYALTY * (np.arange(count) != believed), (2, 1)).astype(f32)
    misses, tape = np.zeros((count, len(model.unit)), f32), new_tape(model.weights, 2 * count)
    return Delays(np.tile(command, (count, 1)), tape, np.tile(motion, (count, 1, 1)), misses, blame)


@kernel
def delay_of(delays: Delays) -> int:
    best = 0
    for delay in range(len(delays.applied)):
        best = delay if delays.blame[0, delay] < delays.blame[0, best] else best
    return best


@kernel
def weigh_delays(model: Model, delays: Delays, outcome: np.ndarray, seen: bool) -> None:
    """Run each copy through the tick that just ended."""
    tape, trails, errors, believed = delays.tape, delays.blame[0], delays.blame[1], delay_of(delays)
    for delay in range(len(trails)):
        t, squares = 2 * delay, 0.0
        describe(model, delays.motions[delay], delays.applied[delay], tape.rows[t])
        forward(model.weights, tape, t)
        advance(model, delays.motions[delay], delays.applied[delay], outcome)
        copy(tape.rows[t + 1], tape.rows[t])
        copy(tape.cells[t + 1], tape.cells[t])
        for j in range(len(outcome)):
            # A steady miss is a load or the like. Only its changes tell of the delay.
            change = outputs(tape, t)[j] - outcome[j] - delays.misses[delay, j]
            delays.misses[delay, j] += change / 2
            squares += change**2
        errors[delay] = np.log(squares / len(outcome) + FLOOR**2)
    for delay in range(len(trails)):
        if seen and delay != believed:
            trails[delay] += max(errors[delay] - errors[believed], -MOST_EVIDENCE) + HABIT
    least = trails[delay_of(delays)]
    for delay in range(len(trails)):
        trails[delay] = min(trails[delay] - least, LOYALTY)
