"""A working memory of a few slots, which learns from reward what is worth holding in them."""

from collections.abc import Sequence
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dger

EMPTY = -1
DISCOUNT = 0.99
IDLE = 0.15
"""The share of trials in which nothing is held."""


class Held(NamedTuple):
    chunks: tuple[int, ...]
    """One for each slot, or `EMPTY`."""
    value: float


class WorkingMemory:
    """A linear critic, with a weight for each chunk in each slot, scores every way to fill the slots.

    It learns by recursive least squares rather than at a fixed rate. So one trial tells it much, slots do not take
    each other's credit, and it knows how sure it is.
    """

    def __init__(self, chunks: int, slots: int, spread: float, noise: float) -> None:
        """`spread` is how far a chunk's worth may be from that of holding nothing; `noise` is that of a reward."""
        self.chunks, self.slots, self.noise = chunks, slots, noise
        self._weights = np.zeros(slots * chunks + 1)
        """The last is the value of holding nothing."""
        self._covariance = spread**2 * np.eye(len(self._weights))

    @property
    def values(self) -> np.ndarray:
        """(slots, chunks): the reward that it expects for holding only that chunk, in that slot."""
        return np.asarray(self._weights[:-1].reshape(self.slots, -1) + self._weights[-1])

    def choose(self, offered: Sequence[int], curiosity: float = 0, cost: float = 0) -> Held:
        """A chunk counts for `curiosity` standard deviations more than is expected of it, and for `cost` less."""
        chunks, worth, doubt = self._appraise(offered)
        scores = reduce(np.add.outer, np.pad(worth + curiosity * doubt - cost, ((0, 0), (1, 0))))
        best = np.unravel_index(np.where(_distinct(scores.shape), scores, -np.inf).argmax(), scores.shape)
        return self._hold(np.append(EMPTY, chunks)[list(best)].tolist())

    def try_one(self, offered: Sequence[int], rng: np.random.Generator) -> Held:
        """Hold at most one chunk, more likely a promising one. Beside random others, its effect could be masked."""
        chunks, worth, doubt = self._appraise(offered)
        held, slot = [EMPTY] * self.slots, rng.integers(self.slots)
        if len(chunks) and rng.random() > IDLE:
            held[slot] = int(chunks[rng.normal(worth[slot], self.noise / 2 + 2 * doubt[slot]).argmax()])
        return self._hold(held)

    def learn(self, held: Held, reward: float, following: Held | None = None) -> None:
        """One temporal difference. At the end of an episode nothing is `following`."""
        features = self._features(held.chunks)
        error = reward + (DISCOUNT * following.value if following else 0) - held.value
        shared = self._covariance[features].sum(0)
        gain = shared / (shared[features].sum() + self.noise**2)
        self._weights += error * gain
        self._covariance = dger(-1, shared, gain, a=self._covariance.T, overwrite_a=True).T

    def _appraise(self, offered: Sequence[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct chunks, and for each in each slot, its weight and that weight's standard deviation."""
        chunks = np.array([*dict.fromkeys(offered)], int)
        places = self.chunks * np.arange(self.slots)[:, None] + chunks
        return chunks, self._weights[places], np.sqrt(self._covariance[places, places])

    def _hold(self, chunks: Sequence[int]) -> Held:
        return Held(tuple(chunks), float(self._weights[self._features(chunks)].sum()))

    def _features(self, chunks: Sequence[int]) -> list[int]:
        return [*(self.chunks * slot + chunk for slot, chunk in enumerate(chunks) if chunk != EMPTY), -1]


@cache
def _distinct(shape: tuple[int, ...]) -> np.ndarray:
    """Which fillings hold no chunk twice. Index 0 is the empty slot."""
    ranked = np.sort(np.indices(shape), 0)
    return np.asarray(((np.diff(ranked, axis=0) > 0) | (ranked[1:] == 0)).all(0))
