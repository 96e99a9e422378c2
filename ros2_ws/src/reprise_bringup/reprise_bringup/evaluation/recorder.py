"""`reprise record` under a heavy load, and when it is killed or can write no more."""

import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from sensor_msgs.msg import Image, JointState

from reprise_bringup.client import Client
from reprise_bringup.errors import StackError
from reprise_bringup.evaluation.photos import start_photo
from reprise_bringup.evaluation.suites import Task
from reprise_bringup.network import private_network
from reprise_bringup.stack import STARTUP
from reprise_io import ros
from reprise_io.bags import find_bags
from reprise_io.progress import progress_bars
from reprise_io.stamps import nanoseconds
from reprise_io.workers import die_with_parent
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.scene import THREE_HIGH

RATES = {"/joint_states": 500, "/image_raw": 30}
FAULTS = ("killed", "full")


class Drivers:
    """An arm's and a camera's. They number their messages in the stamps, and catch up when they are late."""

    def __init__(self, client: Client) -> None:
        self.client, self.sent = client, {topic: list[float]() for topic in RATES}
        """When each was published."""
        frames = [start_photo(Task(THREE_HIGH, shot), View(width=640, height=480)) for shot in range(3)]
        state = ros.joint_message([f"joint_{n}" for n in range(8)], np.zeros(8), 0, velocity=np.zeros(8))
        self._messages = dict(zip(RATES, ([state], [ros.image_message(frame, 0) for frame in frames]), strict=True))
        self._publishers = {
            topic: client.node.create_publisher(kind, topic, qos)
            for topic, kind, qos in zip(RATES, (JointState, Image), (ros.STREAM, ros.RECENT), strict=True)
        }

    def run(self, seconds: float) -> None:
        began, before = time.monotonic(), {topic: len(times) for topic, times in self.sent.items()}
        while (now := time.monotonic()) < began + seconds:
            for topic, times in self.sent.items():
                while len(times) - before[topic] < RATES[topic] * (now - began):
                    message = self._messages[topic][len(times) % len(self._messages[topic])]
                    message.header.stamp = ros.time_message(len(times))
                    self._publishers[topic].publish(message)
                    times.append(time.monotonic())
            time.sleep(0.001)

    @contextmanager
    def recorded(self, folder: Path) -> Iterator[subprocess.Popen]:
        command = [sys.executable, "-m", "reprise_bringup", "record", "--out", str(folder), "--namespace", ""]
        environment = os.environ | {"ROS_DOMAIN_ID": str(self.client.network.domain), "REPRISE_INTERFACE": ""}
        with subprocess.Popen(
            command, env=environment, stdin=-1, stdout=-1, stderr=-2, text=True, preexec_fn=die_with_parent
        ) as process:
            try:
                said = ""
                while process.stdout and "Recording" not in said:
                    said += (line := process.stdout.readline())
                    if not line:
                        raise StackError(f"the recorder did not start: {said}")
                self.client.wait(
                    lambda: all(p.get_subscription_count() for p in self._publishers.values()), "it", STARTUP
                )
                self.client.spin(0.3)
                for times in self.sent.values():
                    times.clear()
                yield process
            finally:
                process.kill()

    def missing(self, folder: Path) -> dict[str, list[float]]:
        """When the messages were sent that cannot be read."""
        [bag], read = find_bags([folder]), Counter[tuple[str, int]]()
        for channel, _, raw in bag.messages(lambda _: True, lambda _: None):
            read[channel.topic, nanoseconds(bag.decoded(channel, raw).header.stamp)] += 1
        return {topic: [t for n, t in enumerate(times) if read[topic, n] != 1] for topic, times in self.sent.items()}


def bench_record(seconds: float) -> dict[str, Any]:
    """`ours_ms` is the processor time for one second of the stream."""
    with private_network() as network, Client(network) as client, tempfile.TemporaryDirectory() as folder:
        drivers, memory = Drivers(client), []
        with drivers.recorded(Path(folder)) as process:
            (watched := psutil.Process(process.pid)).cpu_percent()
            for _ in range(6):
                drivers.run(seconds / 6)
                memory.append(watched.memory_info().rss >> 20)
            cores = watched.cpu_percent() / 100
            client.spin(0.5)
            process.send_signal(signal.SIGINT)
            process.wait(30)
        lost = {topic: len(times) for topic, times in drivers.missing(Path(folder)).items()}
    sent = {topic: len(times) for topic, times in drivers.sent.items()}
    return {
        "ours_ms": 1000 * cores,
        "baselines_ms": {},
        "cores": cores,
        "sent": sent,
        "lost": lost,
        "memory_mb": memory,
    }


def evaluate_crashes(trials: int, seed: int) -> dict[str, Any]:
    """Each fault so many times. A limit on the file's size stands for a full disk: a write fails part-way."""
    rng, lost = np.random.default_rng(seed), {fault: list[float]() for fault in FAULTS}
    with private_network() as network, Client(network) as client, progress_bars() as bars:
        drivers = Drivers(client)
        for fault in bars.track(FAULTS * trials, description="Crashes"):
            with tempfile.TemporaryDirectory() as folder, drivers.recorded(Path(folder)) as process:
                drivers.run(rng.uniform(1.1, 2.5))
                struck = time.monotonic()
                if fault == "killed":
                    process.kill()
                else:
                    [file] = Path(folder).rglob("*.mcap")
                    room = file.stat().st_size + int(rng.integers(1 << 20))
                    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (room, room))
                    drivers.run(0.3)
                if process.wait(30) not in (-signal.SIGKILL, 2):
                    raise StackError(f"the recorder ended with status {process.returncode}: {process.communicate()[0]}")
                lost[fault].append(struck - min(chain([struck], *drivers.missing(Path(folder)).values())))
    return {
        "trials": trials * len(FAULTS),
        "successes": sum(seconds < 1 for times in lost.values() for seconds in times),
        "most_lost_seconds": {fault: max(times) for fault, times in lost.items()},
    }
