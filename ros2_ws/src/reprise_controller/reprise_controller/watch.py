"""Reads the controller's surprise. A sudden one is a collision; a lasting one is a wrong model."""

from collections import deque
from math import hypot

import numpy as np

JOLT = 0.005
"""How far the joints must fall from their prediction within two ticks, in rad, for it to be a collision."""
OF_ACCELERATION, OF_SPEED = 0.6, 0.15
"""The shares of its own motion by which each joint may miss in a tick for free, as it does when its gains change."""
SUDDEN = 2
"""This multiple of the jolts just before is allowed as well, so that noise or a wrong model is no collision."""
WRONG = 0.00055
"""The smoothed RMS error of prediction, in rad, that casts doubt on a model. Half of it restores trust."""
WRONG_TICKS, RIGHT_TICKS = 20, 150


class Watch:
    def __init__(self, error: float) -> None:
        """`error` is the model's in training, in rad. One that was rough even there is allowed more."""
        self.trusted, self._wrong, self._smoothed = True, max(WRONG, 2 * error), np.zeros(1)
        self._last, self._jolts = np.zeros((2, 1)), deque([0.0] * 7, 7)
        self._contrary = 0.0
        """Ticks that have spoken against the present verdict."""

    def jolted(self, displacement: np.ndarray, predicted: np.ndarray, miss: np.ndarray) -> bool:
        """From the last tick's displacement, its predicted change, and the error in that; all in rad."""
        now = np.array([miss, OF_ACCELERATION * np.abs(predicted) + OF_SPEED * np.abs(displacement)])
        (jolt, allowed), self._last = now + self._last, now
        *before, _, _ = self._jolts
        self._jolts.append(hypot(*jolt))
        return hypot(*(np.abs(jolt) - allowed).clip(0)) > JOLT + SUDDEN * max(before)

    def judge(self, miss: np.ndarray, moving: bool) -> None:
        """Any model predicts an arm that stands still, so that earns no trust. It is given back only at rest."""
        self._smoothed = 0.7 * self._smoothed + 0.3 * miss  # Encoder noise cancels; a wrong model's errors do not.
        surprise = hypot(*self._smoothed) / len(miss) ** 0.5
        if self.trusted:
            self._contrary = max(0, self._contrary + (1 if surprise > self._wrong else -moving / 4))
            turns = self._contrary >= WRONG_TICKS
        else:
            self._contrary = self._contrary + moving if surprise < self._wrong / 2 else 0
            turns = self._contrary >= RIGHT_TICKS and not moving
        if turns:
            self.trusted, self._contrary = not self.trusted, 0
