import json
import subprocess
import sys

import pytest

from reprise_bringup.benchmarks.real_time import Ticks
from reprise_bringup.evaluation.photos import goal_photo, start_photo
from reprise_bringup.evaluation.suites import Task
from reprise_controller.model_file import SHIPPED as CONTROLLER
from reprise_io.images import read_photo, write_photo
from reprise_io.stamps import TICK
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.scene import THREE_HIGH
from vwm_planner.model import SHIPPED as PLANNER


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("goal {tmp}/none.png", "none.png does not exist"),
        ("goal {tmp}/junk.mcap", "cannot be read as a photo"),
        ("plan --start {tmp}/none.png --goal {tmp}/junk.mcap", "cannot be read as a photo"),
        ("demo --planner {tmp}/none", "no planner model"),
        ("demo --controller {tmp}/junk.mcap", "cannot be read as a safetensors"),
        ("demo --planner {controller}", "holds a controller model"),
        ("demo --scenes {tmp}/none.yaml", "cannot be read"),
        ("demo --out {tmp}/junk.mcap", "cannot be used as a folder"),
        ("eval towers", "The suites are tower3"),
        ("eval", "either a suite"),
        ("eval tower3 --trials 0", "--trials"),
        ("train planner {tmp}/none --out {tmp}/m", "does not exist"),
        ("train controller {tmp}/junk.mcap --out {tmp}/m", "junk.mcap cannot be read"),
        ("train controller {tmp} --out {tmp}", "is a folder"),
        ("up moon", "Choose sim or real"),
        ("up real --nodes sim", "It has bridge, camera"),
        ("up real --interface nothing0", "no interface 'nothing0'"),
        ("up sim --namespace 4-arms", "no ROS namespace"),
        ("eval tower3 --backend moon", "Choose sim or trajectory"),
        ("replay {tmp}/junk.mcap", "junk.mcap cannot be read"),
        ("record --out {tmp}/junk.mcap", "cannot be used as a folder"),
        ("paper nature", "Choose vwm, reprise, glimpse or percepts"),
        ("paper glimpse", "needs --data"),
        ("demo --attention {controller}", "holds a controller model"),
        ("train planner {tmp} --model dream --out {tmp}/m", "Choose move or episode"),
    ],
)
def test_bad_input_gives_one_line_and_status_2(reprise, tmp_path, arguments, cause):
    (tmp_path / "junk.mcap").write_text("not what it claims to be")
    done = reprise(*arguments.format(tmp=tmp_path, controller=CONTROLLER).split(), status=2)
    [line] = done.stderr.splitlines()
    assert line.startswith("error: ") and cause in line and not done.stdout


def test_plan_works_from_two_photos(reprise, tmp_path):
    for name, photo in (("a.png", start_photo), ("b.jpg", goal_photo)):
        write_photo(tmp_path / name, photo(Task(THREE_HIGH), View()))
    done = reprise(
        "plan", "--start", tmp_path / "a.png", "--goal", tmp_path / "b.jpg", "--out", tmp_path / "plan.png", "--json"
    )
    first, _ = json.loads(done.stdout)["moves"]
    assert read_photo(tmp_path / "a.png")[first["pick"][1], first["pick"][0]].argmax() == 1, "it picks the green block"
    assert len(first["trajectory"]["positions"][0]) == 8 and (tmp_path / "plan.png").exists()


def test_collecting_again_adds_new_episodes_and_overwrites_nothing(reprise, tmp_path):
    (tmp_path / "babbling").mkdir()
    for _ in range(2):
        reprise("collect", "--moves", 1, "--out", tmp_path)
    first, second = (file.read_bytes() for file in sorted(tmp_path.rglob("*.mcap")))
    assert len(first) != len(second)


def test_bench_reports_each_baseline(reprise):
    result = json.loads(reprise("bench", "--trials", 1, "--json").stdout)
    controller = result["controller"]
    assert controller["baselines_ms"].keys() == {"torch", "mppi"} and controller["median_difference_from_torch"] < 0.01
    assert controller["distances"]["ours"]["final"] < controller["distances"]["mppi"]["final"] < 0.1
    assert controller["stack_ms"].keys() == {"moving", "thinking"}
    assert result["plan"]["baselines_ms"].keys() == {"paper", "cem"} and result["plan"]["successes"]["ours"] == 1


def test_bench_reaches_every_interface_with_a_small_and_a_large_input(reprise):
    result = json.loads(reprise("bench", "interfaces", "--trials", 1, "--json").stdout)["interfaces"]
    assert result["small"].keys() == result["large"].keys() >= {"reprise goal", "Planner.plan", "controller/reference"}
    assert result["idle_cores"].keys() == {"sim", "controller", "planner", "launcher", "physics_and_rendering"}


def test_a_tick_is_late_if_it_comes_late_or_before_the_last_was_answered():
    ticks = Ticks.__new__(Ticks)
    ticks.states = {n * TICK: ms * 10**6 for n, ms in {0: 0, 1: 20, 2: 55, 3: 60, 4: 80, 5: 100, 99: 500}.items()}
    ticks.targets = {n * TICK: ms * 10**6 for n, ms in {0: 1, 1: 21, 2: 56, 3: 81}.items()}
    assert ticks.lateness() == {"ticks": 5, "late_ticks": 3}


def test_a_small_run_of_the_paper_beats_its_figures(reprise, tmp_path):
    (tmp_path / "small.yaml").write_text("{networks: 1, targets: 6}")
    done = reprise("paper", "reprise", "--config", tmp_path / "small.yaml", "--out", tmp_path, "--json")
    ours, paper = json.loads(done.stdout).values()
    assert ours["final"] < paper["final"] and ours["emergent_final"] < paper["emergent_final"]
    assert ours["identified"] == ours["boundary_recall"] == 1 and read_photo(tmp_path / "contexts.png").any()


def test_help_loads_nothing_heavy():
    check = "import sys, reprise_bringup.cli; print({'torch', 'numpy', 'rclpy', 'pydantic'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


def test_the_shipped_models_are_small():
    assert PLANNER.stat().st_size + CONTROLLER.stat().st_size < 10e6
