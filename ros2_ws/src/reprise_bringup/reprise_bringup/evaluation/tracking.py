"""How closely the tool follows unseen trajectories, under conditions that change without warning."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from reprise_bringup.evaluation import baselines
from reprise_bringup.evaluation.rehearsal import rehearse
from reprise_controller import SERVO, ControllerModel
from reprise_controller.pilot import Pilot
from reprise_io.progress import progress_bars
from reprise_io.workers import in_parallel
from torobo_bridge.arm import Arm
from torobo_bridge.sim.imperfect import Condition, ImperfectArm
from torobo_bridge.sim.script import workout
from torobo_bridge.sim.world import World

TICKS, GRACE = 600, 50
"""The length of a trial, and how long after the change its error begins to count."""

CONDITIONS = {
    "nominal": Condition(),
    "payload_0.5": Condition(payload=0.5),
    "payload_1.5": Condition(payload=1.5),
    "gains_low": Condition(stiffness=0.7, damping=0.7),
    "gains_high": Condition(stiffness=1.3, damping=1.3),
    "stiffness_low": Condition(stiffness=0.7),
    "stiffness_high": Condition(stiffness=1.3),
    "friction": Condition(friction=0.02),
    "noise": Condition(noise=2e-4),
    "delay_1": Condition(delays=(1,)),
    "delay_3": Condition(delays=(3,)),
    "jitter": Condition(delays=(0, 1, 2, 3)),
    "loss": Condition(loss=0.05),
    "hidden_delay_2": Condition(lag=2),
}
TUNINGS = {
    "reprise": SERVO,
    "no_context": SERVO._replace(context_rate=0),
    "no_state": SERVO._replace(state_rate=0),
}


def evaluate_tracking(model: Path, trials: int, seed: int) -> dict[str, Any]:
    """Feed-forward is given the best of its outer gains for each condition, after the fact."""
    runs = defaultdict(list)
    jobs = [(model, name, [seed, trial]) for name in CONDITIONS for trial in range(trials)]
    with progress_bars() as bars:
        for name, *result in bars.track(in_parallel(run_trial, jobs), len(jobs), description="Tracking"):
            runs[name].append(result)

    result_of: dict[str, Any] = {"trials": trials, "rms_mm": {}, "peak_mm": {}, "stops": {}}
    for name in CONDITIONS:
        errors, peaks, stops = zip(*runs[name], strict=True)
        rms = {way: float(np.sqrt(np.mean([error[way] ** 2 for error in errors]))) for way in errors[0]}
        best = min(rms.pop(str(gains)) for gains in baselines.OUTER_GAINS)
        result_of["rms_mm"][name] = rms | {"feedforward": best}
        result_of["peak_mm"][name], result_of["stops"][name] = max(peaks), sum(stops)
    return result_of


def run_trial(model: Path, name: str, seed: list[int]) -> tuple[str, dict[str, float], float, bool]:
    """The RMS error in mm of each way to follow one trajectory; REPRISE's largest, and whether it stopped."""
    world, rng, condition = World(Arm()), np.random.default_rng(seed), CONDITIONS[name]
    motion = workout(world.arm, rng, 12)[:TICKS]
    # A drive's own delay is there from the start.
    change = 0 if condition.lag else int(rng.integers(20, 150))

    def errors(follow: Any, *arguments: Any) -> np.ndarray:
        world.reset({}, [])
        arm, positions = ImperfectArm(world, np.random.default_rng(seed)), []
        for tick, position in enumerate(follow(arm, *arguments)):
            positions.append(position)
            if tick == change:
                arm.change(condition)
        return 1000 * world.arm.tool_distance(np.array(positions), motion)

    pilots = {
        way: Pilot(ControllerModel.load(model), world.arm.joints, world.arm.rest, TUNINGS[way]) for way in TUNINGS
    }
    found = {way: errors(rehearse, pilot, motion) for way, pilot in pilots.items()}
    found["pid"] = errors(baselines.plain_pid, motion)
    found |= {str(gains): errors(baselines.feedforward, motion, gains) for gains in baselines.OUTER_GAINS}
    rms = {way: float(np.sqrt(np.mean(mm[change + GRACE :] ** 2))) for way, mm in found.items()}
    return name, rms, float(found["reprise"].max()), pilots["reprise"].reference.yielding
