from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from reprise_bringup.nodes import read_arm, read_config
from reprise_io.errors import BadInput
from reprise_io.trajectory import PERIOD
from torobo_bridge.arm import TOROBO, Arm, torobo
from torobo_bridge.sim import script
from torobo_bridge.sim.scene import THREE_HIGH
from torobo_bridge.sim.script import Hand
from torobo_bridge.sim.transforms import transforms
from torobo_bridge.sim.world import World

ARM = Arm()


def test_the_urdf_has_the_vendors_figures():
    assert np.degrees(ARM.lower[:-1]) == pytest.approx([-160, -45, -160, -45, -160, -90, -160], abs=0.01)
    assert np.degrees(ARM.upper[:-1]) == pytest.approx([160, 105, 160, 105, 160, 90, 160], abs=0.01)
    assert np.degrees(ARM.speed[:-1]) == pytest.approx([120, 120, 180, 180, 180, 180, 180], abs=0.01)
    assert ARM.effort.tolist() == [60, 60, 25, 25, 11, 11, 5, 50]
    assert ARM.tool_poses(np.zeros((1, 7)))[0, 2, 3] == pytest.approx(0.2 + 0.24 + 0.31 + 0.31 + 0.175 + 0.16)


hands = st.builds(Hand, st.floats(-0.7, 0.7), st.floats(0.4, 0.52), st.floats(0.008, 0.2), st.floats(-1.5, 1.5))


@given(hands, hands)
def test_a_scripted_move_is_within_the_limits_and_reaches_its_grasp(grasp, release):
    rows = script.move(ARM, grasp, release)
    assert (rows >= ARM.lower).all() and (rows <= ARM.upper).all()
    assert (np.abs(np.diff(rows, axis=0)) / PERIOD <= ARM.speed)[:, :-1].all()
    x, y, z = ARM.tool_poses(rows[[rows[:, -1].argmin()]])[0, :3, 3]
    assert (np.arctan2(y, x), np.hypot(x, y), z - ARM.settings.fingertips) == pytest.approx(grasp[:3], abs=1e-4)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"tool": "hand"}, "has no link 'hand'"),
        ({"gripper": "arm/joint_7"}, "Choose from: gripper/finger_joint"),
        ({"rest": (0, 0)}, "7 joints move"),
        ({"rest": (0, 3, 0, 0, 0, 0, 0)}, "arm/joint_2 at 3.0, outside its range"),
        ({"closed": 0.08}, "are the same"),
        (TOROBO | {"urdf": __file__}, "cannot be read as a URDF"),
    ],
)
def test_settings_that_do_not_fit_the_urdf_are_refused_by_name(changes, cause):
    with pytest.raises(BadInput, match=cause):
        Arm(torobo(**changes))


@pytest.mark.parametrize("config", [None, Path(__file__).parents[2] / "examples" / "six_joint.yaml"])
def test_kinematics_and_tf_agree_with_pybullet_and_the_fingers_hold_a_block(config):
    arm = read_arm(read_config(config))
    world, [start, *_] = World(arm), THREE_HIGH.start
    world.reset(THREE_HIGH.blocks, THREE_HIGH.start)
    grasp = Hand.holding((*start.at, 0.0225), np.radians(start.yaw), np.pi / 2)
    for target in script.feedforward(world, script.move(arm, grasp, grasp._replace(azimuth=0.5))):
        world.tick(target)
    x, y, _ = world.snapshot().blocks["a"].centre
    assert (np.arctan2(y, x), np.hypot(x, y)) == pytest.approx((0.5, grasp.radius), abs=0.004)

    angles = arm.rest + 0.2
    links = {t.child_frame_id: t for t in transforms(arm.description, dict(zip(arm.joints, angles, strict=True)), 0)}
    link, point = arm.settings.tool, np.zeros(3)
    while link in links:
        shift, turn = links[link].transform.translation, links[link].transform.rotation
        point = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply(point) + np.array(
            [shift.x, shift.y, shift.z]
        )
        link = links[link].header.frame_id
    assert point - [0, 0, arm.settings.table] == pytest.approx(arm.tool_poses(angles[None])[0, :3, 3])
