"""The controller's step in torch, on its fused LSTM kernels: the baseline for speed, and the oracle for gradients."""

import numpy as np
import torch
from torch import Tensor

from reprise_controller.dynamics import LEAK, Model
from reprise_controller.inference import Mind, Tuning

State = tuple[Tensor, Tensor]


class TorchModel:
    def __init__(self, model: Model) -> None:
        self.gates, self.readout = map(torch.tensor, model.weights)
        self.centre, self.gain, self.unit = (torch.tensor(scale).flatten() for scale in model[1:])
        self.arrange()

    def arrange(self) -> None:
        """Lay the weights out as torch's LSTM wants them."""
        write, keep, show, candidate = self.gates.T.chunk(4)
        cells = len(write)
        parts = torch.cat([write, keep, candidate, show]).split([len(self.gates) - cells - 1, 1, cells], 1)
        inputs, bias, hidden = (part.contiguous() for part in parts)
        self.lstm = [inputs, hidden, bias[:, 0], torch.zeros(4 * cells)]
        self.output = (
            torch.cat([self.readout[:, : -cells - 1], self.readout[:, -cells:]], 1),
            self.readout[:, -cells - 1],
        )

    def inputs(self, motion: tuple[Tensor, ...], target: Tensor) -> Tensor:
        position, displacement, last_target, integral = motion
        features = torch.cat([position, displacement, target - position, target - last_target, integral])
        return (features - self.centre) * self.gain

    def replay(self, inputs: Tensor, context: Tensor, state: State) -> tuple[Tensor, State]:
        rows = torch.cat([inputs, context.expand(len(inputs), -1)], 1)
        first = [part[None, None] for part in state]
        hidden, last, cell = torch.lstm(rows[:, None], first, self.lstm, True, 1, 0, True, False, False)
        return torch.nn.functional.linear(torch.cat([rows, hidden[:, 0]], 1), *self.output), (last[0, 0], cell[0, 0])

    def imagine(self, motion: tuple[Tensor, ...], context: Tensor, state: State, targets: Tensor) -> Tensor:
        hidden, cell, positions = state[0][None], state[1][None], []
        for target in targets:
            position, displacement, _, integral = motion
            row = torch.cat([self.inputs(motion, target), context])[None]
            hidden, cell = torch.lstm_cell(row, (hidden, cell), *self.lstm)
            change = torch.nn.functional.linear(torch.cat([row, hidden], 1), *self.output)[0]
            displacement = torch.addcmul(displacement, self.unit, change)
            motion = position + displacement, displacement, target, float(LEAK) * integral + target - position
            positions.append(motion[0])
        return torch.stack(positions)


def torch_step(
    model: TorchModel, tuning: Tuning, mind: Mind, position: np.ndarray, reference: np.ndarray
) -> np.ndarray:
    """The target that `inference.step` gives from the same mind, which is left as it was."""
    rows, motion, sent = (torch.tensor(mind.past.rows), tuple(torch.tensor(mind.motion)), torch.tensor(mind.target))
    now, wanted = torch.tensor(position).float(), torch.tensor(reference).float()
    cells, displacement = mind.past.cells.shape[1], now - motion[0]
    inputs = torch.cat([rows[1:-1, : len(model.gain)], model.inputs(motion, sent)[None]])
    outcomes = torch.cat([torch.tensor(mind.outcomes[1:]), ((displacement - motion[1]) / model.unit)[None]])
    motion = now, displacement, sent, float(LEAK) * motion[3] + sent - motion[0]

    belief = torch.cat([torch.tensor(mind.belief[: -2 * cells]), rows[1, -cells:], torch.tensor(mind.past.cells[1])])
    sizes, (mean, square) = [len(belief) - 2 * cells, cells, cells], torch.tensor(mind.moments)
    rates = torch.tensor([tuning.context_rate] * sizes[0] + [tuning.state_rate] * 2 * cells)
    for _ in range(tuning.past_cycles):
        context, hidden, cell = belief.requires_grad_().split(sizes)
        error = model.replay(inputs, context, (hidden, cell))[0] - outcomes
        [gradient] = torch.autograd.grad(error.square().sum() / 2, belief)
        mean, square = mean.lerp(gradient, 0.1), square.lerp(gradient**2, 0.01)
        belief = belief.detach() - rates * mean / (square + 1e-8).sqrt()
    context, hidden, cell = belief.split(sizes)
    _, state = model.replay(inputs, context, (hidden, cell))

    last = torch.tensor(mind.offsets)
    offsets, velocity = torch.cat([last[1:], last[-1:]]), torch.zeros_like(last)
    for _ in range(tuning.future_cycles):
        ahead = (offsets + tuning.momentum * velocity).requires_grad_()
        error = model.imagine(motion, context, state, wanted + ahead) - wanted
        roughness = ahead.diff(dim=0, prepend=last[:1])
        [gradient] = torch.autograd.grad(
            (error.square().sum() + tuning.smoothness * roughness.square().sum()) / 2, ahead
        )
        velocity = tuning.momentum * velocity - tuning.target_rate * gradient
        offsets = (offsets + velocity).clamp(-tuning.leash, tuning.leash)
    return (wanted[0] + offsets[0]).numpy()
