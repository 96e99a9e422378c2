"""The ways to tell a gripper's driver where its joint should be."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from rclpy.action import ActionClient
from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory

from reprise_io import ros
from reprise_io.errors import BadInput
from reprise_io.trajectory import Trajectory
from torobo_bridge.hardware.driver import Driver

GRIPPER_SECONDS = 0.1
"""The time between two commands, and what a trajectory controller is given for each."""


def interface(driver: Driver) -> Any:
    """The type of the gripper's topic or action."""
    if driver.gripper_type == "trajectory":
        return JointTrajectory
    try:
        module = import_module("control_msgs.msg" if driver.gripper_type == "command_topic" else "control_msgs.action")
    except ModuleNotFoundError:
        raise BadInput(
            f"driver.gripper_type {driver.gripper_type} needs control_msgs. Install ros-jazzy-control-msgs."
        ) from None
    return module.ParallelGripperCommand if driver.gripper_type == "parallel_action" else module.GripperCommand


def connect_gripper(node: Node, driver: Driver, joint: str) -> Callable[[float], object]:
    """An action's result is never read. A good grasp stalls, which some drivers call an abort."""
    kind = interface(driver)
    if driver.gripper_type == "trajectory":
        publish = node.create_publisher(kind, driver.gripper, ros.COMMANDS).publish
        times = np.array([GRIPPER_SECONDS])
        return lambda value: publish(ros.trajectory_message(Trajectory((joint,), times, np.array([[value]])), 0))
    if driver.gripper_type == "command_topic":
        publish = node.create_publisher(kind, driver.gripper, ros.COMMANDS).publish
        return lambda value: publish(kind(position=value, max_effort=driver.grip_effort))
    client = ActionClient(node, kind, driver.gripper)

    def send(value: float) -> None:
        goal = kind.Goal()
        if driver.gripper_type == "command_action":
            goal.command.position, goal.command.max_effort = value, driver.grip_effort
        else:
            goal.command.name, goal.command.position, goal.command.effort = [joint], [value], [driver.grip_effort]
        client.send_goal_async(goal)

    return send
