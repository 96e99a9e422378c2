"""Fits the forward model to recorded states and commands. Without labels, contexts emerge."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.vq import kmeans

from reprise_controller.compiling import compiled, f32
from reprise_controller.dynamics import Model
from reprise_controller.experience import Experience, gather
from reprise_controller.lstm import Tape, Weights, new_tape, new_weights
from reprise_controller.model_file import Card, ControllerModel, ServoSettings, TrainingSettings
from reprise_controller.retrospection import explain, replay
from reprise_io.errors import BadInput

CONTEXT_DECAY = 0.01
"""Emergent contexts are drawn towards zero, so that they differ only where they must."""
LOADS = 10
"""How far a servo's context may go beyond those of training, since it may meet loads that training never had."""


def fit(
    states: ArrayLike,
    commands: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    servo: bool = False,
    names: Iterable[str] | None = None,
    settings: TrainingSettings | None = None,
    seed: int = 0,
    progress: Callable[[range], Iterable[int]] = iter,
) -> ControllerModel:
    """Learn how a system answers its commands.

    `states` is (ticks, states) and `commands` is (ticks, commands): `commands[t]` was given in `states[t]`. `labels`
    name the context of each tick. For several runs, give a list of each. A `servo` is given target states.
    """
    settings, rng = settings or (ServoSettings() if servo else TrainingSettings()), np.random.default_rng(seed)
    seen = gather(states, commands, labels, servo, settings.window)
    names = tuple(map(str, range(len(seen.unit))) if names is None else names)
    if len(names) != len(seen.unit):
        raise BadInput(f"names has {len(names)} entries, but states has {len(seen.unit)} columns.")
    card = Card(
        states=names,
        commands=seen.limits.shape[1],
        servo=servo,
        delay=seen.delay,
        labels=seen.labels,
        settings=settings,
        seed=seed,
    )
    weights = _first_weights(card, seen, rng)
    tape, moments = new_tape(weights, settings.window), [np.zeros((2, array.size), f32) for array in weights[:2]]
    contexts = np.eye(card.context, dtype=f32)[seen.kinds] * bool(seen.labels)
    losses = np.zeros(settings.steps)
    for step in progress(range(settings.steps)):
        batch = rng.integers(len(contexts), size=settings.batch)
        noisy = contexts[batch] + settings.context_noise * rng.standard_normal((settings.batch, card.context), f32)
        losses[step], *d_weights, d_contexts = gradients(
            weights, tape, seen.inputs, seen.outcomes, seen.starts[batch], noisy
        )
        for array, gradient, moment in zip(weights, d_weights, moments, strict=False):
            adam(array.ravel(), gradient.ravel(), moment, settings.rate * min(step / 100, 1 - step / settings.steps))
        weights.sums_back[:], weights.readout_back[:] = weights.sums.T, weights.readout.T
        if not seen.labels:
            contexts[batch] -= (d_contexts / settings.window).clip(-0.3, 0.3) + CONTEXT_DECAY * contexts[batch]

    curve = tuple(float(part.mean()) for part in np.array_split(losses, min(50, settings.steps)))
    bounds = np.array([contexts.mean(0), contexts.min(0) - servo * LOADS, contexts.max(0) + servo * LOADS], f32)
    dynamics = Model(weights, seen.centre, seen.gain, seen.unit, servo)
    return ControllerModel(
        card.model_copy(update={"curve": curve}), dynamics, seen.limits, bounds, _kinds(card, contexts, rng)
    )


def _kinds(card: Card, contexts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if card.labels or not card.kinds:
        return np.eye(card.kinds, card.context, dtype=f32)
    first = contexts[rng.integers(len(contexts), size=card.kinds)]
    return np.resize(kmeans(contexts, first)[0], first.shape)  # It drops a centre that is left with no context.


def _first_weights(card: Card, seen: Experience, rng: np.random.Generator) -> Weights:
    """Small gates, and a skip path that already is the best linear model."""
    shapes, (known, states) = card.shapes(), seen.linear.shape
    sums = rng.normal(0, 0.5 / np.sqrt(shapes["sums"][0]), shapes["sums"])
    skip = sums[:, 4 * card.settings.cells :]
    skip[:], skip[:known, :states] = 0, seen.linear
    if card.servo and not card.labels:  # Some context units start as a steady push on one joint, as from a load.
        skip[known : known + states, :states] = 0.3 * np.eye(states)
    return new_weights(sums, np.zeros(shapes["readout"]))


@compiled
def gradients(
    weights: Weights, tape: Tape, inputs: np.ndarray, outcomes: np.ndarray, starts: np.ndarray, contexts: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """The mean loss over some windows, and the gradients of its sum: of both weights, and of each context."""
    d_sums, d_readout, d_contexts = np.zeros_like(weights.sums), np.zeros_like(weights.readout), np.empty_like(contexts)
    ticks, known, cells = len(tape.sums), inputs.shape[1], len(tape.d_cells)
    loss, heed = 0.0, np.ones(ticks, f32)
    for window, first in enumerate(starts):
        tape.rows[:-1, :known] = inputs[first : first + ticks]
        replay(weights, tape, known, contexts[window])
        loss += explain(weights, tape, known, outcomes[first : first + ticks], heed, d_contexts[window])
        d_sums += tape.rows[:-1].T @ tape.d_sums
        d_readout += tape.rows[1:, -cells:].copy().T @ tape.d_sums[:, 4 * cells :].copy()
    return loss / (len(starts) * ticks * outcomes.shape[1]), d_sums, d_readout, d_contexts


@compiled
def adam(values: np.ndarray, gradient: np.ndarray, moments: np.ndarray, rate: float) -> None:
    """One step on flat arrays. Its two moments decay alike enough to need no correction at the start."""
    for k in range(len(values)):
        moments[0, k] += f32(0.1) * (gradient[k] - moments[0, k])
        moments[1, k] += f32(0.01) * (gradient[k] ** 2 - moments[1, k])
        values[k] -= f32(rate) * moments[0, k] / np.sqrt(moments[1, k] + f32(1e-8))
