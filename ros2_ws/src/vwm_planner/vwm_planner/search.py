"""Planning by free-energy minimisation over chains of intentions.

An intention is two fixations: where to pick, and where to place. The free energy of a chain is

    F = goal weight · (things not yet where the goal shows them) + Σ over moves (1 + weight · excess surprise)

Surprise is measured by the prior, on the scenes that vision imagines along the chain. The search always
extends the chain of least F, and imagines a move only when its turn comes.
"""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

import cv2
import numpy as np
import torch
from torch import Tensor

from vwm_planner.goal import OVERLAP, UNPICKABLE, Match, unstack
from vwm_planner.model import PlannerModel
from vwm_planner.networks.prior import Heat
from vwm_planner.networks.vision import Carried
from vwm_planner.perception import Percept, surprise
from vwm_planner.plans import Unreachable
from vwm_planner.retina import THING

PASSES = ((1.5, 70), (10, 50))
"""The goal's weight, and how many moves may be imagined. The second pass settles for any chain that gets there."""
SURPRISE_WEIGHT = 2
"""Moves that it would rather make than bear one nat of excess surprise."""
LARGEST_EXCESS = 8.0
"""Nats beyond the usual at which a place is ruled out."""
UNMOVED, PARKED, IN_PLACE = range(3)

Option = tuple[int, bool]
"""Which thing to move, and whether to park it."""


@dataclass(frozen=True)
class Step:
    """One imagined move."""

    thing: int
    """An index into the match."""
    parks: bool
    pick: Tensor
    place: Tensor
    """(1, 2) fixations."""
    lifted: Tensor
    carried: Carried
    after: Tensor
    """VWM-1 after the lift, VWM-2, and VWM-1 after the put."""


@dataclass
class Chain:
    scene: Tensor
    prior: Callable[[Tensor], Heat]
    at: Tensor
    where: tuple[int, ...]
    steps: tuple[Step, ...] = ()
    cost: float = 0
    lifts: dict[int, tuple[Tensor, Carried, Heat]] = field(default_factory=dict)
    longer: dict[Option, "Chain | None"] = field(default_factory=dict)

    @cached_property
    def heat(self) -> Heat:
        return self.prior(self.scene)


class Search:
    def __init__(self, model: PlannerModel, now: Percept, goal: Percept, pairs: Match) -> None:
        self.model, self.goal = model, goal
        self.spots = pairs.there.at
        self.needs = unstack(model, goal, self.spots)
        where = tuple(IN_PLACE if placed else UNMOVED for placed in pairs.in_place)
        self.start = Chain(now.scene, lambda _: now.heat, pairs.here.at, where)

    def best_chain(self) -> tuple[Step, ...]:
        for goal_weight, budget in PASSES:
            if found := self._search(goal_weight, budget):
                return found.steps
        raise Unreachable("no chain of moves like those in training leads to the goal")

    def _search(self, goal_weight: float, budget: int) -> Chain | None:
        def enqueue(chain: Chain, move: Option | None = None) -> None:
            """A move that is not yet imagined waits under the least free energy that it could have."""
            where, cost = (_after(chain.where, *move), chain.cost + 1) if move else (chain.where, chain.cost)
            heapq.heappush(queue, (goal_weight * len(self._unsettled(where)) + cost, -next(tie), chain, move))

        queue: list[tuple[float, int, Chain, Option | None]] = []
        tie, seen = count(), set()
        enqueue(self.start)
        while queue and budget:
            _, _, chain, move = heapq.heappop(queue)
            if move is None and chain.where not in seen:
                if not self._unsettled(chain.where):
                    return chain
                seen.add(chain.where)
                for option in self._options(chain):
                    enqueue(chain, option)
            elif move and _after(chain.where, *move) not in seen:
                if move not in chain.longer:
                    chain.longer[move], budget = self._imagine(chain, *move), budget - 1
                if longer := chain.longer[move]:
                    enqueue(longer)
        return None

    def _unsettled(self, where: tuple[int, ...]) -> set[int]:
        """The things that are not in place, or that need one of those to be put down first."""
        unsettled = {thing for thing, state in enumerate(where) if state != IN_PLACE}
        while more := {thing for thing, needs in enumerate(self.needs) if needs & unsettled} - unsettled:
            unsettled |= more
        return unsettled

    def _options(self, chain: Chain) -> Iterator[Option]:
        unsettled = self._unsettled(chain.where)
        for thing in (surprise(chain.heat.pick, chain.at, THING // 5) < UNPICKABLE).nonzero().flatten().tolist():
            if chain.where[thing] != PARKED:
                yield thing, True
            # Drawn over a thing that has yet to move, it would either collide with that thing or hide it.
            covered = set(((chain.at - self.spots[thing]).norm(dim=1) < OVERLAP).nonzero().flatten().tolist()) - {thing}
            if thing in unsettled and not (self.needs[thing] | covered) & unsettled:
                yield thing, False

    def _imagine(self, chain: Chain, thing: int, parks: bool) -> Chain | None:
        pick = chain.at[[thing]]
        if thing not in chain.lifts:
            lifted, carried = self.model.vision.lift(chain.scene, pick)
            chain.lifts[thing] = lifted, carried, self.model.heat(lifted)
        lifted, carried, heat = chain.lifts[thing]
        place = self._parking(chain, heat) if parks else self.spots[[thing]]
        excess = max(0, float(surprise(heat.place, place, 1)) - self.model.bounds.usual_place)
        if excess > LARGEST_EXCESS:
            return None
        step = Step(thing, parks, pick, place, lifted, carried, self.model.vision.put(lifted, place, carried))
        at = chain.at.index_copy(0, torch.tensor([thing]), place)
        where = _after(chain.where, thing, parks)
        cost = chain.cost + 1 + SURPRISE_WEIGHT * excess
        return Chain(step.after, self.model.heat, at, where, (*chain.steps, step), cost)

    def _parking(self, chain: Chain, lifted: Heat) -> Tensor:
        """The middle of the broadest patch that is a likely place both now and in the goal."""
        likely = torch.minimum(torch.minimum(lifted.place, chain.heat.place), self.goal.heat.place)[0].numpy()
        # The top of a stack is likelier than any spot on the table, but only within a pixel or two.
        broad = cv2.blur(cv2.erode(likely, np.ones((THING // 3,) * 2, np.uint8)), (THING // 2 + 1,) * 2)
        for spot in self.spots.round().int().tolist():
            cv2.circle(broad, spot, round(OVERLAP) + 2, (float(broad.min()),), cv2.FILLED)
        y, x = np.unravel_index(broad.argmax(), broad.shape)
        return torch.tensor([[x, y]], dtype=torch.float32)


def _after(where: tuple[int, ...], thing: int, parks: bool) -> tuple[int, ...]:
    return (*where[:thing], PARKED if parks else IN_PLACE, *where[thing + 1 :])
