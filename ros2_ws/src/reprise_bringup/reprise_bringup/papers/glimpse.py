"""The experiments of Baruah et al.: an agent completes handwritten characters from a few small glimpses."""

from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import torch
from matplotlib.figure import Figure
from pydantic import Field

from reprise_bringup.papers.findings import Findings
from reprise_bringup.papers.handwriting import Characters, read_handwriting
from reprise_io.progress import progress_bars
from reprise_io.settings import Settings
from reprise_io.workers import in_parallel
from visual_attention.glimpses import POLICIES, Agent, Policy, Shape, fit
from visual_attention.precision import use_one_core

PUBLISHED = {
    "cross_entropy": 76.99,
    "seen": 0.234,
    "all_glimpses": 1125.3,
    "no_position_all_glimpses": 1794.2,
    "videos_all_glimpses": 1439.25,
    "videos_no_position_all_glimpses": 2028.2,
}
PUBLISHED_FOR_EMNIST = {"cross_entropy": 76.6, "all_glimpses": 1331.1, "no_position_all_glimpses": 2332.0}
EFFORT = {"images": 1, "videos": 0.5}
ADAPTING = 0.15
"""An agent has learned what its own way of looking implies. So for another way it trains on, by this share."""
TEST_BATCH, DRAWN = 500, 4


class Experiment(Settings):
    steps: Annotated[int, Field(ge=10, le=10**6)] = 4000
    """Of 100 characters each."""
    agent: Shape = Shape()


class Run(NamedTuple):
    name: str
    figures: dict[str, float]
    curve: list[float]
    drawing: Figure | None


def run_experiment(experiment: Experiment, seed: int, data: Path) -> Findings:
    jobs = [
        (kind, *sets, experiment.agent.model_copy(update={"position": position}), experiment.steps, seed)
        for kind, sets in read_handwriting(data).items()
        for position in (True, False)
    ]
    with progress_bars() as bars:
        runs = sorted(bars.track(in_parallel(_run, jobs), len(jobs), description="Agents"))
    return Findings(
        {key: figure for run in runs for key, figure in run.figures.items()},
        PUBLISHED_FOR_EMNIST if any(data.glob("emnist*")) else PUBLISHED,
        {"curves": {run.name: run.curve for run in runs}},
        {f"glimpse_{run.name}": run.drawing for run in runs if run.drawing},
    )


def _run(kind: str, taught: Characters, tested: Characters, shape: Shape, steps: int, seed: int) -> Run:
    use_one_core()
    torch.manual_seed(seed)
    films, count = partial(taught.films, length=shape.glimpses), len(taught.inked)
    agent = Agent(shape, films(torch.randint(count, (1000,))).frames[:, 0].mean(0))
    curve = fit(agent, films, count, round(EFFORT[kind] * steps))
    prefix = "videos_" * (kind == "videos") + "no_position_" * (not shape.position)
    figures = {prefix + key: figure for key, figure in _test(agent, tested, "error").items()}
    if not shape.position:
        return Run(f"{kind}_no_position", figures, curve, None)
    for policy in POLICIES[1:]:
        fit(adapted := deepcopy(agent), films, count, round(ADAPTING * EFFORT[kind] * steps), policy)
        figures |= {f"{prefix}{policy}_{key}": figure for key, figure in _test(adapted, tested, policy).items()}
    return Run(kind, figures, curve, _draw(agent, tested))


@torch.no_grad()
def _test(agent: Agent, characters: Characters, policy: Policy) -> dict[str, float]:
    """`all_glimpses` sums the cross-entropy over a viewing. `step` is the pixels from one fixation to the next."""
    rows = []
    for index in torch.arange(len(characters.inked)).split(TEST_BATCH):
        viewing = agent(characters.films(index, agent.shape.glimpses), policy)
        final, kl = viewing.cross_entropy[:, -1], viewing.kl.sum(1)
        seen = agent.covered(viewing.fixations)[:, -1].float().mean((1, 2))
        step = viewing.fixations.diff(dim=1).norm(dim=2).mean(1)
        rows.append(torch.stack([final, kl, final + kl, seen, viewing.cross_entropy.sum(1), step], 1))
    names = "cross_entropy", "kl", "sum", "seen", "all_glimpses", "step"
    return dict(zip(names, torch.cat(rows).mean(0).tolist(), strict=True))


@torch.no_grad()
def _draw(agent: Agent, characters: Characters) -> Figure:
    """For each character, two rows of a column a glimpse: what has been seen, with the gaze; and the completion."""
    films = characters.films(torch.arange(len(characters.inked))[:DRAWN], agent.shape.glimpses)
    viewing, frames = agent(films), films.frames[:, :, 0]
    seen = frames.where(agent.covered(viewing.fixations), 0.3 + 0.15 * frames)
    figure = Figure((0.8 * agent.shape.glimpses, 1.6 * len(frames)), layout="constrained")
    grid = figure.subplots(
        2 * len(frames), agent.shape.glimpses, squeeze=False, subplot_kw={"xticks": [], "yticks": []}
    )
    for (row, step), axes in np.ndenumerate(grid):
        film, completes = divmod(row, 2)
        axes.imshow(
            viewing.completions[film, step, 0].sigmoid() if completes else seen[film, step], "gray", vmin=0, vmax=1
        )
        axes.set_ylabel("" if step else "completed" if completes else "seen", size="small")
        if not completes:
            axes.plot(
                *viewing.fixations[film, max(0, step - 1) : step + 1].T, "-o", color="tab:red", markevery=[-1], ms=3
            )
    return figure
