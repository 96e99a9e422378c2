import numpy as np
import pytest

from reprise_io.stamps import SECOND
from torobo_bridge.arm import Arm, torobo
from torobo_bridge.hardware.readings import Readings

ARM = Arm()
VELOCITY = np.linspace(0.1, 0.8, 8)


def heard(messages, arm=ARM, seconds=0.3, stamp=lambda now: SECOND + round(now * SECOND)):
    """Each message is a function of the time, and of the true names and positions."""
    readings = Readings(arm)
    for now in np.arange(0, seconds, 0.01):
        for names, positions in messages(now, list(arm.joints), list(now * VELOCITY)):
            readings.note(names, positions, stamp(now), now)
    return readings.latest(seconds - 0.01)


def clean(_, names, positions):
    return [(names, positions)]


@pytest.mark.parametrize(
    "messages",
    [
        clean,
        lambda _, names, positions: [(names[::-1], positions[::-1])],
        lambda _, names, positions: [(["wheel", *names], [np.nan, *positions])],
        lambda _, names, positions: [(names[:3], positions[:3]), (names[3:], positions[3:]), (names, [])],
    ],
    ids=["clean", "reversed", "extra", "split"],
)
def test_any_layout_gives_the_same_positions_and_velocities_come_from_them(messages):
    position, velocity = heard(messages)
    assert position == pytest.approx(0.29 * VELOCITY) and velocity == pytest.approx(VELOCITY)


@pytest.mark.parametrize(
    "stamp",
    [lambda _: 0, lambda now: round((now + 9 * (now < 0.1)) * SECOND), lambda now: round((now + 1e8) * SECOND)],
    ids=["unstamped", "clock reset", "clock far ahead"],
)
def test_the_drivers_clock_does_not_matter(stamp):
    assert heard(clean, stamp=stamp)[0] == pytest.approx(0.29 * VELOCITY)


def test_a_joint_that_is_silent_or_nan_or_repeats_its_stamp_is_unknown():
    position, _ = heard(lambda now, names, p: [(names[1:], [np.nan, *p[2:]]) if now > 0.1 else (names, p)])
    assert np.isnan(position).tolist() == [True, True] + [False] * 6
    assert np.isnan(heard(clean, stamp=lambda _: 5)[0][:-1]).all()


def test_a_straggler_is_passed_over():
    readings = Readings(ARM)
    for now, stamp, value in ((0, 10, 1.0), (0.01, 8, 0.0), (0.011, 9, 0.0)):
        readings.note(ARM.joints, [value] * 8, stamp, now)
    assert (readings.latest(0.02)[0] == 1).all()


def test_a_gripper_whose_joint_grows_as_it_closes_is_given_as_an_opening():
    position, velocity = heard(clean, Arm(torobo(opened=0, closed=0.8)))
    assert (position[-1], velocity[-1]) == pytest.approx((0.8 - 0.29 * 0.8, -0.8))
