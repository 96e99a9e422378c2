"""Trains a planner from bags, in a way that survives interruption."""

import hashlib
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from reprise_io.bags import Bag
from reprise_io.episodes import read_demonstrations
from reprise_io.errors import BadInput
from reprise_io.progress import console, progress_bars
from reprise_io.sources import Sources
from reprise_io.workers import in_parallel
from visual_attention.precision import use_one_core
from visual_attention.survey import survey
from vwm_planner.learning import acting, seeing
from vwm_planner.learning.batches import Loss
from vwm_planner.learning.exam import examine
from vwm_planner.learning.lessons import Lessons, prepare_lessons
from vwm_planner.learning.machines import Team, gpu, offloaded
from vwm_planner.learning.muon import Muon
from vwm_planner.model import Card, PlannerModel, TrainingSettings

AMPLE_MOVES = 4000
"""With fewer moves than this, training is shorter."""
MOST_SHARING = 4
"""Processes share the steps among them, up to so many. More only make each step's batch larger."""
MOST_LISTED = 20
SAVE_EVERY = 20
"""Seconds."""


@dataclass(frozen=True)
class Part:
    name: str
    course: Callable[[PlannerModel, Lessons], Loss]
    steps: int
    rate: float
    decay: float = 0.05
    orthogonal: bool = False
    heavy: tuple[str, ...] = ()
    """Its modules that are worth the trip to a GPU."""


# One track a core. The prior learns from what vision imagines, so it comes after vision.
TRACKS = (
    (
        Part("vision", seeing.vision_course, 4500, 5e-3),
        Part("prior", seeing.prior_course, 12000, 3e-3, orthogonal=True, heavy=("prior",)),
        Part("likeness", seeing.likeness_course, 12000, 2e-3, heavy=("likeness.see",)),
    ),
    (
        Part("hand", acting.hand_course, 28000, 2e-3, decay=0.02, orthogonal=True, heavy=("hand.see", "hand.recall")),
        Part("company", acting.company_course, 24000, 4e-3, decay=0),
        Part("motor", acting.motor_course, 12000, 5e-3, decay=0),
    ),
)
PARTS = [part for track in TRACKS for part in track]


def train_planner(
    bags: Sequence[Bag], sources: Sources, out: Path, settings: TrainingSettings, seed: int
) -> PlannerModel | None:
    """Train, examine and save a planner. After an interruption, the same call carries on where it was.

    Under `torchrun`, only the first process returns it.
    """
    team = Team()
    work = out.with_name(f".{out.name}.training") / fingerprint(bags, sources, settings, seed, team.size)
    with team.joined():
        if not team.rank and (work / "untrained.safetensors").exists():
            console.print("Resuming the interrupted training.")
        elif not team.rank:
            _begin(bags, sources, work, settings, seed, min(team.size, MOST_SHARING))
        team.meet()
        if not work.exists():
            raise BadInput(f"process {team.rank} cannot see {work}. Keep the bags and --out on a shared disk.")
        if team.launched:
            _train_track(work, PARTS)
        else:
            _train_side_by_side(work)
    return None if team.rank else _finish(work, out)


def _train_side_by_side(work: Path) -> None:
    curves = {part.name: _curve(work, part) for part in PARTS}
    with progress_bars() as bars:
        tasks = {name: bars.add_task(name.capitalize(), total=len(curve)) for name, curve in curves.items()}

        def show_progress() -> None:
            for name, curve in curves.items():
                bars.update(tasks[name], completed=int(np.isfinite(curve).sum()))

        list(in_parallel(_train_track, [(work, track) for track in TRACKS], show_progress))


def _finish(work: Path, out: Path) -> PlannerModel:
    model, curves = PlannerModel.load(work / "untrained.safetensors"), {p.name: _curve(work, p) for p in PARTS}
    for part in PARTS:
        _restore(model, part, work)
    bounds, report = examine(model, Lessons.load(work))
    means = {name: tuple(float(p.mean()) for p in np.array_split(c, min(50, len(c)))) for name, c in curves.items()}
    model.card = model.card.model_copy(update={"bounds": bounds, "report": report, "curves": means})
    model.save(out)
    shutil.rmtree(work.parent)
    return model


def fingerprint(bags: Sequence[Bag], *choices: object) -> str:
    files = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for bag in bags for file in bag.files]
    return hashlib.sha256(repr((files, choices)).encode()).hexdigest()[:16]


def _begin(
    bags: Sequence[Bag], sources: Sources, work: Path, settings: TrainingSettings, seed: int, sharing: int
) -> None:
    seen = survey(read_demonstrations(bags, sources))
    moves, set_aside = len(seen.shown.moves), seen.shown.set_aside
    for aside in set_aside[:MOST_LISTED]:
        console.print(f"set aside: {aside}")
    listed = f" {len(set_aside)} are set aside; `reprise inspect` lists them all." * (len(set_aside) > MOST_LISTED)
    console.print(f"Learning from {moves} moves, on {'a GPU' if gpu() else 'the CPU'}.{listed}")
    work.mkdir(parents=True, exist_ok=True)
    try:
        cell, background = prepare_lessons(seen, settings.held_out, work)
    except OSError as error:
        shutil.rmtree(work)
        raise BadInput(f"{work} cannot be written ({error.strerror}). Make room, or choose another --out.") from None
    effort = settings.effort * min(1, moves / AMPLE_MOVES) ** 0.5 / sharing
    for part in PARTS:
        np.save(work / f"{part.name}.npy", np.full(max(2, round(effort * part.steps)), np.nan, np.float32))
    torch.manual_seed(seed)
    card = Card(cell=cell, settings=settings, seed=seed, moves=moves)
    PlannerModel(card, background).save(work / "untrained.safetensors")


def _curve(work: Path, part: Part) -> np.ndarray:
    """The loss at each step, and NaN at those still to come. It is a mapped file, which the workers fill in."""
    return np.asarray(np.load(work / f"{part.name}.npy", "r+"))


def _train_track(work: Path, track: Sequence[Part]) -> None:
    use_one_core()
    model, lessons = PlannerModel.load(work / "untrained.safetensors"), Lessons.load(work)
    for part in track:
        device, done = gpu(), _restore(model, part, work)
        with offloaded(map(model.get_submodule, part.heavy), device) if device else nullcontext():
            _fit(model, lessons, part, work, done)


def _fit(model: PlannerModel, lessons: Lessons, part: Part, work: Path, done: int) -> None:
    network, curve, team = model.get_submodule(part.name), _curve(work, part), Team()
    if done == len(curve):
        return
    if team.launched and not team.rank:
        console.print(f"{part.name.capitalize()}: {len(curve) - done} steps.")
    torch.manual_seed(model.card.seed + done + team.rank * len(curve))
    loss_of_batch = part.course(model, lessons)
    parameters = list(network.requires_grad_(True).parameters())
    optimiser = Muon(parameters, part.decay, part.orthogonal)
    saved = time.monotonic()
    for step in range(done, len(curve)):
        # The rate also warms up after a resumption, so the optimiser's state need not be kept.
        rate = part.rate * min((step - done + 1) / 200, 1, 1.4 * (1 - step / len(curve)))
        loss = loss_of_batch()
        if not loss.isfinite():
            raise BadInput(f"the {part.name} network diverged on these bags. Try another --seed.")
        network.zero_grad()
        loss.backward()
        team.average_gradients(parameters)
        torch.nn.utils.clip_grad_norm_(parameters, 1, foreach=True)
        optimiser.step(rate)
        if team.rank:
            continue
        curve[step] = loss.item()
        if time.monotonic() > saved + SAVE_EVERY or step + 1 == len(curve):
            weights = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
            save_file(weights | {"done": torch.tensor(step + 1)}, partial := work / f"{part.name}.partial")
            partial.replace(work / f"{part.name}.safetensors")
            saved = time.monotonic()
    network.requires_grad_(False)


def _restore(model: PlannerModel, part: Part, work: Path) -> int:
    """Load a part's latest weights, and return how many steps they have had."""
    if not (path := work / f"{part.name}.safetensors").exists():
        return 0
    weights = load_file(path)
    done = int(weights.pop("done"))
    model.get_submodule(part.name).load_state_dict(weights)
    return done
