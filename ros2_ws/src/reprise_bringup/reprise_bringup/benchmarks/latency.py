"""How long the controller takes to answer a joint state, in the stack that runs in real time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState

from reprise_bringup.evaluation.suites import Task
from reprise_bringup.evaluation.trials import private_stack
from reprise_bringup.nodes import Sections
from reprise_io import ros, topics
from reprise_io.stamps import nanoseconds
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.scene import THREE_HIGH

THINKING_TICKS = 750


def bench_latency(overrides: Sections) -> dict[str, Any]:
    """Between the two publications, by DDS's own stamps: while a tower is built, then under goal after goal."""
    states: dict[int, int] = {}
    targets: dict[int, int] = {}

    def noting(times: dict[int, int]) -> Callable[[JointState, dict], None]:
        return lambda message, info: times.__setitem__(nanoseconds(message.header.stamp), info["source_timestamp"])

    def figures() -> dict[str, float]:
        ms = [(targets[stamp] - sent) / 1e6 for stamp, sent in states.items() if stamp in targets]
        states.clear()
        return {"median": float(np.median(ms)), "p99": float(np.percentile(ms, 99))}

    with private_stack(View(), overrides) as rig:
        client = rig.client
        client.node.create_subscription(JointState, topics.JOINT_STATES, noting(states), ros.STREAM)
        client.node.create_subscription(JointState, topics.TARGETS, noting(targets), ros.STREAM)
        goal, moving = rig.run(Task(THREE_HIGH)).goal, figures()
        while len(states) < THINKING_TICKS:
            client.pursue(goal)
        return {"stack_ms": {"moving": moving, "thinking": figures()}}
