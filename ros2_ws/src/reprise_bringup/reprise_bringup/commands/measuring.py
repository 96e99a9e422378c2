"""Commands that measure success and speed."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from shutil import which
from typing import Annotated

from typer import Argument, Option

from reprise_bringup.commands import options
from reprise_bringup.commands.options import BlockSize, ControllerFile, Json, Look, PlannerFile, Scenes, Seed, ViewFile
from reprise_io.errors import BadInput

SUITES = (
    "tower3, textured, lighting, tall, rearrange, shapes, disturbed, clutter or impossible; "
    "for the controller alone, tracking or collisions; "
    "for attention alone, intrusions; for safety, faults; or for the recorder, crashes."
)


def evaluate(
    suite: Annotated[str | None, Argument(help=SUITES)] = None,
    trials: Annotated[
        int | None,
        Option(
            min=1,
            max=100_000,
            help="20 if left out; for tracking 2, for intrusions 100, for faults 200, and for crashes 50.",
        ),
    ] = None,
    seed: Seed = 0,
    scenes: Scenes = None,
    out: Annotated[Path | None, Option(help="A folder for a picture of each failed trial.")] = None,
    view: ViewFile = None,
    look: Look = None,
    block_size: BlockSize = None,
    backend: Annotated[str, Option(help="sim, or trajectory: the real stack on the stand-in, in real time.")] = "sim",
    config: options.Config = None,
    planner: PlannerFile = None,
    controller: ControllerFile = None,
    attention: options.AttentionFile = "",
    record: options.Record = None,
    as_json: Json = False,
) -> None:
    """Measure success through the whole running stack, on a suite or on a file of scenes."""
    if backend not in ("sim", "trajectory"):
        raise BadInput(f"there is no back end {backend!r}. Choose sim or trajectory.")
    if suite in ("tracking", "collisions") and (config or record or backend != "sim"):
        raise BadInput(
            f"{suite} runs on the simulated Torobo, without ROS. Leave out --config, --backend and --record."
        )
    if suite == "disturbed" and backend != "sim":
        raise BadInput("the stand-in does not know when a move ends, so it cannot be disturbed. Leave out --backend.")
    if suite in ("tracking", "collisions") and not scenes:
        options.models(None, controller)
        _evaluate_controller(suite, controller, trials, seed, as_json)
        return

    if suite == "crashes" and not scenes:
        _evaluate_recorder(trials or 50, seed, as_json)
        return

    if suite == "intrusions" and not scenes:
        from reprise_bringup.evaluation.intrusions import evaluate_intrusions

        found = evaluate_intrusions(trials or 100, seed, options.read_view(None, look))
        options.show(as_json, found, options.table("", found))
        return

    from reprise_bringup.evaluation.faults import evaluate_faults
    from reprise_bringup.evaluation.suites import Task, draw_tasks
    from reprise_bringup.evaluation.trials import lockstep_stack, stand_in_stack, summary
    from reprise_bringup.nodes import merged, read_config
    from reprise_io.images import write_photo
    from reprise_io.progress import console, progress_bars
    from torobo_bridge.sim.scene import CUBE, read_scenes

    cell = options.read_view(view, look)
    overrides = merged(
        options.models(None, None, "shipped" * (suite == "clutter")),
        read_config(config),
        options.models(planner, controller, attention),
        options.recorder(record),
    )
    if suite == "faults" and not scenes:
        tasks = draw_tasks("tower3", trials or 200, seed, cell, block_size or CUBE)
        with stand_in_stack(overrides, cell) as rig:
            result = evaluate_faults(rig, tasks, seed)
        text = "In {trials} faults, a limit was broken {limits_broken} times. The nodes rejoined after {rejoined}."
        options.show(as_json, result, text.format(**result))
        return
    if suite and not scenes:
        tasks = draw_tasks(suite, trials or 20, seed, cell, block_size or CUBE)
    elif scenes and not suite:
        tasks = [Task(scene, seed) for scene in read_scenes(scenes)]
    else:
        raise BadInput("give either a suite, such as tower3, or --scenes FILE.")

    if out:
        options.make_folder(out)

    done = []
    with (lockstep_stack if backend == "sim" else stand_in_stack)(overrides, cell) as rig, progress_bars() as bars:
        for task in bars.track(tasks, description=suite or "Scenes"):
            done.append(rig.run(task))
            if faults := done[-1].faults:
                console.print(f"{task.scene.name}: {'; '.join(faults)}")
                if out:
                    write_photo(out / f"trial-{len(done) - 1}.png", done[-1].strip(cell, rig.arm.settings))
    result = summary(done)
    options.show(
        as_json,
        result,
        "{successes} of {trials} succeeded. The median first plan took {plan_ms_median:.0f} ms.".format(**result),
    )


def _evaluate_controller(suite: str, model: Path | None, trials: int | None, seed: int, as_json: bool) -> None:
    from reprise_bringup.evaluation.collisions import evaluate_collisions
    from reprise_bringup.evaluation.tracking import evaluate_tracking
    from reprise_controller.model_file import SHIPPED

    if suite == "collisions":
        result = evaluate_collisions(model or SHIPPED, trials or 20, seed)
        text = "Braking began within 60 ms in {in_time} of {trials} collisions, and at all in {stopped}.".format(
            **result
        )
    else:
        result = evaluate_tracking(model or SHIPPED, trials or 2, seed)
        more = {name: {"peak": result["peak_mm"][name], "stops": result["stops"][name]} for name in result["stops"]}
        text = options.table("RMS tool error, mm", {name: row | more[name] for name, row in result["rms_mm"].items()})
    options.show(as_json, result, text)


def _evaluate_recorder(trials: int, seed: int, as_json: bool) -> None:
    from reprise_bringup.evaluation.recorder import evaluate_crashes

    result = evaluate_crashes(trials, seed)
    options.show(as_json, result, "After {successes} of {trials}, all but the last second was read.".format(**result))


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

    from reprise_io.settings import read_settings

    module = import_module(f"reprise_bringup.papers.{name}")
    experiment = read_settings(config, module.Experiment) if config else module.Experiment()
    options.make_folder(out)
    folders = [data] if data else [out] * (name == "vwm")
    found = module.run_experiment(experiment, seed, *folders)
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
    import torch

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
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
