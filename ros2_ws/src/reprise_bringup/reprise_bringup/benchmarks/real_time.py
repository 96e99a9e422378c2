"""How the stack keeps time: how soon each joint state is answered, and whether that and its memory last."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from typing import Any

import numpy as np
import psutil
from sensor_msgs.msg import JointState

from reprise_bringup.client import Client
from reprise_bringup.evaluation import judge
from reprise_bringup.evaluation.photos import goal_photo
from reprise_bringup.evaluation.suites import Task, draw_tasks
from reprise_bringup.evaluation.trials import Rig, private_stack
from reprise_bringup.nodes import Sections
from reprise_io import ros, topics
from reprise_io.progress import progress_bars
from reprise_io.stamps import TICK, nanoseconds
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.scene import CUBE, THREE_HIGH

GOALS_A_SCENE, SCENES = 10, 100
MEMORY_SAMPLES = 7


class Ticks:
    """When each joint state and its answer were published, by DDS's own stamps."""

    def __init__(self, client: Client) -> None:
        self.states: dict[int, int] = {}
        self.targets: dict[int, int] = {}
        client.node.create_subscription(JointState, topics.JOINT_STATES, _noting(self.states), ros.STREAM)
        client.node.create_subscription(JointState, topics.TARGETS, _noting(self.targets), ros.STREAM)

    def answer_ms(self) -> dict[str, float]:
        ms = [(self.targets[stamp] - sent) / 1e6 for stamp, sent in self.states.items() if stamp in self.targets]
        return {"median": float(np.median(ms)), "p99": float(np.percentile(ms, 99))}

    def lateness(self) -> dict[str, int]:
        """A tick is late if it comes half a period after it was due, or before the last one has been answered."""
        first = min(self.targets)
        late = [
            self.states[stamp + TICK] > sent + 3 * TICK // 2
            or self.states[stamp + TICK] < self.targets.get(stamp, np.inf)
            for stamp, sent in self.states.items()
            if stamp >= first and stamp + TICK in self.states  # Laying a new scene makes the stamps jump.
        ]
        return {"ticks": len(late), "late_ticks": sum(late)}


def _noting(times: dict[int, int]) -> Callable[[JointState, dict], None]:
    return lambda message, info: times.__setitem__(nanoseconds(message.header.stamp), info["source_timestamp"])


def bench_latency(overrides: Sections, thinking_ticks: int) -> dict[str, Any]:
    """While a tower is built, and then while the planner is given goal after goal that already holds."""
    with private_stack(View(), overrides) as rig:
        ticks = Ticks(rig.client)
        goal, moving = rig.run(Task(THREE_HIGH)).goal, ticks.answer_ms()
        ticks.states.clear()
        while len(ticks.states) < thinking_ticks:
            rig.client.pursue(goal)
        return {"stack_ms": {"moving": moving, "thinking": ticks.answer_ms()}}


def bench_endurance(overrides: Sections, seconds: float, seed: int) -> dict[str, Any]:
    """Towers are built and taken apart for so long. `memory_mb` is each node's, at even times from the first goal."""
    tasks, outcomes, memory = draw_tasks("tower3", SCENES, seed, View(), CUBE), Counter[bool](), []
    with private_stack(View(), overrides) as rig, progress_bars() as bars:
        ticks, started, bar = Ticks(rig.client), time.monotonic(), bars.add_task("Seconds", total=round(seconds))
        nodes = {name: psutil.Process(process.pid) for name, process in rig.stack.processes.items()}
        for stands in _goal_after_goal(rig, tasks):
            outcomes[stands] += 1
            memory.append([round(node.memory_info().rss / 1e6, 1) for node in nodes.values()])
            bars.update(bar, completed=min(seconds, elapsed := time.monotonic() - started))
            if elapsed >= seconds:
                break
    samples, answers = np.array(memory)[np.linspace(0, len(memory) - 1, MEMORY_SAMPLES, dtype=int)], ticks.answer_ms()
    return {
        "ours_ms": answers["median"],
        "baselines_ms": {},
        "p99_ms": answers["p99"],
        **ticks.lateness(),
        "goals": outcomes.total(),
        "successes": outcomes[True],
        "memory_mb": dict(zip(nodes, samples.T.tolist(), strict=True)),
    }


def _goal_after_goal(rig: Rig, tasks: list[Task]) -> Iterator[bool]:
    """Yields whether each stands. The table is laid afresh after a failure, and now and then for other blocks."""
    for task in cycle(tasks):
        rig.lay(task)
        for scene in islice(cycle([task.scene, task.scene.backwards()]), GOALS_A_SCENE):
            verdict, end = rig.client.pursue(goal_photo(Task(scene, task.seed), rig.view)), rig.ask(None, 1)
            yield (stands := verdict.state == "reached" and not judge.faults(scene, end.truth, end.supports))
            if not stands:
                break
