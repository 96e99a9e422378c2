"""A trained episode model, and how photos and joint angles are put to its network."""

from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from reprise_io.images import Rgb, resized
from vwm_planner.cell import CellCard, CellModel
from vwm_planner.episodic.network import Network
from vwm_planner.episodic.settings import EpisodeSettings

PADDING = 0.15
"""The softmax code is inexact near its ends, so so much of each end lies beyond the demonstrated range."""


class EpisodeCard(CellCard):
    model: Literal["episode"] = "episode"
    settings: EpisodeSettings
    lower: tuple[float, ...]
    upper: tuple[float, ...]
    """The range of each joint in the demonstrations, with the gripper."""


class EpisodeModel(CellModel[EpisodeCard]):
    def __init__(self, card: EpisodeCard, background: Rgb) -> None:
        super().__init__(card, background)
        self.network = Network(card.settings, len(card.lower))
        self._span = (np.subtract(card.upper, card.lower) + 1e-3) / (1 - 2 * PADDING)
        self._zero = card.lower - PADDING * self._span

    def image(self, crop: Rgb) -> Tensor:
        """The retina's crop, as the network sees it."""
        side = self.card.settings.pixels
        return torch.from_numpy(resized(crop, side, side)).permute(2, 0, 1) / 127.5 - 1

    def picture(self, image: Tensor) -> Rgb:
        return (127.5 * (image + 1)).round().clamp(0, 255).byte().movedim(-3, -1).contiguous().numpy()

    def shares(self, positions: np.ndarray) -> Tensor:
        return torch.from_numpy((positions - self._zero) / self._span).float()

    def positions(self, shares: Tensor) -> np.ndarray:
        """Never beyond what was demonstrated."""
        return np.asarray((self._zero + self._span * shares.numpy()).clip(self.card.lower, self.card.upper))

    @classmethod
    def load(cls, path: Path) -> "EpisodeModel":
        return cls.read(path, EpisodeCard)
