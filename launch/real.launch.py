"""The stack on an arm whose driver is running: ros2 launch reprise_bringup real.launch.py config:=arm.yaml"""

from launch.actions import DeclareLaunchArgument

from launch import LaunchDescription
from reprise_bringup.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(
        "real",
        DeclareLaunchArgument("camera", default_value="", description="An image topic, device, video file or URL."),
    )
