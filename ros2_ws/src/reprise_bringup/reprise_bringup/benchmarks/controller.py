"""One control step through the public call: at the paper's size beside torch and MPPI, and on the arm."""

from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np
import torch
from pytorch_mppi import MPPI
from torch import Tensor

from reprise_bringup.benchmarks.torch_controller import TorchModel, torch_step
from reprise_bringup.evaluation.rehearsal import rehearse
from reprise_bringup.papers.reprise import any_targets, train
from reprise_controller import Controller, ControllerModel, TrainingSettings, Tuning
from reprise_controller.model_file import SHIPPED
from reprise_controller.pilot import Pilot
from reprise_controller.vehicles import TICKS, VEHICLES, fly, new_body
from torobo_bridge.arm import Arm
from torobo_bridge.sim.imperfect import ImperfectArm
from torobo_bridge.sim.script import workout
from torobo_bridge.sim.world import World

TARGETS, TORCH_EVERY = 12, 25
MPPI_SAMPLES, MPPI_SPREAD, MPPI_TEMPERATURE = 100, 0.3, 1e-4
"""The best of a small grid, at this number of samples."""

Step = Callable[[np.ndarray, np.ndarray, int], np.ndarray]
"""A position, a target and the vehicle, to a command."""


def bench_controller(arm_model: Path | None, seed: int, compiled: bool) -> dict[str, Any]:
    model, targets = train(TrainingSettings(), seed, labelled=True), any_targets(seed, TARGETS)
    controller, twins = Controller(model), {"torch": TorchModel(model.dynamics, model.card.context)}
    if compiled:
        twins["torch_compiled"] = TorchModel(model.dynamics, model.card.context, compiled=True)
    ours = _fly(lambda position, target, _: controller.step(position, target), targets)
    mppi = _fly(_mppi(twins["torch"], seed), targets)

    times, gaps, ticks = {name: list[float]() for name in twins}, list[float](), iter(range(1, 1 + TARGETS * TICKS))

    def beside_torch(position: np.ndarray, target: np.ndarray, _: int) -> np.ndarray:
        expected = []
        for name, twin in twins.items() if next(ticks) % TORCH_EVERY == 0 else ():
            started = perf_counter()
            expected.append(torch_step(twin, controller, position, target))
            times[name].append(perf_counter() - started)
        command = controller.step(position, target)
        gaps.extend(np.abs(command - theirs).max() for theirs in expected)
        return command

    controller.reset()
    _fly(beside_torch, targets)
    return {
        "ours_ms": ours.pop("ms"),
        "baselines_ms": {name: 1000 * median(spent) for name, spent in times.items()} | {"mppi": mppi.pop("ms")},
        "distances": {"ours": ours, "mppi": mppi},
        "median_difference_from_torch": float(median(gaps)),
        "arm_tick_ms": _time_arm(ControllerModel.load(arm_model or SHIPPED), seed),
    }


def _fly(step: Step, targets: np.ndarray) -> dict[str, float]:
    body, times, distances = new_body(), [], np.empty((len(targets), TICKS))
    for index, tick in np.ndindex(distances.shape):
        started, command = perf_counter(), step(body[0], targets[index], index % len(VEHICLES))
        times.append(perf_counter() - started)
        fly(body, index % len(VEHICLES), command)
        distances[index, tick] = np.linalg.norm(body[0] - targets[index]) / np.sqrt(2)
    return {"ms": 1000 * median(times), "final": float(distances[:, -1].mean()), "mean": float(distances.mean())}


def _mppi(model: TorchModel, seed: int) -> Step:
    """It infers no context, so it is told the vehicle. Its state is the position, its displacement and the LSTM's."""
    torch.manual_seed(seed)
    cells, context, wanted = len(model.readout), torch.zeros(1, len(VEHICLES)), torch.zeros(2)
    now = torch.cat([torch.tensor(new_body()).float().flatten(), torch.zeros(2 * cells)])[None]

    def dynamics(states: Tensor, commands: Tensor) -> Tensor:
        position, displacement, hidden, cell = states.split([2, 2, cells, cells], 1)
        before = position, displacement, commands, commands
        motion, state = model.step(before, context.expand(len(states), -1), (hidden, cell), commands)
        return torch.cat([*motion[:2], *state], 1)

    planner = MPPI(
        dynamics,
        lambda states, _: (states[:, :2] - wanted).square().sum(1),
        now.shape[1],
        MPPI_SPREAD**2 * torch.eye(4),
        num_samples=MPPI_SAMPLES,
        horizon=Tuning().future,
        lambda_=MPPI_TEMPERATURE,
        u_min=torch.zeros(4),
        u_max=torch.ones(4),
    )
    last = now[0, :2].clone()

    @torch.inference_mode()
    def step(position: np.ndarray, target: np.ndarray, vehicle: int) -> np.ndarray:
        now[0, :2], wanted[:], context[:] = torch.tensor(position), torch.tensor(target), torch.eye(3)[vehicle]
        now[0, 2:4], last[:] = now[0, :2] - last, now[0, :2]
        command = planner.command(now[0]).clamp(0, 1)
        now[:] = dynamics(now, command[None])
        return np.asarray(command, float)

    return step


def _time_arm(model: ControllerModel, seed: int) -> float:
    """The whole tick: the reference, REPRISE, and the watch for collisions."""
    world, rng, times = World(Arm()), np.random.default_rng(seed), []

    class TimedPilot(Pilot):
        def step(self, *arguments: Any, **options: Any) -> np.ndarray:
            started, targets = perf_counter(), super().step(*arguments, **options)
            times.append(perf_counter() - started)
            return targets

    pilot = TimedPilot(model, world.arm.joints, world.arm.rest)
    for _ in rehearse(ImperfectArm(world, rng), pilot, workout(world.arm, rng, 20)):
        pass
    return 1000 * median(times)
