import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprise_bringup.benchmarks.rehearsal import rehearse
from reprise_controller.controller import Controller
from reprise_controller.model_file import ControllerModel
from reprise_io.errors import BadInput
from reprise_io.trajectory import Trajectory
from torobo_bridge.arm import Arm
from torobo_bridge.sim.script import wander
from torobo_bridge.sim.world import World


def tracking_mm(model):
    world = World(Arm())
    motion = Trajectory.from_ticks(world.arm.joints, wander(world.arm, np.random.default_rng(99), 6))
    positions, references = map(np.array, zip(*rehearse(world, Controller(model), motion), strict=True))
    return 1000 * np.sqrt(np.mean(world.arm.tool_distance(positions[1:], references[:-1, 0]) ** 2))


def test_the_shipped_model_tracks_within_half_a_millimetre():
    assert tracking_mm(ControllerModel.load()) < 0.5


def test_a_model_trained_from_bags_tracks(reprise, bags, tmp_path):
    (tmp_path / "short.yaml").write_text("steps: 1500")
    reprise("train", "controller", bags, "--out", tmp_path / "new/model", "--config", tmp_path / "short.yaml")
    assert tracking_mm(ControllerModel.load(tmp_path / "new/model")) < 1


@given(st.integers(0, 10**6), st.floats(0.001, 3))
def test_targets_stay_on_the_leash_whatever_the_arm_does(seed, wildness):
    rng, controller = np.random.default_rng(seed), Controller(ControllerModel.load())
    for _ in range(30):
        reference = np.tile(rng.normal(0, wildness, 7), (16, 1))
        targets = controller.step(rng.normal(0, wildness, 7), reference)
        assert np.abs(targets - reference[0]).max() <= controller.tuning.leash + 1e-5


@pytest.mark.parametrize(
    ("position", "reference", "cause"),
    [
        (np.zeros(6), np.zeros((16, 7)), "position has shape"),
        (np.zeros(7), np.full((16, 7), np.nan), "reference holds NaN"),
    ],
)
def test_bad_arguments_are_refused_by_name(position, reference, cause):
    with pytest.raises(BadInput, match=cause):
        Controller(ControllerModel.load()).step(position, reference)
