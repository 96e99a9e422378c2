"""Learns from bags which percepts matter."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from reprise_io.bags import Bag
from reprise_io.episodes import read_demonstrations
from reprise_io.errors import BadInput
from reprise_io.images import Rgb, resized
from reprise_io.progress import progress_bars
from reprise_io.sources import Sources
from visual_attention.percepts import Windows, cluster
from visual_attention.percepts.clustering import directions
from visual_attention.relevance.model import Attention, Card, TrainingSettings
from visual_attention.relevance.rewards import FEWEST_MOVES, rewarded_frames
from visual_attention.relevance.sharpening import nearest, sharpened
from visual_attention.relevance.surroundings import SIZE, Surroundings
from visual_attention.saliency import changed
from visual_attention.survey import BORDER, Survey, survey
from visual_attention.working_memory import WorkingMemory

HELD_OUT, MOST_EXAMINED = 0.08, 10
"""The share of the episodes, at their end, that is kept from training; and how many of those are measured on."""
JUDGED = 3
"""So many times as many spots earn rewards as make the percepts."""
DULL = 0.5
"""The share of the frames whose colours are dulled, so that no percept can rely on blocks being bright."""
TRIALS = 30
"""For each percept."""
STRANGEST = 0.5
"""The percentage of the spots in training that count as unknown."""
MOST_LOST = 0.02
"""Of the pixels of grasped things."""


def train_attention(bags: Sequence[Bag], sources: Sources, settings: TrainingSettings, seed: int) -> Attention:
    seen, rng = survey(read_demonstrations(bags, sources)), np.random.default_rng(seed)
    episodes = [number for number, moves in enumerate(seen.shown.episodes) if len(moves) >= FEWEST_MOVES]
    if len(episodes) < 2:
        raise BadInput(f"{len(episodes)} runs of {FEWEST_MOVES} moves leave the rest of the table alone. Record more.")
    held_out = int(np.clip(HELD_OUT * len(episodes), 1, MOST_EXAMINED))
    scale = SIZE / seen.gaze.size
    empty = resized(seen.empty, *np.round(scale * np.array(seen.size)).astype(int))

    descriptions, rewards = _sample(seen, episodes[:-held_out], empty, JUDGED * settings.spots, rng)
    some = np.concatenate([frame[::JUDGED] for frame in descriptions])
    percepts = directions(sparse := csr_array(some), cluster(Windows.of(sparse, some[:, :0]), rng, settings.fewest))
    percepts = sharpened(percepts, np.concatenate(descriptions), np.concatenate(rewards), rng)
    seen_in = [nearest(percepts, frame) for frame in descriptions]
    values, curve = _learn_values(len(percepts), seen_in, rewards, rng)
    grasped = np.median(values[np.concatenate(seen_in)[np.concatenate(rewards) > 0]])

    low, high = (np.round(scale * corner).astype(int) for corner in seen.gaze.bounds)
    corner = (low - int(BORDER * SIZE)).clip(0)
    card = Card(
        settings=settings,
        seed=seed,
        moves=len(seen.shown.moves),
        workspace=(*corner, *high + int(BORDER * SIZE) - corner),
        familiar=np.percentile((some[::10] @ percepts.T).max(1), STRANGEST),
        curve=tuple(curve),
    )
    model = Attention(card, empty, percepts, (values / grasped).astype(np.float32))
    report = _examine(model, seen, episodes[-held_out:])
    if not report["grasped_hidden"] <= MOST_LOST:
        raise BadInput(
            f"attention from these bags would hide {report['grasped_hidden']:.0%} of the things that are grasped. "
            "Record more scenes, and move every block in each."
        )
    return replace(model, card=card.model_copy(update={"report": report}))


def _sample(
    seen: Survey, episodes: list[int], empty: Rgb, count: int, rng: Generator
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each frame, the descriptions of some novel spots, and their rewards. Every other frame is mirrored."""
    each = -(-count // sum(len(seen.shown.episodes[episode]) + 1 for episode in episodes))
    descriptions, rewards = list[np.ndarray](), list[np.ndarray]()
    with progress_bars() as bars:
        for episode in bars.track(episodes, description="Describing"):
            for frame, reward in rewarded_frames(seen, episode, empty):
                way = np.s_[:, :: (-1) ** len(rewards)]
                views = np.stack([frame[way], empty[way]])
                scene = Surroundings(*(_dulled(views, rng) if rng.random() < DULL else views))
                spots = rng.permutation(np.argwhere(scene.novel & np.isfinite(reward[way])))[:each]
                descriptions.append(scene.describe(spots[:, ::-1]))
                rewards.append(reward[way][spots[:, 0], spots[:, 1]])
    return descriptions, rewards


def _dulled(views: np.ndarray, rng: Generator) -> np.ndarray:
    """A frame and the empty view, in which the table keeps its colour, and bright blocks turn grey, black or white."""
    table = np.median(views[1, ::4, ::4], (0, 1)).astype(np.float32) + 1
    shades, weights = views / table, rng.dirichlet([0.5] * 3).astype(np.float32)
    grey = (shades @ weights)[..., None]
    dull = grey + np.float32(rng.uniform(0, 0.4)) * (shades - grey)
    return np.asarray((table * dull ** np.float32(rng.choice([1, 1, 2, 3]))).clip(0, 255).astype(np.uint8))


def _learn_values(
    count: int, percepts: list[np.ndarray], rewards: list[np.ndarray], rng: Generator
) -> tuple[np.ndarray, list[float]]:
    """In each trial a working memory holds one percept of a frame, and earns the share of it that a grasp moved.

    It holds the one that it knows least of. Returns each percept's value, and the curve of the squared error.
    """
    memory, errors = WorkingMemory(count, slots=1, spread=1, noise=0.3), []
    with progress_bars() as bars:
        for frame in bars.track(rng.integers(len(percepts), size=TRIALS * count), description="Valuing"):
            held = memory.choose(percepts[frame].tolist(), curiosity=1e4)
            earned = rewards[frame][percepts[frame] == held.chunks[0]]
            memory.learn(held, reward := earned.sum() / max(1, len(earned)))
            errors.append((reward - held.value) ** 2)
    return memory.values[0], [float(part.mean()) for part in np.array_split(errors, TRIALS)]


def _examine(model: Attention, seen: Survey, episodes: list[int]) -> dict[str, float]:
    """How much it hides of what was grasped, outlines aside, and of whatever else was on the table."""
    grasped, other = [], []
    for episode in episodes:
        for frame, reward in rewarded_frames(seen, episode, model.empty):
            hidden, novel = model.hidden(frame), changed(model.empty, frame)
            grasped.append(hidden[cv2.erode((novel & (reward == 1)).view(np.uint8), np.ones((5, 5))) > 0])
            other.append(hidden[novel & (reward == 0)])
    return {
        name: float(sum(part.sum() for part in parts) / max(1, sum(map(len, parts))))
        for name, parts in {"grasped_hidden": grasped, "other_hidden": other}.items()
    }
