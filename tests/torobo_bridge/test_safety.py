"""The gate, between any stream of targets and an arm that does just what it is told."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from reprise_io.trajectory import PERIOD
from torobo_bridge.arm import Arm, torobo
from torobo_bridge.pid import Trim
from torobo_bridge.safety import Safety
from torobo_bridge.sim import script
from torobo_bridge.sim.script import Hand

ARM = Arm(torobo(acceleration=15, jerk=750))
MOVE = script.move(ARM, Hand(0.3, 0.45, 0.012, 0.5), Hand(-0.4, 0.5, 0.06, -0.5))
CARRYING = int(MOVE[:, -1].argmin()) + 40


def given_to_arm(safety, stream):
    return np.array([safety.admit(wanted, safety.target) for wanted in stream])


def assert_lawful(arm, rows, speed=1):
    angles = np.vstack([rows[:1]] * 3 + [rows])[:, : len(arm.joints) - 1]
    assert (angles >= arm.lower[:-1]).all() and (angles <= arm.upper[:-1]).all() and arm.clearance(angles).min() >= 0
    for order, limit in enumerate((speed * arm.speed[:-1], arm.settings.acceleration, arm.settings.jerk), 1):
        assert (np.abs(np.diff(angles, order, axis=0)) / PERIOD**order <= limit + 1e-6).all()


targets = st.one_of(st.none(), arrays(float, 8), arrays(float, 8, elements=st.floats(-1, 1)).map(ARM.rest.__add__))
arms = st.builds(lambda a, j: Arm(torobo(acceleration=a, jerk=j)), st.floats(1, 100), st.floats(20, 10_000))


@settings(max_examples=60)
@given(arms, st.floats(0.05, 1), st.lists(st.tuples(targets, st.integers(1, 40), st.floats(0, 0.05)), max_size=8))
def test_no_stream_of_targets_breaks_a_limit_wherever_it_is_cut_off(arm, speed, spells):
    safety, rng, rows = Safety(arm, arm.rest, speed=speed), np.random.default_rng(0), [arm.rest]
    for target, ticks, noise in spells:
        rows += [
            *given_to_arm(safety, [None if target is None else target + rng.normal(0, noise, 8) for _ in range(ticks)])
        ]
        assert_lawful(
            arm, np.vstack([np.array(rows)[:, :-1], safety.braking, *[[rows[-1][:-1], *safety.braking][-1]] * 3]), speed
        )
    fingers = np.array(rows)[:, -1]
    assert ((fingers >= 0) & (fingers <= 0.08)).all() and (np.abs(np.diff(fingers)) <= PERIOD * 0.5 + 1e-9).all()


@pytest.mark.parametrize("seed", range(5))
def test_no_dive_at_the_table_or_a_joints_end_gets_through(seed):
    rng, safety = np.random.default_rng(seed), Safety(ARM, ARM.rest)
    low = np.append(script.angles(ARM, np.array([script.any_hand(rng)._replace(height=-0.025)])), 0)
    beyond = np.append(ARM.upper[0] + 0.15, low[1:])
    rows = given_to_arm(safety, np.repeat([low, ARM.rest, low, beyond], [50, 8, 50, 150], 0))
    assert_lawful(ARM, np.vstack([ARM.rest, rows]))
    assert ARM.clearance(rows[-1:]) < 0.006 and rows[-1, 0] > ARM.upper[0] - 0.01


def test_where_the_straight_way_leads_through_the_table_it_holds_and_says_so():
    under = np.append(script.angles(ARM, np.array([Hand(0, 0.45, -0.04, 0)])), 0)
    near, far = (under + tilt * (np.arange(8) == 5) for tilt in (-0.7, 0.7))
    safety, reasons = Safety(ARM, near), set()
    for _ in range(100):
        assert ARM.clearance(safety.admit(far, safety.target)[None]) > 0
        reasons.add(safety.reason)
    assert "the table is in the way" in reasons


def test_a_lawful_stream_passes_untouched():
    assert np.array_equal(given_to_arm(Safety(ARM, ARM.rest), MOVE)[:, :-1], MOVE[:, :-1])


@given(arms, st.floats(1e-4, 0.6), st.floats(0.05, 1))
@example(Arm(torobo(acceleration=35, jerk=6511)), 0.3125, 1)
def test_a_jump_is_approached_in_nearly_a_straight_line_and_settled_at(arm, size, speed):
    step = size * np.array([1, -0.5, 0.2, -0.7, 0, -0.3, 1, 0])
    safety = Safety(arm, arm.rest, speed=speed)
    rows = given_to_arm(safety, [arm.rest + step] * 600) - arm.rest
    assert np.array_equal(safety.target, arm.rest + step) and not len(safety.braking)
    assert np.abs(rows - rows[:, :1] * step / size).max() < 0.1


@pytest.mark.parametrize(
    ("wanted", "position", "cause"),
    [
        (None, 0, "no fresh target"),
        (np.where(np.arange(8) == 3, np.nan, 0), 0, "no finite target for arm/joint_4"),
        (np.where(np.arange(8) == 7, np.inf, 0), 0, "no finite target for gripper"),
        (0, np.where(np.arange(8) == 1, np.nan, 0), "finite position for arm/joint_2"),
        (0, 0.6 * (np.arange(8) == 2), "left its path, at arm/joint_3"),
        (9.0 * (np.arange(8) == 0), 0, "arm/joint_1 is out of its range"),
        (1.0 * (np.arange(8) == 1), 0, "below the table"),
    ],
)
def test_trouble_slows_the_arm_to_a_hold_that_keeps_its_grip_and_says_why(wanted, position, cause):
    safety = Safety(ARM, ARM.rest)
    rows = [ARM.rest, *given_to_arm(safety, MOVE[:CARRYING])]
    opening = MOVE[CARRYING] + 0.08 * (np.arange(8) == 7)
    rows.append(safety.admit(None if wanted is None else opening + wanted, safety.target + position))
    assert safety.state == "holding" and cause in safety.reason
    rows = np.array([*rows, *given_to_arm(safety, [None] * 20)])
    assert_lawful(ARM, rows)
    assert safety.idle and (rows[-1] == rows[-8]).all() and not rows[CARRYING:, -1].any()


def test_a_stop_lasts_until_enable_and_the_arm_goes_on_from_where_a_hand_left_it():
    safety = Safety(ARM, ARM.rest)
    given_to_arm(safety, MOVE[:20])
    safety.stop("asked")
    rows = given_to_arm(safety, MOVE[20:100])
    assert safety.state == "stopped" and (rows[15:] == rows[-1]).all()
    moved = rows[-1] + 0.3 * (np.arange(8) == 0)
    for _ in range(10):
        safety.admit(rows[-1], moved)
    safety.enable()
    back = given_to_arm(safety, [rows[-1]] * 60)
    assert_lawful(ARM, np.vstack([moved, back]))
    assert safety.state == "enabled" and np.allclose(back[-1], rows[-1])


def test_an_arm_that_starts_below_the_table_may_rise_but_not_sink():
    start, deeper = np.pad(
        script.angles(ARM, np.array([Hand(0, 0.45, z, 0) for z in (-0.01, -0.03)])), ((0, 0), (0, 1))
    )
    safety = Safety(ARM, start)
    assert ARM.clearance(given_to_arm(safety, [deeper] * 30)).min() >= ARM.clearance(start[None])
    assert np.allclose(given_to_arm(safety, [ARM.rest] * 100)[-1], ARM.rest)


@pytest.mark.parametrize(("sag", "left"), [(0.003, 0), (0.02, 0.015)])
def test_the_trim_takes_up_sag_as_far_as_its_bound(sag, left):
    trim = Trim(2, 0.005)
    for _ in range(300):
        target = np.ones(2) + trim.offset
        trim.learn(target, position := target - sag)
    assert 1 - position == pytest.approx([left, sag], abs=1e-5)


def test_teaching_lets_the_fingers_move_and_never_the_arm_until_a_stop():
    safety = Safety(ARM, ARM.rest)
    safety.teach()
    assert safety.work_gripper(closed=True)
    rows = given_to_arm(safety, MOVE[:100])
    assert (rows[:, :-1] == ARM.rest[:-1]).all() and rows[-1, -1] == 0 and safety.idle
    safety.stop("told to")
    assert not safety.work_gripper(closed=False) and given_to_arm(safety, MOVE[:50])[-1, -1] == 0
