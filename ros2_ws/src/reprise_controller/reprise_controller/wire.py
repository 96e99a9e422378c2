"""Reads a `JointTrajectory` from its CDR bytes.

rclpy makes several objects of each point. For 10,000 points that takes three ticks, in which the arm gets no target.
"""

import numpy as np
from numba import njit

from reprise_io.errors import BadInput
from reprise_io.stamps import SECOND
from reprise_io.trajectory import Trajectory

LITTLE_ENDIAN = b"\0\1"


def stamp_of(raw: bytes) -> int:
    return int.from_bytes(raw[4:8], "little", signed=True) * SECOND + int.from_bytes(raw[8:12], "little")


def read_reference(raw: bytes) -> Trajectory | None:
    """None if it has no points, which means hold."""
    if not raw.startswith(LITTLE_ENDIAN) or len(raw) < 4:
        raise BadInput("it is not in little-endian CDR")
    words = np.frombuffer(raw, np.uint32, len(raw) // 4 - 1, offset=4)
    try:
        _, at = _text(words, 2)  # The header's frame.
        names, count, at = [], words[at], at + 1
        for _ in range(count):
            name, at = _text(words, at)
            names.append(name)
        if not (points := int(words[at])):
            return None
        if points * (2 * len(names) + 6) > len(words) or not _fill(
            rows := np.empty((points, 2 * len(names) + 2), np.uint32), words, at + 1
        ):
            raise BadInput(f"a point does not have one position for each of the {len(names)} joints")
    except IndexError:
        raise BadInput("it is cut short") from None
    times = (SECOND * rows[:, -2].view(np.int32).astype(np.int64) + rows[:, -1]) / SECOND
    return Trajectory(tuple(names), times, rows[:, :-2].view(np.float64))


def _text(words: np.ndarray, at: int) -> tuple[str, int]:
    """A string, and where the next field starts."""
    length = int(words[at])
    end = at + 1 + (length + 3) // 4
    return words[at + 1 : end].tobytes()[: length - 1].decode(errors="replace"), end


@njit(cache=True, boundscheck=True)
def _fill(rows: np.ndarray, words: np.ndarray, at: int) -> bool:
    """Give each row a point's positions and time. Returns whether every point has as many positions as fit."""
    width = rows.shape[1] - 2
    for row in rows:
        if 2 * words[at] != width:
            return False
        for field in range(4):  # Positions, velocities, accelerations and efforts.
            length, at = 2 * int(words[at]), at + 1
            at += at % 2 if length else 0  # Doubles start at a multiple of eight bytes.
            for word in range(0 if field else width):
                row[word] = words[at + word]
            at += length
        row[width], row[width + 1], at = words[at], words[at + 1], at + 2
    return True
