"""What the planner remembers from look to look: a thing stays where it was, however it looks once covered.

A covered thing is easily misread: a bar that points at the camera passes for a nearer cube. So while the two photos
cover things differently, memory has the say. Once they should be alike, they are compared as they are.
"""

from dataclasses import replace

import numpy as np

from vwm_planner.goal import Match
from vwm_planner.perception import Holds, joined
from vwm_planner.retina import THING

STILL = THING / 4
"""How far being covered can shift a thing's fixation."""
SURER = 2
"""How many times surer an earlier sighting must be to outrank the present one."""


class Permanence:
    """Things go by their `names` in the goal."""

    def __init__(self, stride: float) -> None:
        self.stride = stride
        self.known: dict[int, Holds] = {}
        """How each thing was seen, or how the hand let go of it."""
        self.settled: set[int] = set()
        self.corrections: dict[int, Holds] = {}
        """Where things belong that seemed to be in place, until the last comparison."""

    def recall(self, pairs: Match) -> Match:
        """The same pairs, with what is remembered in place of what is seen."""
        if not len(pairs.names):
            return pairs
        seen, spots = pairs.here.each(), pairs.there.each()
        known, in_place = list(seen), pairs.in_place.copy()
        for pair, name in enumerate(pairs.names):
            before = self.known.get(name, seen[pair])
            if name in self.settled and self._alike(before, seen[pair]):
                known[pair], in_place[pair] = before, pairs.aligned[pair] or pairs.covered_here[pair]
            elif _in_line(before, seen[pair]) and SURER * before.doubt.sum() < seen[pair].doubt.sum():
                known[pair] = before
            elif pairs.covered_there[pair] and pairs.aligned[pair]:
                in_place[pair] |= self._alike(spots[pair], seen[pair])
        in_place &= ~np.isin(pairs.names, list(self.corrections))

        if in_place.all():
            in_place = pairs.in_line
            for pair in np.flatnonzero(~in_place).tolist():
                self.corrections[pairs.names[pair]] = _corrected(spots[pair], seen[pair], known[pair])
        self.known, self.settled = dict(zip(pairs.names, known, strict=True)), set(pairs.names[in_place])
        return replace(pairs, here=joined(known), in_place=in_place)

    def put(self, name: int, release: Holds) -> None:
        """Note that the hand is about to put a thing in its place. The next look shows whether it did."""
        self.known[name] = release
        self.settled.add(name)
        self.corrections.pop(name, None)

    def _alike(self, one: Holds, other: Holds) -> bool:
        return _in_line(one, other) and bool((one.poses - other.poses)[0, :-1].norm() < self.stride)


def _in_line(one: Holds, other: Holds) -> bool:
    return bool((one.at - other.at).norm() < STILL)


def _corrected(spot: Holds, seen: Holds, known: Holds) -> Holds:
    """The goal's spot, less the error with which the same thing is seen now, under the same cover."""
    poses = spot.poses.clone()
    poses[:, :-1] += (known.poses - seen.poses)[:, :-1]
    return spot._replace(at=spot.at + known.at - seen.at, poses=poses)
