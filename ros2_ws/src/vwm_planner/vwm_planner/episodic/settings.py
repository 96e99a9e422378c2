"""The sizes of an episode model, and how it is trained. `small.yaml` and `paper.yaml` each give a set."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from reprise_io.settings import Settings, read_settings, validated

READY = ("small", "paper")

Count = Annotated[int, Field(ge=1, le=1024)]
Three = tuple[Count, Count, Count]
Steps = Annotated[int, Field(ge=2, le=100)]


class EpisodeSettings(Settings):
    pixels: Annotated[int, Field(ge=16, le=128)]
    attended: Annotated[int, Field(ge=8, le=128, multiple_of=8)]
    """The sides of the plain image, and of the attended one."""
    stills: tuple[Steps, Steps, Steps]
    """The steps of a move's reach, carry and return."""
    lead: Annotated[int, Field(ge=1, le=20)]
    """The first steps, in which the arm rests. A plan starts from the first, and must agree with the rest."""
    delay: Annotated[int, Field(ge=0, le=20)]
    """The steps by which VWM-2 sees VWM-1 late."""
    channels: Three
    kernel: Literal[3, 5]
    units: Three
    """Of the ConvLSTM stack and of the motor stack, from the lowest layer up."""
    associative: Count
    head: Count
    """The units of the associative LSTM, and those of each read-out's hidden layer."""
    latents: Count
    """The size of an episode's initial state."""
    epochs: Annotated[int, Field(ge=1, le=100_000)]
    batch: Count
    rate: Annotated[float, Field(gt=0, le=0.1)]
    orthogonal: bool
    """Muon, in place of Adam."""
    beta: Annotated[float, Field(ge=0, le=1)]
    """The weight of the KL term."""
    moves: Annotated[int, Field(ge=1, le=10)] = 2
    """In an episode."""
    most_episodes: Annotated[int, Field(ge=2, le=10_000)] = 300
    """Only so many are learned from. Each has its own posterior, so each adds to every epoch."""
    memories: Literal[0, 1, 2] = 2
    iterations: Count = 50
    samples: Count = 16
    """Of a plan."""


def episode_settings(config: Path | None = None, changes: dict[str, Any] | None = None) -> EpisodeSettings:
    """`config` is `small`, `paper`, or a file that changes the small settings."""
    folder = Path(__file__).parent
    path = folder / f"{config}.yaml" if str(config) in READY else config or folder / "small.yaml"
    small, given = (read_settings(file, dict[str, Any]) for file in (folder / "small.yaml", path))
    return validated(small | given | (changes or {}), EpisodeSettings, config or "the episode model's settings")
