"""Commands that set our figures beside others': those of the papers, and the speed of baselines."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from shutil import which
from typing import Annotated

from typer import Argument, Option

from reprise_bringup.commands import options
from reprise_bringup.commands.options import ControllerFile, Json, PlannerFile, Seed
from reprise_io.errors import BadInput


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
    options.make_folder(out)
    folders: dict[str, dict] = {"glimpse": {"data": data}, "vwm": {"out": out}}
    found = module.run_experiment(experiment, seed, **folders.get(name, {}))
    found.save(out, name, experiment, seed)
    rows = {key: {"ours": value, "paper": found.paper.get(key)} for key, value in found.ours.items()}
    options.show(as_json, found.figures, options.table(name, rows) + f"\nIts plots are in {out}.")


def bench(
    name: Annotated[
        str | None, Argument(help="controller, plan, camera, bags, record or percepts; if left out, the first two.")
    ] = None,
    trials: Annotated[
        int, Option(min=1, max=1000, help="Tasks for each planner; moves in each bag; 18 s of recording; frames.")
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
    if name not in (None, "controller", "plan", "camera", "bags", "record", "percepts"):
        raise BadInput(f"there is no benchmark {name!r}. Choose controller, plan, camera, bags, record or percepts.")
    overrides = options.models(planner, controller)
    if name in (None, "controller") and not find_spec("pytorch_mppi"):
        raise BadInput("this benchmark compares with pytorch-mppi. Install it: pip install pytorch-mppi")
    if compiled and not which("g++"):
        raise BadInput("torch.compile needs g++. Install it, or leave out --compile.")

    import cv2

    from visual_attention.precision import use_one_core

    use_one_core()
    cv2.setNumThreads(1)
    results, lines = {}, []
    if name in (None, "controller"):
        from reprise_bringup.benchmarks.controller import bench_controller

        results["controller"] = bench_controller(controller, seed, compiled)
        if find_spec("rclpy"):
            from reprise_bringup.benchmarks.latency import bench_latency

            results["controller"] |= bench_latency(overrides)
    if name in (None, "plan"):
        from reprise_bringup.benchmarks.plan import bench_plan

        results["plan"] = bench_plan(planner, trials, seed)
    if name == "camera":
        from reprise_bringup.benchmarks.camera import bench_camera

        results["camera"] = bench_camera(seed)
    if name == "bags":
        from reprise_bringup.benchmarks.bags import bench_bags

        results["bags"] = bench_bags(trials, seed)
    if name == "record":
        from reprise_bringup.evaluation.recorder import bench_record

        results["record"] = bench_record(18 * trials)
    if name == "percepts":
        from reprise_bringup.benchmarks.percepts import bench_percepts

        results["percepts"] = bench_percepts(photos, trials, seed)
    for benchmark, result in results.items():
        ours = result["ours_ms"]
        lines.append(f"{benchmark}: {ours:.3g} ms")
        lines += [
            f"  {peer}: {ms:.4g} ms, {ms / ours:.0f} times as long" for peer, ms in result["baselines_ms"].items()
        ]
        lines += [f"  {key}: {value}" for key, value in result.items() if key not in ("ours_ms", "baselines_ms")]
    options.show(as_json, results, "\n".join(lines))
