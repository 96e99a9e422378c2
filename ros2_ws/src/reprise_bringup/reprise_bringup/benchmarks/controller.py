"""One tick of the arm's controller, through its public call, beside the same step in torch."""

from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

from reprise_bringup.benchmarks.rehearsal import rehearse
from reprise_bringup.benchmarks.torch_controller import TorchModel, torch_step
from reprise_controller.controller import Controller
from reprise_controller.model_file import SHIPPED, ControllerModel
from reprise_io.trajectory import Trajectory
from torobo_bridge.arm import Arm
from torobo_bridge.sim.script import wander
from torobo_bridge.sim.world import World

SECONDS = 20
TORCH_EVERY = 10


def bench_controller(path: Path | None, seed: int) -> dict[str, Any]:
    world, controller = World(Arm()), Controller(ControllerModel.load(path or SHIPPED))
    motion = wander(world.arm, np.random.default_rng(seed), SECONDS)
    ticks = list(rehearse(world, controller, Trajectory.from_ticks(world.arm.joints, motion)))

    twin, ours, theirs, gaps = TorchModel(controller.model.dynamics), [], [], []
    controller.reset()
    for tick, (position, reference) in enumerate(ticks):
        expected = None
        if controller.mind and tick % TORCH_EVERY == 0:
            started = perf_counter()
            expected = torch_step(twin, controller.tuning, controller.mind, position, reference)
            theirs.append(perf_counter() - started)
        started = perf_counter()
        targets = controller.step(position, reference)
        ours.append(perf_counter() - started)
        if expected is not None:
            gaps.append(np.abs(targets - expected).max())

    measured = np.array([position for position, _ in ticks[1:]])
    wanted = np.array([reference[0] for _, reference in ticks[:-1]])
    return {
        "ours_ms": 1000 * median(ours),
        "baselines_ms": {"torch": 1000 * median(theirs)},
        "largest_difference_rad": float(max(gaps)),
        "tracking_rms_mm": float(1000 * np.sqrt(np.mean(world.arm.tool_distance(measured, wanted) ** 2))),
    }
