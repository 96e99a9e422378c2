"""The backward passes that are written out, against torch autograd."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from reprise_bringup.benchmarks.torch_controller import TorchModel, torch_step
from reprise_controller import Controller, TrainingSettings, Tuning, fit
from reprise_controller.dynamics import Model, count_features
from reprise_controller.lanes import padded
from reprise_controller.lstm import new_tape, new_weights
from reprise_controller.prospection import Future, blame, imagine
from reprise_controller.retrospection import OUTLIER
from reprise_controller.training import gradients
from reprise_controller.vehicles import GLIDER, babble, fly, new_body

sizes = given(
    st.integers(0, 10**6),
    st.integers(1, 18),
    st.sampled_from([16, 32]),
    st.integers(1, 4),
    st.integers(1, 8),
    st.booleans(),
)


def random_model(seed, states, cells, context, servo):
    rng = np.random.default_rng(seed)

    def draw(*shape):
        return rng.normal(0, 0.3, shape).astype(np.float32)

    features = count_features(states, states, servo)
    weights = new_weights(
        draw(padded(features + 1 + context) + cells, 4 * cells + padded(states)), draw(cells, padded(states))
    )
    return Model(weights, draw(features), draw(features), draw(states), servo), draw


def assert_close(ours, theirs):
    theirs = theirs.detach().numpy()
    np.testing.assert_allclose(ours, theirs, atol=3e-3 * np.abs(theirs).max() + 1e-6)


@sizes
def test_retrospection_gives_the_gradients_of_weights_context_and_state(seed, states, cells, size, steps, servo):
    model, draw = random_model(seed, states, cells, size, servo)
    inputs, outcomes, context = draw(steps, len(model.gain)), draw(steps, states), draw(size)
    tape = new_tape(model.weights, steps)
    tape.rows[0, -cells:], tape.cells[0] = hidden, cell = draw(2, cells)
    with_ones = np.column_stack([inputs, np.ones(steps, np.float32)])
    loss, *ours = gradients(model.weights, tape, with_ones, outcomes, np.zeros(1, int), context[None])

    twin = TorchModel(model, size)
    leaves = [x.requires_grad_() for x in (twin.sums, twin.readout, *map(torch.tensor, (context[None], hidden, cell)))]
    twin.arrange()
    predicted, _ = twin.replay(torch.tensor(inputs), leaves[2], leaves[3:])
    expected = torch.nn.functional.huber_loss(predicted, torch.tensor(outcomes), "sum", float(OUTLIER))
    assert_close(loss * outcomes.size, expected)
    for one, other in zip(
        (*ours, tape.d_row[-cells:], tape.d_cells), torch.autograd.grad(expected, leaves), strict=True
    ):
        assert_close(one, other)


@sizes
def test_prospection_gives_the_gradient_of_the_commands(seed, states, cells, size, steps, servo):
    model, draw = random_model(seed, states, cells, size, servo)
    motion, context, (commands, goal, weights) = draw(4, states), draw(size), draw(3, steps, states)
    future = Future(new_tape(model.weights, steps), 0 * motion, 0 * goal, weights, goal, 0, commands)
    future.tape.rows[:, len(model.gain) + 1 :][:, :size] = context
    imagine(model, future, motion, commands.ravel(), goal)
    blame(model, future, gradient := np.empty(commands.size, np.float32))

    leaf, start = torch.tensor(commands, requires_grad=True), tuple(torch.tensor(motion[:, None]))
    imagined = TorchModel(model, size).imagine(
        start, torch.tensor(context[None]), tuple(torch.zeros(2, 1, cells)), leaf
    )
    ((torch.tensor(weights) * (imagined - torch.tensor(goal)).square()).sum() / 2).backward()
    assert_close(future.errors + goal, imagined)
    assert_close(gradient, leaf.grad.flatten())


def test_the_benchmarks_torch_step_is_the_same_step():
    model = fit(*babble(np.random.default_rng(0), np.full(5000, GLIDER)), settings=TrainingSettings(steps=500))
    controller, body, goal, gaps = Controller(model, Tuning(boundary=np.inf)), new_body(), np.array([0.1, 0.4]), []
    for _ in range(30):
        expected = torch_step(TorchModel(model.dynamics, model.card.context), controller, body[0], goal)
        fly(body, GLIDER, command := controller.step(body[0], goal))
        gaps.append(np.abs(command - expected).max())
    assert np.median(gaps) < 0.005
