import json
import signal
import subprocess
import sys
import time
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import torch

from reprise_bringup.network import private_network
from reprise_io.bags import find_bags
from reprise_io.episodes import read_demonstrations
from reprise_io.errors import BadInput
from reprise_io.sources import Sources
from torobo_bridge.arm import Arm
from visual_attention.survey import survey
from vwm_planner import PlannerModel
from vwm_planner.learning.lessons import Lessons, prepare_lessons
from vwm_planner.learning.machines import offloaded
from vwm_planner.learning.training import AMPLE_MOVES, PARTS
from vwm_planner.model import Card, TrainingSettings
from vwm_planner.retina import THING


@pytest.fixture(scope="module")
def shown(bags):
    return read_demonstrations(find_bags([bags]), Sources())


def test_fixations_found_without_labels_follow_the_hand(shown, tmp_path):
    (cell, _), lessons = prepare_lessons(survey(shown), 0.1, tmp_path), Lessons.load(tmp_path)
    tool = Arm().tool_poses(np.vstack(lessons.paths[:, 1, [0, -1]]))[:, :, 3]
    at = np.vstack(lessons.moves["at"])
    # The camera is far enough away to be nearly affine.
    assert np.median(np.linalg.norm(tool @ np.linalg.lstsq(tool, at, rcond=None)[0] - at, axis=1)) < THING / 8
    assert cell.image_size == (320, 240) and cell.joints == Arm().joints
    assert np.bincount(lessons.sights["frame"]).max() <= 5, "no block is counted twice"
    assert 0 < lessons.moves["held_out"].sum() < 8


def test_moves_that_the_frames_belie_are_set_aside(shown):
    first, second, third = shown.episodes
    frozen, swept = replace(first[2], after=first[2].before), replace(second[4], after=first[0].before)
    seen = survey(
        replace(shown, episodes=[[*first[:2], frozen, *first[3:]], [*second[:4], swept, *second[5:], *third]])
    )
    assert [aside.reason for aside in seen.shown.set_aside] == [
        "nothing changes in the picture",
        "something else changes too",
    ]
    assert [len(episode) for episode in seen.shown.episodes] == [2, 7, 4, 5, 5], "the last begins on another table"


def test_modules_that_compute_elsewhere_train_as_they_would_here(shown, tmp_path):
    """Another dtype stands for a GPU: like another device, it cannot be mixed with the rest."""
    cell, background = prepare_lessons(survey(shown), 0.1, tmp_path)
    model = PlannerModel(Card(cell=cell, settings=TrainingSettings(), seed=0, moves=25), background)
    for part in (part for part in PARTS if part.heavy):
        losses = []
        for place in (nullcontext(), offloaded(map(model.get_submodule, part.heavy), torch.float64)):
            torch.manual_seed(0)
            with place:
                losses.append(part.course(model, Lessons.load(tmp_path))())
                losses[-1].backward()
        assert losses[1].item() == pytest.approx(losses[0].item(), rel=0.01)
    assert all(weight.dtype == torch.float32 for weight in model.parameters())


def test_too_few_moves_are_refused(bags):
    with pytest.raises(BadInput, match="Record at least"):
        survey(read_demonstrations(find_bags([bags / "episode_00003"]), Sources()))


def test_training_resumes_says_when_its_model_is_unfit_and_runs_under_torchrun(command, reprise, bags, tmp_path):
    (tmp_path / "short.yaml").write_text("effort: 0.03")
    arguments = ["train", "planner", bags, "--out", tmp_path / "model", "--config", tmp_path / "short.yaml", "--json"]
    with subprocess.Popen([*command, *arguments], stderr=subprocess.DEVNULL) as first:
        while not (saved := list(tmp_path.glob(".*/*/vision.safetensors"))):
            assert first.poll() is None
            time.sleep(0.05)
        first.send_signal(signal.SIGINT)
    assert first.returncode == 130 and saved[0].exists() and not (tmp_path / "model").exists()

    second = reprise(*arguments)
    assert "Resuming" in second.stderr and json.loads(second.stdout)["grade"] == "unfit"
    with private_network() as network:
        real = "up", "real", "--nodes", "planner", "--planner", tmp_path / "model"
        assert "not fit to drive" in reprise(*real, status=2, ROS_DOMAIN_ID=str(network.domain)).stderr
    card = PlannerModel.load(tmp_path / "model").card
    assert card.moves == 25 and all(curve[-1] < curve[0] for name, curve in card.curves.items() if name != "vision")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "short.yaml"]

    assert json.loads(in_two_processes(*command[1:], *arguments))["moves"] == 25
    shared = PlannerModel.load(tmp_path / "model").card.curves["hand"]
    assert len(shared) == pytest.approx(28000 * 0.03 * (25 / AMPLE_MOVES) ** 0.5 / 2, abs=1) and shared[-1] < shared[0]


def in_two_processes(*arguments):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    done = subprocess.run([*torchrun, "--nproc-per-node", "2", *arguments], capture_output=True, timeout=200)
    assert not done.returncode, done.stderr.decode()
    return done.stdout


def test_two_processes_with_half_of_a_batch_each_get_the_gradient_that_one_gets_from_all():
    script = """
import torch
from vwm_planner.learning.machines import Team

torch.manual_seed(0)
network, batch, team = torch.nn.Conv2d(3, 2, 3), torch.randn(8, 3, 5, 5), Team()
weights = list(network.parameters())
alone = torch.autograd.grad(network(batch).square().mean(), weights)
with team.joined():
    network(batch[team.rank :: team.size]).square().mean().backward()
    team.average_gradients(weights)
print(int(all(torch.allclose(w.grad, g, atol=1e-6) for w, g in zip(weights, alone))), end="")
"""
    assert in_two_processes("--no-python", sys.executable, "-c", script) == b"11"
