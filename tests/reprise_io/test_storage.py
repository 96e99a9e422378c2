import json
import shutil
import sqlite3
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2

from reprise_io import topics
from reprise_io.bag_writer import BagWriter
from reprise_io.bags import find_bags, typestore
from reprise_io.errors import BadInput
from reprise_io.images import decode
from reprise_io.joint_logs import JointLog, read_joints
from reprise_io.storage.records import JOINT_STATE

OTHERS = Path(__file__).parents[3] / "shared" / "data" / "bags"
EXPECTED = json.loads((OTHERS / "expected.json").read_text()) if OTHERS.exists() else {}
needs_others = pytest.mark.skipif(not EXPECTED, reason="needs bags that other people recorded")
ANGLES = np.random.default_rng(0).normal(size=(300, 2))
FORMS = [
    "mcap",
    "mcap chunk",
    "mcap file",
    "mcap lz4",
    "mcap plain",
    "db3",
    "db3 message",
    "db3 file",
    "bag",
    "bag bz2",
    "bag lz4",
]


def serialised(ros1):
    types = typestore(ros1).types
    for tick, angles in enumerate(ANGLES, 1):
        header = types["std_msgs/msg/Header"](*[tick] * ros1, types["builtin_interfaces/msg/Time"](tick, 0), "")
        message = types[JOINT_STATE](header, ["a", "b"], angles, np.empty(0), np.empty(0))
        store = typestore(ros1)
        yield tick, bytes((store.serialize_ros1 if ros1 else store.serialize_cdr)(message, JOINT_STATE))


def write(path, form):
    kind, _, packing = form.partition(" ")
    if kind == "mcap" and packing in ("lz4", "plain"):
        with path.with_suffix(".mcap").open("wb") as file:
            writer = McapWriter(file, 2000, CompressionType.LZ4, use_chunking=packing == "lz4")
            writer.start()
            channel = writer.register_channel("/arm", "cdr", writer.register_schema(JOINT_STATE, "ros2msg", b""))
            for tick, data in serialised(False):
                writer.add_message(channel, tick, data, tick)
            writer.finish()
        return
    if kind == "bag":
        writer = rosbag1.Writer(path.with_suffix(".bag"))
        writer.chunk_threshold = 2000
        if packing:
            writer.set_compression(writer.CompressionFormat[packing.upper()])
    else:
        writer = rosbag2.Writer(
            path, version=8, storage_plugin=rosbag2.StoragePlugin["MCAP" if kind == "mcap" else "SQLITE3"]
        )
        if packing:
            mode = rosbag2.CompressionMode[packing.replace("chunk", "storage").upper()]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/arm", JOINT_STATE, typestore=typestore(kind == "bag"))
        for tick, data in serialised(kind == "bag"):
            writer.write(connection, tick, data)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folders = {form: tmp_path_factory.mktemp("sample") for form in FORMS}
    for form, folder in folders.items():
        write(folder / "arm", form)
    return {form: find_bags([folder])[0] for form, folder in folders.items()}


def positions(bag, topic):
    [joints] = read_joints(bag, topic)
    return JointLog.of(joints, list(joints)).positions if joints else None


def read(path):
    notes = []
    return [data for _, _, data in find_bags([path])[0].messages(lambda _: True, notes.append)], notes


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_joints(samples, form):
    assert np.array_equal(positions(samples[form], "arm"), ANGLES) and not read(samples[form].path)[1]


@pytest.mark.parametrize("form", ["mcap", "mcap lz4", "mcap plain", "db3", "bag", "bag bz2", "bag lz4"])
def test_a_file_that_is_cut_short_gives_its_first_messages_and_says_so(samples, form, tmp_path):
    [file] = samples[form].files
    (tmp_path / file.name).write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4])
    found, notes = read(tmp_path)
    assert 50 < len(found) <= 300 and found == read(file)[0][: len(found)] and notes


def test_a_damaged_chunk_costs_only_its_own_messages(samples, tmp_path):
    data = bytearray(samples["mcap lz4"].files[0].read_bytes())
    data[300] ^= 0xFF
    (tmp_path / "hit.mcap").write_bytes(data)
    found, [note] = read(tmp_path)
    assert 270 < len(found) < 300 and found == read(samples["mcap"].path)[0][-len(found) :] and "missing" in note


@settings(max_examples=400)
@given(
    st.sampled_from(FORMS),
    st.lists(st.tuples(st.floats(0, 1), st.binary(min_size=1, max_size=9)), max_size=4),
    st.floats(0, 2),
)
def test_no_damage_gives_anything_but_messages_notes_or_a_refusal(samples, tmp_path_factory, form, hits, kept):
    [file] = samples[form].files
    data = bytearray(file.read_bytes())
    for where, noise in hits:
        at = int(where**3 * len(data))
        data[at : at + len(noise)] = noise
    (path := tmp_path_factory.getbasetemp() / file.name).write_bytes(data[: int(kept * len(data))])
    with suppress(BadInput):
        assert len(read(path)[0]) <= len(ANGLES)
        assert (found := positions(find_bags([path])[0], "arm")) is None or np.isfinite(found).all()
        sifted = find_bags([path])[0].messages(lambda _: True, print, lambda *_: False)
        assert len([*sifted]) <= len(ANGLES)


def test_messages_that_a_killed_recorder_left_in_sqlites_log_are_read_and_nothing_is_written(samples, tmp_path):
    live = shutil.copytree(samples["db3"].path, tmp_path / "live")
    database = sqlite3.connect(live / "arm.db3", isolation_level=None)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("INSERT INTO messages (topic_id, timestamp, data) SELECT topic_id, timestamp, data FROM messages")
    killed = shutil.copytree(live, tmp_path / "killed")
    database.close()
    before = {file: file.read_bytes() for file in killed.iterdir()}
    assert len(read(killed)[0]) == 600 and before == {file: file.read_bytes() for file in killed.iterdir()}


def test_what_was_flushed_can_be_read_before_the_bag_is_closed(tmp_path):
    with BagWriter(tmp_path / "open") as bag:
        bag.joints(topics.JOINT_STATES, 1, ["a"], np.ones(1))
        bag.flush()
        assert len(read(tmp_path)[0]) == 1


@needs_others
@pytest.mark.parametrize("name", EXPECTED)
def test_other_peoples_bags_give_their_true_counts(name):
    [bag], kinds, notes = find_bags([OTHERS / name]), {}, []
    messages = bag.messages(lambda channel: not kinds.update({channel.topic: channel.kind}), notes.append)
    counts = Counter(channel.topic for channel, _, _ in messages)
    assert {topic: {"type": kind, "count": counts[topic]} for topic, kind in kinds.items()} == EXPECTED[name]["topics"]
    assert not notes


@needs_others
def test_a_real_ros1_arm_and_camera_are_decoded():
    assert positions(find_bags([OTHERS / "wx200_waist_diagnostics.bag"])[0], "joint_states")[0, 0] == pytest.approx(
        0.0522, abs=1e-4
    )
    raw, packed = (
        next(
            decode(bag.decoded(channel, data))
            for channel, _, data in bag.messages(lambda c: "hand_color" in c.topic, print)
        )
        for bag in find_bags([OTHERS / "spot_raw_images.bag", OTHERS / "spot_compressed_images.bag"])
    )
    assert packed.mean((0, 1)) == pytest.approx(raw.mean((0, 1)), abs=1) and np.ptp(raw.mean((0, 1))) > 3
