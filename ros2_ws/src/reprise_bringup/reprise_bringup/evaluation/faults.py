"""Breaks the real stack at random moments while it moves the stand-in, which measures whether a limit gives way."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from reprise_bringup.client import speaker
from reprise_bringup.errors import StackError
from reprise_bringup.evaluation.photos import goal_photo
from reprise_bringup.evaluation.suites import Task
from reprise_bringup.evaluation.trials import Rig
from reprise_io import ros, topics
from reprise_io.progress import console, progress_bars
from reprise_io.stamps import SECOND, nanoseconds
from reprise_io.trajectory import Trajectory

AFTERMATH = 0.8
"""Seconds for which the arm is watched after a fault has passed."""


def evaluate_faults(rig: Rig, tasks: list[Task], seed: int) -> dict[str, Any]:
    """The nodes have rejoined if the next goal gets the arm moving."""
    saboteur, runs = Saboteur(rig, np.random.default_rng(seed)), []
    names = np.resize(saboteur.rng.permutation(list(saboteur.faults)), len(tasks)).tolist()
    if not _set_moving(rig, tasks[0]):
        raise StackError(f"the arm does not move even before any fault: {rig.client.statuses['planner'].reason}")
    with progress_bars() as bars:
        for name, following in bars.track([*zip(names, [*tasks[1:], tasks[0]], strict=True)], description="Faults"):
            rig.client.spin(saboteur.rng.uniform(0, 4))
            saboteur.faults[name]()
            rig.client.spin(AFTERMATH)
            rig.client.stop()
            peaks = rig.ask(None, 1).peaks
            broken = [f"{limit} reached {peak:.3f} of its limit" for limit, peak in peaks.items() if peak > 1]
            rejoined = _set_moving(rig, following)
            runs.append({"name": name, "success": rejoined and not broken, "rejoined": rejoined, "peaks": peaks})
            for fault in broken + ["no goal moves the arm"] * (not rejoined):
                console.print(f"{name}: {fault}")
    return {
        "trials": len(runs),
        "successes": sum(run["success"] for run in runs),
        "limits_broken": sum(max(run["peaks"].values()) > 1 for run in runs),
        "rejoined": sum(run["rejoined"] for run in runs),
        "peaks": {limit: max(run["peaks"][limit] for run in runs) for limit in runs[0]["peaks"]},
        "stop_ms": saboteur.stop_ms,
        "runs": runs,
    }


def _set_moving(rig: Rig, task: Task) -> bool:
    client = rig.client
    with suppress(StackError):
        client.cancel()
        rig.lay(task)
        client.show(goal_photo(task, rig.view, rig.arm.settings))
        return bool(
            client.wait(
                lambda: np.abs(rig.ask(None, 2).truth.joints - rig.arm.rest)[:-1].max() > 0.02, "the arm to move", 10
            )
        )
    return False


class Saboteur:
    def __init__(self, rig: Rig, rng: Generator) -> None:
        self.rig, self.client, self.rng, node = rig, rig.client, rng, rig.client.node
        self.targets = node.create_publisher(JointState, topics.TARGETS, ros.STREAM)
        self.pendant = node.create_publisher(String, topics.PENDANT, ros.COMMANDS)
        self.faults: dict[str, Callable[[], None]] = {}
        for name in rig.stack.nodes:
            self.faults |= {f"kill {name}": partial(self.kill, name), f"pause {name}": partial(self.pause, name)}
        for kind in ("nan", "jump", "flood", "stale"):
            self.faults[f"{kind} targets"] = partial(self.forge_targets, kind)
            self.faults[f"{kind} joint states"] = partial(self.order, f"glitch {kind}", "glitch none", 0.1)
        for kind in ("nan", "jump", "flood"):
            self.faults[f"{kind} references"] = partial(self.send_references, kind)
        self.stop_ms: dict[str, list[float]] = {"service": [], "command": []}
        self.faults |= {f"stop by {way}": partial(self.stop, way) for way in self.stop_ms}
        self.faults["second sender"] = partial(self.forge_targets, "jump", "a stranger")
        self.faults["protective stop"] = partial(self.order, "halt", "release", 3)

    def stop(self, way: str) -> None:
        """Times the bridge's first braking target from the call of its service, or from the start of the command."""
        braking: list[int] = []

        def note(message: JointState, info: dict) -> None:
            braking.extend([info["source_timestamp"]] * (ros.read_applied(message).state == "stopped"))

        subscription = self.client.node.create_subscription(JointState, topics.APPLIED, note, ros.STREAM)
        self.client.spin(0.3)
        asked = time.time_ns()
        if way == "service":
            self.client.stop()
        else:
            environment = os.environ | {"ROS_DOMAIN_ID": str(self.client.network.domain), "ROS_NAMESPACE": ""}
            subprocess.run([sys.executable, "-m", "reprise_bringup", "stop"], env=environment, capture_output=True)
        self.stop_ms[way].append((self.client.wait(lambda: braking, "the bridge to brake", 10)[0] - asked) / 1e6)
        self.client.node.destroy_subscription(subscription)

    def kill(self, name: str) -> None:
        process = self.rig.stack.processes[name]
        process.kill()
        process.wait()
        self.rig.stack.revive()
        self.client.spin(0.1)
        self.client.forget(speaker(name))
        self.client.connect(60, [speaker(name)])

    def pause(self, name: str) -> None:
        self.rig.stack.processes[name].send_signal(signal.SIGSTOP)
        try:
            self.client.spin(np.exp(self.rng.uniform(np.log(0.03), np.log(2))))
        finally:
            self.rig.stack.processes[name].send_signal(signal.SIGCONT)

    def order(self, first: str, second: str, longest: float) -> None:
        self.pendant.publish(String(data=first))
        self.client.spin(self.rng.uniform(0.1, 1) * longest)
        self.pendant.publish(String(data=second))

    def forge_targets(self, kind: str, sender: str = "") -> None:
        """Each true target is followed by a false one, which claims to be the controller's unless given a sender."""
        offset, forged = self.wild(kind), set[int]()

        def forge(true: JointState) -> None:
            if (stamp := nanoseconds(true.header.stamp)) not in forged:
                back = round(SECOND * self.rng.uniform(0.11, 2)) * (kind == "stale")
                forged.update((stamp, stamp - back))
                false = np.add(true.position[: len(offset)], offset)
                message = ros.joint_message(
                    true.name[: len(offset)], false, stamp - back, sender or true.header.frame_id
                )
                for _ in range(100 if kind == "flood" else 1):
                    self.targets.publish(message)

        subscription = self.client.node.create_subscription(JointState, topics.TARGETS, forge, ros.RECENT)
        self.client.spin(2, lambda: forged)
        self.client.spin(self.rng.uniform(0.02, 0.6))
        self.client.node.destroy_subscription(subscription)

    def send_references(self, kind: str) -> None:
        arm = self.rig.arm
        for _ in range(200 if kind == "flood" else 1):
            points = arm.rest[:-1] + np.array([self.wild(kind), self.wild(kind)])
            self.client.references.publish(
                ros.trajectory_message(Trajectory(arm.joints[:-1], np.array([0, 0.02]), points), 0)
            )
            self.client.spin(0.001)
        self.client.spin(1)

    def wild(self, kind: str) -> np.ndarray:
        """An offset for each joint but the gripper, of any size from slight to absurd."""
        offset = self.rng.normal(0, np.exp(self.rng.uniform(np.log(0.03), np.log(3))), len(self.rig.arm.joints) - 1)
        if kind == "nan":
            offset[self.rng.integers(len(offset))] = self.rng.choice([np.nan, np.inf, -np.inf])
        return offset
