"""How long users wait, through each command, Python call and topic, for a small input and for a large one."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import psutil

from reprise_bringup.client import Client
from reprise_bringup.errors import StackError
from reprise_bringup.evaluation.photos import goal_photo, posed, start_photo
from reprise_bringup.evaluation.suites import Task, draw_tasks
from reprise_bringup.evaluation.trials import Rig, private_stack
from reprise_bringup.network import Network, private_network
from reprise_bringup.nodes import Sections
from reprise_io import ros
from reprise_io.images import Rgb, resized, write_photo
from reprise_io.trajectory import PERIOD, Trajectory
from torobo_bridge.sim.camera import Camera, View
from torobo_bridge.sim.scene import CUBE
from torobo_bridge.sim.stage import FRAME_TICKS
from visual_attention.relevance import Attention
from vwm_planner import load_planner, pursue

COMMAND = [sys.executable, "-m", "reprise_bringup"]
IDLE_SECONDS = 1
"""For each trial."""


class Size(NamedTuple):
    suite: str
    pixels: tuple[int, int]
    points: int
    """Of a reference."""


SIZES = {"small": Size("tower3", (320, 240), 2), "large": Size("tall", (4032, 3024), 10_000)}

Timings = dict[str, float]


def bench_interfaces(overrides: Sections, trials: int, seed: int) -> dict[str, Any]:
    """`ours_ms` is the time until `up sim` is ready. The others are medians too, in ms."""
    drawn = {name: draw_tasks(size.suite, trials, seed, View(), CUBE) for name, size in SIZES.items()}
    result = {"ours_ms": median(_start_up() for _ in range(trials)), "baselines_ms": {}}
    with private_stack(View(), overrides) as rig, TemporaryDirectory() as folder:
        idle = _idle(rig, drawn["small"][0], IDLE_SECONDS * trials)
        runs = {"any": [_without_input(rig, Path(folder)) for _ in range(trials)]}
        runs |= {name: [_with_input(rig, Path(folder), t, SIZES[name]) for t in tasks] for name, tasks in drawn.items()}
    medians = {name: {key: median(run[key] for run in some) for key in some[0]} for name, some in runs.items()}
    return result | {"idle_cores": idle} | medians


def _ms(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def _environment(network: Network) -> dict[str, str]:
    return os.environ | {"ROS_DOMAIN_ID": str(network.domain), "ROS_NAMESPACE": "", "REPRISE_INTERFACE": ""}


def _command(rig: Rig, *arguments: object) -> float:
    line, environment = [*COMMAND, *map(str, arguments)], _environment(rig.client.network)
    return _ms(lambda: subprocess.run(line, env=environment, capture_output=True, check=True))


def _start_up() -> float:
    with private_network() as network:
        started, line = time.perf_counter(), [*COMMAND, "up", "sim"]
        with subprocess.Popen(line, env=_environment(network), stderr=subprocess.PIPE, text=True) as up:
            assert up.stderr
            try:
                if not (said := up.stderr.readline()).startswith("Ready"):
                    raise StackError(f"`reprise up sim` did not start: {said}")
                return 1000 * (time.perf_counter() - started)
            finally:
                up.send_signal(signal.SIGINT)


def _idle(rig: Rig, task: Task, seconds: float) -> dict[str, float]:
    """Of each node; this process stands for `reprise up`. The simulator's includes `physics_and_rendering`."""
    rig.lay(task)
    processes = {name: psutil.Process(process.pid) for name, process in rig.stack.processes.items()}
    processes["launcher"] = psutil.Process()
    for process in processes.values():
        process.cpu_percent()
    rig.client.spin(seconds)
    cores = {name: process.cpu_percent() / 100 for name, process in processes.items()}

    world, camera, rng, ticks = posed(task.scene), Camera(rig.view), np.random.default_rng(0), round(seconds / PERIOD)
    started = time.thread_time()
    for tick in range(ticks):
        time.sleep(PERIOD - time.monotonic() % PERIOD)  # As in the simulator, each tick then finds the caches cold.
        world.tick(world.arm.rest)
        if tick % FRAME_TICKS == 0:
            camera.photo(world.solids(), rng)
    return cores | {"physics_and_rendering": (time.thread_time() - started) / seconds}


def _without_input(rig: Rig, folder: Path) -> Timings:
    def connect() -> None:
        with Client(rig.client.network) as other:
            other.connect()

    client, run = rig.client, partial(_command, rig)
    return {
        "reprise --help": run("--help"),
        "reprise snap": run("snap", folder / "snap.png"),
        "reprise stop": run("stop"),
        "reprise enable": run("enable"),
        "reprise rest": run("rest"),
        "connect": _ms(connect),
        "robot.snap": _ms(client.snap),
        "bridge/stop": _ms(client.stop),
        "bridge/enable": _ms(client.enable),
        "planner/cancel": _ms(client.cancel),
        "load_planner": _ms(load_planner),
    }


def _with_input(rig: Rig, folder: Path, task: Task, size: Size) -> Timings:
    start, goal = (resized(photo(task, rig.view), *size.pixels) for photo in (start_photo, goal_photo))
    write_photo(folder / "start.jpg", start)
    write_photo(folder / "goal.jpg", goal)
    model, attention = load_planner(), Attention.load()
    rig.lay(task)
    return {
        "reprise plan": _command(rig, "plan", "--start", folder / "start.jpg", "--goal", folder / "goal.jpg"),
        "reprise goal": _command(rig, "goal", folder / "start.jpg"),
        "Planner.plan": _ms(lambda: pursue(model, goal).plan(start)),
        "Attention.mask": _ms(lambda: attention.mask(start)),
        "controller/reference": _until_taken(rig, size.points),
        "planner/goal": _until_moving(rig.client, goal),
    }


def _until_taken(rig: Rig, points: int) -> float:
    """From the publication of a reference, which sways the base, to the status that says that it is followed."""
    client, times = rig.client, PERIOD * np.arange(1, points + 1)
    rows = rig.arm.rest + 0.01 * np.sin(times)[:, None] * np.eye(len(rig.arm.rest))[0]
    message = ros.trajectory_message(Trajectory(rig.arm.joints, times, rows), stamp := time.time_ns())
    client.references.publish(message)
    taken = _ms(lambda: client.wait(lambda: client.statuses["controller"].stamp == stamp, "the controller", 10))
    rig.ask(None, 10)
    if (status := client.statuses["controller"]).state not in ("moving", "done"):
        raise StackError(f"a reference of {points} points was {status.state}: {status.reason}")
    return taken


def _until_moving(client: Client, goal: Rgb) -> float:
    """From a photo in Python to the start of the first move."""

    def wait() -> None:
        stamp = client.show(goal)
        client.wait(
            lambda: (now := client.statuses["planner"]).stamp == stamp and now.details["moves"] != "0", "a move", 10
        )

    client.cancel()
    client.spin(1)
    waited = _ms(wait)
    client.cancel()
    return waited
