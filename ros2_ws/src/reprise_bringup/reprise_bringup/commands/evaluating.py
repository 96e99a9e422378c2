"""The command that measures success."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reprise_bringup.commands import options
from reprise_bringup.commands.options import BlockSize, ControllerFile, Json, Look, PlannerFile, Scenes, Seed, ViewFile
from reprise_io.errors import BadInput
from reprise_io.saving import make_folder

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
        from visual_attention.relevance import Attention

        found = evaluate_intrusions(
            Attention.named(attention or "shipped"), trials or 100, seed, options.read_view(view, look)
        )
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
        make_folder(out)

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
