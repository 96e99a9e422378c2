import numpy as np
import pytest

from reprise_io.errors import BadInput
from torobo_bridge.arm import Arm, torobo
from torobo_bridge.sim import demonstrator, script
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


def test_a_link_without_an_inertial_weighs_next_to_nothing_and_nothing_is_printed(tmp_path, capfd):
    frame = '<link name="bare"/><joint name="j" type="fixed"><parent link="gripper/grasp_frame"/><child link="bare"/>'
    (tmp_path / "arm.urdf").write_text(torobo().urdf.read_text().replace("</robot>", f"{frame}</joint></robot>"))
    framed, still = Arm(torobo().model_copy(update={"urdf": tmp_path / "arm.urdf"})), np.zeros(7)
    ours, usual = (World(arm).inverse_dynamics(arm.rest[:-1], still, still) for arm in (framed, Arm()))
    assert ours == pytest.approx(usual, abs=0.01) and capfd.readouterr() == ("", "")


def test_a_demonstrator_whose_arm_cannot_grasp_gives_up_and_leaves_no_bag(tmp_path, monkeypatch):
    monkeypatch.setattr(demonstrator, "MOST_TRIES", 2)
    clumsy = demonstrator.Demonstrator(torobo(closed=0.07), View(), 0.045)
    with pytest.raises(BadInput, match="in 2 tries"):
        clumsy.record_episode(tmp_path / "bag", 1, np.random.default_rng(0))
    assert not list(tmp_path.iterdir())
