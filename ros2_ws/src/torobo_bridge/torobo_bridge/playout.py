"""Turns targets that come late, unevenly or not at all into one a tick, at a steady delay.

A controller can aim ahead of a steady delay. It can do nothing about jitter.
"""

from collections import deque

import numpy as np

from reprise_io.stamps import SECOND, TICK

FRESH = SECOND // 10
"""Once the newest target answers a joint state older than this, none is followed."""
MEMORY, STRAGGLERS = 50, 2
"""The delay covers the latest `MEMORY` targets, but for so many."""
MOST_GUESSES = 2
"""For so many missing targets in a row, the arm's motion is carried on."""


class Playout:
    """All times are stamps of the bridge's own joint states, which targets echo."""

    def __init__(self) -> None:
        self.newest = -FRESH
        self.age = 0
        """In ticks, of the target that was due last."""
        self._waiting: dict[int, np.ndarray] = {}
        self._ages = deque([0] * (STRAGGLERS + 1), MEMORY)
        self._played: deque[np.ndarray] = deque(maxlen=2)
        self._moment, self._guesses = -FRESH, 0

    def receive(self, stamp: int, target: np.ndarray, now: int) -> None:
        if 0 <= now - stamp < FRESH:
            self._waiting[stamp], self.newest = target, max(self.newest, stamp)
            self._ages.append(round((now - stamp) / TICK))

    def due(self, now: int) -> np.ndarray | None:
        """The target for the tick that follows the joint state `now`, or None if there is no fresh one."""
        if now - self.newest >= FRESH:
            self._played.clear()
            return None
        moment = now - sorted(self._ages)[-1 - STRAGGLERS] * TICK if self._played else self.newest
        ripe = sorted(stamp for stamp in self._waiting if self._moment < stamp < moment + TICK / 2)
        if not ripe and moment > self._moment + TICK / 2 and self._played and self._guesses < MOST_GUESSES:
            target = np.append((2 * self._played[-1] - self._played[0])[:-1], self._played[-1][-1])
            self._moment, self._guesses = self._moment + TICK, self._guesses + 1
        elif ripe:
            # When the delay shrinks, it catches up by one target a tick.
            self._moment, self._guesses = ripe[:2][-1] if self._played else self.newest, 0
            target = self._waiting[self._moment]
        else:
            target = self._played[-1] if self._played else self._waiting[self.newest]
        self._waiting = {stamp: row for stamp, row in self._waiting.items() if stamp >= min(self._moment, self.newest)}
        self._played.append(target)
        self.age = min(round((now - self._moment) / TICK), FRESH // TICK)
        return target
