"""Measures a trained model on the episodes that were held out, and says whether it is fit to run."""

from collections import defaultdict

import numpy as np
import torch

from vwm_planner.learning.acting import company_error, neighbours
from vwm_planner.learning.batches import tensor
from vwm_planner.learning.lessons import Lessons
from vwm_planner.learning.scenes import shrunk
from vwm_planner.learning.seeing import apart, imagination_error
from vwm_planner.model import Bounds, PlannerModel
from vwm_planner.perception import perceive, surprise
from vwm_planner.retina import THING

MOST_MOVES = 400


@torch.inference_mode()
def examine(model: PlannerModel, lessons: Lessons) -> tuple[Bounds, dict[str, float]]:
    moves = lessons.moves[lessons.moves["held_out"]][:MOST_MOVES]
    frames = np.union1d(moves["frame"], moves["frame"] + 1)
    percepts = {frame: perceive(model, lessons.frames[frame]) for frame in frames}

    missed, aims, reaches = [], [], []
    looks: dict[int, dict[int, torch.Tensor]] = defaultdict(dict)
    for sight in lessons.sights[np.isin(lessons.sights["frame"], frames)]:
        percept = percepts[sight["frame"]]
        gaps = (percept.things.at - tensor(sight["at"])).norm(dim=1)
        missed.append(not (gaps < THING / 4).any())
        if not missed[-1]:
            thing = gaps.argmin()
            aims.append(float(gaps[thing]))
            reaches.append(float((percept.things.poses[thing] - tensor(lessons.poses[sight["stay"]]))[:-1].norm()))
            looks[sight["frame"]][sight["object"]] = percept.looks[0, thing]

    mistaken, places = [], []
    for move in moves:
        before, after = looks[move["frame"]], looks[move["frame"] + 1]
        if move["object"] in before and move["object"] in after:
            odds = model.likeness.odds(before[move["object"]][None], torch.stack(list(after.values())))[0]
            mistaken.append(list(after)[odds.argmax()] != move["object"] or bool(odds.max() < 0))
        pick, place = tensor(move["at"]).split(1)
        lifted, _ = model.vision.lift(percepts[move["frame"]].scene, pick)
        places.append(float(surprise(model.heat(lifted).place, place, 1)))

    scenes = np.array([*(shrunk(lessons.frames[frame]) for frame in frames), shrunk(model.retina.empty_table)])
    renumbered = apart(moves)
    renumbered["frame"] = np.searchsorted(frames, renumbered["frame"])
    aim = float(np.percentile(aims or [THING], 95))
    report = {
        "things_missed": float(np.mean(missed)),
        "aim_error": aim / THING,
        "reach_error": float(np.percentile(reaches or [np.pi], 95)) / model.card.cell.stride,
        "mistaken": float(np.mean(mistaken or [True])),
        "image_error": float(imagination_error(model, scenes, renumbered, vary=False).square().mean().sqrt()),
        "unexamined": min(1, 3 / len(moves)),  # The rule of three: a 95% bound on what was never seen.
    }
    beside = company_error(model, *neighbours(lessons, lessons.sights[lessons.sights["held_out"]]))
    return Bounds(usual_place=float(np.percentile(places, 97)), company_doubt=np.median(beside.tolist() or [1])), report
