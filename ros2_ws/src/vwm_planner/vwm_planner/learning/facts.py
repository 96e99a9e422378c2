"""Finds the facts of the cell in the demonstrations."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from reprise_io.images import resized
from visual_attention.survey import BORDER, Survey
from vwm_planner.cell import CLUTTER, Cell
from vwm_planner.networks.prior import STRIDE
from vwm_planner.retina import THING, Retina


def describe_cell(seen: Survey, retina: Retina, at: np.ndarray, strangeness: list[float]) -> Cell:
    """`at` are the moves' fixations, and `strangeness` is that of their frames."""
    shown, moves, (height, width, _) = seen.shown, seen.shown.moves, seen.empty.shape
    poses = np.array([(move.grasp, move.release) for move in moves])
    narrowest = float(np.percentile([move.width for move in moves], 2))
    return Cell(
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
        stride=_stride(np.concatenate(at), np.concatenate(poses)),
        strangeness=float(np.percentile(strangeness, 99)) + CLUTTER,
    )


def fit_retina(seen: Survey, headroom: float = 0) -> tuple[Retina, np.ndarray]:
    """A retina whose scale and crop suit the moves, and their (moves, 2, 2) fixations in its scene.

    It sees `headroom` object sizes further up than it otherwise would.
    """
    gaze, small, empty = seen.gaze, seen.size, seen.empty
    sharp = np.round(np.multiply(small, 2 * THING / gaze.size)).astype(int)
    at = (gaze.fixations + 0.5) * sharp / small
    corner = np.floor(at.min((0, 1)) - 2 * THING * np.array([BORDER, BORDER + headroom])).astype(int)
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
