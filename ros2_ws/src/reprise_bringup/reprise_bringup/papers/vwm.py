"""The experiment of Queißer et al.: with no, one and two memories, plan towers of blocks that training never showed."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
from matplotlib.figure import Figure
from pydantic import Field

from reprise_bringup.papers.findings import Findings
from reprise_bringup.papers.memory_plot import draw_memories
from reprise_bringup.papers.towers import LOOKS, any_scene, record_tower, with_look
from reprise_io.bags import find_bags
from reprise_io.episodes import Demonstrations, read_demonstrations
from reprise_io.errors import BadInput
from reprise_io.progress import progress_bars
from reprise_io.saving import save_whole
from reprise_io.settings import Settings
from reprise_io.sources import Sources
from reprise_io.workers import in_parallel
from torobo_bridge.sim.scene import Scene
from visual_attention.precision import use_one_core
from visual_attention.survey import survey
from vwm_planner.episodic.films import episodes_of, runs_of, untrained
from vwm_planner.episodic.inference import joint_errors, replan
from vwm_planner.episodic.model import EpisodeModel
from vwm_planner.episodic.network import Episodes, Imagined
from vwm_planner.episodic.settings import episode_settings
from vwm_planner.episodic.training import checkpoint_for, examined, fit

MEMORIES = (0, 1, 2)
PUBLISHED = {"unseen_texture_error": [None, 0.0048, 0.0040], "unseen_texture_joint_error": [None, 0.95, 0.84]}
"""From its Appendix G, in which one block is moved. For colours it has plots, and no figures."""


class Experiment(Settings):
    episodes: Annotated[int, Field(ge=6, le=10_000)] = 300
    tests: Annotated[int, Field(ge=2, le=1000)] = 45
    sizes: str = "small"
    """Or `paper`."""
    model: dict[str, Any] = Field(default_factory=dict)
    """Changes to those."""


class Run(NamedTuple):
    memories: int
    errors: dict[str, np.ndarray]
    """Of each test."""
    habits: dict[str, float]
    curve: tuple[float, ...]
    drawing: Figure


def run_experiment(experiment: Experiment, seed: int, out: Path) -> Findings:
    """Leaves the three models in `out`, and the scenes of the tests. A training that was interrupted resumes."""
    if fixed := {"moves", "memories", "most_episodes"} & experiment.model.keys():
        raise BadInput(f"model.{min(fixed)} is set by the experiment. Leave it out.")
    sizes = [episode_settings(Path(experiment.sizes), experiment.model | {"memories": count}) for count in MEMORIES]
    rng = np.random.default_rng(seed)
    tests = [any_scene(rng, taught=False) for _ in range(experiment.tests)]
    scenes = {look: [with_look(scene, look, rng) for scene in tests] for look in LOOKS}
    save_whole(out / "vwm_scenes.json", f"[{','.join(scene.model_dump_json() for scene in tests)}]".encode())
    shown = _demonstrate(
        {"taught": [any_scene(rng, taught=True) for _ in range(experiment.episodes)]} | scenes, sizes[0].stills
    )

    seen = survey(shown.pop("taught"))
    models = [untrained(seen, settings, seed) for settings in sizes]
    taught, *tested = (episodes_of(models[0], runs_of(some, 2)) for some in (seen.shown, *shown.values()))
    jobs = [
        (model, taught, tested, out / f"vwm_{count}.safetensors") for count, model in zip(MEMORIES, models, strict=True)
    ]
    with progress_bars() as bars:
        runs = sorted(bars.track(in_parallel(_run, jobs[::-1]), len(jobs), description="Models"))

    ours: dict[str, Any] = {key: [float(run.errors[key].mean()) for run in runs] for key in runs[0].errors}
    gains = runs[1].errors["unseen_colour_error"] - runs[2].errors["unseen_colour_error"]
    ours |= {
        "second_memory_gain": float(gains.mean()),
        "its_standard_error": float(gains.std(ddof=1) / len(gains) ** 0.5),
    }
    ours |= {key: [run.habits[key] for run in runs] for key in runs[0].habits}
    details = {"model": sizes[-1].model_dump(), "curves": [run.curve for run in runs]}
    return Findings(ours, PUBLISHED, details, {f"vwm_{run.memories}": run.drawing for run in runs})


def _demonstrate(scenes: dict[str, list[Scene]], stills: tuple[int, ...]) -> dict[str, Demonstrations]:
    with TemporaryDirectory() as folder:
        jobs = [(Path(folder, name, f"{n:05}"), scene, n) for name in scenes for n, scene in enumerate(scenes[name])]
        with progress_bars() as bars:
            list(bars.track(in_parallel(record_tower, jobs), len(jobs), description="Demonstrating"))
        return {name: read_demonstrations(find_bags([Path(folder, name)]), Sources(), stills=stills) for name in scenes}


def _run(model: EpisodeModel, taught: Episodes, tested: list[Episodes], path: Path) -> Run:
    use_one_core()
    torch.manual_seed(model.card.seed)
    checkpoint = checkpoint_for(path, [], model.card)
    curve, errors = tuple(fit(model.network, taught, checkpoint)), {}
    plans = [replan(model.network, truth) for truth in tested]
    for look, plan, truth in zip(LOOKS, plans, tested, strict=True):
        visual = model.network.errors(plan, truth)[0]
        errors[f"{look}_error"] = (visual.sum(1) / truth.filmed[:, 1:].sum(1)).numpy()
        errors[f"{look}_final_error"] = visual[:, -1].numpy()
        errors[f"{look}_joint_error"] = np.degrees(1) ** 2 * joint_errors(model, plan, truth)
    examined(model, curve, plans[0], tested[0]).save(path)
    checkpoint.unlink(missing_ok=True)
    drawing = draw_memories(model, plans[1], tested[1])
    return Run(model.card.settings.memories, errors, _habits(plans[1], tested[1]), curve, drawing)


def _habits(plan: Imagined, truth: Episodes) -> dict[str, float]:
    """What emerged. `focus_follows` correlates the focus with the middle of what changes from step to step."""
    motion = truth.images.diff(dim=1).square().sum(2)
    across = (motion.sum(2) * torch.linspace(0, 1, motion.shape[-1])).sum(2) / motion.sum((2, 3))
    follows = torch.stack([plan.focus[..., 0], across])[:, motion.sum((2, 3)) > motion.sum((2, 3)).median()].corrcoef()
    return {
        "focus_follows": float(follows[0, 1].nan_to_num()),
        "vwm1_change": float((plan.scene[:, -1] - truth.images[:, 0]).square().mean()),
        "vwm2_content": float(plan.carried.square().mean()),
    }
