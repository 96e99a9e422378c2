"""REPRISE: retrospective inference of context and hidden state, then prospective inference of targets."""

from typing import NamedTuple

import numpy as np

from reprise_controller.dynamics import (
    DISPLACEMENT,
    FEATURES,
    INTEGRAL,
    LEAD,
    LEAK,
    POSITION,
    SUM,
    TARGET,
    TARGET_CHANGE,
    Model,
    advance,
    describe,
    observe,
)
from reprise_controller.lstm import (
    Gradients,
    Tape,
    Weights,
    accumulate,
    backward,
    compiled,
    f32,
    forward,
    kernel,
    new_gradients,
    new_tape,
)


class Tuning(NamedTuple):
    past: int = 10
    """R: how many ticks the context must explain."""
    past_cycles: int = 3
    context_rate: float = 0.03
    state_rate: float = 0.001
    future: int = 16
    """P: how many ticks are imagined."""
    future_cycles: int = 10
    target_rate: float = 0.25
    momentum: float = 0.7
    smoothness: float = 0.1
    leash: float = 0.25
    """How far a target may be from the reference, in rad, whatever the model believes."""


class Mind(NamedTuple):
    """All that the controller carries from tick to tick."""

    motion: np.ndarray
    past: Tape
    """The last R ticks. Row 0 holds the hidden state from which they are replayed."""
    outcomes: np.ndarray
    """(R, joints): what the model should have predicted in them."""
    belief: np.ndarray
    """The context, then corrections to the hidden and cell state of R ticks ago."""
    moments: np.ndarray
    """Adam's two moments for `belief`."""
    offsets: np.ndarray
    """(P, joints): the planned targets, less the reference."""
    target: np.ndarray
    """The target that was sent last."""


@compiled
def step(model: Model, tuning: Tuning, mind: Mind, position: np.ndarray, reference: np.ndarray) -> float:
    """One control tick: leave the next target in `mind.target`, and return the surprise.

    `reference` is (P, joints): where the joints should be 1 to P ticks from now.
    """
    d = new_gradients(model.weights)
    surprise = remember(model, mind, position)
    infer_belief(model.weights, tuning, mind, d)
    infer_targets(model, tuning, mind, reference, d)
    mind.target[:] = reference[0] + mind.offsets[0]
    return surprise


@kernel
def remember(model: Model, mind: Mind, position: np.ndarray) -> float:
    """Slide the window on by the tick that just ended, and return the RMS error in predicting it."""
    past, last = mind.past, len(mind.outcomes) - 1
    for history in (past.rows, past.cells, mind.outcomes):
        _shift(history)
    observe(model, mind.motion, mind.target, position, past.rows[last], mind.outcomes[last])
    _copy(mind.belief[: _context_size(mind)], past.rows[last, model.gain.size :])
    forward(model.weights, past, last)
    total = 0.0
    for j in range(len(position)):
        total += (past.outputs[last, j] - mind.outcomes[last, j]) ** 2
    return np.sqrt(total / len(position))


@compiled
def infer_belief(weights: Weights, tuning: Tuning, mind: Mind, d: Gradients) -> None:
    """Adjust the context and the hidden state of R ticks ago, until the model explains those ticks."""
    past, size, cells = mind.past, _context_size(mind), len(d.cells)
    context, hidden, cell = mind.belief[:size], mind.belief[size : size + cells], mind.belief[size + cells :]
    hidden[:], cell[:] = past.rows[0, -cells:], past.cells[0]
    gradient = np.empty_like(mind.belief)
    for _ in range(tuning.past_cycles):
        replay(weights, past, context)
        explain(weights, past, mind.outcomes, d, gradient[:size], None)
        gradient[size : size + cells], gradient[size + cells :] = d.row[-cells:], d.cells
        adam(context, gradient[:size], mind.moments[:, :size], tuning.context_rate)
        adam(mind.belief[size:], gradient[size:], mind.moments[:, size:], tuning.state_rate)
        past.rows[0, -cells:], past.cells[0] = hidden, cell
    replay(weights, past, context)


@kernel
def replay(weights: Weights, tape: Tape, context: np.ndarray) -> None:
    """Run the model over recorded inputs, under one context."""
    start = tape.rows.shape[1] - tape.cells.shape[1] - 1 - len(context)
    for t in range(len(tape.outputs)):
        _copy(context, tape.rows[t, start:])
        forward(weights, tape, t)


@kernel
def explain(
    weights: Weights, tape: Tape, outcomes: np.ndarray, d: Gradients, d_context: np.ndarray, d_weights: Weights | None
) -> float:
    """Half the squared error of a replay, and its gradients. That of the first state is left in `d`."""
    start = len(d.row) - len(d.cells) - 1 - len(d_context)
    d.row[:], d.cells[:], d_context[:] = 0, 0, 0
    loss = 0.0
    for t in range(len(outcomes) - 1, -1, -1):
        for j in range(len(d.outputs)):
            d.outputs[j] = tape.outputs[t, j] - outcomes[t, j]
            loss += d.outputs[j] ** 2 / 2
        backward(weights, tape, t, d)
        for k in range(len(d_context)):
            d_context[k] += d.row[start + k]
        if d_weights is not None:
            accumulate(tape, t, d, d_weights)
    return loss


@compiled
def infer_targets(model: Model, tuning: Tuning, mind: Mind, reference: np.ndarray, d: Gradients) -> None:
    """Adjust the planned targets by Nesterov's method, until the imagined future follows the reference."""
    future, offsets = new_tape(model.weights, len(reference)), mind.offsets
    start, size = model.gain.size, _context_size(mind)
    future.rows[0], future.cells[0] = mind.past.rows[-1], mind.past.cells[-1]
    future.rows[:, start : start + size] = mind.belief[:size]
    sent = offsets[0].copy()
    _shift(offsets)

    velocity, gradient, ahead = np.zeros_like(offsets), np.empty_like(offsets), np.empty_like(offsets)
    steps, joints = offsets.shape
    for _ in range(tuning.future_cycles):
        for t in range(steps):
            for j in range(joints):
                ahead[t, j] = offsets[t, j] + tuning.momentum * velocity[t, j]
        errors = imagine(model, future, mind.motion, reference + ahead) - reference
        blame(model, future, errors, d, gradient)
        for t in range(steps):
            for j in range(joints):
                earlier, later = ahead[t - 1, j] if t else sent[j], ahead[min(t + 1, steps - 1), j]
                roughness = 2 * ahead[t, j] - earlier - later
                pull = gradient[t, j] + tuning.smoothness * roughness
                velocity[t, j] = tuning.momentum * velocity[t, j] - tuning.target_rate * pull
                offsets[t, j] = min(max(offsets[t, j] + velocity[t, j], -tuning.leash), tuning.leash)


@compiled
def imagine(model: Model, tape: Tape, motion: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The positions that sending each of (P, joints) targets would lead to."""
    motion, positions = motion.copy(), np.empty_like(targets)
    for t in range(len(targets)):
        target = targets[t]
        describe(model, motion, target, tape.rows[t])
        forward(model.weights, tape, t)
        for j in range(len(target)):
            advance(motion, target, j, motion[DISPLACEMENT, j] + model.unit[j] * tape.outputs[t, j])
            positions[t, j] = motion[POSITION, j]
    return positions


@compiled
def blame(model: Model, tape: Tape, errors: np.ndarray, d: Gradients, d_targets: np.ndarray) -> None:
    """The gradient of half the squared `errors` of what was imagined, with respect to the targets."""
    joints = errors.shape[1]
    d_motion, d_feature = np.zeros((4, joints), f32), np.empty(FEATURES, f32)
    d.row[:], d.cells[:] = 0, 0
    for t in range(len(errors) - 1, -1, -1):
        for j in range(joints):
            d_motion[POSITION, j] += errors[t, j]
            d_motion[DISPLACEMENT, j] += d_motion[POSITION, j]
            d.outputs[j] = model.unit[j] * d_motion[DISPLACEMENT, j]
        backward(model.weights, tape, t, d)
        for j in range(joints):
            for k in range(FEATURES):
                d_feature[k] = model.gain[k, j] * d.row[k * joints + j]
            d_lead = d_feature[LEAD] + d_motion[SUM, j]
            d_targets[t, j] = d_lead + d_feature[TARGET_CHANGE] + d_motion[TARGET, j]
            d_motion[POSITION, j] += d_feature[POSITION] - d_lead
            d_motion[DISPLACEMENT, j] += d_feature[DISPLACEMENT]
            d_motion[TARGET, j] = -d_feature[TARGET_CHANGE]
            d_motion[SUM, j] = LEAK * d_motion[SUM, j] + d_feature[INTEGRAL]


@kernel
def adam(values: np.ndarray, gradient: np.ndarray, moments: np.ndarray, rate: float) -> None:
    """One step on flat arrays. Its two moments decay alike enough to need no correction at the start."""
    for k in range(len(values)):
        moments[0, k] += f32(0.1) * (gradient[k] - moments[0, k])
        moments[1, k] += f32(0.01) * (gradient[k] ** 2 - moments[1, k])
        values[k] -= rate * moments[0, k] / np.sqrt(moments[1, k] + f32(1e-8))


@kernel
def _context_size(mind: Mind) -> int:
    return len(mind.belief) - 2 * mind.past.cells.shape[1]


@kernel
def _copy(source: np.ndarray, destination: np.ndarray) -> None:
    for k in range(len(source)):
        destination[k] = source[k]


@kernel
def _shift(rows: np.ndarray) -> None:
    """Drop the first row; the last one stays, as its own successor."""
    for t in range(len(rows) - 1):
        _copy(rows[t + 1], rows[t])
