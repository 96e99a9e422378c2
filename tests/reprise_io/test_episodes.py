"""One tidy recording, written again in each of the ways that people's recordings differ."""

import numpy as np
import pytest

from reprise_io import topics
from reprise_io.bag_writer import BagWriter
from reprise_io.bags import find_bags
from reprise_io.episodes import read_demonstrations
from reprise_io.errors import BadInput
from reprise_io.sources import Sources
from reprise_io.stamps import SECOND, TICK
from reprise_io.storage.records import IMAGE, JOINT_STATE
from torobo_bridge.arm import Arm
from torobo_bridge.sim import script
from torobo_bridge.sim.script import Hand

ARM = Arm()
SOURCES = Sources(joints=ARM.joints, opened=0.08)
HANDS = [Hand(0.3, 0.45, 0.012, 0.5), Hand(-0.4, 0.5, 0.06, -0.5), Hand(0, 0.42, 0.012, 0)]
PAUSE = np.tile(ARM.rest, (30, 1))
EPOCH = 1000 * SECOND


def motion(widths=(0.045, 0.045, 0.045)):
    moves = [script.move(ARM, HANDS[n], HANDS[n - 1]) for n in range(3)]
    for move, width in zip(moves, widths, strict=True):
        move[:, -1] = move[:, -1].clip(width)
    return np.vstack([PAUSE, *(part for move in moves for part in (move, PAUSE))])


ROWS = motion()


def whole(bag, stamp, row):
    bag.joints("arm", stamp, ARM.joints, row)


def record(path, say=whole, rows=ROWS, cameras=("cam",), joint_topics=("arm",), shoot=None):
    """A frame's pixels say how many grasps there have been, or are white while the arm is in the picture."""
    grasps = np.cumsum(np.diff(rows[:, -1], prepend=0.08) < -0.01)
    with BagWriter(path / "bag", dict.fromkeys(cameras, IMAGE) | dict.fromkeys(joint_topics, JOINT_STATE)) as bag:
        for tick, row in enumerate(rows):
            say(bag, EPOCH + tick * TICK, row)
            frame = np.full((6, 8, 3), grasps[tick] if np.abs(row - ARM.rest).max() < 0.1 else 255, np.uint8)
            for camera in cameras * (tick % 7 == 0):
                (shoot or BagWriter.image)(bag, EPOCH + tick * TICK, frame, camera)
    return find_bags([path])


def late_by(nanoseconds):
    """Has what follows recorded so long after its stamp."""

    def arrange(bag):
        bag.raw = lambda topic, time, data: BagWriter.raw(bag, topic, time + nanoseconds, data)
        return bag

    return arrange


def assert_the_three_moves(shown):
    assert [(move.before.pixels().max(), move.after.pixels().max()) for move in shown.moves] == [(0, 1), (1, 2), (2, 3)]
    grasps = script.angles(ARM, np.array(HANDS))
    assert np.array([move.grasp for move in shown.moves]) == pytest.approx(grasps, abs=1e-3)
    assert (len(shown.episodes), shown.joints, shown.set_aside) == (1, ARM.joints, [])


def shuffled_with_extras(bag, stamp, row):
    order = np.random.default_rng(stamp).permutation(8)
    bag.joints("arm", stamp, ["head", *(ARM.joints[n] for n in order)], np.append(0.5, row[order]))


def split_over_messages(bag, stamp, row):
    bag.joints("arm", stamp, ARM.joints[:-1], row[:-1])
    if stamp % (3 * TICK) == 0:
        bag.joints("arm", stamp + 1000, ARM.joints[-1:], row[-1:])


def with_nans_and_repeats(bag, stamp, row):
    for values in (row * np.nan, row, row)[: 1 if stamp % (25 * TICK) == 0 else 3]:
        whole(bag, stamp, values)


def unstamped(bag, stamp, row):
    whole(late_by(stamp)(bag), 0, row)
    del bag.raw


def gripper_on_another_clock(bag, stamp, row):
    bag.joints("arm", stamp, ARM.joints[:-1], row[:-1])
    late_by(500 * SECOND)(bag).joints("hand", stamp - 500 * SECOND, ARM.joints[-1:], row[-1:])
    del bag.raw


@pytest.mark.parametrize(
    "say",
    [whole, shuffled_with_extras, split_over_messages, with_nans_and_repeats, unstamped, gripper_on_another_clock],
)
def test_untidy_joint_states_give_the_same_moves(tmp_path, say):
    assert_the_three_moves(read_demonstrations(record(tmp_path, say, joint_topics=("arm", "hand")), SOURCES))


@pytest.mark.parametrize(("stamped", "recorded"), [(0, 0.8), (0.3, 0.3), (-900, 0)])
def test_frames_that_are_late_or_on_another_clock_still_show_the_arm_at_rest(tmp_path, stamped, recorded):
    def shoot(bag, stamp, frame, camera):
        late_by(round((recorded - stamped) * SECOND))(bag).image(stamp + round(stamped * SECOND), frame, camera)
        del bag.raw

    assert_the_three_moves(read_demonstrations(record(tmp_path, shoot=shoot), SOURCES))


def test_a_gripper_that_runs_the_other_way_and_a_crop_are_taken_from_the_settings(tmp_path):
    bags = record(tmp_path, lambda bag, stamp, row: whole(bag, stamp, np.append(row[:-1], 1 - row[-1])))
    shown = read_demonstrations(bags, Sources(joints=ARM.joints, opened=0.92, closed=1, crop=(1, 1, 4, 3)))
    assert_the_three_moves(shown)
    assert (shown.moves[0].width, shown.moves[0].before.shape) == (pytest.approx(0.045), (3, 4, 3))


def test_topics_need_naming_only_when_they_are_ambiguous(tmp_path):
    def say(bag, stamp, row):
        whole(bag, stamp, row)
        bag.joints("leader", stamp, ARM.joints, row + 0.1)

    bags = record(tmp_path, say, cameras=("cam", "wrist_cam", "depth/image"), joint_topics=("arm", "leader"))
    for named, cause in (
        ({}, "/arm, /leader. Choose with --joint-topic"),
        ({"joint_topics": ["arm"]}, "on /cam, /wrist_cam. Choose one with --image-topic"),
        ({"joint_topics": ["arms"]}, "It has them on /arm, /leader"),
        ({"joints": ["pan", "tilt", "finger"]}, "and no pan. Give the arm's settings"),
    ):
        with pytest.raises(BadInput, match=cause):
            read_demonstrations(bags, SOURCES.model_copy(update=named))
    assert_the_three_moves(
        read_demonstrations(bags, SOURCES.model_copy(update={"joint_topics": ["arm"], "image_topic": "cam"}))
    )


def test_bad_moves_are_set_aside_with_the_reason(tmp_path):
    def with_a_gap(bag, stamp, row):
        if not 100 < (stamp - EPOCH) // TICK < 130:
            whole(bag, stamp, row)

    rows = np.vstack([motion((0.045, 0, 0.045)), ROWS[:200]])
    shown = read_demonstrations(record(tmp_path, with_a_gap, rows), SOURCES)
    assert len(shown.moves) == 1 and [aside.reason for aside in shown.set_aside] == [
        "the joint states have a gap",
        "the fingers close on nothing",
        "the arm does not go from its rest pose and back to it",
    ]


def test_a_bag_that_was_killed_at_birth_does_not_spoil_the_others(tmp_path):
    record(tmp_path)
    (tmp_path / "dead").mkdir()
    (tmp_path / "dead" / "dead.mcap").touch()
    notes = []
    assert_the_three_moves(read_demonstrations(find_bags([tmp_path]), SOURCES, notes.append))
    assert "passed over" in notes[-1]


def test_a_stacks_own_topics_are_preferred_in_any_namespace(tmp_path):
    def say(bag, stamp, row):
        bag.joints(f"left/{topics.JOINT_STATES}", stamp, ARM.joints, row)
        for other in ("arm", f"left/{topics.TARGETS}"):
            bag.joints(other, stamp, ARM.joints, 0 * row)

    joint_topics = ("arm", f"left/{topics.TARGETS}", f"left/{topics.JOINT_STATES}")
    bags = record(tmp_path, say, cameras=("cam", f"left/{topics.CAMERA}"), joint_topics=joint_topics)
    assert_the_three_moves(read_demonstrations(bags, Sources()))
