"""Looking ahead: the commands under which the imagined future follows the goal."""

from typing import NamedTuple

import numpy as np

from reprise_controller.compiling import f32, kernel
from reprise_controller.delay import delay_of
from reprise_controller.descent import Descent, begin, descend, new_descent
from reprise_controller.dynamics import COMMAND, DISPLACEMENT, STATE, Model, advance, at_rest, describe, undescribe
from reprise_controller.lstm import Tape, backward, copy, d_outputs, forward, new_tape, outputs, push
from reprise_controller.model_file import ControllerModel
from reprise_controller.retrospection import Past, context_of
from reprise_controller.tuning import Tuning

LEAD = 3
"""About how many ticks a servo lags its targets."""
CALM = 0.1
"""The usual surprise at which the cost of changing a command has doubled."""
SMOOTHEST = 100
"""The most by which it is multiplied."""


class Future(NamedTuple):
    tape: Tape
    motion: np.ndarray
    """Room for an imagined motion, and then for its gradient."""
    errors: np.ndarray
    """(P, states): the imagined states less the goal."""
    weights: np.ndarray
    """(P, states): how much each squared error counts."""
    limits: np.ndarray
    """(2, commands): the least and the most."""
    plan: Descent
    """P commands, by the tick in which they take effect."""
    sent: np.ndarray
    """(P, commands): the latest commands, newest first."""


def new_future(
    model: ControllerModel, tuning: Tuning, weights: np.ndarray, state: np.ndarray, command: np.ndarray
) -> Future:
    # A servo's commands are in the units of its state. For others, a whole range is set against the state's spread.
    scale = 1 if model.card.servo else np.ptp(model.limits, axis=0) * model.dynamics.gain[: len(state)].min()
    commands, tape = np.tile(command, (tuning.future, 1)), new_tape(model.dynamics.weights, tuning.future)
    plan = new_descent(commands, model.limits[0], model.limits[1], tuning.command_rate * np.square(scale))
    return Future(tape, at_rest(state, command), np.zeros_like(weights), weights, model.limits, plan, commands)


@kernel
def infer_commands(
    model: Model, tuning: Tuning, past: Past, future: Future, goal: np.ndarray, waiting: int, usual: float
) -> None:
    """Plan, and send the first command that can still be changed. `waiting` earlier ones are on their way.

    `goal` is (P, states): where to be 1 to P ticks from now.
    """
    tape, plan, size = future.tape, future.plan, future.sent.shape[1]
    copy(past.tape.rows[-1], tape.rows[0])
    copy(past.tape.cells[-1], tape.cells[0])
    for t in range(len(goal)):
        copy(context_of(past), tape.rows[t, len(model.gain) + 1 :])
    copy(plan.point[size:], plan.point)
    confine(model, tuning, future, goal)
    delay = delay_of(past.delays)
    fixed = min(delay + waiting, len(goal) - 1)
    for t in range(fixed):
        command = past.delays.applied[delay - 1 - t] if t < delay else future.sent[fixed - 1 - t]
        copy(command, plan.lower[t * size :])
        copy(command, plan.upper[t * size :])

    # The worse the model has been predicting, the less it is trusted with sharp corrections.
    smoothness = tuning.smoothness * min(1 + (usual / CALM) ** 2, SMOOTHEST)
    begin(plan)
    for _ in range(tuning.future_cycles):
        imagine(model, future, past.motion, plan.probe, goal)
        blame(model, future, plan.gradient)
        if smoothness:
            smooth(model, plan, past.motion[COMMAND, :size], goal, smoothness)
        descend(plan, tuning.future_momentum)
    push(plan.point[fixed * size : (fixed + 1) * size], future.sent)


@kernel
def confine(model: Model, tuning: Tuning, future: Future, goal: np.ndarray) -> None:
    """Bound the plan: a servo's targets by the span of its goal, and other commands by their limits."""
    size = future.sent.shape[1]
    for j in range(size):
        least, most = future.limits[0, j], future.limits[1, j]
        if model.servo:
            least = most = goal[0, j]
            for t in range(len(goal)):
                least, most = min(least, goal[t, j]), max(most, goal[t, j])
            least, most = least - f32(tuning.leash), most + f32(tuning.leash)
            future.plan.point[(len(goal) - 1) * size + j] += goal[-1, j] - goal[-2, j]  # A guess for the new tick.
        for t in range(len(goal)):
            future.plan.lower[t * size + j], future.plan.upper[t * size + j] = least, most


@kernel
def imagine(model: Model, future: Future, start: np.ndarray, commands: np.ndarray, goal: np.ndarray) -> None:
    """Run the model on its own predictions, and note its errors."""
    tape, motion, size = future.tape, future.motion, future.sent.shape[1]
    for row in range(len(start)):
        copy(start[row], motion[row])
    for t in range(len(goal)):
        command = commands[t * size : (t + 1) * size]
        describe(model, motion, command, tape.rows[t])
        forward(model.weights, tape, t)
        advance(model, motion, command, outputs(tape, t))
        for j in range(goal.shape[1]):
            future.errors[t, j] = motion[STATE, j] - goal[t, j]


@kernel
def blame(model: Model, future: Future, d_commands: np.ndarray) -> None:
    """The gradient of half the weighted squared errors of what was imagined, with respect to the commands."""
    tape, d_motion, size = future.tape, future.motion, future.sent.shape[1]
    tape.d_row[:], tape.d_cells[:], d_motion[:] = 0, 0, 0
    for t in range(len(future.errors) - 1, -1, -1):
        for j in range(len(model.unit)):
            d_motion[STATE, j] += future.weights[t, j] * future.errors[t, j]
            d_motion[DISPLACEMENT, j] += d_motion[STATE, j]
            d_outputs(tape, t)[j] = model.unit[j] * d_motion[DISPLACEMENT, j]
        backward(model.weights, tape, t)
        undescribe(model, tape.d_row, d_motion, d_commands[t * size : (t + 1) * size])


@kernel
def smooth(model: Model, plan: Descent, before: np.ndarray, goal: np.ndarray, weight: float) -> None:
    """Add the gradient of a cost on each change of command. A servo's may change as its goal soon will, for free."""
    size = len(before)
    for t in range(len(goal)):
        soon = min(t + LEAD, len(goal) - 1)
        for j in range(size):
            change = plan.probe[t * size + j] - (plan.probe[(t - 1) * size + j] if t else before[j])
            if model.servo:
                change -= goal[soon, j] - goal[soon - 1, j]
            plan.gradient[t * size + j] += f32(weight) * change
            if t:
                plan.gradient[(t - 1) * size + j] -= f32(weight) * change
