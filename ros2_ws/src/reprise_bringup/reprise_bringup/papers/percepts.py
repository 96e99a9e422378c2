"""The experiments of Tugcu et al.: a working memory learns which percept is open space, and which marks a place."""

from typing import Annotated

import numpy as np
from matplotlib.figure import Figure
from numpy.random import Generator
from pydantic import Field

from reprise_bringup.papers import corridor
from reprise_bringup.papers.corridor import BAND_EVERY, BLACK, FURTHEST, MATERIALS, YELLOW, Camera, Pose, any_pose
from reprise_bringup.papers.findings import Findings, means
from reprise_io.progress import progress_bars
from reprise_io.settings import Settings
from reprise_io.workers import in_parallel
from visual_attention.percepts import Blob, Segmenter, Windows, blobs, cluster, describe
from visual_attention.percepts.texture import MIDDLES, grid
from visual_attention.working_memory import EMPTY, Held, WorkingMemory

CAMERA = Camera(480, 320, bottom_half=True)
KINDS = ("clustered", "labelled")
SLOTS = (1, 2, 3)
FEWEST_WINDOWS = 3
FOREGROUND = 27
"""Pixels from the top of the half picture."""
COST = 0.5
"""On landmarks: what a cue must be sure to earn to be held. A true claim earns 1, and a false one -1."""
OPEN_SPACE = (YELLOW, BLACK)
"""The floors that lie in the middle of the corridor."""
BLOCKED_FROM = 90
PUBLISHED = {"open_space_episodes": 50, "landmark_accuracy": 0.955}
"""The first is the low end of the paper's range. The second is the lowest in its table, as ours is."""

View = tuple[Pose, dict[str, list[Blob]]]


class Experiment(Settings):
    seeds: Annotated[int, Field(ge=1, le=1000)] = 20
    pictures: Annotated[int, Field(ge=5, le=500)] = 60
    """That the percepts come from."""
    landmark_views: Annotated[int, Field(ge=10, le=10_000)] = 400
    """To learn from; and as many again, to test on."""
    landmark_episodes: Annotated[int, Field(ge=100, le=100_000)] = 5000


class Eyes:
    """Both kinds of percepts, from the same pictures."""

    def __init__(self, pictures: int, rng: Generator) -> None:
        shots = [CAMERA.shoot(any_pose(rng), rng) for _ in range(pictures)]
        windows = Windows.joined([describe(shot.image) for shot in shots])
        truth = np.concatenate([shot.materials[MIDDLES, MIDDLES].ravel() for shot in shots])
        labels = dict(zip(KINDS, (cluster(windows, rng, fewest=50), truth.astype(int)), strict=True))
        self.segmenters = {kind: Segmenter(windows, labels[kind], rng) for kind in KINDS}
        self.materials = {
            kind: [
                int(np.bincount(truth[found == percept], minlength=1).argmax()) for percept in range(1 + found.max())
            ]
            for kind, found in labels.items()
        }
        """What each percept mostly is. Only the judge knows it."""

    def look(self, pose: Pose, rng: Generator) -> View:
        windows, shape = describe(image := CAMERA.shoot(pose, rng).image), grid(image.shape)
        return pose, {k: blobs(s.label(windows).reshape(shape), FEWEST_WINDOWS) for k, s in self.segmenters.items()}


def run_experiment(experiment: Experiment, seed: int) -> Findings:
    """Each figure is a mean over the seeds. The two headlines are the worst of those means."""
    jobs = [(experiment, 1000 * seed + run) for run in range(experiment.seeds)]
    with progress_bars() as bars:
        done = sorted(bars.track(in_parallel(_run_seed, jobs), len(jobs), description="Seeds"))
    _, seeds, values = zip(*done, strict=True)
    mean = means(seeds)
    headlines = {
        "open_space_episodes": max(mean[f"{kind}_episodes"] for kind in KINDS),
        "landmark_accuracy": min(mean[f"{kind}_landmarks_{slots}"] for kind in KINDS for slots in SLOTS),
    }
    return Findings(headlines | mean, PUBLISHED, {"seeds": seeds}, {"percepts": _plot_values(values[0])})


def _run_seed(experiment: Experiment, seed: int) -> tuple[int, dict[str, float], np.ndarray]:
    rng = np.random.default_rng(seed)
    eyes, found = Eyes(experiment.pictures, rng), dict[str, float]()
    drives = [eyes.look(any_pose(rng), rng) for _ in range(2 * BLOCKED_FROM)]
    marked = np.arange(2 * experiment.landmark_views) % 2 == 0
    places = [eyes.look(_before_band(rng, near), rng) for near in marked]
    for kind in KINDS:
        materials = eyes.materials[kind]
        values, favourites = _learn_open_space(drives, kind, materials, rng)
        wrong = np.flatnonzero(~np.isin(favourites[:BLOCKED_FROM], OPEN_SPACE))
        found[f"{kind}_episodes"] = float(wrong.max(initial=-1) + 2)
        found[f"{kind}_second_best"] = float({favourites[BLOCKED_FROM - 1], favourites[-1]} == set(OPEN_SPACE))
        seen = [[_cue(blob) for blob in view[kind]] for _, view in places]
        for slots in SLOTS:
            memory = WorkingMemory(2 * len(materials), slots, spread=0.3, noise=0.5)
            found[f"{kind}_landmarks_{slots}"] = _learn_landmarks(
                memory, seen, marked, experiment.landmark_episodes, rng
            )
    return seed, found, values


def _learn_open_space(
    views: list[View], kind: str, materials: list[int], rng: Generator
) -> tuple[np.ndarray, list[int]]:
    """After each episode: every percept's value, and the material of the best. Half-way, that material is blocked."""
    memory, allowed = WorkingMemory(len(materials), 1, spread=FURTHEST / 2, noise=0.5), np.ones(len(materials), bool)
    values, favourites = [], list[int]()
    for episode, (pose, seen) in enumerate(views):
        if episode == BLOCKED_FROM:
            allowed = np.not_equal(materials, favourites[-1])
        # Blobs come largest first, which must not settle a tie.
        offered = rng.permutation([blob.percept for blob in seen[kind] if allowed[blob.percept]]).tolist()
        held = memory.choose(offered, curiosity=2)
        blob = next((blob for blob in seen[kind] if blob.percept == held.chunks[0]), None)
        memory.learn(held, corridor.drive(pose, CAMERA.bearing(blob.x, blob.y)) if blob else 0)
        values.append(memory.values[0])
        favourites.append(materials[np.where(allowed, values[-1], -np.inf).argmax()])
    return np.array(values), favourites


def _before_band(rng: Generator, near: bool) -> Pose:
    """A landmark is a black band in the foreground."""
    return any_pose(rng, BAND_EVERY * rng.integers(1, 100) - (rng.uniform(1.3, 2.4) if near else rng.uniform(5, 9)))


def _cue(blob: Blob) -> int:
    """Its percept, and whether it is in the foreground."""
    return 2 * blob.percept + (blob.y > FOREGROUND)


def _learn_landmarks(
    memory: WorkingMemory, seen: list[list[int]], marked: np.ndarray, episodes: int, rng: Generator
) -> float:
    """Its accuracy on the second half of the views. To hold any cue is to say that the landmark is there."""
    half = len(seen) // 2

    def choose(view: int) -> Held:
        return memory.choose(seen[view], curiosity=-1, cost=COST)

    for view in rng.integers(half, size=episodes):
        # It tries a cue only where it knows none, or any that happens to go with the band would gain credit.
        if not _claims(held := choose(view)):
            held = memory.try_one(seen[view], rng)
        memory.learn(held, _claims(held) * (1 if marked[view] else -1))
    return float(np.mean([bool(_claims(choose(view))) == marked[view] for view in range(half, len(seen))]))


def _claims(held: Held) -> int:
    """Each cue that is held is one, and earns for itself. The critic adds, so a shared reward would halve each."""
    return sum(chunk != EMPTY for chunk in held.chunks)


def _plot_values(values: np.ndarray) -> Figure:
    figure = Figure((9, 4), layout="constrained")
    axes = figure.subplots()
    for material in range(values.shape[1]):
        axes.plot(values[:, material], label=MATERIALS[material])
    axes.axvline(BLOCKED_FROM, color="grey", linestyle=":", label="the best is blocked")
    axes.set(xlabel="episode", ylabel="expected distance, m", title="The value of each labelled percept")
    axes.legend()
    return figure
