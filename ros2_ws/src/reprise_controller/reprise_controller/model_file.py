"""A trained forward model, and its file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from reprise_controller.compiling import f32
from reprise_controller.dynamics import Model, count_features
from reprise_controller.lanes import LANES, padded
from reprise_controller.lstm import new_weights
from reprise_io.errors import BadInput
from reprise_io.model_files import load_model, save_model
from reprise_io.settings import Settings

SHIPPED = Path(__file__).parent / "models" / "controller.safetensors"
MOST_CONTEXTS = 64
LONGEST_DELAY = 4

Cells = Annotated[int, Field(ge=LANES, le=256, multiple_of=LANES)]
Context = Annotated[int, Field(ge=1, le=MOST_CONTEXTS)]
Window = Annotated[int, Field(ge=4, le=500)]
Batch = Annotated[int, Field(ge=1, le=1024)]


class TrainingSettings(Settings):
    cells: Cells = 16
    context: Context = 3
    """Its size, where there are no labels. A servo gets one more for each state."""
    context_noise: NonNegativeFloat = 0.15
    """It teaches the model to make sense of the contexts that inference passes through."""
    window: Window = 5
    """Ticks that share one context."""
    steps: PositiveInt = 20000
    batch: Batch = 64
    rate: PositiveFloat = 0.01


class ServoSettings(TrainingSettings):
    """The defaults for a servo."""

    cells: Cells = 48
    context: Context = 8
    context_noise: NonNegativeFloat = 0.03
    window: Window = 40
    steps: PositiveInt = 30000
    batch: Batch = 16
    rate: PositiveFloat = 0.003


class Card(Settings):
    states: tuple[str, ...]
    """An arm's joints, without the gripper; for other systems, numbers."""
    commands: int
    servo: bool
    delay: Annotated[int, Field(ge=0, le=LONGEST_DELAY)]
    """The ticks that commands took to act, in training."""
    labels: tuple[str, ...]
    settings: TrainingSettings
    seed: int
    curve: Annotated[tuple[NonNegativeFloat, ...], Field(min_length=1)] = (0,)
    """The training loss, at even intervals."""

    @property
    def context(self) -> int:
        return len(self.labels) or self.settings.context + self.servo * len(self.states)

    @property
    def kinds(self) -> int:
        """How many typical contexts are kept. A servo's come in degrees, not in kinds."""
        return len(self.labels) or (not self.servo) * 2 * self.context

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of the arrays in the file."""
        states, cells = len(self.states), self.settings.cells
        features = count_features(states, self.commands, self.servo)
        return {
            "sums": (padded(features + 1 + self.context) + cells, 4 * cells + padded(states)),
            "readout": (cells, padded(states)),
            "centre": (features,),
            "gain": (features,),
            "unit": (states,),
            "limits": (2, self.commands),
            "contexts": (3, self.context),
            "kinds": (self.kinds, self.context),
        }


@dataclass(frozen=True)
class ControllerModel:
    card: Card
    dynamics: Model
    limits: np.ndarray
    """The least and the most of each command in training."""
    contexts: np.ndarray
    """The context to start from, and its lower and upper bounds."""
    kinds: np.ndarray
    """The labels' contexts, or the centres of those that emerged."""

    def save(self, path: Path | str) -> None:
        weights, centre, gain, unit, _ = self.dynamics
        arrays = weights.sums, weights.readout, centre, gain, unit, self.limits, self.contexts, self.kinds
        save_model(Path(path), "controller", self.card, dict(zip(self.card.shapes(), arrays, strict=True)))

    @classmethod
    def load(cls, path: Path | str = SHIPPED) -> "ControllerModel":
        card, arrays = load_model(Path(path), "controller", Card)
        # Compiled code checks no bounds, so nothing of the wrong shape may reach it.
        if {name: array.shape for name, array in arrays.items()} != card.shapes() or (
            card.servo and card.commands != len(card.states)
        ):
            raise BadInput(f"{path} has weights that do not fit its card. Train the controller again.")
        sums, readout, centre, gain, unit, *rest = (arrays[name].astype(f32) for name in card.shapes())
        return cls(card, Model(new_weights(sums, readout), centre, gain, unit, card.servo), *rest)
