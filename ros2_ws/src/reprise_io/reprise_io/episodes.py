"""Cuts recordings into moves, from the gripper and joint signals, and sets aside those that went wrong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from reprise_io.bags import Bag
from reprise_io.errors import BadInput
from reprise_io.footage import Footage, Frame, Note, Spool
from reprise_io.gestures import Gestures, Span, rest_pose
from reprise_io.progress import console, progress_bars
from reprise_io.sources import Lacking, Sources
from reprise_io.stamps import SECOND
from reprise_io.workers import in_threads

LONGEST_GAP = SECOND // 5
"""A move in which the joint states pause for longer may have lost its grasp or its release."""
SOON = SECOND
"""A move's outcome is seen so soon after it. Later in a long rest, someone may have changed the scene."""
NEAREST_FRAME, FILM_WIDTH = SECOND // 8, 160
"""A still has a frame if one was taken within so long of it, and keeps that at no more than this width."""
EMPTY = 0.35
"""Fingers that close to this share of the usual width hold nothing."""


class Moment(NamedTuple):
    bag: Path
    seconds: float

    def __str__(self) -> str:
        return f"{self.bag} at {self.seconds:.1f} s"


class Still(NamedTuple):
    """One moment of a move."""

    positions: np.ndarray
    """With the gripper."""
    frame: Frame | None


@dataclass(frozen=True)
class Move:
    """One pick and place. Joint values leave out the gripper."""

    start: Moment
    before: Frame
    after: Frame
    legs: tuple[np.ndarray, np.ndarray, np.ndarray]
    """(samples, joints) each: from rest to the grasp, on to the release, and back to rest."""
    width: float
    """The gripper's opening while it carried."""
    speed: float
    acceleration: float
    """The brisk end of the fastest joint's motion, in rad/s and rad/s²."""
    film: tuple[Still, ...] = ()

    @property
    def grasp(self) -> np.ndarray:
        return self.legs[1][0]

    @property
    def release(self) -> np.ndarray:
        return self.legs[1][-1]


class SetAside(NamedTuple):
    start: Moment
    reason: str
    before: Frame | None = None
    after: Frame | None = None

    def __str__(self) -> str:
        return f"{self.start}: {self.reason}"


@dataclass(frozen=True)
class Demonstrations:
    joints: tuple[str, ...]
    rest: np.ndarray
    opened: float
    episodes: list[list[Move]]
    """Runs of moves, each starting from the scene that the one before it left."""
    set_aside: list[SetAside]

    @property
    def moves(self) -> list[Move]:
        return [move for episode in self.episodes for move in episode]


def read_demonstrations(
    bags: Sequence[Bag], sources: Sources, note: Note = console.print, stills: Sequence[int] = ()
) -> Demonstrations:
    """`note` is told of damage, and of bags that are passed over. A move's film has so many `stills` of each leg."""
    everything = _read_footage(bags, sources, note)
    names = everything[0].log.names
    if others := [footage.bag.path for footage in everything if footage.log.names != names]:
        raise BadInput(f"{others[0]} and {everything[0].bag.path} have different joints. Train on one arm's bags.")
    opened = float(np.percentile(np.concatenate([footage.log.positions[:, -1] for footage in everything]), 90))
    gripping = {footage: found for footage in everything if (found := Gestures(footage.log, opened)).holds}
    if not gripping:
        raise BadInput(f"the gripper ({names[-1]}) never grasps in these bags. Record some moves.")
    rest, spool = rest_pose(gripping.values()), Spool()
    usual = np.median([gestures.width(hold) for gestures in gripping.values() for hold in gestures.holds])

    def cut(footage: Footage) -> list[Move | SetAside]:
        return _cut(footage, gripping[footage], rest, EMPTY * max(usual, opened / 8), spool, stills)

    episodes: list[list[Move]] = []
    set_aside = []
    with progress_bars() as bars:
        for attempts in bars.track(in_threads(cut, gripping), len(gripping), description="Reading frames"):
            episodes.append([])
            for attempt in attempts:
                if isinstance(attempt, Move):
                    episodes[-1].append(attempt)
                else:
                    episodes.append([])
                    set_aside.append(attempt)
    return Demonstrations(names, rest, opened, [episode for episode in episodes if episode], set_aside)


def _read_footage(bags: Sequence[Bag], sources: Sources, note: Note) -> list[Footage]:
    def read(bag: Bag) -> Footage | Lacking:
        try:
            return Footage(bag, sources, note)
        except Lacking as error:
            return error

    with progress_bars() as bars:
        found = list(bars.track(map(read, bags), len(bags), description="Reading joints"))
    lacking = [error for error in found if isinstance(error, Lacking)]
    if len(lacking) == len(found):
        raise lacking[0]
    for error in lacking:
        note(f"passed over: {error}")
    return [footage for footage in found if isinstance(footage, Footage)]


def _cut(
    footage: Footage, gestures: Gestures, rest: np.ndarray, empty: float, spool: Spool, stills: Sequence[int]
) -> list[Move | SetAside]:
    log, rests = footage.log, gestures.rests(rest)

    def moment(sample: int) -> Moment:
        return Moment(footage.bag.path, (log.stamps[sample] - log.stamps[0]) / SECOND)

    try:
        look = _looks(footage, rests, spool)
    except Lacking as error:
        return [SetAside(moment(first), str(error)) for first, _ in gestures.holds]
    grasps = np.array([first for first, _ in gestures.holds])
    # Each rest is preceded by so many of the holds.
    done = grasps.searchsorted([samples[0] for samples in rests]).tolist()
    unframed = "the arm does not go from its rest pose and back to it"
    attempts: list[Move | SetAside] = [SetAside(moment(at), unframed) for at in grasps[: min(done, default=None)]]
    filmed = {}
    for index, (first, stop) in enumerate(pairwise(done)):
        span, holds = (rests[index][-1], rests[index + 1][0]), gestures.holds[first:stop]
        start, before, after = moment(span[0]), look(index, -1), look(index + 1, 0)
        if (fault := _fault(gestures, span, holds, empty)) or not (before and after):
            attempts.append(SetAside(start, fault or "no frame shows the arm at rest before and after", before, after))
        else:
            figures = gestures.legs(span, holds[0], rest), gestures.width(holds[0]), *gestures.pace(span)
            attempts.append(move := Move(start, before, after, *figures))
            if stills:
                filmed[len(attempts) - 1] = move, gestures.evenly(span, holds[0], stills)
    for (place, (move, _)), film in zip(
        filmed.items(), _films(footage, [at for _, at in filmed.values()], spool), strict=True
    ):
        attempts[place] = replace(move, film=film)
    return attempts + [SetAside(moment(at), unframed) for at in grasps[max(done, default=len(grasps)) :]]


def _films(footage: Footage, samples: list[np.ndarray], spool: Spool) -> list[tuple[Still, ...]]:
    if not samples:
        return []
    (times, taken), stamps = footage.frame_samples(), footage.log.stamps
    gaps, nearest = KDTree(stamps[taken.clip(0), None] - stamps[0]).query(stamps[samples][..., None] - stamps[0])
    chosen = np.where(gaps < NEAREST_FRAME, times[nearest], -1)
    frames = footage.frames(set(chosen.ravel().tolist()), spool, FILM_WIDTH)
    return [
        tuple(map(Still, footage.log.positions[some], map(frames.get, when)))
        for some, when in zip(samples, chosen.tolist(), strict=True)
    ]


def _looks(footage: Footage, rests: list[np.ndarray], spool: Spool) -> Callable[[int, int], Frame | None]:
    """For each rest, the frame soon after its start (0) and its last (-1). A camera's delay harms those least."""
    (times, samples), stamps = footage.frame_samples(), footage.log.stamps
    chosen = []
    for resting in rests:
        near = np.arange(*samples.searchsorted([resting[0], resting[-1] + 1]))
        # The next sample must be at rest too, or the frame may be from a gap in the joint states.
        near = near[np.isin([samples[near], (samples[near] + 1).clip(max=len(stamps) - 1)], resting).all(0)]
        soon = near[: max(1, stamps[samples[near]].searchsorted(stamps[resting[0]] + SOON))]
        chosen.append(times[[*soon[-1:], *near[-1:]]].tolist() if len(near) else [-1])
    frames = footage.frames({time for both in chosen for time in both}, spool)
    return lambda rest, end: frames.get(chosen[rest][end])


def _fault(gestures: Gestures, span: Span, holds: list[Span], empty: float) -> str:
    log, (leaves, returns) = gestures.log, span
    if np.diff(log.stamps[leaves : returns + 1]).max() > LONGEST_GAP:
        return "the joint states have a gap"
    if any(gestures.width(hold) < empty for hold in holds):
        return "the fingers close on nothing"
    if len(holds) > 1:
        return f"it grasps {len(holds)} times without returning to the rest pose"
    if log.positions[holds[0][0] : holds[0][1] + 1, -1].min() < empty:
        return "the thing slips from the fingers"
    return ""
