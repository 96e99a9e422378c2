"""Nudges percepts so that the spots of each earn alike. Clustering alone mixes black mugs with black blocks."""

import numpy as np
import torch
from numpy.random import Generator
from torch.nn.functional import mse_loss, normalize

from reprise_io.progress import progress_bars
from visual_attention.precision import half_precision

PASSES, BATCH, RATE = 4, 512, 2e-3
SHARPNESS = 60
"""Of the softmax that stands for the choice of the nearest percept."""
PROMISING = 0.7
"""The mean reward from which a percept's unrewarded spots are taken for blocks that never had their turn."""


def nearest(percepts: np.ndarray, descriptions: np.ndarray) -> np.ndarray:
    batches = np.split(descriptions, range(BATCH, len(descriptions), BATCH))
    return np.concatenate([(batch @ percepts.T).argmax(1) for batch in batches])


def sharpened(percepts: np.ndarray, descriptions: np.ndarray, rewards: np.ndarray, rng: Generator) -> np.ndarray:
    # Left in, the blocks that were never moved would teach it that a tower's base is clutter.
    found = nearest(percepts, descriptions)
    usual = np.bincount(found, rewards) / np.bincount(found).clip(1)
    plain = np.flatnonzero((rewards > 0) | (usual[found] < PROMISING))

    means, odds = torch.tensor(percepts, requires_grad=True), torch.zeros(len(percepts), requires_grad=True)
    optimiser = torch.optim.Adam([means], fused=True)
    optimiser.add_param_group({"params": odds, "lr": 0.1})
    with progress_bars() as bars:
        for step in bars.track(range(steps := PASSES * len(plain) // BATCH), description="Sharpening"):
            optimiser.param_groups[0]["lr"] = RATE * (1 - step / steps)
            some = rng.choice(plain, BATCH)
            with half_precision:
                likeness = torch.from_numpy(descriptions[some]) @ normalize(means).T
            expected = (SHARPNESS * likeness.float()).softmax(1) @ odds.sigmoid()
            optimiser.zero_grad()
            mse_loss(expected, torch.from_numpy(rewards[some])).backward()
            optimiser.step()
    return normalize(means.detach()).numpy()
