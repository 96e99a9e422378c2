"""The hand-written backward passes, against torch autograd."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from reprise_bringup.benchmarks.torch_controller import TorchModel, torch_step
from reprise_controller.controller import Controller
from reprise_controller.dynamics import FEATURES, Model
from reprise_controller.inference import blame, explain, imagine, replay
from reprise_controller.lstm import Weights, new_gradients, new_tape
from reprise_controller.model_file import ControllerModel

sizes = given(st.integers(0, 10**6), st.integers(1, 7), st.integers(1, 20), st.integers(1, 4), st.integers(1, 10))


def random_model(seed, joints, cells, context):
    rng = np.random.default_rng(seed)

    def draw(*shape):
        return rng.normal(0, 0.3, shape).astype(np.float32)

    width = FEATURES * joints + context + 1 + cells
    weights = Weights(draw(width, 4 * cells), draw(joints, width))
    return Model(weights, draw(FEATURES, joints), draw(FEATURES, joints), draw(joints)), draw


def assert_close(ours, theirs):
    theirs = theirs.detach().numpy()
    np.testing.assert_allclose(ours, theirs, atol=2e-3 * np.abs(theirs).max() + 1e-6)


@sizes
def test_retrospection_gives_the_gradients_of_context_state_and_weights(seed, joints, cells, size, steps):
    model, draw = random_model(seed, joints, cells, size)
    inputs, outcomes, context, hidden, cell = (
        draw(steps, FEATURES * joints),
        draw(steps, joints),
        draw(size),
        draw(cells),
        draw(cells),
    )
    tape, d = new_tape(model.weights, steps), new_gradients(model.weights)
    tape.rows[:-1, : FEATURES * joints], tape.rows[0, -cells:], tape.cells[0] = inputs, hidden, cell
    d_context, d_weights = np.empty_like(context), Weights(*map(np.zeros_like, model.weights))
    replay(model.weights, tape, context)
    loss = explain(model.weights, tape, outcomes, d, d_context, d_weights)

    twin = TorchModel(model)
    leaves = [leaf.requires_grad_() for leaf in (*map(torch.tensor, (context, hidden, cell)), twin.gates, twin.readout)]
    twin.arrange()
    expected = (
        twin.replay(torch.tensor(inputs), leaves[0], leaves[1:3])[0] - torch.tensor(outcomes)
    ).square().sum() / 2
    assert_close(loss, expected)
    for ours, theirs in zip(
        (d_context, d.row[-cells:], d.cells, *d_weights), torch.autograd.grad(expected, leaves), strict=True
    ):
        assert_close(ours, theirs)


@sizes
def test_prospection_gives_the_gradient_of_the_targets(seed, joints, cells, size, steps):
    model, draw = random_model(seed, joints, cells, size)
    motion, targets, wanted, context = draw(4, joints), draw(steps, joints), draw(steps, joints), draw(size)
    tape, gradient = new_tape(model.weights, steps), np.empty_like(targets)
    tape.rows[:, FEATURES * joints :][:, :size] = context
    positions = imagine(model, tape, motion, targets)
    blame(model, tape, positions - wanted, new_gradients(model.weights), gradient)

    leaf = torch.tensor(targets, requires_grad=True)
    expected = TorchModel(model).imagine(
        tuple(torch.tensor(motion)), torch.tensor(context), torch.zeros(2, cells), leaf
    )
    ((expected - torch.tensor(wanted)).square().sum() / 2).backward()
    assert_close(positions, expected)
    assert_close(gradient, leaf.grad)


def test_the_benchmarks_torch_step_is_the_same_step():
    controller = Controller(ControllerModel.load())
    path = 0.5 + 0.2 * (1 - np.cos(np.arange(60)[:, None] / 15 * np.linspace(0.5, 1, 7)))
    for tick in range(30):
        controller.step(path[tick], path[tick + 1 :][:16])
    expected = torch_step(
        TorchModel(controller.model.dynamics), controller.tuning, controller.mind, path[30], path[31:47]
    )
    assert np.allclose(controller.step(path[30], path[31:47]), expected, atol=1e-4)
    assert np.abs(expected - path[31]).max() > 0.005, "the step is more than the reference"
