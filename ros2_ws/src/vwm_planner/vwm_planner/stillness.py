"""When the arm stood at rest, out of the picture. Only a frame from then shows the whole table."""

import numpy as np

from reprise_io.errors import BadInput
from reprise_io.gestures import AT_REST
from reprise_io.stamps import SECOND
from vwm_planner.cell import Cell

BACKLOG = 550
"""More joint states than can be waiting in a subscriber's queue."""


class Stillness:
    """Stamps are on the arm's clock."""

    def __init__(self, cell: Cell, camera_delay: float) -> None:
        self._cell, self._camera_delay = cell, round(SECOND * camera_delay)
        self.position = np.empty(0)
        self.now = self.last_moved = self._stops_at = 0
        self.waited = 0
        """Joint states since the last reference ended."""

    def observe(self, stamp: int, joints: tuple[str, ...], position: np.ndarray) -> None:
        if joints != self._cell.joints:
            raise BadInput(
                f"the planner model is for {', '.join(self._cell.joints)}, but the arm has {', '.join(joints)}. "
                "Train one on this arm's bags; until then, leave the planner out with --nodes."
            )
        if stamp < self.now:  # The clock has started afresh.
            self._stops_at, self.last_moved = stamp, stamp - 1
        self.now, self.position, self.waited = stamp, position, self.waited + 1
        if not np.abs(position[:-1] - self._cell.rest).max() < AT_REST:
            self.last_moved = stamp
        if self.waited > BACKLOG:  # It is not merely behind: the controller spoke by an earlier clock.
            self._stops_at = min(self._stops_at, stamp)

    def expect_stop(self, stamp: int) -> None:
        self._stops_at, self.waited = stamp, 0

    @property
    def has_stopped(self) -> bool:
        return self.now >= self._stops_at

    @property
    def at_rest(self) -> bool:
        return self.last_moved != self.now

    def was_clear(self, stamp: int) -> bool:
        """Whether a frame of this stamp was taken after the arm had come to rest."""
        return stamp >= max(self._stops_at, self.last_moved + self._camera_delay)
