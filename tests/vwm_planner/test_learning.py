import json
import signal
import subprocess
import time

import numpy as np
import pytest

from reprise_io.bags import find_bags
from reprise_io.episodes import read_demonstrations
from reprise_io.errors import BadInput
from torobo_bridge.arm import Arm
from vwm_planner import PlannerModel
from vwm_planner.learning.lessons import prepare_lessons
from vwm_planner.retina import THING


def test_fixations_found_without_labels_follow_the_hand(bags):
    lessons, cell, _ = prepare_lessons(read_demonstrations(find_bags([bags])), 0.1)
    tool = Arm().tool_poses(np.vstack(lessons.paths[:, 1, [0, -1]]))[:, :, 3]
    at = np.vstack(lessons.moves["at"])
    # The camera is far enough away to be nearly affine.
    assert np.median(np.linalg.norm(tool @ np.linalg.lstsq(tool, at)[0] - at, axis=1)) < THING / 8
    assert cell.image_size == (320, 240) and cell.joints == Arm().joints
    assert np.bincount(lessons.sights["frame"]).max() <= 5, "no block is counted twice"
    assert 0 < lessons.moves["held_out"].sum() < 8


def test_too_few_moves_are_refused(bags):
    with pytest.raises(BadInput, match="Record at least"):
        prepare_lessons(read_demonstrations(find_bags([bags / "episode_00003"])), 0.1)


def test_training_resumes_and_says_when_its_model_is_unfit(command, reprise, bags, tmp_path):
    (tmp_path / "short.yaml").write_text("effort: 0.03")
    arguments = ["train", "planner", bags, "--out", tmp_path / "model", "--config", tmp_path / "short.yaml", "--json"]
    with subprocess.Popen([*command, *arguments], stderr=subprocess.DEVNULL) as first:
        while not (saved := list(tmp_path.glob(".*/*/vision.safetensors"))):
            assert first.poll() is None
            time.sleep(0.05)
        first.send_signal(signal.SIGINT)
    assert first.returncode == 130 and saved[0].exists() and not (tmp_path / "model").exists()

    second = reprise(*arguments)
    assert "Resuming" in second.stderr and json.loads(second.stdout)["fit"] is False
    card = PlannerModel.load(tmp_path / "model").card
    assert card.moves == 25 and all(curve[-1] < curve[0] for name, curve in card.curves.items() if name != "vision")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "short.yaml"]
