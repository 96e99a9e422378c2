"""Drives the controller from a plain rclpy node: it turns the first joint, and half closes the gripper."""

import time

import rclpy
from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticStatus
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

rclpy.init()
node = rclpy.create_node("mine")
reference = JointTrajectory(joint_names=["arm/joint_1", "gripper/finger_joint"])
reference.points = [JointTrajectoryPoint(positions=[0.15, 0.04], time_from_start=Duration(sec=1))]
stamp = time.time_ns()  # It only names the reference, so any clock will do.
reference.header.stamp.sec, reference.header.stamp.nanosec = divmod(stamp, 10**9)
finished = rclpy.Future()


def on_status(status: DiagnosticStatus) -> None:
    values = {pair.key: pair.value for pair in status.values}
    if values["stamp"] != str(stamp):
        references.publish(reference)  # Until the controller has heard it. It ignores a repeat.
    elif status.message != "moving":
        finished.set_result(f"{status.message} {values['reason']}")


references = node.create_publisher(JointTrajectory, "controller/reference", 10)
node.create_subscription(DiagnosticStatus, "controller/status", on_status, 10)
rclpy.spin_until_future_complete(node, finished)
print(finished.result())
