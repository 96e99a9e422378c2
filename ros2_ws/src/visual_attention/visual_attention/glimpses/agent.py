"""A variational RNN over two modalities, what is seen and where. Equation numbers are those of Baruah et al. (2022)."""

from typing import Annotated, Literal, NamedTuple, get_args

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, gaussian_nll_loss, softplus

from reprise_io.settings import Settings
from visual_attention.fovea import Fovea
from visual_attention.saliency import most_salient

Policy = Literal["error", "predicted", "random"]
"""Where it looks next: where it is most wrong, where it expects to be most wrong, or anywhere."""
POLICIES: tuple[Policy, ...] = get_args(Policy)
BLUR = 2
PLACE_CELLS = 28
"""A position is sensed by so many overlapping cells on each axis."""

State = tuple[Tensor, Tensor] | None
Units = Annotated[int, Field(ge=2, le=4096)]


class Shape(Settings):
    glimpses: Annotated[int, Field(ge=2, le=100)] = 12
    patch: Annotated[int, Field(ge=1, le=64)] = 5
    encoder: Units = 128
    latents: Units = 20
    decoder: Units = 512
    position: bool = True
    """Without it, the agent neither senses nor predicts where it looks."""


class Films(NamedTuple):
    frames: Tensor
    """(batch, glimpses, channels, height, width), in 0…1. A still image is a film of equal frames."""
    start: Tensor
    """(batch, 2): x and y of the first fixation."""


class Viewing(NamedTuple):
    """Each field is (batch, glimpses, ...). Losses are in nats."""

    fixations: Tensor
    completions: Tensor
    """Logits."""
    cross_entropy: Tensor
    kl: Tensor
    position_loss: Tensor

    @property
    def free_energy(self) -> Tensor:
        """The negative of Eq. 4."""
        return (self.cross_entropy + self.kl + self.position_loss).sum(1).mean()


class Recurrent(nn.Module):
    """An LSTM with a linear read-out: one modality's encoder or decoder."""

    def __init__(self, inputs: int, units: int, outputs: int) -> None:
        super().__init__()
        self.cell, self.read = nn.LSTMCell(inputs, units), nn.Linear(units, outputs)
        nn.init.normal_(self.cell.weight_ih, std=inputs**-0.5)
        nn.init.ones_(self.cell.bias_ih[units : 2 * units])  # It starts out remembering.

    def forward(self, inputs: Tensor, state: State) -> tuple[Tensor, State]:
        state = self.cell(inputs, state)
        return self.read(state[0]).float(), state


class Agent(nn.Module):
    def __init__(self, shape: Shape, average: Tensor) -> None:
        """`average` is the mean (channels, height, width) frame, from which each completion starts."""
        super().__init__()
        self.shape, self.fovea = shape, Fovea.square(shape.patch)
        self.blank = nn.Parameter(average.logit(1e-3))
        self.size = torch.tensor(average.shape[:0:-1])
        senses = [len(average) * shape.patch**2, *[2 * PLACE_CELLS] * shape.position]
        self.encoders = nn.ModuleList(Recurrent(inputs, shape.encoder, 2 * shape.latents) for inputs in senses)
        self.draw = Recurrent(shape.latents, shape.decoder, average.numel())
        self.foresee = Recurrent(shape.latents, shape.encoder, 4 * shape.glimpses) if shape.position else None

    def forward(self, films: Films, policy: Policy = "error") -> Viewing:
        """Algorithms 1 and 2."""
        states: list[State] = [None] * 4
        at, canvas = films.start, self.blank.expand_as(films.frames[:, 0])
        seen, salient, paths = [], [at], []
        for step, frame in enumerate(films.frames.unbind(1)):
            experts = []
            for sense, (encoder, sensed) in enumerate(zip(self.encoders, self._sense(frame, at), strict=False)):
                expert, states[sense] = encoder(sensed, states[sense])
                experts.append(expert)
            mean, variance = product_of_experts(torch.stack(experts))
            latent = mean + variance.sqrt() * torch.randn_like(mean)

            stroke, states[2] = self.draw(latent, states[2])
            canvas = canvas + stroke.view_as(canvas)
            if self.foresee:
                path, states[3] = self.foresee(latent, states[3])
                paths.append(path.view(len(path), -1, 4))
            kl = (mean**2 + variance - variance.log() - 1).sum(1) / 2
            seen.append((at, canvas, surprise(canvas, frame).sum((1, 2)), kl))

            if step + 1 < self.shape.glimpses:
                wrong = surprise(canvas.detach(), films.frames[:, step + 1], avoidable=True)  # Eq. 2
                salient.append(torch.from_numpy(most_salient(wrong.numpy(), BLUR)).float())
                at = salient[-1] if policy == "error" else self._blindly(policy, paths, step + 1, len(at))

        fixations, completions, cross_entropy, kl = (torch.stack(column, 1) for column in zip(*seen, strict=True))
        astray = self._astray(torch.stack(paths, 1), torch.stack(salient, 1)) if paths else torch.zeros_like(kl)
        return Viewing(fixations, completions, cross_entropy, kl, astray)

    def covered(self, fixations: Tensor) -> Tensor:
        """(batch, glimpses, height, width): which pixels it has seen by each glimpse."""
        at, side = fixations.flatten(0, 1), self.shape.patch
        patches = self.fovea.window(at, self.blank.shape).reversed().read(torch.ones(side, side))
        return patches.view(*fixations.shape[:2], *self.blank.shape[1:]).cumsum(1) > 0

    def _sense(self, frame: Tensor, at: Tensor) -> tuple[Tensor, Tensor]:
        cells = (PLACE_CELLS * at / self.size)[..., None] - torch.arange(PLACE_CELLS)
        return 4 * (self.fovea.attend(frame, at).flatten(1) - 0.5), 4 * (1 - cells.abs() / 3).relu().flatten(1)

    def _blindly(self, policy: Policy, paths: list[Tensor], step: int, batch: int) -> Tensor:
        """A fixation that owes nothing to the unseen part of the scene."""
        share = torch.rand(batch, 2)
        if policy == "predicted":  # A draw, for the mean of where digits have ink is always near their middle.
            mean, variance = self._expected(paths[-1][:, step].detach())
            share = torch.normal(mean, variance.sqrt()) / 4 + 0.5
        return (share * self.size).floor().clamp(0 * self.size, self.size - 1)

    def _expected(self, places: Tensor) -> tuple[Tensor, Tensor]:
        """Means and variances, on a scale on which the frame runs from -2 to 2."""
        return places[..., :2], softplus(places[..., 2:]) + (4 / self.size) ** 2

    def _astray(self, paths: Tensor, salient: Tensor) -> Tensor:
        """After each glimpse it predicts the whole sequence of salient places, as Gaussians."""
        mean, variance = self._expected(paths)
        target = (4 * ((salient + 0.5) / self.size - 0.5))[:, None].expand_as(mean)
        return gaussian_nll_loss(mean, target, variance, reduction="none").sum((2, 3))


def product_of_experts(experts: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and variance of the product of (experts, batch, 2 · latents) Gaussians: means, then log precisions."""
    means, log_precisions = experts.chunk(2, 2)
    return (means * log_precisions.softmax(0)).sum(0), (-log_precisions.logsumexp(0)).exp()


def surprise(logits: Tensor, frame: Tensor, avoidable: bool = False) -> Tensor:
    """(batch, height, width) cross-entropy; or its `avoidable` part, the KL divergence. For bits they are the same."""
    nats = binary_cross_entropy_with_logits(logits, frame, reduction="none")
    if avoidable and frame.shape[1] > 1:
        nats = nats - torch.special.entr(frame) - torch.special.entr(1 - frame)
    return nats.sum(1)
