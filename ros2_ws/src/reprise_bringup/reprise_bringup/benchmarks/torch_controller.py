"""The controller's step in torch, on its LSTM kernels or compiled: the baseline for speed, and an oracle."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import huber_loss, linear

from reprise_controller import Controller
from reprise_controller.descent import RELAX, Descent
from reprise_controller.dynamics import LEAK, Model
from reprise_controller.retrospection import OUTLIER

State = tuple[Tensor, Tensor]
Motion = tuple[Tensor, ...]
"""State, displacement, last command and integral, as (batch, …) each."""


class TorchModel:
    def __init__(self, model: Model, context: int, compiled: bool = False) -> None:
        self.sums, self.readout = map(torch.tensor, model.weights[:2])
        self.centre, self.gain, self.unit = map(torch.tensor, model[1:4])
        self.servo, self.context = model.servo, context
        self.compiled, self.gradient = (
            compiled,
            torch.compile(_traced_gradient, fullgraph=True) if compiled else _gradient,
        )
        self.arrange()

    def arrange(self) -> None:
        """Lay the weights out as torch's LSTM wants them, without their padding."""
        cells, features, states = len(self.readout), len(self.gain), len(self.unit)
        write, keep, show, candidate, skip = self.sums.T.split([cells] * 4 + [self.readout.shape[1]])
        gates, skip = torch.cat([write, keep, candidate, show]), skip[:states]
        inputs = [*range(features), *range(features + 1, features + 1 + self.context)]
        self.lstm = [
            gates[:, inputs],
            gates[:, -cells:].contiguous(),
            gates[:, features].clone(),
            torch.zeros(4 * cells),
        ]
        self.output = torch.cat([skip[:, inputs], skip[:, -cells:], self.readout.T[:states]], 1), skip[:, features]

    def inputs(self, motion: Motion, command: Tensor) -> Tensor:
        state, displacement, last, integral = motion
        rest = (command - state, command - last, integral) if self.servo else (command,)
        return (torch.cat([state, displacement, *rest], 1) - self.centre) * self.gain

    def advance(self, motion: Motion, command: Tensor, output: Tensor) -> Motion:
        state, displacement, _, integral = motion
        displacement = torch.addcmul(displacement, self.unit, output)
        return (
            state + displacement,
            displacement,
            command,
            float(LEAK) * integral + command - state if self.servo else integral,
        )

    def replay(self, inputs: Tensor, context: Tensor, state: State, eagerly: bool = False) -> tuple[Tensor, State]:
        rows = torch.cat([inputs, context.expand(len(inputs), -1)], 1)
        if self.compiled and not eagerly:
            outputs = []
            for row in rows[:, None]:
                output, state = self.cell(row, state)
                outputs.append(output)
            return torch.cat(outputs), state
        first = [part[None, None] for part in state]
        hidden, last, cell = torch.lstm(rows[:, None], first, self.lstm, True, 1, 0, True, False, False)
        before = torch.cat([first[0], hidden[:-1]])
        return linear(torch.cat([rows, before[:, 0], hidden[:, 0]], 1), *self.output), (last[0], cell[0])

    def step(self, motion: Motion, context: Tensor, state: State, command: Tensor) -> tuple[Motion, State]:
        output, state = self.cell(torch.cat([self.inputs(motion, command), context], 1), state)
        return self.advance(motion, command, output), state

    def cell(self, row: Tensor, state: State) -> tuple[Tensor, State]:
        if not self.compiled:
            after = torch.lstm_cell(row, state, *self.lstm)
            return linear(torch.cat([row, state[0], after[0]], 1), *self.output), after
        # As sums of products, so that the compiler fuses them, and calls no BLAS for so small a matrix.
        known, weights = torch.cat([row[0], state[0].flatten()]), torch.cat(self.lstm[:2], 1)
        write, keep, candidate, show = ((weights * known).sum(1) + self.lstm[2]).chunk(4)
        cell = keep.sigmoid() * state[1].flatten() + write.sigmoid() * candidate.tanh()
        hidden = show.sigmoid() * cell.tanh()
        return ((self.output[0] * torch.cat([known, hidden])).sum(1) + self.output[1])[None], (hidden, cell)

    def imagine(self, motion: Motion, context: Tensor, state: State, commands: Tensor) -> Tensor:
        states = []
        for command in commands[:, None]:
            motion, state = self.step(motion, context, state, command)
            states.append(motion[0])
        return torch.cat(states)


def torch_step(model: TorchModel, controller: Controller, state: np.ndarray, goal: np.ndarray) -> np.ndarray:
    """The command that `controller` would give, which is left as it was.

    It is spared the lesser work: trying labels, and boundaries, delays, smoothness and a servo's bounds.
    """
    past, future, tuning, cells = controller.past, controller.future, controller.tuning, len(model.readout)
    rows, sent, wanted = (torch.tensor(array).float() for array in (past.tape.rows, future.sent[:1], goal))
    motion = tuple(torch.tensor(past.motion[:, None, : len(state)]))
    outcome = (torch.tensor(state).float() - motion[0] - motion[1]) / model.unit
    inputs = torch.cat([rows[1:-1, : len(model.gain)], model.inputs(motion, sent)])
    outcomes, motion = torch.cat([torch.tensor(past.outcomes[1:]), outcome]), model.advance(motion, sent, outcome)
    heed, sizes = torch.tensor(np.append(past.heed[1:], np.float32(1)))[:, None], [model.context, cells, cells]

    outlier = float(OUTLIER)

    def misfit(belief: Tensor) -> Tensor:
        context, hidden, cell = belief.split(sizes)
        errors = huber_loss(model.replay(inputs, context, (hidden, cell))[0], outcomes, "none", outlier)
        return (heed * errors).sum()

    belief = torch.cat([torch.tensor(controller.context), rows[1, -cells:], torch.tensor(past.tape.cells[1])])
    context, hidden, cell = _descend(
        partial(model.gradient, misfit), belief, past.belief, tuning.past_cycles, tuning.past_momentum
    ).split(sizes)
    _, now = model.replay(inputs, context, (hidden, cell), eagerly=True)

    def distance(plan: Tensor) -> Tensor:
        return (model.imagine(motion, context[None], now, plan.view(tuning.future, -1)) - wanted).square().sum() / 2

    last, size = torch.tensor(future.plan.point), sent.shape[1]
    plan = _descend(
        partial(model.gradient, distance),
        torch.cat([last[size:], last[-size:]]),
        future.plan,
        tuning.future_cycles,
        tuning.future_momentum,
    )
    return plan[:size].numpy()


def _gradient(loss: Callable[[Tensor], Tensor], point: Tensor) -> Tensor:
    return torch.autograd.grad(loss(leaf := point.detach().requires_grad_()), leaf)[0]


def _traced_gradient(loss: Callable[[Tensor], Tensor], point: Tensor) -> Tensor:
    return torch.func.grad(loss)(point)


def _descend(slope: Callable[[Tensor], Tensor], point: Tensor, like: Descent, cycles: int, momentum: float) -> Tensor:
    lower, upper, rate = map(torch.tensor, (like.lower, like.upper, like.rate))
    probe = point = before = point.clamp(lower, upper)
    curvature, last = float(like.curvature[0]), torch.zeros_like(point)
    for _ in range(cycles):
        gradient = slope(probe)
        if (moved := float(((probe - before) ** 2 / (rate + 1e-20)).sum())) > 1e-13:
            curvature = max((float((gradient - last) ** 2 @ rate) / moved) ** 0.5, RELAX * curvature, 1)
        new = torch.addcmul(probe, rate, gradient, value=-1 / curvature).clamp(lower, upper)
        before, last, point, probe = probe, gradient, new, point.lerp(new, 1 + momentum).clamp(lower, upper)
    return point
