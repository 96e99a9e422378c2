"""Commands that set our figures beside others': those of the papers, and the speed of baselines."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from shutil import which
from typing import Annotated, Any

from typer import Argument, Option

from reprise_bringup.commands import options
from reprise_bringup.commands.options import ControllerFile, Json, PlannerFile, Seed
from reprise_io.errors import BadInput
from reprise_io.saving import make_folder

BENCHMARKS = ("controller", "plan", "interfaces", "endurance", "camera", "bags", "record", "percepts")
TRIAL_SECONDS = 18
TRIAL_TICKS = 75
"""For which the controller's answers are timed while the planner thinks."""


def paper(
    name: Annotated[str, Argument(help="vwm, reprise, glimpse or percepts.")],
    data: Annotated[Path | None, Option(help="For glimpse: a folder with the IDX files of MNIST or EMNIST.")] = None,
    out: Annotated[Path, Option(help="A folder for the figures, settings and curves.")] = Path("runs/paper"),
    config: Annotated[Path | None, Option(help="A YAML file of settings.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Run a paper's experiment, and show its figures beside the published ones."""
    if name not in ("vwm", "reprise", "glimpse", "percepts"):
        raise BadInput(f"there is no paper {name!r}. Choose vwm, reprise, glimpse or percepts.")
    if (name == "glimpse") != bool(data):
        raise BadInput("glimpse needs --data DIR, with the IDX files of MNIST or EMNIST. No other paper takes it.")

    module = import_module(f"reprise_bringup.papers.{name}")
    experiment = options.settings(config, module.Experiment)
    make_folder(out)
    folders: dict[str, dict] = {"glimpse": {"data": data}, "vwm": {"out": out}}
    found = module.run_experiment(experiment, seed, **folders.get(name, {}))
    found.save(out, name, experiment, seed)
    rows = {key: {"ours": value, "paper": found.paper.get(key)} for key, value in found.ours.items()}
    options.show(as_json, found.figures, options.table(name, rows) + f"\nIts plots are in {out}.")


def bench(
    name: Annotated[str | None, Argument(help=f"{', '.join(BENCHMARKS)}; if left out, the first two.")] = None,
    trials: Annotated[
        int, Option(min=1, max=1000, help="Tasks, frames or moves; for record and endurance, each is 18 s.")
    ] = 10,
    seed: Seed = 0,
    planner: PlannerFile = None,
    controller: ControllerFile = None,
    compiled: Annotated[bool, Option("--compile", help="For controller: add torch.compile, which needs g++.")] = False,
    photos: Annotated[
        Path | None, Option(help="For percepts: a folder of photos, in place of a rendered corridor.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure speed on one core, beside baselines in the same run."""
    if name and name not in BENCHMARKS:
        raise BadInput(f"there is no benchmark {name!r}. Choose from {', '.join(BENCHMARKS)}.")
    names, overrides = [name] if name else BENCHMARKS[:2], options.models(planner, controller)
    if "controller" in names and not find_spec("pytorch_mppi"):
        raise BadInput("this benchmark compares with pytorch-mppi. Install it: pip install pytorch-mppi")
    if compiled and not which("g++"):
        raise BadInput("torch.compile needs g++. Install it, or leave out --compile.")

    import cv2

    from visual_attention.precision import use_one_core

    def measure(name: str) -> dict[str, Any]:
        match name:
            case "controller":
                from reprise_bringup.benchmarks.controller import bench_controller

                result = bench_controller(controller, seed, compiled)
                if find_spec("rclpy"):
                    from reprise_bringup.benchmarks.real_time import bench_latency

                    result |= bench_latency(overrides, TRIAL_TICKS * trials)
                return result
            case "plan":
                from reprise_bringup.benchmarks.plan import bench_plan

                return bench_plan(planner, trials, seed)
            case "interfaces":
                from reprise_bringup.benchmarks.interfaces import bench_interfaces

                return bench_interfaces(overrides, trials, seed)
            case "endurance":
                from reprise_bringup.benchmarks.real_time import bench_endurance

                return bench_endurance(overrides, TRIAL_SECONDS * trials, seed)
            case "camera":
                from reprise_bringup.benchmarks.camera import bench_camera

                return bench_camera(seed)
            case "bags":
                from reprise_bringup.benchmarks.bags import bench_bags

                return bench_bags(trials, seed)
            case "record":
                from reprise_bringup.evaluation.recorder import bench_record

                return bench_record(TRIAL_SECONDS * trials)
            case _:
                from reprise_bringup.benchmarks.percepts import bench_percepts

                return bench_percepts(photos, trials, seed)

    use_one_core()
    cv2.setNumThreads(1)
    results, lines = {name: measure(name) for name in names}, []
    for benchmark, result in results.items():
        ours = result["ours_ms"]
        lines.append(f"{benchmark}: {ours:.4g} ms")
        lines += [
            f"  {peer}: {ms:.4g} ms, {ms / ours:.0f} times as long" for peer, ms in result["baselines_ms"].items()
        ]
        lines += [
            f"  {key}: {_brief(value)}" for key, value in result.items() if key not in ("ours_ms", "baselines_ms")
        ]
    options.show(as_json, results, "\n".join(lines))


def _brief(figures: object) -> str:
    if isinstance(figures, dict):
        return "(" + ", ".join(f"{key}: {_brief(value)}" for key, value in figures.items()) + ")"
    return f"{figures:.4g}" if isinstance(figures, float) else str(figures)
