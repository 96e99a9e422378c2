"""A first look at the demonstrations' frames: where each move picked and placed, and which did something else."""

from dataclasses import dataclass, replace

import numpy as np

from reprise_io.episodes import Demonstrations, Move, SetAside
from reprise_io.errors import BadInput
from reprise_io.footage import Frame
from reprise_io.images import Rgb, expose_like, resized
from reprise_io.workers import in_threads
from visual_attention.gaze import Gaze, find_gaze, require_enough
from visual_attention.saliency import changes

WIDTH = 320
"""Changes are looked for in frames of this width, whatever the camera's."""
BORDER = 1.2
"""Object sizes of the view that are kept round the outermost fixations."""
ELSEWHERE = 1.5
"""A change so many object sizes from both fixations is not the moved thing."""
NOTICEABLE, SUBSTANTIAL = 0.15, 0.5
"""Shares of an object's area."""
LONGEST_EPISODE = 20
"""Things are followed from move to move, and a thing that is lost track of is mislabelled until its episode ends."""


@dataclass(frozen=True)
class Survey:
    shown: Demonstrations
    """With the moves that the frames belie set aside."""
    gaze: Gaze
    """Of its moves, in frames of `size`."""
    size: tuple[int, int]
    empty: Rgb
    """The view with nothing on the table."""


def survey(shown: Demonstrations) -> Survey:
    moves = shown.moves
    require_enough(len(moves), f"{len(moves)} moves run from rest to rest, and {len(shown.set_aside)} are set aside")
    if len(shapes := {frame.shape for move in moves for frame in (move.before, move.after)}) != 1:
        raise BadInput(f"these bags have {len(shapes)} sizes of camera frame, not one. Train on one camera's bags.")
    [(height, width, _)] = shapes
    some = [move.after.pixels() for move in moves[:: 1 + len(moves) // 150]]
    empty = np.median([expose_like(photo, some[0]) for photo in some], 0).round().astype(np.uint8)
    size = WIDTH, round(WIDTH * height / width)
    reference = resized(empty, *size)

    def changed(before: Frame, after: Frame) -> tuple[np.ndarray, np.ndarray]:
        return changes(*(expose_like(resized(frame.pixels(), *size), reference) for frame in (before, after)))

    found = [*in_threads(lambda move: changed(move.before, move.after), moves)]
    gaze = find_gaze(found, np.array([(move.grasp[:-1], move.release[:-1]) for move in moves]))
    episodes: list[list[Move]] = []
    kept, set_aside = [], list(shown.set_aside)
    # Whatever came between two moves, a missed grasp or a new bag, the episode goes on if the picture is as it was.
    for move, fault, fixations in zip(moves, _faults(found, gaze), gaze.fixations, strict=True):
        if fault:
            set_aside.append(SetAside(move.start, fault, move.before, move.after))
            continue
        left = episodes[-1][-1].after if episodes and len(episodes[-1]) < LONGEST_EPISODE else None
        if not left or (left != move.before and _area(*changed(left, move.before), gaze) > NOTICEABLE):
            episodes.append([])
        episodes[-1].append(move)
        kept.append(fixations)
    require_enough(len(kept), f"only {len(kept)} moves change the picture as they should")
    screened = replace(shown, episodes=episodes, set_aside=sorted(set_aside, key=lambda aside: aside.start))
    return Survey(screened, Gaze(np.array(kept), gaze.size), size, empty)


def _faults(found: list[tuple[np.ndarray, np.ndarray]], gaze: Gaze) -> list[str]:
    strays, totals = [], []
    for (spots, areas), fixations in zip(found, gaze.fixations, strict=True):
        elsewhere = np.linalg.norm(spots[:, None] - fixations, axis=2).min(1) > ELSEWHERE * gaze.size
        strays.append(_area(spots[elsewhere], areas[elsewhere], gaze))
        totals.append(_area(spots, areas, gaze))
    most = SUBSTANTIAL + 2 * np.percentile(strays, 85)  # Where things cast shadows, most moves change something else.
    return [
        "something else changes too" if stray > most else "nothing changes in the picture" * (total < NOTICEABLE)
        for stray, total in zip(strays, totals, strict=True)
    ]


def _area(spots: np.ndarray, areas: np.ndarray, gaze: Gaze) -> float:
    """In objects, of the changes in the part of the view that the planner will see."""
    low, high = gaze.bounds
    within = ((low - BORDER * gaze.size <= spots) & (spots <= high + BORDER * gaze.size)).all(1)
    return float(areas[within].sum() / gaze.size**2)
