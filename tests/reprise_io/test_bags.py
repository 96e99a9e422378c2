import json
import shutil

import numpy as np
from mcap.reader import make_reader

from reprise_io import topics
from reprise_io.bags import find_bags
from reprise_io.episodes import read_demonstrations
from reprise_io.joint_logs import read_joints
from reprise_io.sources import Sources
from torobo_bridge.arm import Arm
from torobo_bridge.sim.babbling import record_babbling
from torobo_bridge.sim.world import World


def test_the_mcap_library_reads_what_collect_writes(bags):
    [file] = (bags / "episode_00001").glob("*.mcap")
    with file.open("rb") as stream:
        found = [(channel.topic, schema.name) for schema, channel, _ in make_reader(stream).iter_messages()]
    assert found.count(("/camera/image_raw", "sensor_msgs/msg/Image")) == 11
    assert found.count(("/bridge/joint_states", "sensor_msgs/msg/JointState")) > 2000
    assert (file.parent / "metadata.yaml").exists()


def test_recordings_are_cut_into_the_moves_that_were_made(bags):
    shown, arm = read_demonstrations(find_bags([bags]), Sources()), Arm()
    assert [len(episode) for episode in shown.episodes] == [10, 10, 5]
    assert np.allclose(shown.rest, arm.rest[:-1], atol=0.003)
    for move in shown.episodes[0]:
        assert 0.034 < move.width < 0.056, "the fingers stall on a block"
        assert arm.tool_poses(np.array([move.grasp, move.release]))[:, 2, 3].max() < 0.25


def test_babbling_answers_each_joint_state_with_a_target(tmp_path):
    record_babbling(tmp_path / "babbling", World(Arm()), 1, np.random.default_rng(0))
    states, targets = read_joints(find_bags([tmp_path])[0], topics.JOINT_STATES, topics.TARGETS)
    assert np.array_equal(states["arm/joint_1"].stamps, targets["arm/joint_1"].stamps)
    assert 0 < np.abs(states["arm/joint_1"].values - targets["arm/joint_1"].values).mean() < 0.1


def test_a_bag_named_twice_is_read_once(bags):
    assert len(find_bags([bags, bags / "episode_00001"])) == 3


def test_a_bag_that_is_cut_short_gives_its_first_moves_and_says_so(reprise, bags, tmp_path):
    [file] = shutil.copytree(bags / "episode_00001", tmp_path / "cut").glob("*.mcap")
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    result = json.loads(reprise("inspect", tmp_path, "--json").stdout)
    assert 3 <= result["moves"] < 10 and "needs about 300" in result["verdict"]
    assert "breaks off" in result["problems"][0] and "metadata.yaml lists" in result["problems"][1]


def test_the_contact_sheet_shows_every_move_in_a_browser_and_keeps_names_as_text(reprise, bags, tmp_path, in_browser):
    shutil.copytree(bags, tmp_path / "<b>")
    reprise("inspect", tmp_path / "<b>", "--html", tmp_path / "sheet.html")
    page = in_browser(tmp_path / "sheet.html")
    assert f'<body id="{"1" * 26}">' in page and "&lt;b&gt;/episode_00003" in page and "<b>" not in page


def test_a_sloppy_recording_needs_no_option_to_give_its_moves(reprise, tmp_path):
    (tmp_path / "small.yaml").write_text("{width: 64, height: 48}")
    reprise("collect", "--sloppy", "--moves", 4, "--view", tmp_path / "small.yaml", "--out", tmp_path)
    result = json.loads(reprise("inspect", tmp_path, "--json").stdout)
    assert result["moves"] == 4 and not result["trainable"] and not any("bridge" in name for name in result["topics"])
