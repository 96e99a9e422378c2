"""Runs tasks through the whole simulated stack, in lockstep, and has them judged."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from statistics import median
from typing import Any

import numpy as np
from std_msgs.msg import String

from reprise_bringup.client import Client
from reprise_bringup.evaluation import judge
from reprise_bringup.evaluation.photos import end_photo, goal_photo, start_photo
from reprise_bringup.evaluation.suites import Task
from reprise_bringup.network import private_domain
from reprise_bringup.nodes import Overrides, read_nodes
from reprise_bringup.stack import Stack
from reprise_io import ros, topics
from reprise_io.images import Rgb
from reprise_io.status import Status
from reprise_io.trajectory import PERIOD
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.protocol import Reply, Request, Setup

STARTUP = 180
"""Seconds. The first start after an install compiles the controller and the renderer."""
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
        return int(self.verdict.details["moves"])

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

    def strip(self, view: View) -> Rgb:
        """The start, the goal and the end, side by side."""
        return np.hstack([start_photo(self.task, view), self.goal, end_photo(self.task, self.end.truth, view)])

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
    """The evaluator's hands on a running simulated stack."""

    def __init__(self, client: Client, view: View) -> None:
        self.client, self.view = client, view
        self._asked = 0
        self._replies: dict[int, Reply] = {}
        self._requests = client.node.create_publisher(String, topics.SIM_REQUEST, ros.COMMANDS)
        client.node.create_subscription(String, topics.SIM_REPLY, self._on_reply, ros.LATCHED)
        client.connect(STARTUP)
        client.wait(self._requests.get_subscription_count, "the sim node to listen", STARTUP)

    def run(self, task: Task, film: bool = False, on_change: Callable[[Status], None] = lambda _: None) -> Trial:
        scene, goal = task.scene, goal_photo(task, self.view)
        setup = Setup(
            blocks=scene.blocks,
            layout=scene.start,
            view=self.view,
            seed=task.seed,
            disturbance=task.disturbance,
            film=film,
        )
        self.ask(setup, LEAD_IN_TICKS)
        verdict = self.client.pursue(goal, on_change)
        return Trial(task, goal, verdict, self.ask(None, round(judge.SETTLE_SECONDS / PERIOD)))

    def ask(self, setup: Setup | None, ticks: int) -> Reply:
        self._asked += 1
        request = String(data=Request(id=self._asked, setup=setup, ticks=ticks).model_dump_json())
        return self.client.wait(
            lambda: self._replies.pop(self._asked, None),
            "the sim node to reply",
            60,
            lambda: self._requests.publish(request),
        )

    def _on_reply(self, message: String) -> None:
        reply = Reply.model_validate_json(message.data)
        self._replies[reply.id] = reply


@contextmanager
def private_stack(view: View, *overrides: Overrides) -> Iterator[Rig]:
    """A stack of its own, on a domain of its own."""
    nodes = read_nodes(*overrides)
    with private_domain() as domain, Stack(nodes, domain) as stack, Client(domain, stack.check) as client:
        yield Rig(client, view)


def lockstep_stack(overrides: Overrides, view: View) -> AbstractContextManager[Rig]:
    # Time stands still while the planner looks, so it must not wait out a delay that these frames do not have.
    return private_stack(view, overrides, {"sim": {"lockstep": True}, "planner": {"camera_delay": 0}})
