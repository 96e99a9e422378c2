"""Commands that learn from datasets."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from reprise_bringup.commands import options
from reprise_bringup.commands.options import ArmFile, Bags, ImageTopic, JointTopics, Json, Seed
from reprise_io.errors import BadInput
from reprise_io.saving import make_folder

Out = Annotated[Path, Option(help="The model file to write.")]
Config = Annotated[Path | None, Option(help="A YAML file of training settings.")]

train = Typer(help="Learn a model from bags alone.")


@train.command()
def planner(
    bags: Bags,
    out: Out,
    kind: Annotated[
        str, Option("--model", help="move; or episode, the paper's, whose --config may be small or paper.")
    ] = "move",
    config: Config = None,
    seed: Seed = 0,
    arm: ArmFile = None,
    image_topic: ImageTopic = "",
    joint_topic: JointTopics = None,
    as_json: Json = False,
) -> None:
    """Train the planner. If it is interrupted, the same command resumes."""
    from reprise_io.bags import find_bags

    if kind not in ("move", "episode"):
        raise BadInput(f"there is no planner model {kind!r}. Choose move or episode.")
    found, sources = find_bags(bags), options.sources(arm, image_topic, joint_topic)
    _prepare(out)

    from vwm_planner.episodic.settings import episode_settings
    from vwm_planner.episodic.training import train_episodes
    from vwm_planner.fitness import ADVICE, MARKS, grade
    from vwm_planner.learning.training import train_planner
    from vwm_planner.model import TrainingSettings

    model = (
        train_episodes(found, sources, out, episode_settings(config), seed)
        if kind == "episode"
        else train_planner(found, sources, out, options.settings(config, TrainingSettings), seed)
    )
    if not model:
        return
    card, verdict = model.card, grade(model.card.report)
    lines = [f"Wrote {out}, from {card.moves} moves. On the moves that were held out:"]
    for name, figure in card.report.items():
        lines.append(f"  {grade({name: figure}):8}  {MARKS[name].meaning}: {figure:.3f}; fit up to {MARKS[name].fit}")
    result = {"model": str(out), "moves": card.moves, "fit": verdict == "fit", "grade": verdict, "report": card.report}
    options.show(as_json, result, "\n".join([*lines, ADVICE[verdict]]))


@train.command()
def controller(bags: Bags, out: Out, config: Config = None, seed: Seed = 0, as_json: Json = False) -> None:
    """Train the controller's forward model."""
    from reprise_controller.model_file import ServoSettings
    from reprise_controller.recordings import train_controller
    from reprise_io.bags import find_bags

    found, settings = find_bags(bags), options.settings(config, ServoSettings)
    _prepare(out)
    model = train_controller(found, settings, seed)
    model.save(out)
    result: dict[str, Any] = {"model": str(out), "loss": model.card.curve[-1], "delay": model.card.delay}
    options.show(
        as_json, result, "Wrote {model}. Its loss is {loss:.3f}; targets act {delay} ticks late.".format(**result)
    )


@train.command()
def attention(
    bags: Bags,
    out: Out,
    config: Config = None,
    seed: Seed = 0,
    arm: ArmFile = None,
    image_topic: ImageTopic = "",
    joint_topic: JointTopics = None,
    as_json: Json = False,
) -> None:
    """Learn which things matter, from bags in which the clutter lies about and the blocks are moved."""
    from reprise_io.bags import find_bags
    from visual_attention.relevance.model import TrainingSettings
    from visual_attention.relevance.training import train_attention

    found, settings = find_bags(bags), options.settings(config, TrainingSettings)
    _prepare(out)
    model = train_attention(found, options.sources(arm, image_topic, joint_topic), settings, seed)
    model.save(out)
    result = {"model": str(out), "moves": model.card.moves, "percepts": len(model.worths), **model.card.report}
    text = (
        "Wrote {model}, with {percepts} percepts from {moves} moves. In scenes that were held out, it hides "
        "{grasped_hidden:.1%} of what was grasped, and {other_hidden:.0%} of all else on the table."
    )
    options.show(as_json, result, text.format(**result))


def _prepare(out: Path) -> None:
    if out.is_dir():
        raise BadInput(f"{out} is a folder. Give a file name, such as {out / 'model.safetensors'}.")
    make_folder(out.parent)
