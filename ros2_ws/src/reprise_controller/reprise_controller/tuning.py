"""How the controller infers. The defaults have the paper's horizons and cycles."""

from math import inf
from typing import NamedTuple

from reprise_io.errors import BadInput

LONGEST = 1000


class Tuning(NamedTuple):
    past: int = 20
    """R: how many ticks the context must explain."""
    past_cycles: int = 20
    context_rate: float = 0.003
    state_rate: float = 0.001
    """Each rate is the longest step for a gradient of one. Zero turns that inference off."""
    past_momentum: float = 0.8
    future: int = 7
    """P: how many ticks are imagined."""
    future_cycles: int = 20
    command_rate: float = 1000.0
    future_momentum: float = 0.9
    smoothness: float = 0.0
    """The cost of changing a command, beside that of missing the goal by as much."""
    boundary: float = 3.0
    """How many times the usual surprise begins a new event, whose context owes nothing to the ticks before."""
    longest_delay: int = 0
    """Delays of up to so many ticks are inferred."""
    leash: float = 0.15
    """How far a servo's targets may be from the span of its goal, whatever the model believes."""

    def checked(self) -> "Tuning":
        for name, value in self._asdict().items():
            kind, least = Tuning.__annotations__[name], {"past": 1, "future": 2}.get(name, 0)
            most = LONGEST if kind is int else 1 if "momentum" in name else inf
            if not least <= value <= most or kind(value) != value:
                raise BadInput(f"the tuning's {name} is {value}. Give {kind.__name__} values from {least} to {most}.")
        return Tuning(*(kind(value) for kind, value in zip(Tuning.__annotations__.values(), self, strict=True)))


SERVO = Tuning(
    past=10,
    past_cycles=3,
    context_rate=0.1,
    state_rate=0.1,
    past_momentum=0.5,
    future=12,
    command_rate=0.4,
    future_momentum=0.8,
    smoothness=0.01,
    boundary=inf,
    longest_delay=4,
)
"""For a servo, such as an arm: its context drifts rather than jumps, and small fixed steps keep it steady."""
