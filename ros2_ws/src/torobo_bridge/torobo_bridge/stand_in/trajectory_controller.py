"""What ros2_control's joint trajectory controller is documented to do with a message."""

from typing import Any

import numpy as np

from reprise_io.stamps import SECOND, nanoseconds


class TrajectoryController:
    def __init__(self, joints: tuple[str, ...], position: np.ndarray, from_desired: bool) -> None:
        """`from_desired` is its `interpolate_from_desired_state`. Without it a stream of short trajectories lags."""
        self.joints, self.from_desired = joints, from_desired
        self.hold(position)

    def hold(self, position: np.ndarray) -> None:
        self.desired, self._clock = position, 0.0
        self._times, self._points = np.zeros(1), position[None]

    def accept(self, message: Any, measured: np.ndarray, now: int) -> str:
        """Replace the trajectory, or say why not. Like the real one it passes NaN, and jumps to a point at time 0."""
        names, points, stamp = list(message.joint_names), message.points, nanoseconds(message.header.stamp)
        times = np.array([nanoseconds(point.time_from_start) + (stamp and stamp - now) for point in points]) / SECOND
        if sorted(names) != sorted(self.joints):
            return f"its joints are not {', '.join(self.joints)}"
        if not points:
            return "it is empty"
        if any(len(point.positions) != len(names) for point in points):
            return "a point does not have a position for each joint"
        if any(points[-1].velocities):
            return "its last point has a velocity"
        if (np.diff(times) <= 0).any():
            return "its times do not increase"
        if stamp and times[-1] < 0:
            return "it ends in the past"
        rows = np.array([point.positions for point in points])[:, [names.index(name) for name in self.joints]]
        start = self.desired if self.from_desired else measured
        self._times, self._points = np.append(min(0, times[0]), times), np.vstack([start, rows])
        self._clock = 0.0
        return ""

    def advance(self, seconds: float) -> np.ndarray:
        """Points without velocities are joined by straight lines."""
        self._clock += seconds
        after = int(self._times.searchsorted(self._clock, "right"))
        if after == len(self._times):
            self.desired = self._points[-1]
        else:
            (early, late), (start, end) = self._times[after - 1 : after + 1], self._points[after - 1 : after + 1]
            self.desired = start + (end - start) * ((self._clock - early) / (late - early))
        return self.desired
