"""Files as each format version wrote them. They are never rewritten."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from reprise_bringup.evaluation.photos import goal_photo, start_photo
from reprise_bringup.evaluation.suites import Task
from reprise_controller import Controller, ControllerModel
from reprise_io import datasets, model_files
from reprise_io.bags import find_bags
from reprise_io.episodes import read_demonstrations
from reprise_io.errors import BadInput
from reprise_io.sources import Sources
from torobo_bridge.arm import Arm
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.scene import THREE_HIGH
from visual_attention.relevance import Attention
from vwm_planner import Planner, PlannerModel, load_planner, pursue

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("version", range(1, datasets.FORMAT_VERSION + 1))
def test_a_dataset_opens_whole(version):
    notes = []
    shown = read_demonstrations(find_bags([STORED / str(version) / "dataset"]), Sources(), notes.append)
    assert [move.after.shape for move in shown.moves] == [(48, 64, 3)] * 2 and not notes
    assert shown.joints == Arm().joints


@pytest.mark.parametrize("version", range(1, model_files.FORMAT_VERSION + 1))
def test_the_models_still_plan_and_control(version):
    planner = Planner(
        PlannerModel.load(STORED / str(version) / "planner.safetensors"), goal_photo(Task(THREE_HIGH), View())
    )
    assert len(planner.plan(start_photo(Task(THREE_HIGH), View())).moves) == 2
    controller, rest = (
        Controller(ControllerModel.load(STORED / str(version) / "controller.safetensors")),
        Arm().rest[:-1],
    )
    assert controller.step(rest, np.tile(rest, (controller.tuning.future, 1))) == pytest.approx(rest, abs=0.02)


@pytest.mark.parametrize("version", range(1, model_files.FORMAT_VERSION + 1))
def test_attention_still_masks_and_an_episode_model_still_plans(version):
    start, goal = start_photo(Task(THREE_HIGH), View()), goal_photo(Task(THREE_HIGH), View())
    mask = Attention.load(STORED / str(version) / "attention.safetensors").mask(start)
    planner = pursue(load_planner(STORED / str(version) / "episode.safetensors"), goal)
    assert mask.mean() > 254 and len(planner.plan(start, mask).moves) == 2
    assert not planner.plan(goal).moves


@pytest.mark.parametrize("part", ["", "episode_00001", "episode_00001/episode_00001.mcap"])
def test_a_newer_dataset_is_neither_read_nor_added_to(tmp_path, part):
    newer = shutil.copytree(STORED / "1" / "dataset", tmp_path / "newer")
    (newer / datasets.NOTE).write_text("format_version: 99")
    for use in (lambda: find_bags([newer / part]), lambda: datasets.open_dataset(newer)):
        with pytest.raises(BadInput, match=r"format version 99.*Upgrade"):
            use()
