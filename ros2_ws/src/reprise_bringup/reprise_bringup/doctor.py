"""Checks an installation and a set-up. It moves nothing, and listens only where the stack would."""

import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from sensor_msgs.msg import JointState

from reprise_bringup.client import DISCOVERY, Client
from reprise_bringup.errors import StackError
from reprise_bringup.network import FIRST_PORT, MIDDLEWARE, PORTS_A_DOMAIN, Network, addresses
from reprise_bringup.nodes import Sections, read_arm, read_nodes
from reprise_bringup.stack import STARTUP, Stack
from reprise_controller import ControllerModel
from reprise_io import ros, topics
from reprise_io.errors import BadInput
from reprise_io.gestures import AT_REST, NEAR_REST
from reprise_io.images import Rgb
from reprise_io.settings import validated
from torobo_bridge.arm import Arm
from torobo_bridge.hardware.driver import Driver
from torobo_bridge.hardware.grippers import interface

SLOWEST_RATE = 45


class Finding(NamedTuple):
    name: str
    ok: bool
    text: str


def examine(sections: Sections, network: Network, middleware: str | None) -> Iterator[Finding]:
    """`middleware` is the one that the user's shell names."""
    arm = read_arm(sections)
    driver = validated(sections.get("driver", {}), Driver, "driver")
    driver.columns(arm)
    try:
        interface(driver)
        yield Finding("install", True, "ROS 2 and the gripper's messages are there")
    except BadInput as error:
        yield Finding("install", False, str(error))
    if (model := sections.get("controller", {}).get("model", "none")) != "none":
        known = (ControllerModel.load(model) if model else ControllerModel.load()).card.states
        yield Finding("controller", known == arm.joints[:-1], f"its model is for {', '.join(known)}")

    domains = _domains_in_use()
    with ExitStack() as running:
        client = running.enter_context(Client(network))
        topic = client.node.resolve_topic_name(driver.joint_states)
        client.spin(DISCOVERY, lambda: client.node.count_publishers(topic))
        position = frame = None
        if client.node.count_publishers(topic):
            yield Finding("network", True, f"{topic} is published on domain {network.domain}")
            position = yield from _check_driver(client, arm, driver)
        else:
            causes = "; ".join(_hiding_places(client, middleware, domains))
            yield Finding("network", False, f"nothing publishes {topic} on domain {network.domain}: {causes}")

        try:
            client.spin(DISCOVERY, lambda: client.node.count_publishers(topics.CAMERA))
            if not client.node.count_publishers(topics.CAMERA):
                stack = running.enter_context(Stack(read_nodes("real", sections, only=["camera"]), network))
                client.watches.append(stack.check)
                client.connect(STARTUP, ["camera"])
            client.spin(
                DISCOVERY, lambda: "camera" not in client.statuses or client.statuses["camera"].state == "seeing"
            )
            if (camera := client.statuses.get("camera")) and camera.reason:
                raise StackError(camera.reason)
            client.spin(1.2 * bool(camera))  # A frozen picture takes a second to be noticed.
            frame = client.snap()
            yield Finding("camera", True, f"it gives {frame.shape[1]}x{frame.shape[0]} frames")
        except (StackError, BadInput) as error:
            yield Finding("camera", False, str(error))
    yield from _check_planner(sections.get("planner", {}).get("model"), arm, position, frame)


def _check_driver(client: Client, arm: Arm, driver: Driver) -> Generator[Finding, None, np.ndarray | None]:
    """Returns the arm's angles, if all were heard."""
    messages: list[JointState] = []
    client.node.create_subscription(JointState, driver.joint_states, messages.append, ros.READINGS)
    client.spin(DISCOVERY, lambda: messages)
    client.spin(1)
    heard = {
        name: value for m in messages for name, value in zip(m.name, m.position, strict=False) if np.isfinite(value)
    }
    rate = min(sum(name in message.name for message in messages) for name in arm.joints[:-1])
    if missing := [name for name in arm.joints if name not in heard]:
        yield Finding("arm", False, f"the driver gives no position for {', '.join(missing)}. It has {', '.join(heard)}")
        return None
    yield Finding("arm", rate >= SLOWEST_RATE, f"its joint states come at {rate} Hz, and 50 are needed")
    for name, topic in (("commands", driver.command), ("gripper", driver.gripper)):
        is_action = name == "gripper" and driver.gripper_type.endswith("action")
        topic = client.node.resolve_topic_name(topic)
        listens = (
            client.node.count_publishers(f"{topic}/_action/status")
            if is_action
            else client.node.count_subscribers(topic)
        )
        yield Finding(name, bool(listens), f"{'a controller' if listens else 'nothing'} listens on {topic}")
    angles = np.array([heard[name] for name in arm.joints[:-1]])
    [height] = arm.clearance(angles[None])
    yield Finding("table", bool(height > -0.01), f"by the settings, the fingertips are {height:.3f} m above the table")
    return angles


def _check_planner(path: str | None, arm: Arm, angles: np.ndarray | None, frame: Rgb | None) -> Iterator[Finding]:
    from vwm_planner import Unreachable, load_planner
    from vwm_planner.fitness import grade

    model = load_planner(path)
    if (cell := model.card.cell).joints != arm.joints:
        yield Finding("planner", False, f"its model is for {', '.join(cell.joints)}. Train one on this arm's bags")
    elif grade(model.card.report) == "unfit":
        yield Finding("planner", False, "its model is not fit to run. Record more moves, and train again")
    elif np.abs(arm.rest[:-1] - cell.rest).max() > NEAR_REST:
        yield Finding("planner", False, f"its model rests at {np.round(cell.rest, 3).tolist()}. Set arm.rest to that")
    else:
        yield Finding("planner", True, "its model is for this arm")
    if frame is not None:
        try:
            model.see(frame, None, "the picture")
            if model.has_drifted(frame):
                raise Unreachable("the picture has drifted from the view that the model was trained on")
        except Unreachable as error:
            away = angles is not None and np.abs(angles - arm.rest[:-1]).max() > AT_REST
            remedy = "The arm may be in the way: run `reprise rest`" if away else "Put the camera back, or train again"
            yield Finding("view", False, f"{str(error).rstrip('.')}. {remedy}")
        else:
            yield Finding("view", True, "it is the one that the planner was trained on")


def _hiding_places(client: Client, middleware: str | None, domains: set[int]) -> Iterator[str]:
    """What could keep a running driver out of sight."""
    network, graph = client.network, client.node.get_topic_names_and_types()
    if others := [n for n, kinds in graph if "sensor_msgs/msg/JointState" in kinds and "/bridge/" not in n]:
        yield f"there are joint states on {', '.join(others)}, so set driver.joint_states"
    if elsewhere := sorted(domains - {network.domain}):
        yield f"this machine has ROS nodes on domain {', '.join(map(str, elsewhere))}, so check ROS_DOMAIN_ID"
    if foreign := ({middleware} | _middlewares_in_use()) - {None, "", MIDDLEWARE}:
        yield f"the middleware {', '.join(sorted(map(str, foreign)))} is in use, so start the driver with {MIDDLEWARE}"
    if not network.interface:
        choices = " or ".join(name for name, address in addresses().items() if not address.startswith("127."))
        yield f"DDS is on loopback, so a driver on another machine needs --interface {choices}".rstrip()
    yield "or the driver is not running"


def _domains_in_use() -> set[int]:
    """From the ports that are open on this machine. A domain's first participant has the eleventh of its range."""
    ports = (divmod(c.laddr.port - FIRST_PORT, PORTS_A_DOMAIN) for c in psutil.net_connections("udp4") if c.laddr)
    return {domain for domain, offset in ports if offset in (0, 10, 12) and 0 <= domain <= 101}


def _middlewares_in_use() -> set[str]:
    found = set()
    for process in psutil.process_iter():
        with suppress(OSError):
            found |= set(
                re.findall(
                    r"/lib(rmw_(?:cyclonedds|zenoh|connextdds)\w*)\.so",
                    Path(f"/proc/{process.pid}/maps").read_text(errors="replace"),
                )
            )
    return found
