"""One stack in real time, driven over its topics as a user's program would."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from reprise_bringup.evaluation import judge
from reprise_bringup.evaluation.faults import Saboteur
from reprise_bringup.evaluation.photos import goal_photo
from reprise_bringup.evaluation.suites import Task
from reprise_bringup.evaluation.trials import lockstep_stack, private_stack
from reprise_bringup.network import private_network
from reprise_controller import ControllerModel
from reprise_io import ros, topics
from reprise_io.images import read_photo, write_photo
from reprise_io.trajectory import Trajectory
from torobo_bridge.arm import Arm
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.protocol import Setup
from torobo_bridge.sim.scene import THREE_HIGH


@pytest.fixture(scope="module")
def stack():
    with private_stack(View()) as rig:
        yield rig


@pytest.fixture
def rig(stack):
    stack.ask(Setup.of(THREE_HIGH), 15)
    return stack


def test_a_snapshot_is_a_goal_that_holds_and_a_photo_builds_the_tower(reprise, rig, tmp_path):
    domain = {"ROS_DOMAIN_ID": str(rig.client.network.domain)}
    reprise("snap", tmp_path / "now.png", **domain)
    assert json.loads(reprise("goal", tmp_path / "now.png", "--json", **domain).stdout)["moves"] == 0
    write_photo(tmp_path / "tower.png", goal_photo(Task(THREE_HIGH), View()))
    assert reprise("goal", tmp_path / "tower.png", **domain).stdout == "reached\n"
    end = rig.ask(None, 25)
    assert not judge.faults(THREE_HIGH, end.truth, end.supports)


def test_a_program_takes_a_photo_sends_it_as_a_goal_and_stops_the_arm(rig):
    program = """from reprise_bringup.client import connect
with connect() as robot:
    print(robot.result(robot.show(robot.snap())).state, robot.stop().state)"""
    environment = os.environ | {"ROS_DOMAIN_ID": str(rig.client.network.domain)}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment, text=True) == "reached stopped\n"


def test_after_a_cancel_in_mid_carry_the_next_goal_puts_the_block_back(rig):
    client, gaps = rig.client, []
    start = client.snap()
    watching = client.node.create_subscription(
        JointState, topics.JOINT_STATES, lambda m: gaps.append(m.position[-1]), ros.STREAM
    )

    def interrupt(status):
        if status.reason.startswith("move"):
            client.wait(lambda: sum(gap < 0.05 for gap in gaps) > 50, "a second of carrying", 20)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.pursue(goal_photo(Task(THREE_HIGH), View()), interrupt)
    client.node.destroy_subscription(watching)
    held, later = rig.ask(None, 30), rig.ask(None, 15)
    assert client.statuses["planner"].state == "idle" and later.supports["c"] == []
    assert np.allclose(held.truth.joints, later.truth.joints, atol=0.002)

    assert client.pursue(start).state == "reached"
    end = rig.ask(None, 5)
    assert not judge.faults(THREE_HIGH.model_copy(update={"goal": THREE_HIGH.start}), end.truth, end.supports)


def test_the_example_node_drives_the_controller(rig):
    line, environment = (
        [sys.executable, Path(__file__).parents[2] / "examples/own_node.py"],
        rig.client.network.environment,
    )
    assert subprocess.check_output(line, env=os.environ | environment, text=True, timeout=60).strip() == "done"
    joints = rig.ask(None, 10).truth.joints
    assert (joints[0], joints[-1]) == pytest.approx((0.15, 0.04), abs=0.002)


@pytest.mark.parametrize(("joint", "cause"), [("arm/joint_1", "its range is -2.79 to 2.79"), ("elbow", "not one of")])
def test_a_reference_in_degrees_or_for_another_arm_is_refused_before_any_motion(rig, joint, cause):
    status = rig.client.follow(Trajectory((joint,), np.ones(1), np.array([[30.0]])))
    assert status.state == "refused" and cause in status.reason
    assert rig.ask(None, 10).truth.joints[0] == pytest.approx(0, abs=0.002)


def test_a_block_that_is_moved_while_a_move_awaits_approval_is_looked_for_again(rig):
    asked, moved = [], THREE_HIGH.start[2].model_copy(update={"at": (0.42, -0.22)})

    def on_change(status):
        if "asks" in status.details:
            asked.append(status)
            if len(asked) > 1:
                rig.client.cancel()
                return
            rig.ask(Setup(blocks=THREE_HIGH.blocks, layout=[*THREE_HIGH.start[:2], moved]), 15)
            rig.client.approve()

    rig.client.pursue(goal_photo(Task(THREE_HIGH), View()), on_change, step=True)
    assert asked[1].details["moves"] == "0" and asked[1].details["asks"] != asked[0].details["asks"]


def test_the_planner_hears_of_a_collision_and_takes_the_arm_home(stack):
    stack.ask(Setup.of(THREE_HIGH, obstacle=(0.43, -0.14, 0.13)), 15)
    heard, surprises = [], []
    stack.client.node.create_subscription(Float64, topics.SURPRISE, lambda m: surprises.append(m.data), ros.STREAM)
    verdict = stack.client.pursue(goal_photo(Task(THREE_HIGH), View()), lambda status: heard.append(status.reason))
    assert "returning to rest" in heard and verdict.state == "failed" and "hit something" in verdict.reason
    assert np.allclose(stack.ask(None, 10).truth.joints, Arm().rest, atol=0.005)
    assert max(surprises) > 20 * np.median(surprises)


def test_when_the_simulator_is_restarted_and_its_clock_with_it_goals_are_still_met(rig):
    client, start = rig.client, rig.client.snap()
    rig.client.follow(Trajectory(("arm/joint_1",), np.array([0.4, 0.8]), np.array([[0.1], [0]])))
    Saboteur(rig, np.random.default_rng(0)).kill("sim")
    assert client.pursue(start).state == "reached"


def test_with_a_model_for_another_arm_references_pass_through_and_diagnostics_say_so(tmp_path):
    model = ControllerModel.load()
    replace(model, card=model.card.model_copy(update={"states": tuple("abcdefg")})).save(tmp_path / "other")
    with lockstep_stack({"controller": {"model": str(tmp_path / "other")}}, View()) as rig:
        said = []
        rig.client.node.create_subscription(DiagnosticArray, topics.DIAGNOSTICS, lambda m: said.extend(m.status), 10)
        assert rig.run(Task(THREE_HIGH)).moves
        rig.client.wait(lambda: any("is for another arm" in status.message for status in said), "a warning", 10)


def test_up_runs_until_ctrl_c(command, reprise, tmp_path):
    with private_network() as network:
        domain = network.domain
        environment = os.environ | {"ROS_DOMAIN_ID": str(domain)}
        with subprocess.Popen([*command, "up", "sim"], env=environment, stderr=subprocess.PIPE, text=True) as up:
            try:
                assert up.stderr.readline().startswith("Ready")
                reprise("snap", tmp_path / "now.png", ROS_DOMAIN_ID=str(domain))
            finally:
                up.send_signal(signal.SIGINT)
    assert up.returncode == 130 and read_photo(tmp_path / "now.png").shape == (240, 320, 3)
