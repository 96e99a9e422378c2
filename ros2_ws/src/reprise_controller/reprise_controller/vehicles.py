"""The paper's world: a rocket, a stepper and a glider in a walled room, each with four thrusters."""

from typing import NamedTuple

import numpy as np

from reprise_controller.compiling import compiled
from reprise_controller.controller import Controller

VEHICLES = ("rocket", "stepper", "glider")
ROCKET, STEPPER, GLIDER = range(3)
PERIOD, MASS, RADIUS, GRAVITY = 1 / 30, 0.1, 0.06, 9.81
THRUSTS = 1.2 / np.sqrt(2) * np.array([[1.0, 1], [-1, 1], [1, -1], [-1, -1]])
"""The rocket has only the first two."""
ROOM = np.array([[-1.5 + RADIUS, RADIUS], [1.5 - RADIUS, 2 - RADIUS]])
START = (0, 0.26)
TICKS = 150
"""For each target. The vehicles take turns, and change with it."""


class Flight(NamedTuple):
    vehicles: np.ndarray
    """(targets,). The others are (targets, TICKS, …)."""
    distances: np.ndarray
    """In the paper's unit, which is the RMS over both axes."""
    contexts: np.ndarray
    boundaries: np.ndarray


def new_body() -> np.ndarray:
    """Its position, and its velocity."""
    return np.array([START, (0, 0)], float)


@compiled
def fly(body: np.ndarray, vehicle: int, command: np.ndarray) -> None:
    """One tick of semi-implicit Euler."""
    position, velocity = body[0], body[1]
    if vehicle == STEPPER:
        velocity[:] = 0
    if vehicle == ROCKET:
        velocity[1] -= PERIOD * GRAVITY
    for thruster in range(2 if vehicle == ROCKET else 4):
        velocity += PERIOD / MASS * min(max(command[thruster], 0), 1) * THRUSTS[thruster]
    position += PERIOD * velocity
    for axis in range(2):
        if not ROOM[0, axis] <= position[axis] <= ROOM[1, axis]:
            on_floor = axis == 1 and position[1] < ROOM[0, 1]
            position[axis], velocity[axis] = min(max(position[axis], ROOM[0, axis]), ROOM[1, axis]), 0
            velocity[1 - axis] *= 0.95 if vehicle == ROCKET and not on_floor else 0.9


def babble(rng: np.random.Generator, vehicles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions and commands of a random flight, with one of `vehicles` in each tick."""
    chance, commands = rng.random(len(vehicles)), rng.random((len(vehicles), 4))
    commands[chance > 0.95] = 0
    upward = (chance > 0.3) & (chance < 0.5)
    commands[upward, :2] = 1 - rng.random((2, upward.sum(), 2)).prod(0)
    commands = commands[np.maximum.accumulate(np.arange(len(vehicles)) * (chance > 0.3))]  # The rest repeat.
    body, positions = new_body(), np.empty((len(vehicles), 2))
    for tick, vehicle in enumerate(vehicles):
        positions[tick] = body[0]
        fly(body, vehicle, commands[tick])
    return positions, commands


def fly_to(controller: Controller, targets: np.ndarray, told: bool = False) -> Flight:
    """Visit each of (targets, 2). Only if the controller is `told` does it know its vehicle."""
    body, vehicles, log = new_body(), np.arange(len(targets)) % len(VEHICLES), []
    for vehicle, target in zip(vehicles, targets, strict=True):
        controller.assume(vehicle if told else None)
        for _ in range(TICKS):
            fly(body, vehicle, controller.step(body[0], target))
            log.append((np.linalg.norm(body[0] - target) / np.sqrt(2), controller.context, controller.boundary))
    columns = map(np.array, zip(*log, strict=True))
    return Flight(vehicles, *(column.reshape(len(targets), TICKS, *column.shape[1:]) for column in columns))
