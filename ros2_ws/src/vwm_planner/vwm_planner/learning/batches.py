"""What the courses share. A course draws a batch from the lessons for one network, and returns its loss."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from visual_attention.fovea import Fovea
from vwm_planner.learning.augment import patches
from vwm_planner.retina import Retina, to_sharp

Loss = Callable[[], Tensor]


def tensor(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array.copy())


def glimpses(retina: Retina, frames: np.ndarray, which: np.ndarray, at: Tensor, fovea: Fovea) -> Tensor:
    """What a sharp fovea sees at scene fixations."""
    cut, local = patches(frames, which, to_sharp(at), fovea, table_colour(retina))
    return fovea.attend(retina.signal(cut), local)


def table_colour(retina: Retina) -> np.ndarray:
    return retina.table.flatten().byte().numpy()


def taught(table: np.ndarray) -> np.ndarray:
    return table[~table["held_out"]]


def draw(table: np.ndarray, count: int) -> np.ndarray:
    return table[torch.randint(len(table), (count,)).numpy()]


def chooser(table: np.ndarray, key: str) -> Callable[[np.ndarray], np.ndarray]:
    """For a table sorted by `key`: a function that draws one row for each value of that key."""
    keys = table[key].copy()

    def choose(values: np.ndarray) -> np.ndarray:
        first, stop = keys.searchsorted(values, "left"), keys.searchsorted(values, "right")
        return table[first + (torch.rand(len(values)).numpy() * (stop - first)).astype(int)]

    return choose
