"""The simulated stack, in real time: ros2 launch reprise_bringup sim.launch.py"""

from launch.actions import DeclareLaunchArgument, SetEnvironmentVariable, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription
from reprise_bringup.network import LOOPBACK
from reprise_bringup.nodes import read_nodes

# Each launch argument sets one parameter of one node.
ARGUMENTS = {
    "planner": ("planner", "model", "A planner model file; empty for the shipped one."),
    "controller": ("controller", "model", "A controller model file; empty for the shipped one."),
    "scenes": ("sim", "scenes", "A scene file whose first start is laid out; empty for three loose blocks."),
}


def generate_launch_description() -> LaunchDescription:
    nodes = read_nodes()
    actions = [SetEnvironmentVariable(name, value) for name, value in LOOPBACK.items()]
    for argument, (node, parameter, description) in ARGUMENTS.items():
        actions.append(DeclareLaunchArgument(argument, default_value="", description=description))
        nodes[node].parameters[parameter] = ParameterValue(LaunchConfiguration(argument), value_type=str)
    for name, node in nodes.items():
        actions.append(Node(package=node.package, executable=name, parameters=[node.parameters], on_exit=Shutdown()))
    return LaunchDescription(actions)
