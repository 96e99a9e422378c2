"""Looking back: the context and hidden state under which the model explains what just happened."""

from typing import NamedTuple

import numpy as np

from reprise_controller.compiling import f32, kernel, view
from reprise_controller.delay import Delays, delay_of, new_delays, weigh_delays
from reprise_controller.descent import Descent, begin, descend, new_descent
from reprise_controller.dynamics import Model, advance, at_rest, describe, measure
from reprise_controller.lstm import Tape, Weights, backward, copy, d_outputs, forward, hidden, new_tape, outputs
from reprise_controller.model_file import ControllerModel
from reprise_controller.tuning import Tuning

OUTLIER = f32(0.2)
"""Errors beyond this, as from a bump, pull no harder. One is the typical acceleration in training."""
PLAINLY = 0.005
"""By how much another kind must explain more. At rest all explain alike, and that is no cause to change."""


class Past(NamedTuple):
    motion: np.ndarray
    tape: Tape
    """The last R ticks. Row 0 holds the hidden state from which they are replayed."""
    outcomes: np.ndarray
    """(R, states): what the model should have predicted in them."""
    heed: np.ndarray
    """(R,): how much each counts."""
    miss: np.ndarray
    """(states,): the last outcome, less what was predicted."""
    belief: Descent
    """The context, then the hidden and cell state of R ticks ago."""
    kinds: np.ndarray
    """(kinds, context): typical contexts of training."""
    delays: Delays


def new_past(model: ControllerModel, tuning: Tuning, state: np.ndarray, command: np.ndarray) -> Past:
    """Of a system that has been standing still."""
    motion, tape = at_rest(state, command), new_tape(model.dynamics.weights, tuning.past)
    # A start, bounds and a rate: for the context, then for each hidden unit and each cell.
    context = np.vstack([model.contexts, np.full(model.card.context, tuning.context_rate)])
    memory = np.array([[0, 0], [-1, -np.inf], [1, np.inf], [tuning.state_rate] * 2])
    belief = new_descent(*np.hstack([context, np.repeat(memory, model.card.settings.cells, 1)]))
    count = 1 + max(tuning.longest_delay, model.card.delay)
    delays = new_delays(model.dynamics, motion, command, count, model.card.delay)
    outcomes, heed = np.zeros((tuning.past, len(state)), f32), np.zeros(tuning.past, f32)
    kinds = model.kinds if tuning.context_rate else model.kinds[:0]
    return Past(motion, tape, outcomes, heed, np.zeros_like(state), belief, kinds, delays)


@kernel
def remember(model: Model, past: Past, state: np.ndarray, seen: bool) -> float:
    """Slide the window on by the tick that just ended, and return the RMS error in predicting it.

    If `state` was not `seen`, the prediction stands in for it.
    """
    tape, last = past.tape, len(past.heed) - 1
    for t in range(last + 1):
        copy(tape.rows[t + 1], tape.rows[t])
        copy(tape.cells[t + 1], tape.cells[t])
    for t in range(last):
        copy(past.outcomes[t + 1], past.outcomes[t])
        past.heed[t] = past.heed[t + 1]

    command, outcome, past.heed[last] = past.delays.applied[delay_of(past.delays)], past.outcomes[last], seen
    describe(model, past.motion, command, tape.rows[last])
    copy(context_of(past), tape.rows[last, len(model.gain) + 1 :])
    forward(model.weights, tape, last)
    measure(model, past.motion, state, outcome)
    predicted, squares = outputs(tape, last), 0.0
    for j in range(len(outcome)):
        outcome[j] = outcome[j] if seen else predicted[j]
        past.miss[j] = outcome[j] - predicted[j]
        squares += past.miss[j] ** 2
    advance(model, past.motion, command, outcome)
    if len(past.delays.applied) > 1:
        weigh_delays(model, past.delays, outcome, seen)
    return np.sqrt(squares / len(outcome))


@kernel
def infer_belief(model: Model, tuning: Tuning, past: Past) -> None:
    """Adjust the context and the hidden state of R ticks ago, until the model explains those ticks."""
    tape, belief, start, cells = past.tape, past.belief, len(model.gain) + 1, len(past.tape.d_cells)
    size = len(belief.point) - 2 * cells
    copy(hidden(tape, tape.rows[0]), belief.point[size:])
    copy(tape.cells[0], belief.point[size + cells :])
    if len(past.kinds):
        try_kinds(model, past)
    begin(belief)
    for cycle in range(tuning.past_cycles + 1):
        trial = belief.probe if cycle < tuning.past_cycles else belief.point
        copy(trial[size : size + cells], hidden(tape, tape.rows[0]))
        copy(trial[size + cells :], tape.cells[0])
        replay(model.weights, tape, start, trial[:size])
        if cycle < tuning.past_cycles:
            explain(model.weights, tape, start, past.outcomes, past.heed, belief.gradient[:size])
            copy(hidden(tape, tape.d_row), belief.gradient[size:])
            copy(tape.d_cells, belief.gradient[size + cells :])
            descend(belief, tuning.past_momentum)


@kernel
def try_kinds(model: Model, past: Past) -> None:
    """Descent can settle between the kinds, on a system that does not exist. Start from one that explains more."""
    context, start, best, least = context_of(past), len(model.gain) + 1, -1, np.inf
    for kind in range(-1, len(past.kinds)):
        replay(model.weights, past.tape, start, context if kind < 0 else past.kinds[kind])
        loss = explain(model.weights, past.tape, start, past.outcomes, past.heed, past.belief.gradient[: len(context)])
        if loss < least:
            best, least = kind, loss - PLAINLY * (kind < 0)
    if best >= 0:
        copy(past.kinds[best], context)


@kernel
def replay(weights: Weights, tape: Tape, start: int, context: np.ndarray) -> None:
    """Run the model over recorded inputs, under one context, which goes to column `start`."""
    for t in range(len(tape.sums)):
        copy(context, tape.rows[t, start:])
    for t in range(len(tape.sums)):
        forward(weights, tape, t)


@kernel
def explain(
    weights: Weights, tape: Tape, start: int, outcomes: np.ndarray, heed: np.ndarray, d_context: np.ndarray
) -> np.float32:
    """The Huber loss of a replay. Its gradients are left in `d_context` and on the tape."""
    loss = f32(0)
    for t in range(len(outcomes)):
        for j in range(outcomes.shape[1]):
            error = outputs(tape, t)[j] - outcomes[t, j]
            pull = min(max(error, -OUTLIER), OUTLIER)
            d_outputs(tape, t)[j] = heed[t] * pull
            loss += heed[t] * pull * (error - pull / 2)
    tape.d_row[:], tape.d_cells[:], d_context[:] = 0, 0, 0
    for t in range(len(outcomes) - 1, -1, -1):
        backward(weights, tape, t)
        for k in range(len(d_context)):
            d_context[k] += tape.d_row[start:][k]
    return loss


@view
def context_of(past: Past) -> np.ndarray:
    return past.belief.point[: len(past.belief.point) - 2 * len(past.tape.d_cells)]
