"""Classical ways to follow a reference through the servo, to set beside REPRISE."""

from collections.abc import Iterator

import numpy as np

from reprise_io.trajectory import PERIOD
from torobo_bridge.pid import Pid
from torobo_bridge.sim.imperfect import ImperfectArm

OUTER_GAINS = ((2, 10, 0.02), (2, 20, 0.03), (1, 10, 0.02), (0.6, 4, 0.02), (0.3, 2, 0.02))
"""Kp, Ki and Kd of the outer loop, from the best without delay to the best with three ticks of it."""


def plain_pid(arm: ImperfectArm, motion: np.ndarray) -> Iterator[np.ndarray]:
    for row in motion:
        arm.act(None if arm.sense()[0] is None else row)
        yield arm.world.positions()


def feedforward(arm: ImperfectArm, motion: np.ndarray, gains: tuple[float, float, float]) -> Iterator[np.ndarray]:
    """Invert the nominal servo with the simulator's own rigid-body model, and close an outer PID round it."""
    world, servo, wanted = arm.world, Pid(arm.world.arm), motion[:, :-1]
    velocity = np.gradient(wanted, PERIOD, axis=0)
    acceleration, winding = np.gradient(velocity, PERIOD, axis=0), servo.ki * PERIOD / 2
    still = integral = lead = error = summed = np.zeros_like(servo.kp)
    for tick, (row, v, a) in enumerate(zip(wanted, velocity, acceleration, strict=True)):
        inertia = world.inverse_dynamics(row, v, a) - world.inverse_dynamics(row, still, still)
        last_lead, lead = lead, (inertia + servo.kd * v - integral - winding * lead) / (servo.kp + winding)
        integral = integral + winding * (last_lead + lead)
        if (position := arm.sense()[0]) is None:
            arm.act(None)
        else:
            last_error, error = error, wanted[max(tick - 1, 0)] - position[:-1]
            summed = summed + PERIOD * error
            outer = np.array(gains) @ [error, summed, (error - last_error) / PERIOD]
            arm.act(np.append(row + lead + outer, motion[tick, -1]))
        yield world.positions()
