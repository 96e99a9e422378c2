"""Finds an arm's settings by asking its user to name two of its parts, and to place it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import typer
from sensor_msgs.msg import JointState

from reprise_bringup.client import SILENCE, Client
from reprise_io import ros
from reprise_io.errors import BadInput
from reprise_io.settings import validated
from torobo_bridge.arm import Arm, ArmSettings
from torobo_bridge.description import Description

LEAST_STROKE = 0.005
UPRIGHT = np.cos(np.radians(15))
STILL = 0.01


def interview(client: Client, topic: str, urdf: Path) -> dict[str, Any]:
    """The `arm` section. It only listens to the driver."""
    description = Description(urdf)
    tool = _choose("Which link is the tool frame, with its z axis along the fingers", list(description.above))
    if not (grippers := list(description.beside(tool))):
        raise BadInput(f"{urdf} has no driven joint beyond {tool}. Give a URDF that includes the gripper.")
    gripper = _choose("Which joint is the gripper", grippers)
    fingertips = typer.prompt("How far do the fingertips reach past the tool frame, in m", type=float, err=True)
    moving = [joint for joint in description.chain(tool) if joint.kind != "fixed"]
    joints = [*(joint.name for joint in moving), gripper]
    found = {"urdf": str(urdf), "tool": tool, "gripper": gripper, "fingertips": fingertips}
    draft = found | {"opened": 1, "closed": 0, "rest": [joint.limits[0] for joint in moving]}
    arm = Arm(validated(draft, ArmSettings, "arm"))

    def measure(request: str, objection: Callable[[np.ndarray], str] = lambda _: "") -> list[float]:
        while True:
            typer.prompt(f"{request}, and press Enter", "", show_default=False, err=True)
            position, spread = _listen(client, topic, joints)
            if not (complaint := "The arm is still moving." * (spread > STILL) or objection(position)):
                return list((position.round(5) + 0).tolist())
            typer.echo(complaint, err=True)

    def pointing_down(position: np.ndarray) -> str:
        down = -arm.tool_poses(position[None])[0, 2, 2]
        return f"The z axis of {tool} is {np.degrees(np.arccos(down)):.0f}° from pointing down." * bool(down < UPRIGHT)

    opened = measure("Open the gripper fully")[-1]
    closed = measure("Close it on nothing", lambda p: "It has not moved." * bool(abs(p[-1] - opened) < LEAST_STROKE))[
        -1
    ]
    touching = arm.tool_poses(
        np.array([measure("Point the fingers down, with their tips on the table", pointing_down)])
    )
    table = round(float(touching[0, 2, 3] + fingertips * touching[0, 2, 2]), 4) + 0

    def clear(position: np.ndarray) -> str:
        return pointing_down(position) or "That is too near the table." * bool(
            arm.clearance(position[None]) < table + 0.1
        )

    rest = measure("Raise the arm to a rest pose, with the fingers down, where it hides none of the table", clear)[:-1]
    return found | {"opened": opened, "closed": closed, "table": table, "rest": rest}


def _choose(question: str, choices: Sequence[str]) -> str:
    default = choices[0] if len(choices) == 1 else None
    while (answer := typer.prompt(f"{question} ({', '.join(choices)})", default, err=True).strip()) not in choices:
        typer.echo(f"There is no {answer!r}.", err=True)
    return str(answer)


def _listen(client: Client, topic: str, joints: list[str]) -> tuple[np.ndarray, float]:
    """Each joint's median position over a moment, and the most that one moved."""
    heard: dict[str, list[float]] = {}

    def note(message: JointState) -> None:
        for name, value in zip(message.name, message.position, strict=False):
            heard.setdefault(name, []).extend([value] * bool(np.isfinite(value)))

    subscription = client.node.create_subscription(JointState, topic, note, ros.READINGS)
    client.spin(SILENCE, lambda: all(heard.get(name) for name in joints))
    client.spin(0.3)
    client.node.destroy_subscription(subscription)
    if missing := [name for name in joints if not heard.get(name)]:
        raise BadInput(f"{topic} gives no position for {missing[0]}. Start the driver, or run `reprise doctor`.")
    return np.array([np.median(heard[name]) for name in joints]), max(float(np.ptp(heard[name])) for name in joints)
