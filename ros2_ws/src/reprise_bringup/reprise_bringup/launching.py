"""What the launch files share: their common arguments, and the step from those to nodes."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler, SetEnvironmentVariable
from launch.event_handlers import OnProcessExit
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import Action, LaunchContext, LaunchDescription
from reprise_bringup.network import Network
from reprise_bringup.nodes import LAUNCH, read_config, read_nodes
from reprise_bringup.stack import BAD_INPUT, ONE_THREAD
from reprise_io.errors import BadInput

COMMON = {
    "config": "A settings file, or the name of a ready one: ros2_control or torobo.",
    "planner": "A planner model file, in place of the shipped one.",
    "controller": "A controller model file.",
    "attention": "Start the attention node too, with this model file, or with the word shipped.",
    "nodes": "Start only these nodes, with commas between them.",
    "interface": "Let DDS use this network interface too. Anyone on that network can then move the arm.",
    "namespace": "A namespace for every node.",
}
SETTINGS = {
    "planner": ("planner", "model"),
    "controller": ("controller", "model"),
    "attention": ("attention", "model"),
    "scenes": ("sim", "scenes"),
    "gui": ("sim", "gui"),
    "camera": ("camera", "source"),
    "out": ("recorder", "out"),
}
"""The arguments that each change one setting."""


def describe(stack: str, *arguments: DeclareLaunchArgument) -> LaunchDescription:
    common = [DeclareLaunchArgument(name, default_value="", description=text) for name, text in COMMON.items()]
    rviz = DeclareLaunchArgument("rviz", default_value="false", description="Also start RViz.")
    return LaunchDescription([*arguments, *common, rviz, OpaqueFunction(function=_start, args=[stack])])


def _start(context: LaunchContext, stack: str) -> list[Action]:
    given = {name: value for name, value in context.launch_configurations.items() if value not in ("", "false")}
    network = Network.of_user(given.get("namespace", ""), given.get("interface", ""))
    changes = [{section: {key: given[name]}} for name, (section, key) in SETTINGS.items() if name in given]
    config = read_config(Path(given["config"]) if "config" in given else None)
    nodes = read_nodes(stack, config, *changes, only=given.get("nodes", "").replace(",", " ").split())

    actions = [SetEnvironmentVariable(name, value) for name, value in (network.environment | ONE_THREAD).items()]
    for name, (package, _, parameters) in nodes.items():
        # Left to itself, launch would read each string as YAML once more.
        typed = {key: ParameterValue(v, value_type=str) if isinstance(v, str) else v for key, v in parameters.items()}
        actions.append(
            Node(package=package, executable=name, namespace=network.namespace, parameters=[typed], respawn=True)
        )
    if "rviz" in given:
        layout, clock = ["-d", str(LAUNCH / "reprise.rviz")], [{"use_sim_time": stack == "sim"}]
        actions.append(
            Node(package="rviz2", executable="rviz2", namespace=network.namespace, arguments=layout, parameters=clock)
        )
    return [RegisterEventHandler(OnProcessExit(on_exit=_on_exit)), *actions]


def _on_exit(event: ProcessExited, _: LaunchContext) -> None:
    if event.returncode == BAD_INPUT:
        raise BadInput(f"{event.process_name} refused its input. Its error is above.")
