"""What a node says of itself."""

from dataclasses import dataclass, field

SUPERSEDED = "a new reference came"
"""Why the controller aborts when someone takes over the arm. The planner then does not take it back."""


@dataclass(frozen=True)
class Status:
    state: str
    stamp: int = 0
    """Of the goal or reference that it is about, in ns."""
    reason: str = ""
    details: dict[str, str] = field(default_factory=dict)
