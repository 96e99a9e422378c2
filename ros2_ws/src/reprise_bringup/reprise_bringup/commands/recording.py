"""Commands that make datasets, and look into them."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, confirm, prompt

from reprise_bringup.commands import options
from reprise_bringup.commands.options import (
    ArmFile,
    Bags,
    BlockSize,
    Config,
    ControllerFile,
    ImageTopic,
    Interface,
    JointTopics,
    Json,
    Look,
    Namespace,
    Seed,
    ViewFile,
)
from reprise_bringup.errors import StackError
from reprise_io.errors import BadInput
from reprise_io.saving import make_folder

if TYPE_CHECKING:
    from reprise_bringup.client import Client
    from torobo_bridge.arm import Arm
    from torobo_bridge.sim.camera import View

Dataset = Annotated[Path, Option(help="A folder of bags. If it has some, the new ones are added.")]


def collect(
    moves: Annotated[int, Option(min=1, max=500_000)],
    out: Dataset,
    seed: Seed = 0,
    sloppy: Annotated[bool, Option("--sloppy", help="Demonstrate and record as untidily as a person does.")] = False,
    clutter: Annotated[bool, Option("--clutter", help="Leave mugs, cables, sun and stains on the table.")] = False,
    fps: Annotated[float, Option(min=0, max=25, help="Also film the moves, for `train planner --model episode`.")] = 0,
    real: Annotated[bool, Option("--real", help="Have the arm of a running stack do it, with your blocks.")] = False,
    blocks: Annotated[int, Option(min=2, max=5, help="For --real: how many cubes you will hand it.")] = 5,
    view: ViewFile = None,
    look: Look = None,
    block_size: BlockSize = None,
    config: Config = None,
    interface: Interface = "",
    namespace: Namespace = "",
    as_json: Json = False,
) -> None:
    """Record a scripted demonstrator's moves as bags: in simulation, or on a real arm."""
    from reprise_bringup.nodes import read_arm, read_config
    from torobo_bridge.sim import collect

    if real and (sloppy or clutter or fps or look):
        raise BadInput("--sloppy, --clutter, --fps and --look are for simulation. Leave them out, or --real.")
    arm, cell = read_arm(read_config(config)), options.read_view(view, look)
    make_folder(out)
    if real:
        with options.client(namespace, interface) as client:
            bags = _collect_for_real(client, arm, cell, out, moves, blocks, block_size, seed)
    else:
        bags = collect.collect(out, moves, seed, (arm.settings, cell, block_size, clutter, fps), sloppy)
    options.show(as_json, {"moves": moves, "bags": list(map(str, bags))}, f"Wrote {moves} moves to {out}.")


def _collect_for_real(
    client: "Client", arm: "Arm", view: "View", out: Path, moves: int, count: int, size: float | None, seed: int
) -> list[Path]:
    import numpy as np

    from reprise_bringup.self_teaching import FPS, SelfTeacher
    from reprise_io import datasets
    from reprise_io.bag_writer import STACK_TOPICS
    from reprise_io.progress import console, progress_bars
    from reprise_io.recording.node import recording
    from torobo_bridge.sim.camera import Camera
    from torobo_bridge.sim.scene import REACH, SIDEWAYS, Block

    if not size:  # A guess could press a block into its stack.
        raise BadInput("--real needs --block-size: the side of your cubes, in m.")
    datasets.check_version(out)
    client.connect(nodes=["bridge", "controller"])
    client.require_arm(arm)
    client.snap()
    if (bridge := client.statuses["bridge"]).state == "stopped":
        raise StackError(f"the bridge is stopped: {bridge.reason}; run `reprise enable`")
    blocks = {name: Block(colour="#808080", size=size) for name in "abcde"[:count]}
    teacher = SelfTeacher(client, arm, blocks, Camera(view), np.random.default_rng([seed, datasets.next_number(out)]))
    area = f"{REACH[0]} to {REACH[1]} m from its base, and {SIDEWAYS} m to either side"
    if not confirm(f"The arm will go to its rest pose, and then work {area}. Is all of that clear?", err=True):
        raise Exit(1)
    teacher.receive_blocks(lambda text: prompt(f"{text}, and press Enter", "", show_default=False, err=True))
    with recording(client.node, out, STACK_TOPICS, FPS) as recorder, progress_bars() as bars:
        client.watches.append(recorder.check)
        bar = bars.add_task("Demonstrating", total=moves)
        try:
            teacher.demonstrate(moves, recorder, lambda: bars.advance(bar))
        except KeyboardInterrupt:
            console.print(
                f"The moves so far are in {out}. To add more, empty the fingers and the table, and run this again."
            )
            raise
    return recorder.kept


def record(
    out: Dataset = Path("bags"),
    teach: Annotated[bool, Option("--teach", help="Stop the arm, for guiding by hand. G works the gripper.")] = False,
    seconds: Annotated[float | None, Option(min=0.1, help="Start at once, and end after so long.")] = None,
    fps: Annotated[float | None, Option(min=1, max=1000, help="Keep only so many frames a second.")] = None,
    image_topic: ImageTopic = "",
    joint_topic: JointTopics = None,
    interface: Interface = "",
    namespace: Namespace = "",
    as_json: Json = False,
) -> None:
    """Record episodes from a running stack, or from any arm's and camera's drivers. Ctrl-C keeps, and ends."""
    from reprise_bringup.taping import find_topics, tape
    from reprise_io.datasets import check_version
    from reprise_io.recording.node import recording
    from reprise_io.sources import Sources

    make_folder(out)
    check_version(out)
    with options.client(namespace, interface) as client:
        if teach:
            client.teach()
        kinds = find_topics(client, Sources(image_topic=image_topic, joint_topics=tuple(joint_topic or ())))
        with recording(client.node, out, kinds, fps) as recorder, suppress(KeyboardInterrupt):
            client.watches.append(recorder.check)
            tape(client, recorder, teach, seconds)
    kept = list(map(str, recorder.kept))
    options.show(as_json, {"bags": kept}, f"Kept {len(kept)} episode{'s' * (len(kept) != 1)} in {out}.")


def inspect(
    bags: Bags,
    html: Annotated[Path | None, Option(help="Also write a contact sheet of the moves to this file.")] = None,
    arm: ArmFile = None,
    image_topic: ImageTopic = "",
    joint_topic: JointTopics = None,
    as_json: Json = False,
) -> None:
    """Show what bags hold, what is missing from them, and whether they can train a planner."""
    from reprise_bringup.inspection import describe, inspect_bags
    from reprise_io.bags import find_bags

    found, sources = find_bags(bags), options.sources(arm, image_topic, joint_topic)
    if html:
        if html.suffix.lower() not in (".html", ".htm"):
            raise BadInput(f"--html takes the file to write, and {html} does not end in .html.")
        make_folder(html.parent)
    result, seen, set_aside = inspect_bags(found, sources)
    if html:
        from reprise_bringup.contact_sheet import write_contact_sheet

        write_contact_sheet(html, result, seen, set_aside)
    options.show(as_json, result, describe(result) + f"\nSee {html}" * bool(html))


def replay(
    bag: Annotated[Path, Argument(help="One bag.")],
    real: Annotated[bool, Option("--real", help="Move the arm of the running stack, and not a simulated one.")] = False,
    config: Config = None,
    controller: ControllerFile = None,
    joint_topic: JointTopics = None,
    interface: Interface = "",
    namespace: Namespace = "",
    as_json: Json = False,
) -> None:
    """Play a bag's motion through the controller and the bridge, and report the error."""
    from reprise_bringup.evaluation.suites import Task
    from reprise_bringup.evaluation.trials import lockstep_stack, stand_in_stack
    from reprise_bringup.nodes import merged, read_arm, read_config
    from reprise_bringup.replay import recorded_motion, replay
    from reprise_io.bags import find_bags
    from reprise_io.footage import Footage
    from reprise_io.progress import console
    from torobo_bridge.sim.camera import View
    from torobo_bridge.sim.scene import Scene

    if real and controller:
        raise BadInput("a running stack has its own controller. Leave out --controller, or --real.")
    if len(found := find_bags([bag])) > 1:
        raise BadInput(f"{bag} holds {len(found)} bags. Give one, such as {found[0].path}.")
    settings = merged(read_config(config), options.models(None, controller))
    arm = read_arm(settings)
    motion = recorded_motion(Footage(found[0], options.sources(config, "", joint_topic), console.print).log, arm)
    if real:
        with options.client(namespace, interface) as client:
            client.connect(nodes=["bridge", "controller"])
            client.require_arm(arm)
            result = replay(client, arm, *motion)
    else:
        console.print("Playing it in simulation, on an empty table. --real would move the running stack's arm.")
        # The stand-in has a servo of its own, and so needs no gains.
        stack, driver = (lockstep_stack, "sim") if arm.settings.kp else (stand_in_stack, "bridge")
        with stack(settings, View(), only=[driver, "controller"]) as rig:
            rig.lay(Task(Scene(name="empty", blocks={}, start=[], goal=[])))
            result = replay(rig.client, arm, *motion)
    lines = [] if result["status"] == "done" else ["{status}: {reason}"]
    if result["seconds"]:
        lines.append(
            "It played for {seconds:.1f} s; the recording has {recorded_seconds:.1f}. The tool's error is "
            "{rms_mm:.2f} mm RMS, and {max_mm:.2f} mm at most. Lag aside, it is {path_rms_mm:.2f} mm RMS off the path."
        )
    options.show(as_json, result, "\n".join(lines).format(**result))
    raise Exit(0 if result["status"] == "done" else 1)
