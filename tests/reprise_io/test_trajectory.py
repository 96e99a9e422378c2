import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

from reprise_io.timing import timed
from reprise_io.trajectory import PERIOD, braking


@given(st.integers(0, 10**6), st.floats(0.3, 2), st.floats(2, 8))
def test_timing_keeps_the_ends_and_the_limits(seed, speed, acceleration):
    path = CubicSpline(range(4), np.random.default_rng(seed).uniform(-1, 1, (4, 5)))(np.linspace(0, 3, 40))
    rows = timed(path, speed, acceleration)
    assert np.allclose(rows[[0, -1]], path[[0, -1]])
    velocity = np.diff(rows, axis=0, prepend=rows[:1], append=rows[-1:]) / PERIOD
    assert np.abs(velocity).max() < 1.05 * speed
    assert np.abs(np.diff(velocity, axis=0)).max() / PERIOD < 2.2 * acceleration


def test_a_path_that_goes_nowhere_takes_one_tick():
    assert timed(np.ones((5, 3)), 1, 1).tolist() == [[1, 1, 1]]


def test_braking_stays_on_the_path_and_ends_at_rest():
    along = np.arange(50) * 0.02
    rows = braking(np.column_stack([along, 2 * along]))
    assert np.allclose(rows[:, 1], 2 * rows[:, 0])
    speeds = np.diff(rows[:, 0])
    assert speeds[0] > 0.018 and (np.diff(speeds) < 0).all() and speeds[-1] == 0
