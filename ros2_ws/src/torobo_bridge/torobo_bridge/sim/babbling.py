"""Motion with dithered targets, under changing conditions: it shows the controller how the arm answers."""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from reprise_io import topics
from reprise_io.bag_writer import BagWriter
from torobo_bridge.sim import script
from torobo_bridge.sim.imperfect import Condition, ImperfectArm
from torobo_bridge.sim.world import World

SPELL = 250
"""Ticks under one condition."""


def record_babbling(path: Path, world: World, seconds: float, rng: Generator) -> None:
    world.reset({}, [])
    arm, reference = ImperfectArm(world, rng), script.workout(world.arm, rng, seconds)
    white, slow = rng.standard_normal((2, *reference.shape))
    dither = 0.003 * white + 0.03 * gaussian_filter1d(slow, 4, axis=0)
    dither *= rng.random(len(dither))[np.arange(len(dither)) // SPELL, None]
    dither[:, -1] = 0
    with BagWriter(path) as bag:
        for tick, target in enumerate(script.feedforward(world, reference)):
            if tick % SPELL == 0:
                arm.change(_any_condition(rng))
            stamp, (position, _) = arm.stamp, arm.sense()
            arm.act(target + dither[tick])
            _, applied = arm.sense()
            assert position is not None and applied
            bag.joints(topics.JOINT_STATES, stamp, world.arm.joints, position)
            bag.joints(topics.TARGETS, stamp, world.arm.joints, applied.target)


def _any_condition(rng: Generator) -> Condition:
    """Each trouble comes by chance, and in three spells of ten none does."""
    loaded, detuned, worn, noisy = (rng.random(4) < [0.4, 0.6, 0.4, 0.3]) * (rng.random() < 0.7)
    stiffness = 1 + detuned * rng.uniform(-0.35, 0.35)
    return Condition(
        payload=loaded * rng.uniform(0, 1.7),
        stiffness=stiffness,
        damping=stiffness * (1 + detuned * rng.uniform(-0.3, 0.3)),
        friction=worn * rng.uniform(0, 0.03),
        noise=noisy * rng.uniform(0, 2e-4),
    )
