"""Learns the forward model from bags of joint states and targets. Contexts emerge: there are no labels."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reprise_controller.dynamics import FEATURES, TARGET_CHANGE, Model, at_rest, observe
from reprise_controller.inference import adam, explain, replay
from reprise_controller.lstm import Weights, compiled, f32, new_gradients, new_tape
from reprise_controller.model_file import Card, ControllerModel, TrainingSettings
from reprise_io import topics
from reprise_io.bags import Bag
from reprise_io.errors import BadInput
from reprise_io.progress import progress_bars
from reprise_io.stamps import TICK
from reprise_io.trajectory import PERIOD

CONTEXT_DECAY = 0.01
"""Contexts are drawn towards zero, where the controller starts."""


def train_controller(bags: Sequence[Bag], settings: TrainingSettings, seed: int) -> ControllerModel:
    rng = np.random.default_rng(seed)
    joints, features, outcomes = _read_windows(bags, settings)
    centre, spread = features.mean((0, 1)), features.std((0, 1))
    # A joint that hardly moved must not have its noise blown up to the size of a signal.
    spread = np.maximum(spread, 0.1 * spread.max(1, keepdims=True))
    unit = np.maximum(outcomes.std((0, 1)), 0.1 * outcomes.std())
    inputs, outcomes = ((features - centre) / spread).reshape(*outcomes.shape[:2], -1), outcomes / unit

    weights = _first_weights(inputs, outcomes, settings, rng)
    moments = [np.zeros((2, array.size), f32) for array in weights]
    contexts = np.zeros((len(inputs), settings.context), f32)
    losses = np.zeros(settings.steps)
    with progress_bars() as bars:
        for step in bars.track(range(settings.steps), description="Forward model"):
            batch = rng.integers(len(inputs), size=settings.batch)
            noisy = contexts[batch] + rng.normal(0, settings.context_noise, contexts[batch].shape).astype(f32)
            losses[step], d_weights, d_contexts = batch_gradients(weights, inputs[batch], outcomes[batch], noisy)
            rate = settings.rate * min(step / 100, 1 - step / settings.steps)
            for array, gradient, moment in zip(weights, d_weights, moments, strict=True):
                adam(array.ravel(), gradient.ravel(), moment, rate)
            contexts[batch] -= d_contexts / settings.window + CONTEXT_DECAY * contexts[batch]

    curve = [float(part.mean()) for part in np.array_split(losses, min(50, settings.steps))]
    card = Card(joints=joints, period=PERIOD, settings=settings, seed=seed, curve=tuple(curve))
    return ControllerModel(card, Model(weights, centre, 1 / spread, unit))


@compiled
def batch_gradients(
    weights: Weights, inputs: np.ndarray, outcomes: np.ndarray, contexts: np.ndarray
) -> tuple[float, Weights, np.ndarray]:
    """The mean squared error over (windows, ticks, …), and the gradients of half its sum."""
    tape, d = new_tape(weights, inputs.shape[1]), new_gradients(weights)
    d_weights, d_contexts = (
        Weights(np.zeros_like(weights.gates), np.zeros_like(weights.readout)),
        np.empty_like(contexts),
    )
    loss = 0.0
    for window in range(len(inputs)):
        tape.rows[:-1, : inputs.shape[2]] = inputs[window]
        replay(weights, tape, contexts[window])
        loss += explain(weights, tape, outcomes[window], d, d_contexts[window], d_weights)
    return 2 * loss / outcomes.size, d_weights, d_contexts


def _first_weights(
    inputs: np.ndarray, outcomes: np.ndarray, settings: TrainingSettings, rng: np.random.Generator
) -> Weights:
    """Small gates, and a skip path that already is the best linear model."""
    features, joints = inputs.shape[2], outcomes.shape[2]
    width = features + settings.context + 1 + settings.cells
    gates = rng.normal(0, 0.3 / np.sqrt(width), (width, 4 * settings.cells))
    readout = np.zeros((joints, width))
    readout[:, :features] = np.linalg.lstsq(
        inputs.reshape(-1, features).astype(float), outcomes.reshape(-1, joints), 1e-5
    )[0].T
    # Each context unit starts as a steady push on one joint, as from a load.
    readout[:, features : features + settings.context] = 0.3 * np.eye(joints, settings.context)
    return Weights(gates.astype(f32), readout.astype(f32))


def _read_windows(bags: Sequence[Bag], settings: TrainingSettings) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """The arm's joints, and the raw features and outcomes of the windows whose targets vary most."""
    names: tuple[str, ...] = ()
    kept: list[tuple[float, np.ndarray, np.ndarray]] = []
    with progress_bars() as bars:
        for bag in bars.track(bags, description="Reading bags"):
            states, targets = bag.joints(topics.JOINT_STATES), bag.joints(topics.TARGETS)
            names = names or states.names
            if not names == states.names == targets.names:
                raise BadInput(f"{bag.path} has other joints than {', '.join(names)}. Train on one arm's bags.")
            # A target carries the stamp of the joint state that it answers.
            stamps, state_at, target_at = np.intersect1d(states.stamps, targets.stamps, return_indices=True)
            for run in np.split(np.arange(len(stamps)), 1 + np.flatnonzero(np.abs(np.diff(stamps) - TICK) > TICK / 2)):
                if len(run) > settings.window + 1:
                    kept += _windows(
                        states.positions[state_at[run], :-1], targets.positions[target_at[run], :-1], settings.window
                    )
            kept = sorted(kept, key=lambda window: -window[0])[: settings.windows]
    if not kept or kept[0][0] == 0:
        raise BadInput(
            f"these bags hold no {settings.window} ticks in a row of changing {topics.TARGETS} that answer "
            f"{topics.JOINT_STATES} at 50 Hz. Record the arm in motion."
        )
    _, features, outcomes = zip(*kept, strict=True)
    return names[:-1], np.array(features), np.array(outcomes)


def _windows(positions: np.ndarray, targets: np.ndarray, length: int) -> list[tuple[float, np.ndarray, np.ndarray]]:
    """Half-overlapping windows of one unbroken run: how unsteady its targets are, its features, its outcomes."""
    joints = positions.shape[1]
    no_weights = Weights(np.empty((0, 0), f32), np.empty((0, 0), f32))
    raw = Model(no_weights, np.zeros((FEATURES, joints), f32), np.ones((FEATURES, joints), f32), np.ones(joints, f32))
    features, outcomes = _observe_all(raw, at_rest(positions[0]), positions.astype(f32), targets.astype(f32))
    cut = [np.moveaxis(sliding_window_view(a[1:], length, 0)[:: length // 2], -1, 1) for a in (features, outcomes)]
    unsteadiness = np.abs(np.diff(cut[0][:, :, TARGET_CHANGE], axis=1)).mean((1, 2))
    return [(float(u), f.copy(), o.copy()) for u, f, o in zip(unsteadiness, *cut, strict=True)]


@compiled
def _observe_all(
    model: Model, motion: np.ndarray, positions: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    ticks, joints = len(positions) - 1, positions.shape[1]
    rows, outcomes = np.empty((ticks, FEATURES * joints), f32), np.empty((ticks, joints), f32)
    for t in range(ticks):
        observe(model, motion, targets[t], positions[t + 1], rows[t], outcomes[t])
    return rows.reshape(ticks, FEATURES, joints), outcomes
