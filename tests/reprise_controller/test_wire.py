import numpy as np
import pytest
from builtin_interfaces.msg import Duration
from hypothesis import given, settings
from hypothesis import strategies as st
from rclpy.serialization import serialize_message
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from reprise_controller.wire import read_reference, stamp_of
from reprise_io import ros
from reprise_io.errors import BadInput
from reprise_io.trajectory import Trajectory

NAMES = st.text("abé/_1", max_size=9)
EXTRAS = st.lists(st.floats(allow_nan=False), max_size=3)


@settings(max_examples=200)
@given(NAMES, st.lists(NAMES, max_size=4), st.lists(st.tuples(EXTRAS, EXTRAS, EXTRAS), min_size=1, max_size=5))
def test_it_reads_what_ros_wrote_whatever_else_each_point_has(frame, names, extras):
    positions, message = np.random.default_rng(0).normal(size=(len(extras), len(names))), JointTrajectory()
    message.header.frame_id, message.header.stamp, message.joint_names = frame, ros.time_message(7 * 10**17 + 3), names
    for second, (row, more) in enumerate(zip(positions.tolist(), extras, strict=True), -1):
        fields = dict(zip(("velocities", "accelerations", "effort"), more, strict=True))
        time = Duration(sec=second, nanosec=250_000_000)
        message.points.append(JointTrajectoryPoint(positions=row, time_from_start=time, **fields))
    read = read_reference(raw := serialize_message(message))
    assert (stamp_of(raw), read.joints) == (7 * 10**17 + 3, tuple(names))
    assert np.array_equal(read.positions, positions) and np.array_equal(read.times, np.arange(len(extras)) - 0.75)


def test_no_points_is_a_hold_and_a_short_point_or_message_is_refused():
    assert read_reference(serialize_message(ros.trajectory_message(None, 1))) is None
    message = ros.trajectory_message(Trajectory(("a", "b"), np.arange(3.0), np.ones((3, 2))), 1)
    for length in range(90):
        with pytest.raises(BadInput):
            read_reference(serialize_message(message)[:length])
    message.points[2].positions.pop()
    with pytest.raises(BadInput, match="one position for each of the 2 joints"):
        read_reference(serialize_message(message))
