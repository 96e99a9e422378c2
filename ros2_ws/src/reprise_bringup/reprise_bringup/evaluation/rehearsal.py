"""A controller and the imperfect arm in one loop, without ROS."""

from collections.abc import Iterator

import numpy as np

from reprise_controller.pilot import Pilot
from reprise_io.trajectory import Trajectory
from torobo_bridge.sim.imperfect import ImperfectArm


def rehearse(arm: ImperfectArm, pilot: Pilot, motion: np.ndarray) -> Iterator[np.ndarray]:
    """Follow (ticks, joints) from its first row, as the nodes would. Yields the true position after each tick."""
    pilot.reference.follow(Trajectory.from_ticks(pilot.joints, motion))
    ticks = 0
    for _ in motion:
        position, applied = arm.sense()
        arm.act(None if position is None else pilot.step(position, ticks, applied))
        ticks = 1 + ticks * (position is None)
        yield arm.world.positions()
