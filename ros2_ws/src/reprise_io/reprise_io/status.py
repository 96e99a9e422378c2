"""What a node says of itself."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Status:
    state: str
    stamp: int = 0
    """Of the goal or reference that it is about, in ns."""
    reason: str = ""
    details: dict[str, str] = field(default_factory=dict)
