"""Commands that start a stack, and talk to one that runs."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Annotated

from typer import Abort, Argument, Exit, Option, confirm

from reprise_bringup.commands import options
from reprise_bringup.commands.options import Config, ControllerFile, Interface, Json, Namespace, PlannerFile, Scenes
from reprise_io.errors import BadInput
from reprise_io.saving import make_folder

if TYPE_CHECKING:
    from reprise_bringup.client import Client
    from reprise_bringup.network import Network
    from reprise_bringup.nodes import Process
    from reprise_io.status import Status

Gui = Annotated[bool, Option("--gui", help="Show PyBullet's window.")]
NEXT = {
    "sim": "Send a photo with `reprise goal`",
    "real": "The arm moves only after `reprise enable`",
    "stand_in": "Type {} here",
}


def up(
    where: Annotated[str, Argument(help="sim or real.")],
    config: Config = None,
    nodes: Annotated[str, Option(help="Start only these, with commas between them.")] = "",
    camera: Annotated[str, Option(help="For real: an image topic, device, video file or URL.")] = "",
    scenes: Scenes = None,
    gui: Gui = False,
    planner: PlannerFile = None,
    controller: ControllerFile = None,
    attention: options.AttentionFile = "",
    record: options.Record = None,
    interface: Interface = "",
    namespace: Namespace = "",
) -> None:
    """Run the stack in real time until Ctrl-C, on ROS_DOMAIN_ID. A node that dies is started again."""
    from reprise_bringup.nodes import read_config, read_nodes

    if where not in ("sim", "real"):
        raise BadInput(f"there is no back end {where!r}. Choose sim or real.")
    if camera if where == "sim" else scenes or gui:
        raise BadInput("--scenes and --gui are for `up sim`, and --camera is for `up real`.")
    given = {"sim": options.given(scenes=scenes, gui=gui), "camera": options.given(source=camera)}
    layers = read_config(config), given, options.models(planner, controller, attention), options.recorder(record)
    processes = read_nodes(where, *layers, only=nodes.replace(",", " ").split())
    _run(processes, options.network(namespace, interface), NEXT[where])


def stand_in(
    config: Config = None, scenes: Scenes = None, gui: Gui = False, interface: Interface = "", namespace: Namespace = ""
) -> None:
    """Run a simulated arm and camera behind a real driver's topics, to rehearse `up real` against."""
    from std_msgs.msg import String

    from reprise_bringup.nodes import read_config, read_nodes
    from reprise_io import ros, topics
    from torobo_bridge.stand_in.robot import PENDANT

    def pass_on_keys(client: "Client") -> None:
        pendant = client.node.create_publisher(String, topics.PENDANT, ros.COMMANDS)
        client.wait(pendant.get_subscription_count, "the stand-in to listen", 10)
        lines = map(str.strip, open(sys.stdin.fileno(), closefd=False))  # noqa: SIM115
        Thread(target=lambda: [pendant.publish(String(data=line)) for line in lines if line], daemon=True).start()

    processes = read_nodes("stand_in", read_config(config), {"stand_in": options.given(scenes=scenes, gui=gui)})
    _run(processes, options.network(namespace, interface), NEXT["stand_in"].format(PENDANT), pass_on_keys)


def goal(
    image: Annotated[Path, Argument(help="A photo of how the table should look.")],
    step: Annotated[bool, Option("--step", help="Draw each move in runs/step.png, and wait for a yes.")] = False,
    interface: Interface = "",
    namespace: Namespace = "",
    as_json: Json = False,
) -> None:
    """Send a goal photo to a running stack, and wait for the result. Ctrl-C cancels it."""
    from sensor_msgs.msg import Image

    from reprise_io import ros, topics
    from reprise_io.images import decode, read_photo, write_photo

    photo, drawing = read_photo(image), Path("runs/step.png")

    def on_change(status: "Status") -> None:
        options.narrate(status)
        if "asks" in status.details:
            write_photo(drawing, decode(client.receive(Image, topics.IMAGINATION, qos=ros.LATCHED)))
            try:
                agreed = confirm(f"  It would {status.details['asks']}; see {drawing}. Go on?", err=True)
            except Abort:
                agreed = False
            (client.approve if agreed else client.cancel)()

    if step:
        make_folder(drawing.parent)
    with options.client(namespace, interface) as client:
        client.connect()
        verdict = client.pursue(photo, on_change, step)
    _conclude(verdict, "reached", as_json, moves=int(verdict.details.get("moves", 0)))


def snap(
    file: Annotated[Path, Argument(help="A .png or .jpg to write.")],
    interface: Interface = "",
    namespace: Namespace = "",
) -> None:
    """Save what a running stack's camera sees."""
    from reprise_io.images import write_photo

    with options.client(namespace, interface) as client:
        write_photo(file, client.snap())
    print(f"Wrote {file}.")


def enable(
    speed: Annotated[float | None, Option(min=0.05, max=1, help="A new share of full speed.")] = None,
    interface: Interface = "",
    namespace: Namespace = "",
    as_json: Json = False,
) -> None:
    """Let the arm move."""
    with options.client(namespace, interface) as client:
        status = client.enable(speed)
    speed = float(status.details["speed"])
    _conclude(status, "enabled", as_json, f", at {speed:.0%} of full speed" * (status.state == "enabled"), speed=speed)


def stop(interface: Interface = "", namespace: Namespace = "", as_json: Json = False) -> None:
    """Brake the arm, and keep it stopped until `enable`. This is no emergency stop."""
    from reprise_io.stop_button import press

    press(options.network(namespace, interface).domain, namespace)
    with options.client(namespace, interface) as client:
        _conclude(client.stop(), "stopped", as_json)


def rest(interface: Interface = "", namespace: Namespace = "", as_json: Json = False) -> None:
    """Move the arm slowly to its rest pose. Each joint goes straight there, so see that the way is clear."""
    import numpy as np

    from reprise_io.trajectory import Trajectory

    with options.client(namespace, interface) as client:
        client.connect(nodes=["bridge", "controller"])
        pose = json.loads(client.statuses["bridge"].details["rest"])
        _conclude(client.follow(Trajectory(tuple(pose), np.zeros(1), np.array([[*pose.values()]]))), "done", as_json)


def _conclude(status: "Status", wanted: str, as_json: bool, more: str = "", **details: object) -> None:
    text = ": ".join(filter(None, (status.state, status.reason))) + more
    options.show(as_json, {"status": status.state, "reason": status.reason} | details, text)
    raise Exit(0 if status.state == wanted else 1)


def _run(
    processes: dict[str, "Process"], network: "Network", advice: str, begin: Callable[["Client"], None] = lambda _: None
) -> None:
    """Keep the processes running, and pass on what a person at the arm should know."""
    from diagnostic_msgs.msg import DiagnosticArray

    from reprise_bringup.client import Client, speaker
    from reprise_bringup.stack import STARTUP, Stack
    from reprise_io import ros, topics
    from reprise_io.progress import console

    names, said = [*map(speaker, processes)], dict[str, str]()
    warners = {f"/{network.namespace}/{name}: warning".replace("//", "/"): name for name in names}

    def say(about: str, news: str) -> None:
        if said.get(about) != news:
            console.print(news)
        said[about] = news

    def on_diagnostics(message: DiagnosticArray) -> None:
        for warning in (status for status in message.status if status.name in warners):
            say(warning.name, f"{warners[warning.name]}: {warning.message}")

    with Stack(processes, network) as stack, Client(network, lambda: [*map(console.print, stack.revive())]) as client:
        client.connect(STARTUP, names)
        begin(client)
        console.print(f"Ready, on ROS domain {network.domain}. {advice}; end with Ctrl-C.")
        client.node.create_subscription(DiagnosticArray, topics.DIAGNOSTICS, on_diagnostics, ros.COMMANDS)
        while True:
            client.spin(0.2)
            for name in {"bridge", "camera", "stand_in"}.intersection(names):
                status = client.statuses[name]
                say(name, ": ".join(filter(None, (name, status.state, status.reason))))
