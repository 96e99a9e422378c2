"""The planner as a plain object: a goal photo and a photo of the table in, the next move out."""

import cv2
import numpy as np
import torch
from torch import Tensor

from reprise_io.images import Mask, Rgb
from vwm_planner import release
from vwm_planner.goal import Match, match, require_nothing_else
from vwm_planner.model import PlannerModel
from vwm_planner.networks import hand
from vwm_planner.perception import Holds, Percept, fixate, perceive
from vwm_planner.permanence import Permanence
from vwm_planner.plans import Memories, Move, Plan, Unreachable
from vwm_planner.retina import THING
from vwm_planner.search import Search, Step

PATIENCE = 3
"""How many moves may fail to shorten the plan before the planner gives up."""


class Planner:
    """Pursues one goal. Call `plan` with a new photo after each move. A `mask` says what matters in its photo."""

    @torch.inference_mode()
    def __init__(self, model: PlannerModel, goal: Rgb, mask: Mask | None = None) -> None:
        self.model = model
        self.goal = self._see(goal, mask, "the goal photo")
        self._last_length, self._setbacks = np.inf, 0
        self._permanence = Permanence(model.card.cell.stride)

    @torch.inference_mode()
    def plan(self, photo: Rgb, mask: Mask | None = None) -> Plan:
        """Raises `Unreachable`, with the reason, rather than move without hope."""
        now = self._see(photo, mask, "the camera's picture")
        pairs = self._permanence.recall(match(self.model, now, self.goal))
        if pairs.in_place.all():
            require_nothing_else(self.model, now, self.goal)
            return Plan((), now.sharp)
        astray = np.flatnonzero(~pairs.in_place)
        self._require_known(pairs.here.take(astray), "something on the table is")
        self._require_known(pairs.there.take(astray), "the goal has something")
        steps = Search(self.model, now, self.goal, pairs).best_chain()

        self._setbacks += len(steps) >= self._last_length
        self._last_length = len(steps)
        if self._setbacks > PATIENCE:
            raise Unreachable(f"{self._setbacks} moves brought the goal no nearer")
        poses = pairs.here.poses.clone()
        moves: list[Move] = []
        for step in steps:
            grasp = poses[step.thing].clone()
            poses[step.thing] = self._release(now, pairs, step, grasp, comes_first=not moves)
            pick, place = (self.model.in_photo(at[0]) for at in (step.pick, step.place))
            memories = Memories(step.lifted, step.carried.glimpse * step.carried.mask, step.after)
            moves.append(Move(pick, place, step.parks, self.model.trajectory(grasp, poses[step.thing]), memories))
        return Plan(tuple(moves), now.sharp)

    def abandon(self) -> None:
        """A plan takes too short a time to be worth cutting short."""

    def _see(self, photo: Rgb, mask: Mask | None, what: str) -> Percept:
        view = self.model.see(photo, mask, what)
        return perceive(self.model, view.crop, view.glare)

    def _release(self, now: Percept, pairs: Match, step: Step, grasp: Tensor, comes_first: bool) -> Tensor:
        """The pose in which to let go."""
        name = pairs.names[step.thing]
        if step.parks:
            hold = fixate(self.model, now.sharp, step.place, hand.RELEASE, pairs.glimpses[[step.thing]])
            hold.poses[0, -1] = grasp[-1]
        elif name in self._permanence.corrections:
            hold = self._permanence.corrections[name]
        else:
            hold = release.from_goal(self.model, self.goal, pairs, step.thing)
            if comes_first:
                hold = release.refined(self.model, now, pairs, step.thing, hold)
        self._require_known(hold, "the place for a thing is")
        if comes_first and not step.parks:
            self._permanence.put(name, hold)
        return hold.poses[0]

    def _require_known(self, holds: Holds, subject: str) -> None:
        cell, hull = self.model.card.cell, np.array(self.model.card.cell.hull, np.float32)
        outside = max(-cv2.pointPolygonTest(hull, at, measureDist=True) for at in holds.at.tolist())
        beyond = np.maximum(cell.lower - holds.poses.numpy(), holds.poses.numpy() - cell.upper).max()
        if outside > THING / 2 or beyond > cell.stride:
            raise Unreachable(f"{subject} beyond where the demonstrations reached")
