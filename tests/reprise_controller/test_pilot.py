"""The controller on the simulated arm, without ROS."""

import json
from dataclasses import replace

import numpy as np
import pytest

from reprise_bringup.evaluation.baselines import plain_pid
from reprise_bringup.evaluation.collisions import IN_TIME, collide
from reprise_bringup.evaluation.rehearsal import rehearse
from reprise_bringup.evaluation.tracking import CONDITIONS, run_trial
from reprise_controller import ControllerModel
from reprise_controller.model_file import SHIPPED
from reprise_controller.pilot import Pilot
from reprise_io import topics
from reprise_io.bag_writer import BagWriter
from torobo_bridge.arm import Arm, torobo
from torobo_bridge.sim.imperfect import Condition, ImperfectArm
from torobo_bridge.sim.script import workout
from torobo_bridge.sim.world import World

SLUGGISH = torobo(kp=(200, 270, 130, 130, 25, 30, 7), kd=(40, 50, 20, 20, 3, 3, 0.6))
"""Another arm, with the same joints."""


def new_pilot(world, model=None):
    return Pilot(model or ControllerModel.load(), world.arm.joints, world.arm.rest)


def errors_mm(world, follow, *arguments, condition=Condition(), ticks=400):  # noqa: B008
    world.reset({}, [])
    motion = workout(world.arm, np.random.default_rng(99), ticks / 50)[:ticks]
    arm, positions = ImperfectArm(world, np.random.default_rng(0)), []
    for tick, position in enumerate(follow(arm, *arguments, motion)):
        positions.append(position)
        if tick == (0 if condition.lag else 40):
            arm.change(condition)
    return 1000 * world.arm.tool_distance(np.array(positions), motion)


def rms(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize("name", CONDITIONS)
def test_the_shipped_model_tracks_within_a_millimetre_a_second_after_any_change(name):
    world = World(Arm())
    errors = errors_mm(world, rehearse, new_pilot(world), condition=CONDITIONS[name])
    assert rms(errors[90:]) < (0.45 if name == "nominal" else 1)


def test_under_jitter_it_is_far_ahead_of_every_baseline():
    _, errors, _, stopped = run_trial(SHIPPED, "jitter", [4])
    ours = [errors.pop(way) for way in ("reprise", "no_context", "no_state")]
    assert not stopped and 3 * ours[0] < min(errors.values()) < errors["pid"]


def test_nearly_all_collisions_are_braked_in_time(reprise):
    result = json.loads(reprise("eval", "collisions", "--trials", 20, "--seed", 5, "--json").stdout)
    assert result["in_time"] >= 19


@pytest.mark.parametrize("seed", range(3))
def test_after_a_collision_the_arm_leans_on_nothing(seed):
    world = World(Arm())
    pilot = new_pilot(world)
    assert 0 < collide(world, pilot, np.random.default_rng([3, seed])) <= IN_TIME + 1e-6
    arm, start = ImperfectArm(world, np.random.default_rng(0)), world.positions()
    for _ in range(100):
        position, applied = arm.sense()
        arm.act(target := pilot.step(position, 1, applied))
    assert not pilot.reference.ticks_left and np.abs(target - position)[:-1].max() < 0.01
    assert world.arm.tool_distance(start[None], position[None]) < 0.07


def test_a_model_for_other_joints_is_never_used():
    world, model = World(Arm()), ControllerModel.load()
    pilot = new_pilot(world, replace(model, card=model.card.model_copy(update={"states": tuple("abcdefg")})))
    assert np.allclose(errors_mm(world, rehearse, pilot), errors_mm(world, plain_pid), atol=0.01)
    assert "another arm" in pilot.objection


def test_a_wrong_model_is_dropped_and_a_right_one_is_trusted_again():
    world = World(Arm())
    pilot = new_pilot(world)
    for _ in range(3):  # Its first surprises may pass for collisions.
        errors_mm(world, rehearse, pilot, condition=Condition(lag=8))
        pilot.restart(world.arm.rest)
    assert "failed to predict" in pilot.objection
    late = errors_mm(world, rehearse, pilot, condition=Condition(lag=8))
    assert rms(late) == pytest.approx(rms(errors_mm(world, plain_pid, condition=Condition(lag=8))), rel=0.01)

    pilot.restart(world.arm.rest)
    errors_mm(world, rehearse, pilot)
    pilot.step(world.positions())
    assert not pilot.objection


def test_on_another_arm_the_model_is_soon_dropped_and_references_are_finished():
    world = World(Arm(SLUGGISH))
    pilot = new_pilot(world)
    for _ in range(3):
        pilot.restart(world.arm.rest)
        errors = errors_mm(world, rehearse, pilot)
    assert pilot.objection and np.allclose(errors, errors_mm(world, plain_pid), atol=0.01)


def test_a_new_arm_learns_from_a_recording_of_references_that_were_passed_through(reprise, tmp_path):
    world, rng = World(Arm(SLUGGISH)), np.random.default_rng(0)
    arm, motion = ImperfectArm(world, rng), workout(world.arm, rng, 120)
    arm.change(condition := Condition(lag=1, noise=2e-5))
    with BagWriter(tmp_path / "bag") as bag:
        for row in motion:
            bag.joints(topics.JOINT_STATES, arm.stamp, world.arm.joints, arm.sense()[0])
            bag.joints(topics.TARGETS, arm.stamp, world.arm.joints, row)
            arm.act(row)
    (tmp_path / "short.yaml").write_text("steps: 3000")
    reprise(
        "train", "controller", tmp_path / "bag", "--out", tmp_path / "new/model", "--config", tmp_path / "short.yaml"
    )
    pilot = new_pilot(world, ControllerModel.load(tmp_path / "new/model"))
    plain = errors_mm(world, plain_pid, condition=condition)
    assert rms(errors_mm(world, rehearse, pilot, condition=condition)) < rms(plain) / 10


def test_it_dozes_beside_a_still_arm_and_wakes_to_a_load():
    world = World(Arm())
    pilot = new_pilot(world)

    def hold(ticks):
        targets = []
        for _ in range(ticks):
            targets.append(pilot.step(world.positions()))
            world.tick(targets[-1])
        return np.array(targets)

    assert not np.ptp(hold(200)[-20:], axis=0).any()
    world.set_payload(0.5)
    assert np.ptp(hold(20), axis=0).max() > 0.002
    hold(100)
    assert world.positions() == pytest.approx(world.arm.rest, abs=1e-3)
