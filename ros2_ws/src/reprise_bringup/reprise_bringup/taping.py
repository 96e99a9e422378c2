"""Recording by hand: which topics, the keys, and the live rates."""

import os
import select
import sys
import termios
import time
import tty
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.live import Live
from rich.text import Text

from reprise_bringup.client import DISCOVERY, SILENCE, Client
from reprise_bringup.errors import StackError
from reprise_io import topics
from reprise_io.bag_writer import STACK_TOPICS
from reprise_io.gestures import HOLDING
from reprise_io.progress import console
from reprise_io.recording.recorder import Recorder
from reprise_io.sources import Lacking, Sources, choose_camera, is_reading, named
from reprise_io.storage.records import JOINT_STATE, PICTURES

KEYS = "s start, k keep, r redo, {}q keep and quit"


def find_topics(client: Client, sources: Sources) -> dict[str, str]:
    """A stack's own topics, or else those of the drivers in the client's namespace. With the type of each."""
    node, where, began = client.node, f"ROS domain {client.network.domain}", time.monotonic()
    told = bool(sources.image_topic or sources.joint_topics)

    def has_stack() -> bool:
        return not told and all(map(node.count_publishers, (topics.JOINT_STATES, topics.CAMERA)))

    client.spin(DISCOVERY, has_stack)
    if not told and node.count_publishers(topics.JOINT_STATES):  # Its camera node may still be starting.
        client.spin(SILENCE, has_stack)
    while not has_stack():
        try:
            return _choose(_published(client, anywhere=told), sources, where)
        except Lacking as error:
            if time.monotonic() > began + SILENCE:
                raise StackError(f"{error} Start its driver, or run `reprise doctor`") from None
        client.spin(1)
    return STACK_TOPICS


def _published(client: Client, anywhere: bool) -> dict[str, str]:
    within = f"/{client.network.namespace}/".replace("//", "/")
    return {
        topic: kinds[0]
        for topic, kinds in client.node.get_topic_names_and_types()
        if (anywhere or topic.startswith(within)) and is_reading(topic) and client.node.count_publishers(topic)
    }


def _choose(found: dict[str, str], sources: Sources, where: str) -> dict[str, str]:
    """Joint states are small, so unless some are named all are recorded."""
    states = [topic for topic, kind in found.items() if kind == JOINT_STATE]
    joints = [topic for wanted in sources.joint_topics for topic in named(states, wanted, where, "joint states")]
    if not states:
        raise Lacking(f"{where} has no joint states.")
    camera = choose_camera([topic for topic, kind in found.items() if kind in PICTURES], sources.image_topic, where)
    return {topic: found[topic] for topic in (camera, *(joints or states))}


def tape(client: Client, recorder: Recorder, teach: bool, seconds: float | None) -> None:
    """Obey the keys until `q`, a signal, or so many seconds. With no terminal to take keys from, it starts at once."""
    keys = KEYS.format("g gripper, " * teach)
    closed = teach and _is_closed(client)
    counts: deque[tuple[float, Counter]] = deque([(time.monotonic(), recorder.heard.copy())], 20)
    console.print(f"Keys: {keys}.")
    if seconds or not sys.stdin.isatty():
        recorder.start()
    end, said = time.monotonic() + (seconds or float("inf")), ""
    with _keyboard() as pressed, Live(console=console, auto_refresh=False, transient=True) as display:
        while time.monotonic() < end:
            client.spin(0.1)
            for key in next(pressed).lower():
                if key == "q":
                    return
                if key == "g" and teach:
                    closed ^= _grip(client, not closed)
                else:
                    _obey(recorder, key)
            counts.append((now := time.monotonic(), recorder.heard.copy()))
            (then, earlier), heard = counts[0], counts[-1][1]
            rates = {topic: (heard[topic] - earlier[topic]) / (now - then) for topic in heard}
            silent = [topic for topic, hz in rates.items() if not hz and is_reading(topic) and now - then > 1.5]
            state = f"Recording {recorder.current}" if recorder.current else "Not recording"
            if said != (news := f"{state}; {len(recorder.kept)} kept" + "".join(f"; {t} is silent" for t in silent)):
                console.print(said := news)
            display.update(Text("\n".join(f"{hz:6.1f} Hz  {topic}" for topic, hz in rates.items())), refresh=True)


def _is_closed(client: Client) -> bool:
    opened = float(client.statuses["bridge"].details["opened"])
    return client.opening() < HOLDING * opened


def _grip(client: Client, closed: bool) -> bool:
    if not (obeyed := client.grip(closed)):
        console.print("The gripper stays as it is: the bridge was stopped or enabled since --teach began.")
    return obeyed


def _obey(recorder: Recorder, key: str) -> None:
    match key, recorder.current:
        case "s", None:
            recorder.start()
        case "k", Path():
            recorder.keep()
        case "r", Path(name=name):
            recorder.discard()
            console.print(f"Discarded {name}. Set the table again, and press s.")
        case "k" | "r", None:
            console.print(f"No episode is under way, so {key} does nothing. Those that were kept stay.")
        case "g", _:
            console.print("The gripper's key needs --teach.")


@contextmanager
def _keyboard() -> Iterator[Iterator[str]]:
    """What has been typed since it was last asked, with no wait for Enter."""

    def typed() -> Iterator[str]:
        while True:
            yield os.read(0, 100).decode(errors="replace") if select.select([0], [], [], 0)[0] else ""

    saved = termios.tcgetattr(0) if sys.stdin.isatty() else None
    try:
        if saved:
            tty.setcbreak(0, termios.TCSANOW)
        yield typed()
    finally:
        if saved:
            termios.tcsetattr(0, termios.TCSANOW, saved)
