import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprise_io.trajectory import PERIOD
from torobo_bridge.arm import Arm
from torobo_bridge.sim import script
from torobo_bridge.sim.script import Hand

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
