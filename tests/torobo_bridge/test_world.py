import numpy as np
import pytest

from torobo_bridge.arm import Arm
from torobo_bridge.sim import script
from torobo_bridge.sim.camera import Camera, View
from torobo_bridge.sim.disturbances import standing
from torobo_bridge.sim.scene import THREE_HIGH, Stack, places, rgb
from torobo_bridge.sim.script import Hand
from torobo_bridge.sim.world import World


def put_c_on_a(jammed=False):
    world, scene = World(Arm()), THREE_HIGH
    world.reset(scene.blocks, scene.start)
    world.jammed = jammed
    hands = (
        Hand.holding(p.centre, p.yaw, np.pi / 2)
        for p in (places(scene.blocks, side)["c"] for side in (scene.start, scene.goal))
    )
    for target in script.feedforward(world, script.move(world.arm, *hands)):
        world.tick(target)
    return world


def test_friction_carries_a_block_and_the_run_repeats_exactly():
    world = put_c_on_a()
    assert world.supports() == {"a": [None], "b": [None], "c": ["a"]}
    assert world.snapshot().blocks["c"].centre == pytest.approx((0.45, 0.12, 0.0675), abs=0.001)
    assert sorted(stack.stack for stack in standing(world)) == [["a", "c"], ["b"]]
    assert world.snapshot() == put_c_on_a().snapshot()


def test_open_fingers_carry_nothing():
    assert put_c_on_a(jammed=True).supports()["c"] == [None]


def test_the_camera_sees_each_block_in_its_colour_and_on_its_side():
    world = World(Arm())
    world.reset(THREE_HIGH.blocks, THREE_HIGH.start)
    photo = Camera(View()).photo(world.solids()) / 255
    hue = photo / np.linalg.norm(photo, axis=2, keepdims=True)
    columns = [
        np.nonzero(hue @ rgb(block.colour) > 0.999 * np.linalg.norm(rgb(block.colour)))[1]
        for block in THREE_HIGH.blocks.values()
    ]
    assert all(300 < len(pixels) < 800 for pixels in columns)
    assert [pixels.mean() for pixels in columns] == pytest.approx([160 + 400 * y for y in (0.12, -0.02, -0.14)], abs=4)


def test_a_tower_hides_a_block_behind_it():
    blocks = THREE_HIGH.blocks | {"d": THREE_HIGH.blocks["a"]}
    layout = [Stack(at=(0.51, 0), stack=["a", "b", "c"]), Stack(at=(0.41, 0), stack=["d"])]
    *_, top, behind = Camera(View()).shares_seen(blocks, layout)
    assert top == 1 and behind < 0.02
