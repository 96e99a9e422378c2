"""Plays a recorded motion through a stack, and measures how the arm followed it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.signal import savgol_filter
from scipy.spatial import KDTree
from sensor_msgs.msg import JointState

from reprise_bringup.client import Client
from reprise_io import ros, topics
from reprise_io.episodes import LONGEST_GAP
from reprise_io.errors import BadInput
from reprise_io.gestures import STILL, Gestures
from reprise_io.joint_logs import JointLog
from reprise_io.stamps import SECOND, TICK, nanoseconds
from reprise_io.status import Status
from reprise_io.trajectory import BRAKING_TICKS, PERIOD, Trajectory, at_ticks
from torobo_bridge.arm import Arm

PIECE = 500
"""Ticks. A long message would hold the controller up, so a motion is cut where it is slowest, after one or two."""
LONGEST = 4 * 3600 * SECOND
LEAP = 0.1
"""The most that a joint may have moved during a gap, in rad."""


def recorded_motion(log: JointLog, arm: Arm) -> tuple[np.ndarray, np.ndarray]:
    """One row a tick: as it was recorded, and as it is to be played. Refuses what the arm could not follow."""
    if log.names != arm.joints:
        raise BadInput(f"the bag has {', '.join(log.names)}, but the arm has {', '.join(arm.joints)}. Give --config.")
    elapsed = log.stamps - log.stamps[0]
    if elapsed[-1] > LONGEST:
        raise BadInput(f"the bag lasts over {LONGEST // SECOND // 3600} hours. Split it.")
    leaps = (np.diff(elapsed) > LONGEST_GAP) & (np.abs(np.diff(log.positions[:, :-1], axis=0)).max(1) > LEAP)
    if leaps.any():
        raise BadInput(f"at {elapsed[leaps.argmax()] / SECOND:.1f} s the arm moves during a gap, on no known path.")
    ticks = np.arange(0, elapsed[-1] + TICK, TICK)
    recorded = np.column_stack([np.interp(ticks, elapsed, joint) for joint in log.positions.T])
    played = savgol_filter(recorded, 7, 2, axis=0, mode="nearest")  # Encoder noise would count as acceleration.
    played[:, -1] = recorded[:, -1]
    # Fingers that were stalled on a thing must be told to close further, or they would not hold it.
    gestures = Gestures(JointLog(log.names, ticks, ticks, recorded), arm.upper[-1])
    for first, last in gestures.holds:
        width = gestures.width((first, last))
        shut = first + np.flatnonzero(recorded[first : last + 1, -1] <= width + arm.upper[-1] / 50)
        played[first : shut[-1] + 1, -1] = width / 2
    return recorded, played


def replay(client: Client, arm: Arm, recorded: np.ndarray, played: np.ndarray) -> dict[str, Any]:
    """The arm first goes slowly to the start. Errors compare each moment with the one that it stood for."""
    states: dict[int, np.ndarray] = {}
    paces: dict[int, float] = {}

    def on_state(message: JointState) -> None:
        states[nanoseconds(message.header.stamp)] = np.array(message.position)

    def on_applied(message: JointState) -> None:
        paces[nanoseconds(message.header.stamp)] = ros.read_applied(message).pace

    def have_come(stamp: int) -> bool:
        return min(max(states, default=0), max(paces, default=0)) >= stamp

    client.node.create_subscription(JointState, topics.JOINT_STATES, on_state, ros.STREAM)
    client.node.create_subscription(JointState, topics.APPLIED, on_applied, ros.STREAM)
    status = client.follow(Trajectory(arm.joints, np.zeros(1), played[:1]))
    actual, wanted = [np.empty((0, len(arm.joints)))], [np.empty((0, len(arm.joints)))]
    for piece in _pieces(played):
        if status.state != "done":
            break
        states.clear()
        paces.clear()
        ticks = _eased(played[piece])
        status = client.follow(Trajectory.from_ticks(arm.joints, at_ticks(played[piece], ticks[1:])))
        # In lockstep the status can overtake the last joint states, and a motion without its end would seem to lag.
        client.spin(2, partial(have_come, int(status.details.get("ends", 0))))
        if status.state == "done" and (stamps := _during(status, states)):
            clock = np.cumsum([paces.get(stamp, 1) for stamp in stamps])
            actual.append(np.array([states[stamp] for stamp in stamps]))
            wanted.append(at_ticks(recorded[piece], np.interp(clock / clock[-1], np.linspace(0, 1, len(ticks)), ticks)))
    return {
        "status": status.state,
        "reason": status.reason,
        "recorded_seconds": PERIOD * (len(recorded) - 1),
    } | _errors(arm, np.vstack(actual), np.vstack(wanted))


def _during(status: Status, states: dict[int, np.ndarray]) -> list[int]:
    return sorted(stamp for stamp in states if int(status.details["started"]) < stamp <= int(status.details["ends"]))


def _eased(rows: np.ndarray) -> np.ndarray:
    """Which of its ticks to play at each real one. A recording may begin or end at speed, and the arm cannot."""
    starts, ends = np.abs(rows[[1, -1]] - rows[[0, -2]])[:, :-1].max(1) > STILL * PERIOD
    pace = np.ones(len(rows) - 1 + BRAKING_TICKS * (int(starts) + int(ends)) // 2)
    ramp = np.minimum(1, np.arange(1, len(pace) + 1) / BRAKING_TICKS)
    clock = np.append(0, np.cumsum(np.minimum(ramp if starts else pace, ramp[::-1] if ends else pace)))
    return np.asarray(clock * (len(rows) - 1) / clock[-1])


def _pieces(rows: np.ndarray) -> Iterator[slice]:
    """Each begins with the last row of the one before."""
    speed, start = np.abs(np.diff(rows, axis=0)).max(1), 0
    while start < len(speed):
        window = speed[start + PIECE : start + 2 * PIECE]
        stop = start + PIECE + int(window.argmin()) if len(window) == PIECE else len(speed)
        yield slice(start, stop + 1)
        start = stop


def _errors(arm: Arm, actual: np.ndarray, wanted: np.ndarray) -> dict[str, float | None]:
    if len(actual) < 2:
        return {"seconds": 0} | dict.fromkeys(("rms_mm", "max_mm", "path_rms_mm", "rms_rad"))
    tool, path = (1000 * arm.tool_poses(rows)[:, :3, 3] for rows in (actual, wanted))
    behind = np.linalg.norm(tool - path, axis=1)
    off_path = KDTree(np.unique(at_ticks(path, np.arange(0, len(path), 0.05)).round(2), axis=0)).query(tool)[0]
    return {
        "seconds": PERIOD * len(actual),
        "rms_mm": float(np.sqrt(np.mean(behind**2))),
        "max_mm": float(behind.max()),
        "path_rms_mm": float(np.sqrt(np.mean(off_path**2))),
        "rms_rad": float(np.sqrt(np.mean((actual - wanted)[:, :-1] ** 2))),
    }
