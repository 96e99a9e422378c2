"""The library, on systems that are not the arm."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprise_controller import Controller, ControllerModel, TrainingSettings, Tuning, fit
from reprise_io.errors import BadInput

SHORT = TrainingSettings(steps=1500)


def cart(rng, gains, delay=0, scale=1.0):
    """A damped cart on a soft spring, whose motor has one of `gains` in each tick."""
    commands, states, speed = rng.uniform(-1, 1, (len(gains), 1)), np.zeros((len(gains), 1)), 0
    for tick in range(delay, len(gains) - 1):
        speed = 0.9 * speed + 0.01 * (gains[tick] * commands[tick - delay] - 0.3 * states[tick])
        states[tick + 1] = states[tick] + speed
    return scale * states, commands


def drive(controller, gain, goal, delay=0, scale=1.0):
    position, speed, queue = 0.0, 0.0, [0.0] * delay
    for _ in range(150):
        queue.append(controller.step([scale * position], [scale * goal])[0])
        speed = 0.9 * speed + 0.01 * (gain * queue.pop(0) - 0.3 * position)
        position += speed
    return position


@pytest.fixture(scope="module")
def two_motors():
    gains = np.tile(np.repeat([1, -1], 200), 15)
    return *cart(np.random.default_rng(0), gains), np.where(gains > 0, "normal", "reversed")


@pytest.mark.parametrize("labelled", [True, False])
def test_it_works_out_that_the_motor_is_reversed(two_motors, labelled, tmp_path):
    fit(*two_motors[: 2 + labelled], settings=SHORT).save(tmp_path / "cart")
    controller = Controller(ControllerModel.load(tmp_path / "cart"))
    for gain, label in ((1, "normal"), (-1, "reversed")):
        controller.reset()
        assert drive(controller, gain, 0.3) == pytest.approx(0.3, abs=0.01)
        assert not labelled or controller.model.card.labels[controller.context.argmax()] == label


def test_a_context_that_is_assumed_is_kept_even_if_it_is_wrong(two_motors):
    controller = Controller(fit(*two_motors, settings=SHORT))
    controller.assume("normal")
    assert drive(controller, -1, 0.3) < 0 and controller.context.tolist() == [1, 0]
    with pytest.raises(BadInput, match="normal, reversed"):
        controller.assume("upside down")


@pytest.mark.parametrize(("delay", "scale"), [(2, 1), (0, 1000), (0, 0.001)])
def test_delays_and_units_need_no_setting(delay, scale):
    states, commands = zip(
        *(cart(np.random.default_rng(run), np.ones(900), delay, scale) for run in range(3)), strict=True
    )
    model = fit(states, commands, settings=SHORT)
    assert model.card.delay == delay
    assert drive(Controller(model), 1, 0.3, delay, scale) == pytest.approx(0.3, abs=0.01)


def test_it_recovers_from_a_wild_reading():
    controller = Controller(fit(*cart(np.random.default_rng(0), np.ones(3000)), settings=SHORT))
    for state in (0, 0, 1e30, 0):
        assert abs(controller.step([state], [0.3])[0]) <= 1
    assert drive(controller, 1, 0.3) == pytest.approx(0.3, abs=0.01)


STATES, COMMANDS = cart(np.random.default_rng(0), np.ones(50))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((STATES[:, 0], COMMANDS), "states has shape"),
        ((STATES, COMMANDS[:30]), "commands has 30 ticks"),
        ((STATES, np.where(COMMANDS > 0.9, np.nan, COMMANDS)), "commands holds NaN"),
        (([STATES, STATES + np.inf], [COMMANDS] * 2), r"states\[1\] holds NaN or infinity"),
        (([STATES, STATES], [COMMANDS]), "2 runs"),
        ((STATES, COMMANDS, [0, 1]), "labels must have shape"),
        ((STATES, COMMANDS, np.arange(50) % 2), "never lasts"),
        ((STATES, COMMANDS, [None] * 50), "labels holds NaN or None"),
        ((STATES[:5], COMMANDS[:5]), "no run of more than"),
        ((STATES, 0 * COMMANDS), "never changes"),
        (("positions", COMMANDS), "states is not an array of numbers"),
    ],
)
def test_bad_recordings_are_refused_by_name(arguments, cause):
    with pytest.raises(BadInput, match=cause):
        fit(*arguments)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.zeros(6), np.zeros(7)), "state has shape"),
        ((np.zeros(7), np.zeros((3, 7))), "goal has shape"),
        ((np.zeros(7), np.full(7, np.nan)), "goal holds NaN"),
        ((np.zeros(7), np.zeros(7), np.zeros(8)), "applied has shape"),
        ((np.zeros(7), np.zeros(7), None, 99), "waiting is 99"),
    ],
)
def test_bad_arguments_are_refused_by_name(arguments, cause):
    with pytest.raises(BadInput, match=cause):
        Controller(ControllerModel.load()).step(*arguments)


@pytest.mark.parametrize("change", [{"past": 0}, {"future": 2.5}, {"state_rate": np.nan}, {"future_momentum": 2}])
def test_a_bad_tuning_is_refused_by_name(change):
    with pytest.raises(BadInput, match=next(iter(change))):
        Controller(ControllerModel.load(), Tuning(**change))


@given(st.integers(0, 10**6), st.floats(0.001, 30))
def test_a_servos_targets_stay_on_the_leash_whatever_it_does(seed, wildness):
    rng, controller = np.random.default_rng(seed), Controller(ControllerModel.load())
    for _ in range(30):
        goal = rng.normal(0, 1, 7)
        targets = controller.step(rng.normal(0, wildness, 7), goal, waiting=rng.integers(6))
        assert np.abs(targets - goal).max() <= controller.tuning.leash + 1e-5


def test_the_pendulum_example_holds_its_goal_under_every_mass():
    example = Path(__file__).parents[2] / "examples" / "pendulum.py"
    lines = subprocess.check_output([sys.executable, example], text=True).splitlines()
    assert len(lines) == 4 and all(abs(float(line.split()[3])) < 1 for line in lines)
