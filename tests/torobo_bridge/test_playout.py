import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from reprise_io.stamps import SECOND, TICK
from torobo_bridge.playout import FRESH, Playout


def played(arrivals, ticks=200):
    """The target that answers tick `n` is `n`, and arrives `arrivals[n]` ticks later, or never."""
    playout = Playout()
    for tick in range(ticks):
        for sent in range(tick + 1):
            if sent < len(arrivals) and arrivals[sent] == tick - sent:
                playout.receive(SECOND + sent * TICK, np.array([sent, 0.0]), SECOND + tick * TICK)
        target = playout.due(SECOND + tick * TICK)
        yield None if target is None else target[0], playout.age


def test_jitter_becomes_a_steady_delay():
    targets, ages = zip(*played(np.random.default_rng(0).integers(0, 4, 200)), strict=True)
    assert targets[50:] == tuple(range(47, 197)) and set(ages[50:]) == {3}


def test_a_lost_or_straggling_target_costs_no_delay():
    arrivals = [0] * 200
    arrivals[30], arrivals[31], arrivals[90] = None, None, 3
    assert list(played(arrivals)) == [(tick, 0) for tick in range(200)]


def test_it_stops_when_targets_do():
    targets = [target for target, _ in played([0] * 50, 60)]
    assert targets[49:] == [49, 50, 51, 51, 51] + [None] * 6


@given(st.lists(st.sampled_from([0, 0, 1, 2, 3, 7, None]), min_size=60, max_size=60))
def test_whatever_the_link_did_it_keeps_near_the_present_and_recovers(arrivals):
    results = list(played(arrivals + [0] * 140))
    assert all(target is None or abs(tick - target) <= FRESH // TICK + 3 for tick, (target, _) in enumerate(results))
    assert results[-1] == (199, 0)
