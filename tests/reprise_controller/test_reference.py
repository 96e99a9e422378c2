import numpy as np
import pytest

from reprise_controller.reference import APPROACH_SPEED, Limits, Reference
from reprise_io.errors import BadInput
from reprise_io.trajectory import PERIOD, Trajectory


def following(joints, times, positions):
    reference = Reference(("a", "b"), np.array([0.0, 0.3]))
    reference.follow(Trajectory(joints, np.array(times, float), np.array(positions, float)))
    return reference


@pytest.mark.parametrize("first_time", [0, 0.1])
def test_a_far_first_point_is_approached_slowly_and_other_joints_hold(first_time):
    rows = following(("a",), [first_time], [[2]]).ahead(1000)
    assert np.abs(np.diff(rows[:, 0], prepend=0)).max() / PERIOD <= APPROACH_SPEED
    assert rows[-1, 0] == 2 and np.allclose(rows[:, 1], 0.3)


def test_a_hold_brakes_and_stays():
    reference = following(("a",), [4], [[1]])
    reference.advance(100)
    reference.hold()
    speeds = np.diff(reference.ahead(50)[:, 0])
    assert speeds[0] > 0 and (np.diff(speeds) <= 1e-9).all() and not speeds[20:].any()


@pytest.mark.parametrize(
    ("joints", "times", "positions", "cause"),
    [
        (("c",), [1], [[0]], "c is not one of"),
        (("a",), [2, 1], [[0], [1]], "out of order"),
        (("a", "b"), [1], [[0, np.inf]], "b has NaN"),
        (("a", "a"), [1], [[0, 0]], "twice"),
        (("a",), [1, 2], [[0], [30]], "a is sent to 30, and its range is -2 to 2"),
        (("b",), [1], [[-0.5]], "b is sent to -0.5"),
        (("a",), range(40_000), np.zeros((40_000, 1)), "40000 points"),
        (("a",), [10**9], [[0]], "the most is"),
    ],
)
def test_a_bad_trajectory_is_refused_and_the_old_one_goes_on(joints, times, positions, cause):
    reference, limits = following(("a",), [4], [[1]]), Limits(ranges=np.array([[-2, 2], [0, 0.08]]))
    with pytest.raises(BadInput, match=cause):
        reference.follow(Trajectory(joints, np.array(times, float), np.array(positions, float)), limits)
    assert reference.ticks_left == 200


def test_a_trajectory_that_is_too_fast_keeps_its_path_and_is_slowed_to_the_limits():
    times = np.linspace(0.02, 0.2, 10)
    circle = np.column_stack([1 - np.cos(10 * times - 0.2), np.sin(10 * times - 0.2)])
    reference = Reference(("a", "b", "gripper"), np.zeros(3))
    reference.follow(Trajectory(("a", "b"), times, circle), Limits(np.array([2.0, 1.0]), 15))
    rows = reference.ahead(1000)[:, :2]
    assert np.hypot(rows[:, 0] - 1, rows[:, 1]) == pytest.approx(1, abs=0.01) and np.allclose(rows[-1], circle[-1])
    assert (np.abs(np.diff(rows, axis=0)) / PERIOD <= [2, 1]).all() and np.abs(
        np.diff(rows, 2, 0)
    ).max() < 15 * PERIOD**2


def test_fingers_that_hold_a_thing_are_never_told_its_width():
    assert (following(("a", "b"), [0], [[1, 0.1]]).ahead(200)[:, 1] == 0.1).all()
