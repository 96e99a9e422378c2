"""The real stack on the stand-in, in real time."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
import yaml
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from reprise_bringup.client import Client
from reprise_bringup.evaluation import judge
from reprise_bringup.evaluation.faults import Saboteur
from reprise_bringup.evaluation.photos import goal_photo
from reprise_bringup.evaluation.suites import Task
from reprise_bringup.evaluation.trials import stand_in_stack
from reprise_bringup.network import private_network
from reprise_bringup.nodes import read_arm, read_config, read_nodes
from reprise_bringup.stack import STARTUP, Stack
from reprise_io import ros, topics
from reprise_io.bags import find_bags
from reprise_io.episodes import read_demonstrations
from reprise_io.images import write_photo
from reprise_io.joint_logs import read_joints
from reprise_io.sources import Sources
from reprise_io.trajectory import Trajectory
from torobo_bridge.hardware.driver import Driver
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.protocol import Setup
from torobo_bridge.sim.scene import THREE_HIGH

TASK = Task(THREE_HIGH)
SWING = Trajectory(("arm/joint_1",), np.array([0.02, 1.5, 3]), np.array([[0], [1.0], [0]]))


@pytest.fixture(scope="module")
def stack():
    """The stand-in's clock is an hour slow, and the bridge starts at its own speed."""
    with stand_in_stack({"stand_in": {"skew": -3600}, "bridge": {"speed": 0.25}}, View()) as rig:
        yield rig


@pytest.fixture
def rig(stack):
    stack.client.cancel()
    stack.lay(TASK)
    assert stack.client.enable(1).state == "enabled"
    return stack


@pytest.fixture
def domain(stack):
    return {"ROS_DOMAIN_ID": str(stack.client.network.domain)}


@contextmanager
def listening(client, kind, topic):
    heard = []
    subscription = client.node.create_subscription(kind, topic, heard.append, ros.STREAM)
    client.wait(subscription.get_publisher_count, topic, 10)
    yield heard
    client.node.destroy_subscription(subscription)


def read_until(process, text):
    said = ""
    while text not in said:
        said += (letter := process.stdout.read(1))
        assert letter, said
    return said


def set_swinging(rig):
    rig.client.references.publish(ros.trajectory_message(SWING, 0))
    rig.client.wait(lambda: rig.ask(None, 1).truth.joints[0] > 0.2, "the arm to swing", 10)


def assert_no_limit_broken(rig):
    assert max(rig.ask(None, 1).peaks.values()) <= 1


def test_it_starts_disabled_and_slow_and_says_nothing_to_the_driver(reprise, stack, domain):
    client = stack.client
    with listening(client, JointTrajectory, Driver().command) as sent:
        verdict = client.pursue(goal_photo(TASK, View()))
    assert verdict.state == "failed" and "reprise enable" in verdict.reason and not sent
    assert [end.node_name for end in client.node.get_publishers_info_by_topic("/joint_states")] == ["stand_in"]
    assert reprise("enable", **domain).stdout == "enabled, at 25% of full speed\n"


def test_step_by_step_it_builds_the_tower(command, rig, domain, tmp_path):
    write_photo(tmp_path / "goal.png", goal_photo(TASK, View()))

    def run(answers):
        arguments = [*command, "goal", "goal.png", "--step", "--json"]
        done = subprocess.run(
            arguments, input=answers, capture_output=True, text=True, cwd=tmp_path, env=os.environ | domain, timeout=120
        )
        return json.loads(done.stdout)

    assert run("n\n") == {"status": "idle", "reason": "cancelled", "moves": 0} and (tmp_path / "runs/step.png").exists()
    assert run("y\n" * 6)["status"] == "reached"
    end = rig.ask(None, 10)
    assert not judge.faults(THREE_HIGH, end.truth, end.supports) and max(end.peaks.values()) <= 1


def test_stop_ends_the_move_and_lasts_until_enable_and_rest_goes_home(reprise, rig, domain):
    set_swinging(rig)
    assert reprise("stop", **domain).stdout.startswith("stopped")
    held = rig.ask(None, 5).truth.joints
    assert "reprise enable" in reprise("rest", status=1, **domain).stdout
    rig.client.enable()
    assert held[0] > 0.1 and rig.ask(None, 20).truth.joints == pytest.approx(held, abs=1e-3)
    assert reprise("rest", **domain).stdout == "done\n"
    assert rig.ask(None, 15).truth.joints == pytest.approx(rig.arm.rest, abs=2e-3)
    assert_no_limit_broken(rig)


def test_a_second_sender_is_ignored_and_reported(rig):
    client = rig.client
    rival = client.node.create_publisher(JointState, topics.TARGETS, ros.LATEST)

    def answer(state):
        rival.publish(
            JointState(
                header=type(state.header)(stamp=state.header.stamp, frame_id="rival"),
                name=["arm/joint_1"],
                position=[1.0],
            )
        )

    answering = client.node.create_subscription(JointState, topics.JOINT_STATES, answer, ros.LATEST)
    client.wait(lambda: "rival" in client.statuses["bridge"].details["warning"], "a warning", 10)
    assert rig.ask(None, 15).truth.joints[0] == pytest.approx(0, abs=1e-3)
    client.node.destroy_subscription(answering)


def test_a_bridge_killed_in_mid_carry_stops_smoothly_and_comes_back_disabled_with_the_block(rig):
    client, start = rig.client, rig.client.snap()
    client.show(goal_photo(TASK, View()))
    client.wait(lambda: rig.ask(None, 1).truth.blocks["c"].centre[2] > 0.08, "the block to rise", 30)
    Saboteur(rig, np.random.default_rng(0)).kill("bridge")
    client.wait(lambda: client.statuses["planner"].state == "failed", "the planner to give up", 20)
    assert client.statuses["bridge"].state == "stopped" and rig.ask(None, 10).supports["c"] == []
    client.enable(1)
    assert client.pursue(start).state == "reached"
    assert_no_limit_broken(rig)


def test_nothing_is_planned_until_a_camera_that_has_stalled_is_back(rig):
    client, camera, now = rig.client, rig.stack.processes["camera"], rig.client.snap()
    camera.send_signal(signal.SIGSTOP)
    client.show(now)
    client.spin(1)
    waiting = client.statuses["planner"].state
    camera.send_signal(signal.SIGCONT)
    client.wait(lambda: client.statuses["planner"].state == "reached", "the planner to look", 10)
    assert waiting == "planning"


def test_doctor_passes_a_good_cell_and_notices_a_moved_camera(reprise, rig, domain):
    assert json.loads(reprise("doctor", "--json", **domain).stdout)["ok"]
    rig.ask(Setup.of(THREE_HIGH, view=View(elevation=38)), 15)
    [failed] = [line for line in reprise("doctor", status=1, **domain).stdout.splitlines() if line.startswith("FAIL")]
    assert "the view that the model was trained on" in failed


def test_doctor_names_what_may_hide_a_driver_and_another_domain_hears_nothing(reprise, stack):
    with private_network() as other:
        shell = {"ROS_DOMAIN_ID": str(other.domain), "RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"}
        said = {
            check["name"]: check["text"]
            for check in json.loads(reprise("doctor", "--json", status=1, **shell).stdout)["checks"]
        }
    for cause in ("nothing publishes", str(stack.client.network.domain), "rmw_cyclonedds_cpp", "--interface"):
        assert cause in said["network"]
    assert "no frame comes" in said["camera"]


def test_a_second_stack_on_the_same_domain_is_refused(reprise, domain):
    assert "already runs" in reprise("up", "real", status=2, **domain).stderr


def test_a_rehearsal_refuses_to_share_a_domain_with_a_driver(reprise):
    with private_network() as network, Client(network) as client:
        client.node.create_publisher(JointState, "joint_states", 1)
        assert "must not move a real arm" in reprise("stand-in", status=2, ROS_DOMAIN_ID=str(network.domain)).stderr


def test_while_it_is_taught_the_arm_gets_no_target_and_a_key_works_the_gripper(command, rig, domain, tmp_path):
    arguments, client = [*command, "record", "--teach", "--out", tmp_path], rig.client
    with subprocess.Popen(arguments, stdin=-1, stderr=-1, text=True, bufsize=1, env=os.environ | domain) as recorder:
        assert any("Recording" in line for line in recorder.stderr)
        with listening(client, JointTrajectory, Driver().command) as sent:
            assert "taught by hand" in client.follow(SWING).reason
            recorder.stdin.write("g\n")
            client.wait(lambda: rig.ask(None, 5).truth.joints[-1] < 0.005, "the fingers to close", 10)
        recorder.stdin.write("q\n")
    client.stop()
    assert not sent and recorder.returncode == 0 and not client.grip(closed=False)
    [joints] = read_joints(find_bags([tmp_path])[0], topics.JOINT_STATES)
    assert np.ptp(joints["gripper/finger_joint"].values) > 0.06


def test_it_teaches_itself_with_handed_blocks_and_stops_at_an_empty_grasp(command, rig, domain, tmp_path):
    client, arguments = rig.client, "collect --real --moves 9 --blocks 2 --block-size 0.045 --out"
    pendant = client.node.create_publisher(String, topics.PENDANT, ros.COMMANDS)
    client.wait(pendant.get_subscription_count, "the stand-in to listen", 10)
    pendant.publish(String(data="clear"))
    with subprocess.Popen(
        [*command, *arguments.split(), tmp_path],
        stdin=-1,
        stdout=-1,
        stderr=-2,
        text=True,
        bufsize=1,
        env=os.environ | domain,
    ) as collect:
        collect.stdin.write("y\n")
        for _ in range(2):
            read_until(collect, "press Enter")
            pendant.publish(String(data="hand"))
            client.spin(0.2)
            collect.stdin.write("\n")
        client.wait(lambda: [*tmp_path.rglob("*.mcap")], "the recording to begin", 30)
        with listening(client, JointState, topics.JOINT_STATES) as states:
            client.wait(lambda: states and states[-1].position[-1] < 0.05, "a grasp", 30)
            client.wait(lambda: states[-1].position[-1] > 0.07, "its release", 30)
            client.spin(0.8)
        pendant.publish(String(data="clear"))
        assert "a grasp came up empty" in collect.stdout.read() and collect.wait() == 1
    shown = read_demonstrations(find_bags([tmp_path]), Sources())
    assert [move.width for move in shown.moves] == [pytest.approx(0.045, abs=0.003)]
    client.wait(lambda: client.statuses["bridge"].state == "stopped", "the stop", 10)
    assert_no_limit_broken(rig)


def test_a_few_faults_break_no_limit(reprise):
    result = json.loads(reprise("eval", "faults", "--trials", 3, "--seed", 1, "--json").stdout)
    assert (result["limits_broken"], result["rejoined"]) == (0, 3), result


def test_setup_measures_another_arm_and_a_forward_position_controller_drives_it(command, six_joint, tmp_path):
    truth = read_arm(config := read_config(six_joint))
    config["driver"] = {"command_type": "position", "command": "forward/commands", "order": sorted(truth.joints[:-1])}
    (tmp_path / "driver.yaml").write_text(yaml.safe_dump({"driver": config["driver"]}))
    with (
        private_network() as network,
        Stack(read_nodes("stand_in", config), network) as stand_in,
        Client(network, stand_in.check) as client,
    ):
        pendant = client.node.create_publisher(String, topics.PENDANT, ros.COMMANDS)
        client.connect(STARTUP, ["stand_in"])
        arguments = [*command, "setup", "--config", "driver.yaml"]
        environment = os.environ | {"ROS_DOMAIN_ID": str(network.domain)}
        with subprocess.Popen(
            arguments, stdin=-1, stdout=-1, stderr=-2, text=True, bufsize=1, cwd=tmp_path, env=environment
        ) as setup:
            setup.stdin.write("hand\ntool\n\n0.02\n")
            said = ""
            for done in ("open", "close", "table", "table", "rest"):
                said += read_until(setup, "press Enter")
                pendant.publish(String(data=done))
                client.spin(0.2)
                setup.stdin.write("\n")
            assert setup.wait(20) == 0 and "There is no 'hand'" in said and "too near the table" in said
        found = read_config(tmp_path / "arm.yaml")
        for key in ("table", "opened", "closed", "rest"):
            assert found["arm"][key] == pytest.approx(getattr(truth.settings, key), abs=0.002)

        with Stack(read_nodes("real", found, only=["bridge", "controller"]), network):
            client.connect(STARTUP, ["bridge", "controller"])
            client.enable(1)
            assert client.follow(Trajectory(("elbow", "finger"), np.ones(1), np.array([[1.7, 0.03]]))).state == "done"
            client.spin(0.5)
            state = client.receive(JointState, "joint_states")
        reached = dict(zip(state.name, state.position, strict=True))
        assert (reached["elbow"], reached["finger"], reached["pan"]) == pytest.approx((1.7, 0.01, -0.224), abs=0.002)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("bridge: {speed: 2}", "speed: Input should be less"),
        ("driver: {comand: x}", "driver.comand: no such setting"),
        ("arm: {acceleration: }", "arm.acceleration has no value"),
        ("motor: {}", "no section 'motor'"),
        ("driver: {command_type: position}", "driver.order must list"),
    ],
)
def test_a_bad_setting_is_refused_by_name(reprise, tmp_path, settings, cause):
    (tmp_path / "arm.yaml").write_text(settings)
    with private_network() as network:
        arguments = "up", "real", "--nodes", "bridge", "--config", tmp_path / "arm.yaml"
        assert cause in reprise(*arguments, status=2, ROS_DOMAIN_ID=str(network.domain)).stderr


def test_a_planner_for_another_arm_is_refused(reprise, six_joint):
    assert "the planner model is for" in reprise("eval", "tower3", "--config", six_joint, status=2).stderr
