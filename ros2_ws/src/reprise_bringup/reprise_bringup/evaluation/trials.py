"""Runs tasks through the whole stack, on the simulator or the stand-in, and has them judged."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from statistics import median
from typing import Any

import numpy as np
from std_msgs.msg import String

from reprise_bringup.client import Client, speaker
from reprise_bringup.evaluation import judge
from reprise_bringup.evaluation.photos import end_photo, goal_photo, start_photo
from reprise_bringup.evaluation.suites import Task
from reprise_bringup.network import private_network
from reprise_bringup.nodes import Sections, merged, read_arm, read_nodes
from reprise_bringup.stack import STARTUP, Stack
from reprise_io import ros, topics
from reprise_io.images import Rgb
from reprise_io.status import Status
from reprise_io.trajectory import PERIOD
from torobo_bridge.arm import Arm, ArmSettings
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.protocol import Reply, Request, Setup

LEAD_IN_TICKS = 15


@dataclass(frozen=True)
class Trial:
    task: Task
    goal: Rgb
    verdict: Status
    """The planner's last word."""
    end: Reply

    @property
    def moves(self) -> int:
        return int(self.verdict.details.get("moves", 0))

    @property
    def misplaced(self) -> list[str]:
        return judge.faults(self.task.scene, self.end.truth, self.end.supports)

    @property
    def faults(self) -> list[str]:
        scene, reached = self.task.scene, self.verdict.state == "reached"
        if not self.task.feasible:
            return [] if self.verdict.state == "failed" and self.verdict.reason else ["the planner did not refuse"]
        found = [] if reached else [f"the planner said {self.verdict.state}: {self.verdict.reason}"]
        allowed = judge.allowed_moves(scene.blocks, self.end.disturbed or scene.start, scene.goal)
        if self.end.disturbed and self.task.disturbance:
            allowed += self.task.disturbance.after_moves
        if self.moves > allowed:
            found.append(f"it took {self.moves} moves, and {allowed} are allowed")
        if self.end.seconds - judge.SETTLE_SECONDS > judge.SECONDS_A_MOVE * max(1, self.moves):
            found.append(f"it took {self.end.seconds:.0f} s")
        return found + self.misplaced

    def strip(self, view: View, arm: ArmSettings) -> Rgb:
        """The start, the goal and the end, side by side."""
        return np.hstack(
            [start_photo(self.task, view, arm), self.goal, end_photo(self.task, self.end.truth, view, arm)]
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.task.scene.name,
            "success": not self.faults,
            "status": self.verdict.state,
            "reason": self.verdict.reason,
            "faults": self.faults,
            "moves": self.moves,
            "blocks": {name: list(state.centre) for name, state in self.end.truth.blocks.items()},
        }


def summary(trials: list[Trial]) -> dict[str, Any]:
    return {
        "trials": len(trials),
        "successes": sum(not trial.faults for trial in trials),
        "false_reached": sum(t.verdict.state == "reached" and bool(t.misplaced or not t.task.feasible) for t in trials),
        "stops": sum(int(trial.verdict.details["stops"]) for trial in trials),
        "plan_ms_median": median(float(trial.verdict.details["plan_ms"]) for trial in trials),
        "runs": [trial.as_json() for trial in trials],
    }


class Rig:
    """The evaluator's hands on a running stack and its simulated cell."""

    def __init__(self, client: Client, stack: Stack, arm: Arm, view: View) -> None:
        self.client, self.stack, self.arm, self.view = client, stack, arm, view
        self._asked = 0
        self._replies: dict[int, Reply] = {}
        self._requests = client.node.create_publisher(String, topics.SIM_REQUEST, ros.COMMANDS)
        client.node.create_subscription(String, topics.SIM_REPLY, self._on_reply, ros.LATCHED)
        client.connect(STARTUP, map(speaker, stack.nodes))
        if "recorder" in stack.nodes:
            client.wait(lambda: client.statuses["recorder"].state == "recording", "the recorder to listen", STARTUP)
        client.wait(self._requests.get_subscription_count, "the sim node to listen", STARTUP)

    def run(self, task: Task, film: bool = False, on_change: Callable[[Status], None] = lambda _: None) -> Trial:
        goal = goal_photo(task, self.view, self.arm.settings)
        self.lay(task, film)
        verdict = self.client.pursue(goal, on_change)
        return Trial(task, goal, verdict, self.ask(None, round(judge.SETTLE_SECONDS / PERIOD)))

    def lay(self, task: Task, film: bool = False) -> None:
        """Put the arm at rest and the blocks at their start. As on hardware, a stand-in is stopped for that."""
        real = "bridge" in self.stack.nodes
        setup = Setup.of(task.scene, view=self.view, seed=task.seed, disturbance=task.disturbance, film=film)
        if real:
            self.client.stop()
        self.ask(setup, LEAD_IN_TICKS)
        if real:
            self.client.enable()

    def ask(self, setup: Setup | None, ticks: int) -> Reply:
        self._asked += 1
        request = String(data=Request(id=self._asked, setup=setup, ticks=ticks).model_dump_json())
        return self.client.wait(
            lambda: self._replies.get(self._asked),
            "the sim node to reply",
            60,
            lambda: self._requests.publish(request),
        )

    def _on_reply(self, message: String) -> None:
        reply = Reply.model_validate_json(message.data)
        self._replies = {reply.id: reply}


@contextmanager
def private_stack(view: View, *layers: Sections, only: Sequence[str] = ()) -> Iterator[Rig]:
    """A simulated stack of its own, on a domain of its own."""
    nodes, arm = read_nodes("sim", *layers, only=only), read_arm(merged(*layers))
    with private_network() as network, Stack(nodes, network) as stack, Client(network, stack.check) as client:
        yield Rig(client, stack, arm, view)


def lockstep_stack(settings: Sections, view: View, only: Sequence[str] = ()) -> AbstractContextManager[Rig]:
    # Time stands still while the planner looks, so it must not wait out a delay that these frames do not have.
    return private_stack(view, settings, {"sim": {"lockstep": True}, "planner": {"camera_delay": 0}}, only=only)


@contextmanager
def stand_in_stack(settings: Sections, view: View, only: Sequence[str] = ()) -> Iterator[Rig]:
    """The real stack at full speed, and apart from it the stand-in. Whatever the settings, no real camera is opened."""
    ours: Sections = {"bridge": {"speed": 1}, "planner": {"accept_unfit": True}}
    layers = ours, settings, {"camera": {"source": "image_raw", "crop": None}}
    with (
        private_network() as network,
        Stack(read_nodes("stand_in", *layers), network) as stand_in,
        Stack(read_nodes("real", *layers, only=only), network) as stack,
        Client(network, stand_in.check, stack.check) as client,
    ):
        yield Rig(client, stack, read_arm(settings), view)
