"""The real stack with a recorder in place of the planner: ros2 launch reprise_bringup record.launch.py out:=bags"""

from launch.actions import DeclareLaunchArgument

from launch import LaunchDescription
from reprise_bringup.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(
        "record",
        DeclareLaunchArgument("camera", default_value="", description="An image topic, device, video file or URL."),
        DeclareLaunchArgument("out", description="A folder of bags, to which one is added."),
    )
