"""Which pixels of the demonstrations' frames were worth attending to: those that a grasp which held took away."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from reprise_io.images import Rgb, expose_like, resized
from visual_attention.saliency import changed
from visual_attention.survey import Survey

HELD = 1.2
"""How far a thing reaches from its fixation, in object sizes."""
FEWEST_MOVES = 5
"""In an episode. What stays put through fewer may only be waiting for its turn."""


def rewarded_frames(seen: Survey, episode: int, empty: Rgb) -> Iterator[tuple[Rgb, np.ndarray]]:
    """An episode's frames at the size of `empty`, each with its rewards.

    They are 1 on what a grasp moves, 0 on what none does, and NaN where a move's two ends are too near to tell.
    """
    height, width, _ = empty.shape
    moves, scale = seen.shown.episodes[episode], width / seen.size[0]
    fixations = scale * seen.gaze.fixations[sum(map(len, seen.shown.episodes[:episode])) :][: len(moves)]
    photos = moves[0].before, *(move.after for move in moves)
    frames = [expose_like(resized(photo.pixels(), width, height), empty) for photo in photos]
    same = np.ones((len(frames), len(frames), height, width), bool)
    for one, other in combinations(range(len(frames)), 2):
        same[one, other] = same[other, one] = ~changed(frames[one], frames[other])

    held, unclear = np.zeros((2, len(frames), height, width), bool)
    rows, columns = np.ogrid[:height, :width]
    for move, ends in enumerate(fixations):
        near = [(columns - x) ** 2 + (rows - y) ** 2 < (HELD * scale * seen.gaze.size) ** 2 for x, y in ends]
        for end in (0, 1):
            # A thing counts in every frame that shows the same pixels as before its grasp, or after its release.
            shown = same[move + end] & ~same[move, move + 1] & near[end]
            held |= shown & ~near[1 - end]
            unclear |= shown
    return zip(frames, np.where(held, np.float32(1), np.where(unclear, np.float32("nan"), 0)), strict=True)
