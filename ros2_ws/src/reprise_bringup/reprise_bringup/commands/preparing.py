"""Commands that get a real arm ready."""

from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option

from reprise_bringup.commands import options
from reprise_bringup.commands.options import Config, ControllerFile, Interface, Json, Namespace, PlannerFile
from reprise_io.errors import BadInput
from reprise_io.saving import make_folder


def setup(
    out: Annotated[Path, Option(help="The settings file to write.")] = Path("arm.yaml"),
    urdf: Annotated[Path | None, Option(help="The arm's URDF; if left out, it is read from robot_description.")] = None,
    config: Config = Path("ros2_control"),
    interface: Interface = "",
    namespace: Namespace = "",
) -> None:
    """Write the settings for a new arm, whose driver is running. You place the arm; this never moves it."""
    import yaml
    from std_msgs.msg import String

    from reprise_bringup.interview import interview
    from reprise_bringup.nodes import read_config
    from reprise_io import ros, topics
    from reprise_io.settings import validated
    from torobo_bridge.hardware.driver import Driver

    sections, copy = read_config(config), out.with_suffix(".urdf")
    driver = validated(sections.get("driver", {}), Driver, "driver")
    if out.exists():
        raise BadInput(f"{out} exists already. Give another --out, or remove it.")
    make_folder(out.parent)
    with options.client(namespace, interface) as client:
        if not urdf:
            text = client.receive(String, topics.DESCRIPTION, qos=ros.LATCHED).data.encode()
            if copy.exists() and copy.read_bytes() != text:
                raise BadInput(f"{copy} exists already, and is not the driver's. Give it as --urdf, or another --out.")
            copy.write_bytes(text)
        arm = interview(client, driver.joint_states, urdf or copy)
    arm["urdf"] = str(urdf.resolve()) if urdf else copy.name
    sections["arm"] = sections.get("arm", {}) | arm
    out.write_text(yaml.safe_dump(sections, default_flow_style=False, sort_keys=False))
    print(f"Wrote {out}. Check its driver and camera sections, and then run `reprise doctor --config {out}`.")


def doctor(
    context: Context,
    config: Config = None,
    planner: PlannerFile = None,
    controller: ControllerFile = None,
    camera: Annotated[str, Option(help="An image topic, device, video file or URL.")] = "",
    interface: Interface = "",
    namespace: Namespace = "",
    as_json: Json = False,
) -> None:
    """Check the install, the network, the arm, the camera and the models. It moves nothing."""
    from reprise_bringup.doctor import examine
    from reprise_bringup.nodes import merged, read_config

    sections = merged(
        read_config(config), {"camera": options.given(source=camera)}, options.models(planner, controller)
    )
    findings = list(examine(sections, options.network(namespace, interface), context.obj))
    ok = all(finding.ok for finding in findings)
    lines = [f"{'ok  ' if fine else 'FAIL'} {name}: {text}" for name, fine, text in findings]
    options.show(as_json, {"ok": ok, "checks": [finding._asdict() for finding in findings]}, "\n".join(lines))
    raise Exit(0 if ok else 1)
