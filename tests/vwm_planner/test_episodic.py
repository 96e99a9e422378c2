import json
from pathlib import Path
from threading import Event

import numpy as np
import pytest
import torch

from reprise_bringup.evaluation.photos import goal_photo, start_photo
from reprise_bringup.evaluation.suites import Task
from reprise_io.bags import find_bags
from reprise_io.errors import BadInput
from reprise_io.sources import Sources
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.scene import THREE_HIGH
from vwm_planner import Unreachable, load_planner, pursue
from vwm_planner.episodic import training
from vwm_planner.episodic.inference import infer
from vwm_planner.episodic.network import Episodes, Network
from vwm_planner.episodic.settings import episode_settings

TINY = {
    "stills": [2, 2, 2],
    "channels": [4, 4, 4],
    "units": [24, 8, 8],
    "epochs": 10,
    "rate": 0.02,
    "iterations": 2,
    "samples": 2,
}


def still(network, count, steps=None):
    """Episodes in which nothing moves, each with its own picture and pose."""
    steps, side = steps or network.steps, network.sizes.pixels
    images = torch.nn.functional.interpolate(torch.rand(count, 3, 3, 3), side, mode="bilinear") - 0.5
    joints = torch.rand(count, 1, 8).expand(-1, steps, -1)
    return Episodes(images[:, None].expand(-1, steps, -1, -1, -1), joints, torch.ones(count, steps))


def test_the_papers_sizes_take_a_training_step_that_reaches_every_weight():
    torch.manual_seed(0)
    network = Network(episode_settings(Path("paper"), {"stills": [2, 3, 2], "moves": 1, "epochs": 1}), joints=8)
    [loss] = training.fit(network, still(network, 1))
    unreached = [name for name, weight in network.named_parameters() if not weight.grad.any()]
    assert np.isfinite(loss) and unreached == ["prior"], "the posteriors start at the prior"


@pytest.mark.parametrize("memories", [0, 1, 2])
def test_each_memory_is_used_only_if_it_is_there(memories):
    network = Network(episode_settings(None, TINY | {"memories": memories}), joints=8)
    network.get_parameter("paint.0.bias").data[16:20] = 3  # The mask that shows the prediction, and fills VWM-2.
    first = still(network, 2, 1)
    imagined = network(torch.zeros(2, network.sizes.latents), first)
    assert torch.equal(imagined.scene[:, -1], first.images[:, 0]) == (memories == 0)
    assert imagined.carried.any() == (memories == 2)


def test_inference_finds_the_initial_state_that_leads_to_a_goal():
    torch.manual_seed(0)
    network = Network(episode_settings(None, TINY | {"iterations": 40, "samples": 4, "beta": 0, "moves": 1}), joints=8)
    first, latents = still(network, 1, 1), torch.randn(2, network.sizes.latents)
    goal, other = network.requires_grad_(False)(2 * latents, first.take(torch.tensor([0, 0]))).images[:, -1]
    assert (infer(network, first, goal[None]).images[0, -1] - goal).norm() < (other - goal).norm() / 3


def test_after_a_move_that_changed_nothing_the_next_is_not_made():
    stored = load_planner(Path(__file__).parents[1] / "stored" / "1" / "episode.safetensors")
    planner, start = pursue(stored, goal_photo(Task(THREE_HIGH), View())), start_photo(Task(THREE_HIGH), View())
    planner.plan(start)
    with pytest.raises(Unreachable, match="changed nothing"):
        planner.plan(start)


def test_an_abandoned_plan_ends():
    network, abandoned = Network(episode_settings(None, TINY), joints=8), Event()
    first = still(network, 1, 1)
    abandoned.set()
    with pytest.raises(Unreachable, match="abandoned"):
        infer(network, first, first.images[:, 0], abandoned)


def test_an_interrupted_training_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "SAVE_EVERY", 0)
    one, other = (Network(episode_settings(None, TINY | {"epochs": 3}), joints=8) for _ in range(2))
    episodes = still(one, 2)
    begun = next(training.fit(one, episodes, tmp_path / "work"))
    resumed = training.fit(other, episodes, tmp_path / "work")
    assert next(resumed) == begun and torch.equal(one.streams.begin.weight, other.streams.begin.weight)
    assert len([*resumed]) == 2


def test_it_trains_from_the_usual_bags_and_runs_in_the_stack_without_claiming_a_tower(reprise, bags, tmp_path):
    (tmp_path / "tiny.json").write_text(json.dumps(TINY))
    arguments = bags, "--model", "episode", "--config", tmp_path / "tiny.json", "--out", tmp_path / "model", "--json"
    assert json.loads(reprise("train", "planner", *arguments).stdout)["grade"] == "unfit"
    curve = load_planner(tmp_path / "model").card.curves["episode"]
    assert curve[-1] < 0.8 * curve[0]
    [run] = json.loads(reprise("eval", "tower3", "--trials", 1, "--planner", tmp_path / "model", "--json").stdout)[
        "runs"
    ]
    assert run["status"] == "failed" and run["moves"] in (1, 2) and run["reason"].startswith("the imagined")


def test_too_few_moves_in_a_row_and_unknown_settings_are_refused(bags, tmp_path):
    with pytest.raises(BadInput, match="pixel: no such setting"):
        episode_settings(None, {"pixel": 3})
    with pytest.raises(BadInput, match="too few runs of 10 moves"):
        training.train_episodes(
            find_bags([bags])[1:], Sources(), tmp_path / "m", episode_settings(None, {"moves": 10}), 0
        )
