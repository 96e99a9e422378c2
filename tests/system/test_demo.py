"""The real processes, started as users start them."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
import yaml

from reprise_io.bags import find_bags
from reprise_io.episodes import read_demonstrations
from reprise_io.sources import Sources
from torobo_bridge.sim.scene import THREE_HIGH

HOSTILE = "<script>document.title='broken'</script>"
MUG = {"kind": "mug", "at": [0.28, -0.05], "size": 0.08, "colour": "#c03080"}
CABLE = {"kind": "cable", "at": [0.5, -0.1], "size": 0.3, "colour": "#101010"}


@pytest.fixture(scope="module")
def demo(reprise, tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    scene = THREE_HIGH.model_dump(mode="json") | {"name": HOSTILE, "start_clutter": [MUG], "goal_clutter": [CABLE]}
    (out / "scenes.yaml").write_text(yaml.safe_dump([scene]))
    arguments = "--scenes", out / "scenes.yaml", "--attention", "shipped", "--out", out, "--record", out
    return out, reprise("demo", *arguments, "--json")


def test_the_demo_builds_the_tower_although_the_clutter_differs(demo):
    result = json.loads(demo[1].stdout)
    assert (result["success"], result["status"], result["moves"]) == (True, "reached", 2)
    for level, name in enumerate("acb"):
        assert result["blocks"][name] == pytest.approx([0.45, 0.12, 0.0225 + 0.045 * level], abs=0.005)
    assert "move 2 of 2" in demo[1].stderr


def test_the_report_shows_everything_in_a_browser_and_keeps_names_as_text(demo, in_browser):
    page = in_browser(demo[0] / "report.html")
    assert f'<body id="{"1" * 13}">' in page, "goal, animation, five panels for each of two moves, and the plot"
    assert "<h1>&lt;script&gt;" in page and "<title>broken" not in page
    assert float(re.search(r"([\d.]+) mm RMS", page)[1]) < 1


def test_the_demos_recording_holds_its_moves_and_replays_in_simulation(reprise, demo):
    assert len(read_demonstrations(find_bags([demo[0]]), Sources()).moves) == 2
    result = json.loads(reprise("replay", demo[0], "--json").stdout)
    assert result["status"] == "done" and result["rms_mm"] < 1
    assert result["seconds"] == pytest.approx(result["recorded_seconds"], abs=0.2)


def test_a_seed_repeats_its_result_exactly(reprise):
    first, second = (
        json.loads(reprise("eval", "disturbed", "--trials", 3, "--seed", 7, "--json").stdout) for _ in range(2)
    )
    assert first["successes"] == 3 and first["runs"] == second["runs"]


def test_an_impossible_goal_ends_with_status_1_and_no_motion(reprise, tmp_path):
    scene = THREE_HIGH.model_copy(update={"start": THREE_HIGH.start[:2]})
    (tmp_path / "scenes.json").write_text(f"[{scene.model_dump_json()}]")
    result = json.loads(
        reprise("demo", "--scenes", tmp_path / "scenes.json", "--out", tmp_path, "--json", status=1).stdout
    )
    assert (result["status"], result["moves"]) == ("failed", 0) and "not on the table" in result["reason"]


@pytest.fixture
def running(command):
    """An evaluation under way, and the process id of each of its nodes."""
    arguments = [*command, "eval", "tower3", "--trials", "50"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, start_new_session=True) as run:
        children = Path(f"/proc/{run.pid}/task/{run.pid}/children")
        while len(pids := children.read_text().split()) < 3 or not all(map(sockets, pids)):
            assert run.poll() is None
            time.sleep(0.1)
        time.sleep(2)
        yield run, dict(zip(("sim", "controller", "planner"), map(int, pids), strict=True))
        run.kill()


def sockets(pid):
    """The local addresses of a process's UDP sockets, as the kernel writes them."""
    links = {os.path.realpath(link).split("/")[-1] for link in Path(f"/proc/{pid}/fd").iterdir()}
    rows = [
        line.split()
        for table in ("udp", "udp6")
        for line in Path(f"/proc/{pid}/net/{table}").read_text().splitlines()[1:]
    ]
    return {row[1].split(":")[0] for row in rows if f"socket:[{row[9]}]" in links}


def alive(pid):
    status = Path(f"/proc/{pid}/status")
    return status.exists() and "zombie" not in status.read_text()


def test_dds_stays_on_loopback_and_ctrl_c_leaves_no_process(running):
    run, nodes = running
    assert set().union(*map(sockets, [run.pid, *nodes.values()])) == {"0100007F"}
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait(20) == 130 and "Traceback" not in run.stderr.read()
    assert not any(map(alive, nodes.values()))


def test_a_dead_node_ends_the_run_by_name(running):
    run, nodes = running
    os.kill(nodes["controller"], signal.SIGKILL)
    assert run.wait(20) == 1 and "error: the controller node was ended by SIGKILL" in run.stderr.read()
    assert not any(map(alive, nodes.values()))


def test_nodes_do_not_outlive_a_killed_launcher(running):
    run, nodes = running
    run.kill()
    deadline = time.monotonic() + 20
    while any(map(alive, nodes.values())):
        assert time.monotonic() < deadline
        time.sleep(0.1)
