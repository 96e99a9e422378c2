"""Turns demonstrations into arrays to learn from, and finds the facts of the cell in them."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from reprise_io.images import Rgb
from reprise_io.workers import in_threads
from visual_attention.survey import Survey
from vwm_planner.cell import Cell
from vwm_planner.learning.facts import describe_cell, fit_retina
from vwm_planner.networks.motor import PHASES
from vwm_planner.retina import THING

MOVE = [("frame", "i8"), ("at", "f4", (2, 2)), ("object", "i8"), ("held_out", "?")]
"""`frame` is the one before the move, and the next is the one after. `at` is the pick, then the place."""
SIGHT = [("frame", "i8"), ("at", "f4", 2), ("object", "i8"), ("stay", "i8"), ("held_out", "?")]
"""One object in one frame. It is in the same `stay` for as long as it is not moved."""


@dataclass(frozen=True)
class Lessons:
    frames: np.ndarray
    """(frames, height, width, 3) sharp crops."""
    moves: np.ndarray
    paths: np.ndarray
    """(moves, legs, waypoints, joints)."""
    sights: np.ndarray
    """In the order of their frames."""
    poses: np.ndarray
    """(stays, joints): how the hand held the object at each stay."""

    @classmethod
    def load(cls, folder: Path) -> "Lessons":
        """Mapped rather than read, so that several processes share one copy."""
        return cls(*(np.asarray(np.load(folder / f"{field.name}.npy", "c")) for field in fields(cls)))


def prepare_lessons(seen: Survey, held_out: float, folder: Path) -> tuple[Cell, Rgb]:
    """Write the lessons into a folder. Returns the facts of the cell, and the empty view."""
    shown, moves = seen.shown, seen.shown.moves
    photos = [photo for episode in shown.episodes for photo in (episode[0].before, *(move.after for move in episode))]
    poses = np.array([(move.grasp, move.release) for move in moves])
    retina, at = fit_retina(seen)

    strangeness, header = (
        [],
        {"descr": "|u1", "fortran_order": False, "shape": (len(photos), *retina.empty_table.shape)},
    )
    with (folder / "frames.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for view in in_threads(lambda photo: retina.steady(photo.pixels()), photos):
            file.write(view.crop.data)
            strangeness.append(view.strangeness)
    cell = describe_cell(seen, retina, at, strangeness)
    table, sights, stays = _follow_objects(
        [len(episode) for episode in shown.episodes], at, poses, cell.stride, held_out
    )

    paths = np.array([[_resampled(leg) for leg in move.legs] for move in moves], np.float32)
    for name, array in {"moves": table, "paths": paths, "sights": sights, "poses": stays}.items():
        np.save(folder / f"{name}.npy", array)
    return cell, retina.background


def _follow_objects(
    lengths: list[int], at: np.ndarray, poses: np.ndarray, stride: float, held_out: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Label every frame by object permanence: a thing stays where it was released until it is grasped there.

    Returns the moves, the sights and each stay's pose.
    """
    moves, sights = [], []
    stays: list[np.ndarray] = []
    start = done = objects = 0
    first_held_out = int((1 - held_out) * (sum(lengths) + len(lengths))) - 2
    for length in lengths:
        standing: list[tuple[int, int, np.ndarray, np.ndarray]] = []  # Object, first frame, fixation, pose.
        ended = []
        for frame, ((pick, place), (grasp, release)) in enumerate(
            zip(at[done:][:length], poses[done:], strict=False), start
        ):
            gaps = [
                max(np.linalg.norm((pose - grasp)[:-1]) / stride, 3 * np.linalg.norm(spot - pick) / THING)
                for *_, spot, pose in standing
            ]
            if gaps and min(gaps) < 1:
                thing, since, *_ = standing.pop(int(np.argmin(gaps)))
            else:
                thing, since, objects = objects, start, objects + 1
            ended.append((thing, since, pick, grasp, frame))
            standing.append((thing, frame + 1, place, release))
            moves.append((frame, (pick, place), thing, frame >= first_held_out))
        for thing, since, spot, pose, until in ended + [(*stay, start + length) for stay in standing]:
            sights += [(frame, spot, thing, len(stays), frame > first_held_out) for frame in range(since, until + 1)]
            stays.append(pose)
        start, done = start + length + 1, done + length
    return (
        np.array(moves, MOVE),
        np.array(sorted(sights, key=lambda sight: sight[0]), SIGHT),
        np.array(stays, np.float32),
    )


def _resampled(leg: np.ndarray) -> np.ndarray:
    """Waypoints at fixed shares of the leg's length, so that pace and pauses do not matter."""
    along = np.append(0, np.linalg.norm(np.diff(leg[:, :-1], axis=0), axis=1).cumsum())
    return np.column_stack([np.interp(along[-1] * PHASES.numpy(), along, joint) for joint in leg.T])
