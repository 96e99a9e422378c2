"""How soon the controller brakes when the arm runs into something."""

from pathlib import Path
from typing import Any

import numpy as np

from reprise_bringup.evaluation.rehearsal import rehearse
from reprise_controller import ControllerModel
from reprise_controller.pilot import Pilot
from reprise_io.progress import progress_bars
from torobo_bridge.arm import Arm
from torobo_bridge.sim import script
from torobo_bridge.sim.imperfect import ImperfectArm
from torobo_bridge.sim.world import World

IN_TIME = 0.06
CLEARANCE = 0.17
"""How far from the resting tool an obstacle must be, in m, not to touch the arm from the start."""


def evaluate_collisions(model: Path, trials: int, seed: int) -> dict[str, Any]:
    world, loaded, delays = World(Arm()), ControllerModel.load(model), []
    with progress_bars() as bars:
        for trial in bars.track(range(trials), description="Collisions"):
            rng = np.random.default_rng([seed, trial])
            while (delay := collide(world, Pilot(loaded, world.arm.joints, world.arm.rest), rng)) is None:
                pass
            delays.append(delay)
    stopped = [delay for delay in delays if delay < np.inf]
    return {
        "trials": trials,
        "in_time": sum(0 < delay <= IN_TIME + 1e-6 for delay in delays),
        "stopped": len(stopped),
        "ms_median": 1000 * float(np.median(stopped or [0])),
    }


def collide(world: World, pilot: Pilot, rng: np.random.Generator) -> float | None:
    """Fix a 6 cm cube anywhere along a move. The seconds from impact to braking, or None if there was neither."""
    motion = script.move(world.arm, script.any_hand(rng), script.any_hand(rng))
    path = world.arm.tool_poses(motion)[:, :3, 3]
    lengths = np.linalg.norm(np.diff(path, axis=0), axis=1) * (np.linalg.norm(path[1:] - path[0], axis=1) > CLEARANCE)
    if not lengths.any():
        return None
    world.reset({}, [])
    spot = rng.choice(path[1:], p=lengths / lengths.sum())
    world.obstruct(tuple(spot + rng.uniform(-0.02, 0.02, 3) - [0, 0, 0.03]))
    since_impact = 0.0
    for _ in rehearse(ImperfectArm(world, rng), pilot, motion):
        if pilot.collided:
            return since_impact  # As of the joint state that the braking target answered.
        since_impact = world.since_impact
    return np.inf if since_impact else None
