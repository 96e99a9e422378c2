"""Turns demonstrations into arrays to learn from, and finds the facts of the cell in them."""

from dataclasses import dataclass, fields
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

from reprise_io.images import Rgb, resized
from reprise_io.workers import in_threads
from visual_attention.survey import BORDER, Survey
from vwm_planner.model import CLUTTER, Cell
from vwm_planner.networks.motor import PHASES
from vwm_planner.networks.prior import STRIDE
from vwm_planner.retina import THING, Retina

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
    height, width, _ = seen.empty.shape
    poses = np.array([(move.grasp, move.release) for move in moves])
    retina, at = _fit_retina(seen)

    strangeness, header = (
        [],
        {"descr": "|u1", "fortran_order": False, "shape": (len(photos), *retina.empty_table.shape)},
    )
    with (folder / "frames.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for view in in_threads(lambda photo: retina.steady(photo.pixels()), photos):
            file.write(view.crop.data)
            strangeness.append(view.strangeness)
    stride = _stride(np.concatenate(at), np.concatenate(poses))
    table, sights, stays = _follow_objects([len(episode) for episode in shown.episodes], at, poses, stride, held_out)

    narrowest = float(np.percentile([move.width for move in moves], 2))
    cell = Cell(
        joints=shown.joints,
        image_size=(width, height),
        crop=retina.crop,
        rest=tuple(shown.rest),
        opened=shown.opened,
        closed=narrowest / 2,
        speed=float(np.median([move.speed for move in moves])),
        acceleration=float(np.median([move.acceleration for move in moves])),
        lower=tuple(poses.min((0, 1))),
        upper=tuple(poses.max((0, 1))),
        hull=cv2.convexHull(np.concatenate(at))[:, 0].tolist(),
        stride=stride,
        strangeness=float(np.percentile(strangeness, 99)) + CLUTTER,
    )
    paths = np.array([[_resampled(leg) for leg in move.legs] for move in moves], np.float32)
    for name, array in {"moves": table, "paths": paths, "sights": sights, "poses": stays}.items():
        np.save(folder / f"{name}.npy", array)
    return cell, retina.background


def _fit_retina(seen: Survey) -> tuple[Retina, np.ndarray]:
    """A retina whose scale and crop suit the moves, and their (moves, 2, 2) fixations in its scene."""
    gaze, small, empty = seen.gaze, seen.size, seen.empty
    sharp = np.round(np.multiply(small, 2 * THING / gaze.size)).astype(int)
    at = (gaze.fixations + 0.5) * sharp / small
    corner = np.floor(at.min((0, 1)) - 2 * BORDER * THING).astype(int)
    extent = 2 * STRIDE * np.ceil((at.max((0, 1)) + 2 * BORDER * THING - corner) / (2 * STRIDE)).astype(int)
    retina = Retina(resized(empty, *sharp), (*corner.tolist(), *extent.tolist()))
    return retina, ((at - corner) / 2 - 0.5).astype(np.float32)


def _stride(at: np.ndarray, poses: np.ndarray) -> float:
    """Among poses about one object apart in the image, how far apart the nearer ones are in the joints."""
    some = slice(None, None, 1 + len(at) // 1000)
    at, poses = at[some], poses[some, :-1]
    one, other = KDTree(at).query_pairs(3 * THING, output_type="ndarray").T
    pixels = np.linalg.norm(at[one] - at[other], axis=1).clip(1e-6)
    return float(
        THING * np.percentile((np.linalg.norm(poses[one] - poses[other], axis=1) / pixels)[pixels > THING / 2], 5)
    )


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
