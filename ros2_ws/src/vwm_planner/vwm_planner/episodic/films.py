"""Turns demonstrations into episodes of a few moves, each with the same number of steps."""

from collections.abc import Sequence

import numpy as np
import torch

from reprise_io.episodes import Demonstrations, Move, Still
from reprise_io.errors import BadInput
from reprise_io.workers import in_threads
from visual_attention.survey import Survey
from vwm_planner.episodic.model import EpisodeCard, EpisodeModel
from vwm_planner.episodic.network import Episodes
from vwm_planner.episodic.settings import EpisodeSettings
from vwm_planner.learning.facts import describe_cell, fit_retina

HEADROOM = 1.6
"""Object sizes, for a carried block to stay in view."""


def runs_of(shown: Demonstrations, length: int) -> list[list[Move]]:
    return [moves[at : at + length] for moves in shown.episodes for at in range(0, len(moves) - length + 1, length)]


def untrained(seen: Survey, settings: EpisodeSettings, seed: int) -> EpisodeModel:
    """A model for the arm and the view of these demonstrations."""
    moves, (retina, at) = seen.shown.moves, fit_retina(seen, HEADROOM)
    strangeness = [retina.steady(move.after.pixels()).strangeness for move in moves[:: 1 + len(moves) // 200]]
    positions = np.array([still.positions for move in moves for still in move.film])
    card = EpisodeCard(
        cell=describe_cell(seen, retina, at, strangeness),
        seed=seed,
        moves=len(moves),
        settings=settings,
        lower=tuple(positions.min(0)),
        upper=tuple(positions.max(0)),
    )
    torch.manual_seed(seed)
    return EpisodeModel(card, retina.background)


def episodes_of(model: EpisodeModel, runs: Sequence[Sequence[Move]]) -> Episodes:
    if not runs:
        raise BadInput(f"too few runs of {model.card.settings.moves} moves follow on from each other. Record more.")
    cell, lead = model.card.cell, model.card.settings.lead
    blank = 0 * model.image(model.retina.empty_table)

    def episode(moves: Sequence[Move]) -> Episodes:
        stills = [Still(np.append(cell.rest, cell.opened), moves[0].before)] * lead
        for move in moves:
            stills += [*move.film[:-1], move.film[-1]._replace(frame=move.after)]
        images = [model.image(model.retina.steady(frame.pixels()).crop) if frame else blank for _, frame in stills]
        joints = model.shares(np.array([still.positions for still in stills]))
        return Episodes(torch.stack(images), joints, torch.tensor([float(bool(still.frame)) for still in stills]))

    return Episodes(*map(torch.stack, zip(*in_threads(episode, runs), strict=True)))
