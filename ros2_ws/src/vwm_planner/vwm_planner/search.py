"""Planning by free-energy minimisation over chains of intentions.

An intention is two fixations: where to pick, and where to place. The free energy of a chain is

    F = GOAL_WEIGHT · (things not yet where the goal shows them) + Σ (1 + excess surprise of each move)

Surprise is measured by the prior, on the scenes that vision imagines along the chain. The search always
extends the chain of least F, and imagines a move only when its turn comes.
"""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

import cv2
import numpy as np
import torch
from torch import Tensor

from vwm_planner.goal import UNPICKABLE, Match, Unreachable, unstack
from vwm_planner.model import PlannerModel
from vwm_planner.networks.prior import Heat
from vwm_planner.networks.vision import Carried
from vwm_planner.perception import Percept, surprise
from vwm_planner.retina import THING

GOAL_WEIGHT = 1.5
LARGEST_EXCESS = 8.0
"""Nats beyond the usual at which a place is ruled out."""
BUDGET = 120
"""How many moves may be imagined for one plan."""
UNMOVED, PARKED, IN_PLACE = range(3)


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
        tie, seen = count(), set()
        # An entry is a chain, or a chain and a move not yet imagined, under the least F it could have.
        queue: list[tuple[float, int, Chain, tuple[int, bool] | None]] = [(0, next(tie), self.start, None)]
        imagined = 0
        while queue and imagined < BUDGET:
            _, _, chain, move = heapq.heappop(queue)
            if move is None and chain.where not in seen:
                if not self._unsettled(chain.where):
                    return chain.steps
                seen.add(chain.where)
                for option, cost in self._options(chain):
                    heapq.heappush(queue, (self._energy(_after(chain.where, *option), cost), -next(tie), chain, option))
            elif move is not None and _after(chain.where, *move) not in seen:
                imagined += 1
                if longer := self._imagine(chain, *move):
                    heapq.heappush(queue, (self._energy(longer.where, longer.cost), -next(tie), longer, None))
        raise Unreachable("no chain of moves like those in training leads to the goal")

    def _energy(self, where: tuple[int, ...], cost: float) -> float:
        return GOAL_WEIGHT * len(self._unsettled(where)) + cost

    def _unsettled(self, where: tuple[int, ...]) -> set[int]:
        """The things that are not in place, or that need one of those to be put down first."""
        unsettled = {thing for thing, state in enumerate(where) if state != IN_PLACE}
        while more := {thing for thing, needs in enumerate(self.needs) if needs & unsettled} - unsettled:
            unsettled |= more
        return unsettled

    def _options(self, chain: Chain) -> list[tuple[tuple[int, bool], float]]:
        """Which thing to move, whether to park it, and the least that the longer chain can cost."""
        unsettled, options = self._unsettled(chain.where), []
        for thing in (surprise(chain.heat.pick, chain.at, THING // 5) < UNPICKABLE).nonzero().flatten().tolist():
            if chain.where[thing] != PARKED:
                options.append(((thing, True), chain.cost + 1))
            if thing in unsettled and not self.needs[thing] & unsettled:
                options.append(((thing, False), chain.cost + 1))
        return options

    def _imagine(self, chain: Chain, thing: int, parks: bool) -> Chain | None:
        pick = chain.at[[thing]]
        if thing not in chain.lifts:
            lifted, carried = self.model.vision.lift(chain.scene, pick)
            chain.lifts[thing] = lifted, carried, self.model.prior(lifted)
        lifted, carried, heat = chain.lifts[thing]
        place = self._parking(chain, heat) if parks else self.spots[[thing]]
        excess = max(0, float(surprise(heat.place, place, 1)) - self.model.bounds.usual_place)
        if excess > LARGEST_EXCESS:
            return None
        step = Step(thing, parks, pick, place, lifted, carried, self.model.vision.put(lifted, place, carried))
        at = chain.at.index_copy(0, torch.tensor([thing]), place)
        where = _after(chain.where, thing, parks)
        return Chain(step.after, self.model.prior, at, where, (*chain.steps, step), chain.cost + 1 + excess)

    def _parking(self, chain: Chain, lifted: Heat) -> Tensor:
        """The middle of the broadest patch that is a likely place both now and in the goal."""
        likely = torch.minimum(torch.minimum(lifted.place, chain.heat.place), self.goal.heat.place)[0].numpy()
        # The top of a stack is likelier than any spot on the table, but only within a pixel or two.
        broad = cv2.blur(cv2.erode(likely, np.ones((THING // 3,) * 2, np.uint8)), (THING // 2 + 1,) * 2)
        y, x = np.unravel_index(broad.argmax(), broad.shape)
        return torch.tensor([[x, y]], dtype=torch.float32)


def _after(where: tuple[int, ...], thing: int, parks: bool) -> tuple[int, ...]:
    return (*where[:thing], PARKED if parks else IN_PLACE, *where[thing + 1 :])
