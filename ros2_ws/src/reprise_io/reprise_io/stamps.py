"""Time stamps, as whole nanoseconds: exact, so that one can name a message."""

from typing import Any

SECOND = 1_000_000_000
TICK = SECOND // 50
"""The control period."""


def nanoseconds(time: Any) -> int:
    """Read a `Time` or `Duration` message, from rclpy or from a bag."""
    return int(time.sec * SECOND + time.nanosec)
