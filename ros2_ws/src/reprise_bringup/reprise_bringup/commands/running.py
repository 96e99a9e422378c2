"""Commands that show what the planner does with one goal."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from reprise_bringup.commands import options
from reprise_bringup.commands.options import ControllerFile, Json, PlannerFile
from reprise_io.saving import make_folder


def demo(
    seed: Annotated[int | None, Option(min=0, help="Draw a random three-block task.")] = None,
    scenes: Annotated[Path | None, Option(help="Run the first scene of this file.")] = None,
    out: Annotated[Path, Option(help="The folder for report.html and goal.png.")] = Path("runs/demo"),
    planner: PlannerFile = None,
    controller: ControllerFile = None,
    attention: options.AttentionFile = "",
    record: options.Record = None,
    as_json: Json = False,
) -> None:
    """Build a tower from a photo, through the whole stack in simulation, and write a report."""
    from reprise_bringup.evaluation.diary import Diary
    from reprise_bringup.evaluation.report import write_report
    from reprise_bringup.evaluation.suites import Task, draw_tasks
    from reprise_bringup.evaluation.trials import lockstep_stack, summary
    from reprise_io.progress import console
    from torobo_bridge.sim.camera import View
    from torobo_bridge.sim.scene import CUBE, THREE_HIGH, read_scenes

    view, overrides = View(), options.models(planner, controller, attention) | options.recorder(record)
    if scenes or seed is None:
        task = Task(read_scenes(scenes)[0] if scenes else THREE_HIGH, seed or 0)
    else:
        [task] = draw_tasks("tower3", 1, seed, view, CUBE)
    make_folder(out)

    console.print("Starting the camera, planner, controller and bridge.")
    with lockstep_stack(overrides, view) as rig:
        diary = Diary(rig.client)
        console.print(f"Showing the planner a photo of {task.scene.name}.")
        trial = rig.run(task, film=True, on_change=options.narrate)
    console.print("Drawing the report.")
    report = write_report(out, trial, diary)
    outcome = "; ".join(trial.faults) or f"The goal stands, after {trial.moves} moves"
    options.show(as_json, summary([trial]) | trial.as_json() | {"report": str(report)}, f"{outcome}. See {report}")
    raise Exit(1 if trial.faults else 0)


def plan(
    start: Annotated[Path, Option(help="A photo of the table now.")],
    goal: Annotated[Path, Option(help="A photo of how it should look.")],
    out: Annotated[Path | None, Option(help="A .png to draw the imagined steps in.")] = None,
    planner: PlannerFile = None,
    attention: options.AttentionFile = "none",
    as_json: Json = False,
) -> None:
    """Plan from two photos, without ROS."""
    from reprise_io.images import read_photo, write_photo

    photos = read_photo(goal), read_photo(start)

    from visual_attention.relevance import Attention
    from vwm_planner import Unreachable, draw_plan, load_planner, pursue

    model = load_planner(planner)
    eyes = None if attention == "none" else Attention.named(attention)
    wanted, now = ((photo, eyes.mask(photo) if eyes else None) for photo in photos)
    try:
        found = pursue(model, *wanted).plan(*now)
    except Unreachable as error:
        options.show(as_json, {"status": "failed", "reason": str(error), "moves": []}, f"failed: {error}")
        raise Exit(1) from None
    if out:
        write_photo(out, draw_plan(model, found))
    moves = [
        {"pick": move.pick, "place": move.place, "parks": move.parks, "trajectory": move.trajectory.as_json()}
        for move in found.moves
    ]
    lines = [
        f"{n}. pick at {m.pick}, {'park' if m.parks else 'place'} at {m.place}" for n, m in enumerate(found.moves, 1)
    ]
    options.show(
        as_json,
        {"status": "planned" if moves else "reached", "moves": moves},
        "\n".join(lines) or "The goal already holds.",
    )
