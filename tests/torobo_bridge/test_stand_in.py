"""The stand-in's rules; and the gate and a reference on it, without DDS."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from reprise_controller.pilot import Pilot
from reprise_io import ros
from reprise_io.stamps import SECOND
from reprise_io.status import Applied
from reprise_io.trajectory import Trajectory
from torobo_bridge.arm import Arm, torobo
from torobo_bridge.hardware.driver import Driver
from torobo_bridge.safety import Safety
from torobo_bridge.sim import script
from torobo_bridge.sim.script import Hand
from torobo_bridge.sim.world import SERVO_STEPS, World
from torobo_bridge.stand_in.robot import Robot
from torobo_bridge.stand_in.trajectory_controller import TrajectoryController

ARM = Arm(torobo(acceleration=15, jerk=750))
MOVE = script.move(ARM, Hand(0.3, 0.45, 0.012, 0.5), Hand(-0.4, 0.5, 0.06, -0.5))


def message(joints=("b", "a"), times=(0.1,), stamp=0, velocity=()):
    built = ros.trajectory_message(Trajectory(joints, np.array(times), np.tile([2.0, 1], (len(times), 1))), stamp)
    for point in built.points:
        point.velocities = velocity
    return built


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (message(joints=("a", "c")), "joints"),
        (message(times=()), "empty"),
        (message(times=(0.2, 0.1)), "do not increase"),
        (message(velocity=[0.1, 0.0]), "velocity"),
        (message(stamp=SECOND), "past"),
    ],
)
def test_it_rejects_what_the_real_controller_rejects(given, cause):
    controller = TrajectoryController(("a", "b"), np.zeros(2), from_desired=True)
    assert cause in controller.accept(given, np.zeros(2), 5 * SECOND) and not controller.advance(1).any()


@pytest.mark.parametrize(
    ("from_desired", "time", "after"), [(True, 0.1, [0.5, 1]), (False, 0.1, [0, 0.5]), (True, 0, [1, 2])]
)
def test_it_starts_from_the_measured_state_unless_told_otherwise_and_jumps_to_time_0(from_desired, time, after):
    controller = TrajectoryController(("a", "b"), np.zeros(2), from_desired)
    assert not controller.accept(message(times=(time,)), -np.ones(2), SECOND)
    assert controller.advance(0.05) == pytest.approx(after)


def drive(speed=1, pendant=None, ticks=3000):
    """Returns the robot, the gate, and the arm's positions until the move is over or given up."""
    robot = Robot(World(ARM), from_desired=True)
    safety, pilot, rows = Safety(ARM, ARM.rest, Driver(), speed), Pilot(None, ARM.joints, ARM.rest), []
    pilot.reference.follow(Trajectory.from_ticks(ARM.joints, MOVE))
    while pilot.reference.ticks_left and len(rows) < ticks:
        if line := (pendant or {}).get(len(rows)):
            robot.obey(line)
        rows.append(robot.world.positions())
        safety.admit(pilot.step(rows[-1], 1, Applied(safety.target, 0, safety.pace, safety.state)), rows[-1])
        stream = Driver().trajectory(safety, late=0)
        assert not robot.angles.accept(ros.trajectory_message(stream, 0), rows[-1][:-1], 0)
        for _ in range(SERVO_STEPS):
            robot.step()
    return robot, safety, np.array(rows)


def off_path_mm(rows):
    fine = np.column_stack([np.interp(np.arange(0, len(MOVE), 0.05), range(len(MOVE)), joint) for joint in MOVE.T])
    return 1000 * KDTree(ARM.tool_poses(fine)[:, :3, 3]).query(ARM.tool_poses(rows)[:, :3, 3])[0].max()


def test_at_reduced_speed_the_path_is_kept_and_only_its_clock_slows():
    _, _, rows = drive(speed=0.25)
    assert len(rows) == pytest.approx(4 * len(MOVE), rel=0.02) and off_path_mm(rows) < 1.5


@pytest.mark.parametrize(
    "pendant", [{0: "slider 0.3"}, *({at: "halt", at + 70: "release"} for at in (30, 100, 140))], ids=str
)
def test_an_arm_that_falls_behind_with_nothing_wrong_is_waited_for(pendant):
    robot, safety, rows = drive(pendant=pendant)
    assert safety.state == "enabled" and np.abs(rows[-1] - ARM.rest).max() < 0.02
    assert off_path_mm(rows) < 20 and max(robot.gauge.peaks.values()) < 1
    assert ARM.clearance(rows).min() < 0.013, "it went all the way down to the block"


def test_a_long_protective_stop_ends_the_move():
    _, safety, rows = drive(pendant={30: "halt"})
    assert safety.state == "stopped" and "protective stop" in safety.reason and len(rows) < 200
