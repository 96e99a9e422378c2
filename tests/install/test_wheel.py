"""The wheel, in a new venv outside the checkout. To need no network, what it requires is linked in from this venv."""

import json
import os
import subprocess
import sys
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

from reprise_bringup.evaluation.photos import goal_photo, start_photo
from reprise_bringup.evaluation.suites import Task
from reprise_io.images import write_photo
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.scene import THREE_HIGH

CHECKOUT = Path(__file__).parents[2]
SITE = Path(f"lib/python3.{sys.version_info.minor}/site-packages")
NARROW = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
"""A new install compiles the controller anyway, so it is made to stand for a processor with only AVX2."""
LIBRARIES = """
import numpy as np
from reprise_controller import Controller, ControllerModel
from visual_attention.relevance import Attention
from vwm_planner.episodic.settings import episode_settings

Attention.load(), episode_settings(None)
controller = Controller(ControllerModel.load())
path = 0.5 + 0.2 * (1 - np.cos(np.arange(60)[:, None] / 15 * np.linspace(0.5, 1, 7)))
print([controller.step(path[tick], path[tick + 1 :][:12]).tolist() for tick in range(40)])
"""

pytestmark = pytest.mark.skipif("ROS_DISTRO" in os.environ, reason="a sourced ROS would be seen from the new venv")


def requirements(name, extras, seen):
    for needed in map(Requirement, distribution(name).requires or []):
        applies = not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in extras or [""])
        if applies and (key := (needed.name, *needed.extras)) not in seen:
            seen.add(key)
            yield needed.name
            yield from requirements(needed.name, needed.extras, seen)


def link(prefix, *extras):
    for package in map(distribution, requirements("reprise", extras, set())):
        for path in {file if file.parts[0] == ".." else Path(file.parts[0]) for file in package.files}:
            target = Path(os.path.normpath(prefix / SITE / path))
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                target.symlink_to(package.locate_file(path))


def test_without_ros_it_is_a_library_and_with_it_the_demo_builds_its_tower(tmp_path):
    def run(program, *arguments, status=0):
        ours = {key: value for key, value in os.environ.items() if key in ("PATH", "HOME", "TMPDIR")}
        line = [prefix / "bin" / program, *arguments]
        done = subprocess.run(line, capture_output=True, text=True, cwd=tmp_path, env=ours | NARROW, timeout=300)
        assert done.returncode == status, done.stderr
        return done

    [wheel] = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path), versions=["standard"])
    venv.create(prefix := tmp_path / "venv", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", prefix / "bin" / "python"]
    subprocess.run([*pip, "install", "--quiet", "--no-deps", "--no-index", wheel], check=True)

    link(prefix)
    for name, photo in (("start.png", start_photo), ("goal.png", goal_photo)):
        write_photo(tmp_path / name, photo(Task(THREE_HIGH), View()))
    assert len(run("reprise", "plan", "--start", "start.png", "--goal", "goal.png").stdout.splitlines()) == 2
    widest = subprocess.check_output([sys.executable, "-c", LIBRARIES], text=True)
    assert run("python", "-c", LIBRARIES).stdout == widest, "narrower vectors give the same commands, to the last bit"
    for command in ("demo", "up sim", "goal goal.png", "stop", "record"):
        [line] = run("reprise", *command.split(), status=2).stderr.splitlines()
        assert "needs ROS 2" in line and "[ros]" in line

    link(prefix, "ros")
    assert json.loads(run("reprise", "demo", "--json").stdout)["success"]
    assert (prefix / "share/reprise_bringup/launch/sim.launch.py").is_file()
    assert os.access(prefix / "lib/visual_attention/attention", os.X_OK)
