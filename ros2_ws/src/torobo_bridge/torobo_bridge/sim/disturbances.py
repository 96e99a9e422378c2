"""What a bystander does to the table in the middle of a task."""

from math import degrees

from numpy.random import Generator

from torobo_bridge.sim import layouts
from torobo_bridge.sim.protocol import Disturbance
from torobo_bridge.sim.scene import Layout, Stack
from torobo_bridge.sim.world import World


def disturb(world: World, disturbance: Disturbance, rng: Generator) -> Layout:
    """Act, with the arm at rest, and return the new layout.

    Displaced blocks are set down on free spots of the workspace, not thrown: where a real fall leaves
    them touching or out of reach, the task cannot be finished with this gripper.
    """
    layout = standing(world)
    if disturbance.kind == "missed":
        world.jammed = True
        return layout
    if disturbance.kind == "toppled":
        stack = max(layout, key=lambda stack: len(stack.stack))
        displaced = stack.stack[1:]
    else:
        stack = layout[rng.integers(len(layout))]
        displaced = stack.stack[-1:]
    for name in displaced:
        layout.append(layouts.free_stack(rng, [name], layout, layouts.spacing(world.blocks)))
        stack.stack.remove(name)
        world.set_down(layout[-1])
    return [stack for stack in layout if stack.stack]


def standing(world: World) -> Layout:
    """The stacks as they are now."""
    truth, supports = world.snapshot().blocks, world.supports()
    stacks: dict[str, Stack] = {}
    for name in sorted(truth, key=lambda name: truth[name].centre[2]):
        if below := next((stacks[other] for other in supports[name] if other in stacks), None):
            below.stack.append(name)
        stacks[name] = below or Stack(at=truth[name].centre[:2], yaw=degrees(truth[name].yaw), stack=[name])
    return [stack for name, stack in stacks.items() if stack.stack[0] == name]
