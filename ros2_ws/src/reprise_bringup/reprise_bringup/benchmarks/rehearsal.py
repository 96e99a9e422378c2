"""Controller, safety gate and physics in one loop, without ROS."""

from collections.abc import Iterator

import numpy as np

from reprise_controller.controller import Controller
from reprise_controller.reference import Reference
from reprise_io.trajectory import Trajectory
from torobo_bridge.safety import Safety
from torobo_bridge.sim.world import World


def rehearse(world: World, controller: Controller, trajectory: Trajectory) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Follow a trajectory. Yield the position and the reference of each step, before it is taken."""
    reference, safety = Reference(world.arm.joints, world.positions()), Safety(world.arm, world.positions())
    reference.follow(trajectory)
    controller.reset()
    while reference.ticks_left:
        position, ahead = world.positions()[:-1], reference.ahead(controller.tuning.future)
        yield position, ahead[:, :-1]
        world.tick(safety.admit(np.append(controller.step(position, ahead[:, :-1]), ahead[0, -1])))
        reference.advance(1)
