"""Raise Gymnasium's pendulum and hold it at a tilt, while its mass changes without warning.

Run it with `pip install gymnasium` and `python examples/pendulum.py`.
"""

import gymnasium
import numpy as np

from reprise_controller import Controller, Tuning, fit

TILT = 0.12
GOAL = np.cos(TILT), np.sin(TILT)

world = gymnasium.make("Pendulum-v1").unwrapped
rng = np.random.default_rng(0)


def babble(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Random torques, on a pendulum whose mass the model is not told. It sees where the tip is."""
    world.m = rng.uniform(0.4, 1.6)
    torques = rng.uniform(-2, 2, (40, 1))
    tips = [world.reset(seed=seed)[0][:2]] + [world.step(torque)[0][:2] for torque in torques]
    return np.array(tips), torques


states, commands = zip(*map(babble, range(1000)), strict=True)
controller = Controller(fit(states, commands), Tuning(future=20))

tip = world.reset(seed=0)[0][:2]
for world.m in (0.6, 1.4, 0.5, 1.0):
    for _ in range(200):
        tip = world.step(controller.step(tip, GOAL))[0][:2]
    error = np.degrees(np.arctan2(tip[1], tip[0]) - TILT)
    print(f"mass {world.m} kg: {error:+.2f} degrees from the goal, context {controller.context.round(2)}")
