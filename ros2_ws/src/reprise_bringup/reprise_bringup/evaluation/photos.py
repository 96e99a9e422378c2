"""Photos of scenes that are posed, not simulated: a task's goal, above all."""

from functools import cache
from io import BytesIO

import numpy as np
from PIL import Image

from reprise_bringup.evaluation.suites import Task
from reprise_io.images import Rgb
from torobo_bridge.arm import Arm, ArmSettings, torobo
from torobo_bridge.sim.camera import Camera, View
from torobo_bridge.sim.scene import Scene, Snapshot
from torobo_bridge.sim.world import World


def studio(arm: ArmSettings | None = None) -> World:
    """A world to pose scenes in, apart from the one that is under test. There is one for each arm."""
    return _studio(arm or torobo())


@cache
def _studio(arm: ArmSettings) -> World:
    return World(Arm(arm))


def posed(scene: Scene, arm: ArmSettings | None = None) -> World:
    """The studio, as a scene starts."""
    studio(arm).reset(scene.blocks, scene.start, scene.start_clutter)
    return studio(arm)


def start_photo(task: Task, view: View, arm: ArmSettings | None = None) -> Rgb:
    return Camera(view).photo(posed(task.scene, arm).solids(), np.random.default_rng([task.seed, 1]))


def goal_photo(task: Task, view: View, arm: ArmSettings | None = None) -> Rgb:
    rng = np.random.default_rng(task.seed)
    solids = posed(task.scene.backwards(), arm).solids()
    if task.photo == "elsewhere":
        turn = {"azimuth": view.azimuth + rng.choice([-1, 1]) * rng.uniform(10, 30), "elevation": rng.uniform(25, 65)}
        return Camera(view.model_copy(update=turn | {"table": tuple(rng.uniform(0.3, 0.8, 3))})).photo(solids, rng)
    if task.photo == "true":
        return Camera(view).photo(solids, rng)
    photo = Camera(view, nudge=tuple(rng.uniform(-0.01, 0.01, 3))).photo(solids, rng)
    jpeg = BytesIO()
    Image.fromarray((photo * rng.uniform(0.8, 1.2)).clip(0, 255).round().astype(np.uint8)).save(
        jpeg, "JPEG", quality=75
    )
    return np.array(Image.open(jpeg))


def end_photo(task: Task, truth: Snapshot, view: View, arm: ArmSettings | None = None) -> Rgb:
    posed(task.scene, arm).restore(truth)
    return Camera(view).photo(studio(arm).solids())
