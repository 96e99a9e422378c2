"""From bags to moves with their frames, beside a plain rosbags loop that reads and decodes the same bags."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.image import message_to_cvimage
from rosbags.rosbag2 import StoragePlugin, Writer

from reprise_io import topics
from reprise_io.bag_writer import STACK_TOPICS, BagWriter
from reprise_io.bags import Bag, find_bags, typestore
from reprise_io.episodes import read_demonstrations
from reprise_io.images import resized
from reprise_io.joint_logs import JointLog, read_joints
from reprise_io.progress import console
from reprise_io.sources import Sources
from reprise_io.stamps import SECOND
from reprise_io.storage.records import PICTURES
from torobo_bridge.arm import torobo
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.demonstrator import Demonstrator
from torobo_bridge.sim.sloppy import record_sloppily

ROUNDS = 3
FRAME_PERIOD, STATE_PERIOD = SECOND // 30, SECOND // 500


def bench_bags(moves: int, seed: int) -> dict[str, Any]:
    """The headline is `recorded`. `plain` has the same messages, uncompressed, as `ros2 bag record` writes them."""
    demonstrator, rng = Demonstrator(torobo(), View(), None), np.random.default_rng(seed)
    arm, figures = demonstrator.arm, {}
    sources = Sources(joints=arm.joints, opened=arm.settings.opened, closed=arm.settings.closed)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        demonstrator.record_episode(folder / "collected", moves, rng)
        record_sloppily(folder / "sloppy", demonstrator, moves, rng)
        _record_in_full(folder / "collected", folder / "recorded", rng)
        _copy_plainly(find_bags([folder / "recorded"])[0], folder / "plain")
        with _one_core(), console.capture():
            for path in sorted(folder.iterdir()):
                ours = _ms(lambda: read_demonstrations(find_bags([path]), sources))  # noqa: B023
                theirs = _ms(lambda: _read_plainly(path))  # noqa: B023
                figures[path.name] = {"ours_ms": ours, "rosbags_ms": theirs, "ratio": theirs / ours}
    headline = figures["recorded"]
    return {"ours_ms": headline["ours_ms"], "baselines_ms": {"rosbags": headline["rosbags_ms"]}} | figures


def _read_plainly(path: Path) -> None:
    with AnyReader([path]) as reader:
        for connection, _, raw in reader.messages():
            message: Any = reader.deserialize(raw, connection.msgtype)
            if connection.msgtype in PICTURES:
                message_to_cvimage(message, "rgb8")


def _record_in_full(collected: Path, path: Path, rng: np.random.Generator) -> None:
    """The same moves at 640x480 and 30 Hz, with joints at 500 Hz. Each frame shows the table at the last rest."""
    [bag] = find_bags([collected])
    [joints] = read_joints(bag, topics.JOINT_STATES)
    log, moves = JointLog.of(joints, list(joints)), read_demonstrations([bag], Sources()).moves
    views = [resized(frame.pixels(), 640, 480) for frame in (moves[0].before, *(move.after for move in moves))]
    noisy = [(view + rng.normal(0, 3, view.shape)).clip(0, 255).astype(np.uint8) for view in views]
    starts = [log.stamps[0] + SECOND * (move.start.seconds + 1) for move in moves]
    stamps = np.arange(log.stamps[0], log.stamps[-1], STATE_PERIOD)
    rows = np.column_stack([np.interp(stamps, log.stamps, joint) for joint in log.positions.T])
    with BagWriter(path) as writer:
        for stamp, row in zip(stamps.tolist(), rows, strict=True):
            writer.joints(topics.JOINT_STATES, stamp, log.names, row)
            if stamp % FRAME_PERIOD < STATE_PERIOD:
                writer.image(stamp, noisy[np.searchsorted(starts, stamp)])


def _copy_plainly(bag: Bag, path: Path) -> None:
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        ends = {
            f"/{t}": writer.add_connection(f"/{t}", kind, typestore=typestore()) for t, kind in STACK_TOPICS.items()
        }
        for channel, stamp, raw in bag.messages(lambda _: True, print):
            writer.write(ends[channel.topic], stamp, raw)


def _ms(work: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - started))
    return float(np.median(times))


@contextmanager
def _one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
