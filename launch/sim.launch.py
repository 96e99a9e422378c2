"""The simulated stack, in real time: ros2 launch reprise_bringup sim.launch.py"""

from launch.actions import DeclareLaunchArgument

from launch import LaunchDescription
from reprise_bringup.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(
        "sim",
        DeclareLaunchArgument("scenes", default_value="", description="A scene file whose first start is laid out."),
        DeclareLaunchArgument("gui", default_value="false", description="Show PyBullet's window."),
    )
