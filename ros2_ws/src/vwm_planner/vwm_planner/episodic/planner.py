"""The episode model as a planner. As in the paper, it plans once, and its moves are then made blind."""

from threading import Event

import numpy as np
import torch

from reprise_io.images import Mask, Rgb
from reprise_io.trajectory import shifted_to
from vwm_planner.cell import alike
from vwm_planner.episodic.inference import infer
from vwm_planner.episodic.model import EpisodeModel
from vwm_planner.episodic.network import Episodes, Imagined
from vwm_planner.plans import Memories, Move, Plan, Unreachable


class EpisodePlanner:
    def __init__(self, model: EpisodeModel, goal: Rgb, mask: Mask | None = None) -> None:
        self.model, self.goal = model, model.see(goal, mask, "the goal photo").crop
        self._last: tuple[Rgb, list[Move]] | None = None
        """What it saw last, and the moves that it then had left."""
        self._abandoned = Event()

    def plan(self, photo: Rgb, mask: Mask | None = None) -> Plan:
        now = self.model.see(photo, mask, "the camera's picture").crop
        seen = self.model.retina.signal(now[None])
        if alike(now, self.goal):
            return Plan((), seen)
        if self._last and alike(now, self._last[0]):  # The next move would count on it.
            raise Unreachable("the imagined move changed nothing")
        if not (moves := self._last[1][1:] if self._last else self._imagine(now)):
            raise Unreachable("the imagined episode has been carried out, and did not lead to the goal")
        self._last = now, moves
        return Plan(tuple(moves), seen)

    def abandon(self) -> None:
        """From any thread: a plan that is being made soon raises `Unreachable`."""
        self._abandoned.set()

    def _imagine(self, now: Rgb) -> list[Move]:
        model, cell, sizes = self.model, self.model.card.cell, self.model.card.settings
        rest = model.shares(np.append(cell.rest, cell.opened))
        first = Episodes(*(one.expand(1, sizes.lead, *one.shape) for one in (model.image(now), rest, torch.ones(()))))
        imagined = infer(model.network, first, model.image(self.goal)[None], self._abandoned)
        return moves_of(model, Imagined(*(column[0] for column in imagined)))


def moves_of(model: EpisodeModel, episode: Imagined) -> list[Move]:
    """Each runs from rest to rest. The fingers close and open at the steps at which those in training did.

    Its `pick` and `place` are where attention is then, which need not be on the hand.
    """
    cell, sizes, moves = model.card.cell, model.card.settings, []
    angles, rest = model.positions(episode.joints)[:, :-1], np.array(cell.rest)
    for move in range(sizes.moves):
        start = sizes.lead - 1 + move * sum(sizes.stills)
        grasp, release, end = (start - 1 + np.cumsum(sizes.stills)).tolist()
        reach, back = np.vstack([rest, angles[start : grasp + 1]]), shifted_to(rest, angles[release : end + 1][::-1])
        trajectory = cell.move_along([reach, angles[grasp : release + 1], back[::-1]])
        pick, place = (
            model.in_photo(episode.focus[step] * torch.tensor(cell.crop[2:]) / 2) for step in (grasp, release)
        )
        carrying = (grasp + release) // 2
        shown = episode.scene[carrying], episode.carried[carrying], episode.scene[end]
        memories = Memories(*(model.retina.signal(model.picture(image)[None]) for image in shown))
        moves.append(Move(pick, place, False, trajectory, memories))
    return moves
