"""The evaluation suites. Each draws its tasks from a seed, in colours and textures that training never shows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Literal

import numpy as np
from numpy.random import Generator

from reprise_bringup.evaluation.judge import fewest_moves
from reprise_io.errors import BadInput
from torobo_bridge.sim import layouts
from torobo_bridge.sim.camera import Camera, View
from torobo_bridge.sim.clutter import some_clutter
from torobo_bridge.sim.protocol import Disturbance
from torobo_bridge.sim.scene import Block, Scene

LEAST_SEEN = 0.02
"""A block of which less than this shows is wholly hidden."""


@dataclass(frozen=True)
class Task:
    scene: Scene
    seed: int = 0
    photo: Literal["true", "snapshot", "elsewhere"] = "true"
    """A `snapshot` is a JPEG, exposed differently, from a nudged camera. `elsewhere` is of another table."""
    disturbance: Disturbance | None = None
    feasible: bool = True


Draw = Callable[[Generator, float], Task]


def _blocks(rng: Generator, count: int, size: float) -> dict[str, Block]:
    hues = rng.permutation(layouts.UNSEEN.hues)
    return {
        name: Block(colour=layouts.colour(rng, hue, rng.uniform(0.6, 0.95), rng.uniform(0.65, 0.95)), size=size)
        for name, hue in zip("abcde"[:count], hues, strict=False)
    }


def _tower(rng: Generator, blocks: dict[str, Block]) -> Task:
    """Loose blocks, to be stacked in a random order on one of them."""
    start = layouts.scatter(rng, blocks, stacked=0)
    goal = [start[0].model_copy(update={"stack": [stack.stack[0] for stack in start]})]
    return Task(Scene(name="", blocks=blocks, start=start, goal=goal))


def tower3(rng: Generator, size: float) -> Task:
    return _tower(rng, _blocks(rng, 3, size))


def textured(rng: Generator, size: float) -> Task:
    plain = _blocks(rng, 3, size).items()
    return _tower(
        rng,
        {name: block.model_copy(update={"texture": str(rng.choice(layouts.UNSEEN.textures))}) for name, block in plain},
    )


def lighting(rng: Generator, size: float) -> Task:
    return replace(tower3(rng, size), photo="snapshot")


def tall(rng: Generator, size: float) -> Task:
    return _tower(rng, _blocks(rng, int(rng.integers(4, 6)), size))


def two_towers(rng: Generator, size: float) -> Task:
    scene = tall(rng, size).scene
    loose = [stack.stack[0] for stack in scene.start]
    goal = [
        scene.start[0].model_copy(update={"stack": loose[:2]}),
        scene.start[2].model_copy(update={"stack": loose[2:]}),
    ]
    return Task(scene.model_copy(update={"goal": goal}))


def moved_base(rng: Generator, size: float) -> Task:
    scene = _tower(rng, _blocks(rng, int(rng.integers(3, 6)), size)).scene
    goal = [layouts.free_stack(rng, scene.goal[0].stack, scene.start, layouts.spacing(scene.blocks))]
    return Task(scene.model_copy(update={"goal": goal}))


def unstacking(rng: Generator, size: float) -> Task:
    """The start has stacks, and some block must be parked on the way."""
    blocks = _blocks(rng, int(rng.integers(3, 6)), size)
    while True:
        start = layouts.scatter(rng, blocks, stacked=0.7)
        base = start[0].stack[0]
        order = [base, *rng.permutation(sorted(blocks.keys() - {base})).tolist()]
        goal = [start[0].model_copy(update={"stack": order})]
        if fewest_moves(blocks, start, goal) >= len(blocks):
            return Task(Scene(name="", blocks=blocks, start=start, goal=goal))


def shapes(rng: Generator, size: float) -> Task:
    plain = _blocks(rng, int(rng.integers(3, 5)), size).items()
    return _tower(rng, {name: block.model_copy(update=layouts.any_shape(rng)) for name, block in plain})


def disturbed(kind: Literal["moved", "toppled", "missed"]) -> Draw:
    def draw(rng: Generator, size: float) -> Task:
        count = int(rng.integers(3, 5))
        disturbance = Disturbance(kind=kind, after_moves=int(rng.integers(1, count - 1)))
        return replace(_tower(rng, _blocks(rng, count, size)), disturbance=disturbance)

    return draw


def cluttered(rng: Generator, size: float) -> Task:
    """The table and the goal photo each have their own clutter."""
    scene = tower3(rng, size).scene
    start, goal = (some_clutter(rng, layouts.UNSEEN.hues, scene.start) for _ in range(2))
    return Task(scene.model_copy(update={"start_clutter": start, "goal_clutter": goal}))


def one_block_short(rng: Generator, size: float) -> Task:
    """One block of the goal is not on the table: it is absent, or one of another colour is there instead."""
    scene = _tower(rng, _blocks(rng, 4, size)).scene
    [tower], absent = scene.goal, rng.integers(4)
    start = [stack for index, stack in enumerate(scene.start) if index != absent]
    goal = [tower.model_copy(update={"stack": tower.stack[:3]})] if absent < 3 and rng.random() < 0.5 else [tower]
    return Task(scene.model_copy(update={"start": start, "goal": goal}), feasible=False)


def another_table(rng: Generator, size: float) -> Task:
    return replace(tower3(rng, size), photo="elsewhere", feasible=False)


def other_blocks(rng: Generator, size: float) -> Task:
    """The right table, with a tower of blocks that are all strangers to it."""
    blocks = _blocks(rng, 5, size)
    here, there = ({name: blocks[name] for name in names} for names in ("abc", "de"))
    scene = Scene(name="", blocks=blocks, start=_tower(rng, here).scene.start, goal=_tower(rng, there).scene.goal)
    return Task(scene, feasible=False)


SUITES: dict[str, tuple[Draw, ...]] = {
    "tower3": (tower3,),
    "textured": (textured,),
    "lighting": (lighting,),
    "tall": (tall,),
    "rearrange": (two_towers, moved_base, unstacking),
    "shapes": (shapes,),
    "disturbed": (disturbed("moved"), disturbed("toppled"), disturbed("missed")),
    "clutter": (cluttered,),
    "impossible": (one_block_short, another_table, one_block_short, other_blocks),
}
"""The kinds of task in each suite, which take turns."""


def draw_tasks(suite: str, trials: int, seed: int, view: View, size: float) -> list[Task]:
    """Trial `n` depends on the suite, the seed and `n` alone. Only scenes that hide a whole block are left out."""
    if suite not in SUITES:
        raise BadInput(f"there is no suite {suite!r}. The suites are {', '.join(SUITES)}.")
    camera, tasks = Camera(view), []
    for trial, draw in zip(range(trials), cycle(SUITES[suite])):
        rng = np.random.default_rng([seed, trial, *suite.encode()])
        while True:
            with suppress(layouts.TableFull):
                task = draw(rng, size)
                scene = task.scene.model_copy(update={"name": f"{suite}-{seed}-{trial}"})
                sides = (scene.start, scene.start_clutter), (scene.goal, scene.goal_clutter)
                if all(camera.shares_seen(scene.blocks, *side).min() > LEAST_SEEN for side in sides):
                    break
        tasks.append(replace(task, scene=scene, seed=int(rng.integers(2**31))))
    return tasks
