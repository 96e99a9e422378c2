"""Commands that measure success and speed."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reprise_bringup.commands import options
from reprise_bringup.commands.options import BlockSize, ControllerFile, Json, Look, PlannerFile, Scenes, Seed, ViewFile
from reprise_io.errors import BadInput


def evaluate(
    suite: Annotated[
        str | None, Argument(help="tower3, textured, lighting, tall, rearrange, shapes, disturbed or impossible.")
    ] = None,
    trials: Annotated[int, Option(min=1, max=100_000)] = 20,
    seed: Seed = 0,
    scenes: Scenes = None,
    out: Annotated[Path | None, Option(help="A folder for a picture of each failed trial.")] = None,
    view: ViewFile = None,
    look: Look = None,
    block_size: BlockSize = None,
    planner: PlannerFile = None,
    controller: ControllerFile = None,
    as_json: Json = False,
) -> None:
    """Measure success through the whole running stack, on a suite or on a file of scenes."""
    from reprise_bringup.evaluation.suites import Task, draw_tasks
    from reprise_bringup.evaluation.trials import lockstep_stack, summary
    from reprise_io.images import write_photo
    from reprise_io.progress import console, progress_bars
    from torobo_bridge.sim.scene import CUBE, read_scenes

    cell, overrides = options.read_view(view, look), options.models(planner, controller)
    if suite and not scenes:
        tasks = draw_tasks(suite, trials, seed, cell, block_size or CUBE)
    elif scenes and not suite:
        tasks = [Task(scene, seed) for scene in read_scenes(scenes)]
    else:
        raise BadInput("give either a suite, such as tower3, or --scenes FILE.")

    if out:
        options.make_folder(out)

    done = []
    with lockstep_stack(overrides, cell) as rig, progress_bars() as bars:
        for task in bars.track(tasks, description=suite or "Scenes"):
            done.append(rig.run(task))
            if faults := done[-1].faults:
                console.print(f"{task.scene.name}: {'; '.join(faults)}")
                if out:
                    write_photo(out / f"trial-{len(done) - 1}.png", done[-1].strip(cell))
    result = summary(done)
    options.show(
        as_json,
        result,
        "{successes} of {trials} succeeded. The median first plan took {plan_ms_median:.0f} ms.".format(**result),
    )


def bench(
    name: Annotated[str | None, Argument(help="controller or plan; both if left out.")] = None,
    trials: Annotated[int, Option(min=1, max=1000, help="Tasks for each planner.")] = 10,
    seed: Seed = 0,
    planner: PlannerFile = None,
    controller: ControllerFile = None,
    as_json: Json = False,
) -> None:
    """Measure speed on one core, beside baselines in the same run."""
    if name not in (None, "controller", "plan"):
        raise BadInput(f"there is no benchmark {name!r}. Choose controller or plan.")
    options.models(planner, controller)

    import cv2
    import torch

    from reprise_bringup.benchmarks.controller import bench_controller
    from reprise_bringup.benchmarks.plan import bench_plan

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    results, lines = {}, []
    if name != "plan":
        results["controller"] = bench_controller(controller, seed)
    if name != "controller":
        results["plan"] = bench_plan(planner, trials, seed)
    for benchmark, result in results.items():
        ours = result["ours_ms"]
        lines.append(f"{benchmark}: {ours:.3g} ms")
        lines += [
            f"  {peer}: {ms:.4g} ms, {ms / ours:.0f} times as long" for peer, ms in result["baselines_ms"].items()
        ]
        lines += [f"  {key}: {value}" for key, value in result.items() if key not in ("ours_ms", "baselines_ms")]
    options.show(as_json, results, "\n".join(lines))
