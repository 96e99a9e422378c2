"""A trained forward model, and its file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from reprise_controller.dynamics import FEATURES, Model
from reprise_controller.lstm import Weights, f32
from reprise_io.errors import BadInput
from reprise_io.model_files import load_model, save_model
from reprise_io.settings import Settings

SHIPPED = Path(__file__).parent / "models" / "controller.safetensors"


class TrainingSettings(Settings):
    cells: Annotated[int, Field(ge=1, le=256)] = 32
    context: Annotated[int, Field(ge=1, le=64)] = 7
    context_noise: Annotated[float, Field(ge=0)] = 0.05
    window: Annotated[int, Field(ge=4, le=500)] = 40
    """Ticks that share one context."""
    windows: Annotated[int, Field(ge=1)] = 1000
    """How many are kept, the liveliest first."""
    steps: Annotated[int, Field(ge=1)] = 8000
    batch: Annotated[int, Field(ge=1, le=1024)] = 16
    rate: Annotated[float, Field(gt=0)] = 0.003


class Card(Settings):
    joints: tuple[str, ...]
    """Without the gripper."""
    period: float
    settings: TrainingSettings
    seed: int
    curve: tuple[float, ...]
    """The training loss, at even intervals."""


@dataclass(frozen=True)
class ControllerModel:
    card: Card
    dynamics: Model

    def save(self, path: Path) -> None:
        arrays = self.dynamics._asdict()
        save_model(path, "controller", self.card, arrays.pop("weights")._asdict() | arrays)

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "ControllerModel":
        card, arrays = load_model(path, "controller", Card)
        joints, cells = len(card.joints), card.settings.cells
        width = FEATURES * joints + card.settings.context + 1 + cells
        shapes = {
            "gates": (width, 4 * cells),
            "readout": (joints, width),
            "centre": (FEATURES, joints),
            "gain": (FEATURES, joints),
            "unit": (joints,),
        }
        # Compiled code checks no bounds, so nothing of the wrong shape may reach it.
        if {name: array.shape for name, array in arrays.items()} != shapes:
            raise BadInput(f"{path} has weights that do not fit its card. Train the controller again.")
        gates, readout, *scales = (arrays[name].astype(f32) for name in shapes)
        return cls(card, Model(Weights(gates, readout), *scales))
