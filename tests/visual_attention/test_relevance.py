import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from reprise_bringup.evaluation.photos import goal_photo, start_photo
from reprise_bringup.evaluation.suites import Task, draw_tasks
from reprise_io.errors import BadInput
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.scene import CUBE, THREE_HIGH, Clutter
from visual_attention.relevance import Attention
from visual_attention.saliency import changed
from vwm_planner import Planner, Unreachable

MESS = (
    Clutter(kind="mug", at=(0.3, -0.2), size=0.08, colour="#3080d0"),
    Clutter(kind="cable", at=(0.58, 0), size=0.3, colour="#202020"),
    Clutter(kind="sun", at=(0.45, 0.12), size=0.16, colour="#fff0d0"),
    Clutter(kind="stain", at=(0.32, 0.02), size=0.1, colour="#a08060"),
)


@pytest.fixture(scope="module")
def attention():
    return Attention.load()


def inside(pixels):
    return cv2.erode(pixels.view(np.uint8), np.ones((5, 5))) > 0


@pytest.mark.parametrize("suite", ["tower3", "textured", "shapes", "tall"])
def test_blocks_of_unseen_colours_are_never_hidden(attention, suite):
    for task in draw_tasks(suite, 4, 11, View(), CUBE):
        for photo in (start_photo(task, View()), goal_photo(task, View())):
            blocks = inside(changed(attention.empty, attention.picture(photo)))
            assert attention.hidden(attention.picture(photo))[blocks].mean() < 0.01 and blocks.sum() > 500


@pytest.mark.parametrize("thing", MESS, ids=lambda thing: thing.kind)
def test_each_kind_of_clutter_is_hidden(attention, thing):
    bare = THREE_HIGH.model_copy(update={"blocks": {}, "start": []})
    empty, photo = (start_photo(Task(bare.model_copy(update={"start_clutter": m})), View()) for m in ((), (thing,)))
    assert attention.mask(photo)[changed(empty, photo)].mean() < 25


def test_with_masks_the_planner_looks_past_clutter_and_knows_a_block_in_the_sun(attention, model):
    task = Task(THREE_HIGH.model_copy(update={"start_clutter": MESS}))
    start, goal = start_photo(task, View()), goal_photo(task, View())
    with pytest.raises(Unreachable):
        Planner(model, goal).plan(start)
    masked = Planner(model, goal, attention.mask(goal)).plan(start, attention.mask(start))
    clean = Planner(model, goal).plan(start_photo(Task(THREE_HIGH), View()))
    assert np.allclose(*([(*move.pick, *move.place) for move in plan.moves] for plan in (masked, clean)), atol=2)


def test_a_photo_of_another_view_is_left_whole(attention):
    noise = np.random.default_rng(0).integers(256, size=(90, 70, 3), dtype=np.uint8)
    assert np.array_equal(attention.mask(noise), np.full((90, 70), 255))


def test_a_model_whose_arrays_disagree_is_refused(attention, tmp_path):
    replace(attention, worths=attention.worths[1:]).save(tmp_path / "model")
    with pytest.raises(BadInput, match="do not fit"):
        Attention.load(tmp_path / "model")


def test_training_on_a_few_cluttered_bags_hides_clutter_and_keeps_blocks(reprise, tmp_path):
    (tmp_path / "bags" / "babbling").mkdir(parents=True)
    (tmp_path / "small.yaml").write_text("spots: 4000")
    reprise("collect", "--moves", 40, "--clutter", "--block-size", CUBE, "--out", tmp_path / "bags")
    arguments = tmp_path / "bags", "--config", tmp_path / "small.yaml", "--out", tmp_path / "model", "--json"
    result = json.loads(reprise("train", "attention", *arguments).stdout)
    assert result["grasped_hidden"] < 0.02 and result["other_hidden"] > 0.3
    assert len(Attention.load(tmp_path / "model").worths) == result["percepts"]
