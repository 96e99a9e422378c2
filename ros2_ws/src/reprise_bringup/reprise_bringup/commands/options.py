"""Options that several commands share, and what they mean."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option

from reprise_io.errors import BadInput

if TYPE_CHECKING:
    from reprise_bringup.client import Client
    from reprise_bringup.network import Network
    from reprise_bringup.nodes import Sections
    from reprise_io.sources import Sources
    from reprise_io.status import Status
    from torobo_bridge.sim.camera import View

T = TypeVar("T")

Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
Scenes = Annotated[Path | None, Option(help="A YAML or JSON file of scenes.")]
Config = Annotated[Path | None, Option(help="A settings file, or a ready one: ros2_control or torobo.")]
Interface = Annotated[
    str, Option(envvar="REPRISE_INTERFACE", help="Use this network interface too. Anyone on it can then move the arm.")
]
Namespace = Annotated[str, Option(envvar="ROS_NAMESPACE", help="The stack's ROS namespace.")]
PlannerFile = Annotated[Path | None, Option(help="A planner model, in place of the shipped one.")]
ControllerFile = Annotated[Path | None, Option(help="A controller model, in place of the shipped one.")]
AttentionFile = Annotated[
    str, Option(metavar="FILE", help="Look past clutter, with this attention model; or shipped, or none.")
]
ViewFile = Annotated[
    Path | None, Option(help="A YAML file that moves the camera, or changes its lens or the table's colour.")
]
Look = Annotated[
    str | None, Option(help="clean, or realistic: shadows, wood grain, drifting light and lens distortion.")
]
BlockSize = Annotated[float | None, Option(min=0.03, max=0.055, help="Use cubes of this size, in m.")]
Bags = Annotated[list[Path], Argument(help="Bags, or folders of bags.")]
ArmFile = Annotated[
    Path | None, Option(help="The settings file of the arm and camera, for bags of their drivers' own topics.")
]
ImageTopic = Annotated[str, Option(help="The camera's topic, if there are several.")]
JointTopics = Annotated[list[str] | None, Option(help="The arm's topic, if there are several. It may be repeated.")]
Record = Annotated[Path | None, Option(help="Also record the run, as one more bag in this folder.")]


def sources(arm_file: Path | None, image_topic: str, joint_topics: list[str] | None) -> "Sources":
    from reprise_bringup.nodes import read_arm, read_config
    from reprise_io.settings import validated
    from reprise_io.sources import Sources
    from torobo_bridge.camera.capture import CameraSettings

    sections = read_config(arm_file)
    arm, camera = read_arm(sections), validated(sections.get("camera", {}), CameraSettings, "the camera's settings")
    return Sources(
        image_topic=image_topic,
        joint_topics=tuple(joint_topics or ()),
        joints=arm.joints,
        opened=arm.settings.opened,
        closed=arm.settings.closed,
        crop=camera.crop,
        width=camera.width,
    )


def recorder(folder: Path | None) -> "Sections":
    from reprise_io.datasets import open_dataset

    if not folder:
        return {}
    open_dataset(folder)
    return {"recorder": given(out=folder)}


def models(planner: Path | None, controller: Path | None, attention: str = "") -> "Sections":
    """The parameters for these models. A bad file is refused now, not after the stack has started."""
    from reprise_io.model_files import read_model

    chosen = attention if attention in ("", "shipped", "none") else Path(attention)
    files = {"planner": planner, "controller": controller, "attention": chosen}
    for kind, path in files.items():
        if isinstance(path, Path):
            read_model(path, kind)
    return {kind: given(model=path) for kind, path in files.items() if path}


def read_view(path: Path | None, look: str | None) -> "View":
    from torobo_bridge.sim.camera import View

    if look not in (None, "clean", "realistic"):
        raise BadInput(f"there is no look {look!r}. Choose clean or realistic.")
    view = settings(path, View)
    return view.model_copy(update={"look": look or view.look})


def settings(config: Path | None, shape: type[T]) -> T:
    """Those of a file, or without one the defaults."""
    from reprise_io.settings import read_settings

    return read_settings(config, shape) if config else shape()


def given(**values: object) -> dict[str, Any]:
    """The options that were given, as settings."""
    return {key: str(value.resolve()) if isinstance(value, Path) else value for key, value in values.items() if value}


def network(namespace: str, interface: str) -> "Network":
    from reprise_bringup.network import Network

    return Network.of_user(namespace, interface)


def client(namespace: str, interface: str) -> "Client":
    from reprise_bringup.client import Client

    return Client(network(namespace, interface))


def narrate(status: "Status") -> None:
    from reprise_io.progress import console

    if status.state == "planning":
        console.print("  looking")
    elif status.reason.startswith(("move", "returning")) and "asks" not in status.details:
        console.print(f"  {status.reason}")


def table(title: str, rows: Mapping[str, Mapping[str, Any]]) -> str:
    """A cell is a number, None, or a list of those."""

    def written(cell: Any) -> str:
        if isinstance(cell, list):
            return " / ".join(written(part) or "-" for part in cell)
        return "" if cell is None else f"{cell:.3g}"

    lines = [[title, *next(iter(rows.values()))]]
    lines += [[name, *map(written, row.values())] for name, row in rows.items()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def show(as_json: bool, result: dict[str, Any], text: str) -> None:
    print(json.dumps(result) if as_json else text)
