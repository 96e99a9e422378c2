"""A bag as training sees it: the arm's joints, and the camera's frames, of which it reads only those that it needs."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from math import prod
from threading import Lock
from typing import IO

import numpy as np

from reprise_io import topics
from reprise_io.bags import Bag, is_named
from reprise_io.errors import BadInput
from reprise_io.images import Rgb, decode, framed, no_wider_than
from reprise_io.joint_logs import OTHER_CLOCK, JointCollector, JointLog, Series
from reprise_io.sources import Lacking, Sources, choose_camera, choose_joints, is_reading
from reprise_io.stamps import TICK, nanoseconds
from reprise_io.storage.records import JOINT_STATE, PICTURES, Channel, Messages

Note = Callable[[str], object]


@dataclass(frozen=True)
class Frame:
    """A picture that waits in a temporary file, since a large dataset's would fill the memory."""

    file: IO[bytes]
    offset: int
    shape: tuple[int, ...]

    def pixels(self) -> Rgb:
        return np.frombuffer(os.pread(self.file.fileno(), prod(self.shape), self.offset), np.uint8).reshape(self.shape)


class Spool:
    """Its file goes with the last of its frames."""

    def __init__(self) -> None:
        self._file, self._lock = tempfile.TemporaryFile(), Lock()  # noqa: SIM115

    def add(self, pixels: Rgb) -> Frame:
        with self._lock:
            frame = Frame(self._file, self._file.tell(), pixels.shape)
            try:
                self._file.write(np.ascontiguousarray(pixels).data)
                self._file.flush()
            except OSError as error:
                raise BadInput(
                    f"frames cannot wait in {tempfile.gettempdir()} ({error.strerror}). Set TMPDIR."
                ) from None
        return frame


class Footage:
    """`log` is as the bridge would have given it: about 50 Hz, from base to wrist, and last the gripper's opening."""

    def __init__(self, bag: Bag, sources: Sources, note: Note) -> None:
        self.bag, self.sources, self.note = bag, sources, note
        self._cameras: dict[str, set[int]] = defaultdict(set)
        found = self._scan()
        chosen = choose_joints(found, sources, bag.path)
        log = JointLog.of({joint: found[topic][joint] for joint, topic in chosen.items()}, list(chosen))
        self.log = log.take(np.diff(log.stamps // (3 * TICK // 4), prepend=-1) != 0)
        if len(self.log.stamps) < 5 or len(log.names) < 3:
            raise Lacking(f"{bag.path} has next to no joint states. Record the arm for longer.")
        self._bridged = is_named(chosen[log.names[0]], topics.JOINT_STATES)
        if not self._bridged:
            gripper = self.log.positions[:, -1]
            gripper[:] = (gripper - sources.closed) * np.sign(sources.opened - sources.closed)

    @property
    def camera(self) -> str:
        ours = self._bridged and any(is_named(topic, topics.CAMERA) for topic in self._cameras)
        return choose_camera(self._cameras, self.sources.image_topic or topics.CAMERA * ours, self.bag.path)

    def frame_samples(self) -> tuple[np.ndarray, np.ndarray]:
        """When each frame was recorded, and the last sample of `log` before it was taken."""
        times = np.array(sorted(self._cameras[self.camera]), np.uint64).astype(np.int64)
        return times, self.log.times.searchsorted(times - self._lateness(times), "right") - 1

    def frames(self, times: Collection[int], spool: Spool, widest: int | None = None) -> dict[int, Frame]:
        """By the time of their recording. One that cannot be decoded is left out."""
        found = {}
        for channel, time, raw in self._pictures(times):
            try:
                pixels = decode(self.bag.decoded(channel, raw))
            except BadInput as error:
                self.note(f"{self.bag.path}: a frame is left out: {error}")
                continue
            pixels = pixels if self._is_framed else framed(pixels, self.sources.crop, self.sources.width)
            found[time] = spool.add(no_wider_than(pixels, widest) if widest else pixels)
        return found

    @property
    def _is_framed(self) -> bool:
        """Whether the frames have been through the camera node."""
        return self._bridged and is_named(self.camera, topics.CAMERA)

    def _scan(self) -> dict[str, dict[str, Series]]:
        collectors: dict[str, JointCollector] = defaultdict(lambda: JointCollector(self.bag))

        def wants(channel: Channel) -> bool:
            return channel.kind in (JOINT_STATE, *PICTURES) and is_reading(channel.topic)

        def note_frame(channel: Channel, time: int) -> bool:
            self._cameras[channel.topic].add(abs(time))
            return False

        for channel, time, raw in self.bag.messages(wants, self.note, note_frame):
            collectors[channel.topic].add(channel, time, raw)
        if damaged := sum(collector.damaged for collector in collectors.values()):
            self.note(f"{self.bag.path}: {damaged} damaged joint states are left out")
        return {topic: joints for topic, collector in collectors.items() if (joints := collector.joints())}

    def _lateness(self, times: np.ndarray) -> int:
        """How much longer frames took to reach the recorder than joint states, by the stamps of the first few."""
        if self._is_framed:
            return 0
        delays, usual = [], np.median((self.log.times - self.log.stamps)[:50])
        for channel, time, raw in self._pictures(set(times[:5].tolist())):
            try:
                delays.append(time - nanoseconds(self.bag.decoded(channel, raw).header.stamp) - usual)
            except BadInput:
                continue
            if time == times[:5][-1]:
                break
        return int(late) if delays and 0 < (late := np.median(delays)) < OTHER_CLOCK else 0

    def _pictures(self, times: Collection[int]) -> Messages:
        camera = self.camera
        return self.bag.messages(lambda channel: channel.topic == camera, lambda _: None, lambda _, time: time in times)
