"""A plan from two photos, beside the paper's search and the cross-entropy method on the same model."""

import resource
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import torch

from reprise_bringup.benchmarks.searches import cross_entropy_method, paper_search
from reprise_bringup.evaluation import judge
from reprise_bringup.evaluation.photos import goal_photo, start_photo
from reprise_bringup.evaluation.rehearsal import rehearse
from reprise_bringup.evaluation.suites import Task, draw_tasks
from reprise_controller.model_file import ControllerModel
from reprise_controller.pilot import Pilot
from reprise_io.errors import BadInput
from reprise_io.images import Rgb
from reprise_io.progress import progress_bars
from reprise_io.trajectory import PERIOD, Trajectory
from torobo_bridge.arm import Arm
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.imperfect import ImperfectArm
from torobo_bridge.sim.scene import CUBE
from torobo_bridge.sim.world import World
from vwm_planner import Planner, PlannerModel, Unreachable, load_planner
from vwm_planner.networks import hand
from vwm_planner.perception import fixate, perceive

Method = Callable[[Rgb, Rgb], list[Trajectory]]
HARD_SUITES = ("tall", "rearrange", "impossible")


def bench_plan(path: Path | None, trials: int, seed: int) -> dict[str, Any]:
    """Times run from the two photos to joint trajectories. Success is for that one plan, carried out blind."""
    model, view = load_planner(path), View()
    if not isinstance(model, PlannerModel):
        raise BadInput(
            f"{path} is an episode model, and these searches are the other kind's. Time it with `reprise eval`."
        )
    ours = partial(_ours, model)
    torch.manual_seed(seed)
    towers = draw_tasks("tower3", trials, seed, view, CUBE)
    _timed(ours, towers[0], view)  # The first call of each layer is slow.

    hard = [task for suite in HARD_SUITES for task in draw_tasks(suite, 3 * trials, seed, view, CUBE)]
    methods = {
        "ours": ours,
        "paper": partial(_by_search, model, paper_search),
        "cem": partial(_by_search, model, cross_entropy_method),
    }
    world, controller = World(Arm()), ControllerModel.load()
    medians, successes = {}, {}
    with progress_bars() as bars:
        hard_ms = [_timed(ours, task, view)[0] for task in bars.track(hard, description="Harder tasks")]
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        for name, method in methods.items():
            runs = [_timed(method, task, view) for task in bars.track(towers, description=name)]
            medians[name] = float(np.median([ms for ms, _ in runs]))
            successes[name] = sum(
                _builds(world, controller, task, plan) for task, (_, plan) in zip(towers, runs, strict=True)
            )
    return {
        "ours_ms": medians.pop("ours"),
        "baselines_ms": medians,
        "trials": trials,
        "successes": successes,
        "up_to_five_blocks_p95_ms": float(np.percentile(hard_ms, 95)),
        "peak_memory_mb": memory,
    }


def _timed(method: Method, task: Task, view: View) -> tuple[float, list[Trajectory]]:
    photos, plan = (start_photo(task, view), goal_photo(task, view)), []
    started = perf_counter()
    with suppress(Unreachable):
        plan = method(*photos)
    return 1000 * (perf_counter() - started), plan


def _ours(model: PlannerModel, start: Rgb, goal: Rgb) -> list[Trajectory]:
    return [move.trajectory for move in Planner(model, goal).plan(start).moves]


def _by_search(model: PlannerModel, search: Callable, start: Rgb, goal: Rgb) -> list[Trajectory]:
    """Only the search differs: the same networks see the photos, and turn fixations into moves."""
    now, wanted = (perceive(model, model.retina.steady(photo).crop) for photo in (start, goal))
    picks, places = search(model, now, wanted, 2).unbind(1)
    grasps, releases = (
        fixate(model, seen.sharp, fixate(model, seen.sharp, at).at, hand.GRASP).poses
        for seen, at in ((now, picks), (wanted, places))
    )
    # Pixel error cannot tell in which order two blocks go on one stack, so the lower is put first for them.
    return [model.trajectory(grasps[move], releases[move]) for move in places[:, 1].argsort(descending=True)]


def _builds(world: World, controller: ControllerModel, task: Task, plan: list[Trajectory]) -> bool:
    world.reset(task.scene.blocks, task.scene.start)
    pause = np.tile(world.arm.rest, (round(judge.SETTLE_SECONDS / PERIOD), 1))
    arm, pilot = ImperfectArm(world, np.random.default_rng(0)), Pilot(controller, world.arm.joints, world.arm.rest)
    for motion in [*(move.positions for move in plan), pause]:
        deque(rehearse(arm, pilot, motion), maxlen=0)
    return not judge.faults(task.scene, world.snapshot(), world.supports())
