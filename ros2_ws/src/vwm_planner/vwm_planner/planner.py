"""The planner as a plain object: a goal photo and a photo of the table in, the next move out."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from reprise_io.errors import BadInput
from reprise_io.images import Rgb
from reprise_io.trajectory import Trajectory, pick_and_place, timed
from vwm_planner.goal import Unreachable, match
from vwm_planner.model import PlannerModel
from vwm_planner.networks import hand
from vwm_planner.perception import Percept, perceive
from vwm_planner.retina import THING, to_sharp
from vwm_planner.search import Search, Step

PATIENCE = 3
"""How many moves may fail to shorten the plan before the planner gives up."""


@dataclass(frozen=True)
class Move:
    pick: tuple[int, int]
    place: tuple[int, int]
    """x and y, in pixels of the camera that the model was trained with."""
    parks: bool
    """It only gets a thing out of the way."""
    trajectory: Trajectory


@dataclass(frozen=True)
class Plan:
    moves: tuple[Move, ...]
    """None if the goal already holds. Make the first, and plan again."""
    now: Percept
    steps: tuple[Step, ...]
    """What was imagined of each move."""


class Planner:
    """Pursues one goal. Call `plan` with a new photo after each move."""

    @torch.inference_mode()
    def __init__(self, model: PlannerModel, goal: Rgb) -> None:
        self.model = model
        self.goal = self._see(goal, "the goal photo")
        self._last_length, self._setbacks = np.inf, 0

    @torch.inference_mode()
    def plan(self, photo: Rgb) -> Plan:
        """Raises `Unreachable`, with the reason, rather than move without hope."""
        now = self._see(photo, "the camera's picture")
        pairs = match(self.model, now, self.goal)
        if pairs.in_place.all():
            return Plan((), now, ())
        for thing in np.flatnonzero(~pairs.in_place):
            self._require_known(
                now.at[pairs.here[thing]], now.poses[pairs.here[thing]], "something on the table is"
            )
            self._require_known(
                self.goal.at[pairs.there[thing]],
                self.goal.poses[pairs.there[thing]],
                "the goal has something",
            )
        steps = Search(self.model, now, self.goal, pairs).best_chain()

        self._setbacks += len(steps) >= self._last_length
        self._last_length = len(steps)
        if self._setbacks > PATIENCE:
            raise Unreachable(f"{self._setbacks} moves brought the goal no nearer")
        poses, moves = now.poses[pairs.here], []
        for step in steps:
            grasp = poses[step.thing].clone()
            # Putting a thing in its place is grasping it in the goal photo, played backwards.
            poses[step.thing] = (
                self.release_pose(now, step.place, grasp)
                if step.parks
                else self.goal.poses[pairs.there[step.thing]]
            )
            self._require_known(step.place[0], poses[step.thing], "a free spot is")
            pick, place = (self.model.in_photo(at[0]) for at in (step.pick, step.place))
            moves.append(Move(pick, place, step.parks, self.trajectory(grasp, poses[step.thing])))
        return Plan(tuple(moves), now, steps)

    def _see(self, photo: Rgb, what: str) -> Percept:
        if photo.ndim != 3 or photo.shape[2] != 3 or photo.dtype != np.uint8:
            raise BadInput(
                f"{what} is {photo.dtype} of shape {photo.shape}. Give (height, width, 3) RGB bytes."
            )
        try:
            crop, strangeness = self.model.retina.steady(photo)
        except BadInput as error:
            raise Unreachable(f"{what} cannot be used: {error}") from None
        if strangeness > self.model.card.cell.strangeness:
            raise Unreachable(f"{what} does not show the view that the model was trained on")
        return perceive(self.model, crop)

    def release_pose(self, now: Percept, at: Tensor, grasp: Tensor) -> Tensor:
        """How to let go at a fixation where nothing is yet, without turning the wrist."""
        view = hand.FOVEA.attend(now.sharp, to_sharp(at))
        depth = self.model.hand(view, at, torch.tensor([hand.RELEASE])).depth
        return torch.cat([self.model.hand.angles(at, depth)[0], grasp[-1:]])

    def trajectory(self, grasp: Tensor, release: Tensor) -> Trajectory:
        cell = self.model.card.cell
        paths = self.model.motor(grasp[None], release[None])[0].double().numpy()
        legs = [timed(path, cell.speed, cell.acceleration) for path in paths]
        return Trajectory.from_ticks(cell.joints, pick_and_place(legs, cell.opened, cell.closed))

    def _require_known(self, at: Tensor, pose: Tensor, subject: str) -> None:
        cell = self.model.card.cell
        outside = -cv2.pointPolygonTest(np.array(cell.hull, np.float32), at.tolist(), measureDist=True)
        beyond = np.maximum(cell.lower - pose.numpy(), pose.numpy() - cell.upper).max()
        if outside > THING / 2 or beyond > cell.stride:
            raise Unreachable(f"{subject} beyond where the demonstrations reached")
