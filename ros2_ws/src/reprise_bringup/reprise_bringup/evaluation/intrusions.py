"""Which notices a moved block or an intruding hand better: the glimpse agent, or the difference between frames."""

from itertools import pairwise

import numpy as np
import torch
from numpy.random import Generator
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from reprise_bringup.evaluation.photos import studio
from reprise_io.images import Rgb, resized
from reprise_io.progress import progress_bars
from torobo_bridge.sim import layouts
from torobo_bridge.sim.camera import Camera, View, layout_solids
from torobo_bridge.sim.raycast import PLAIN, SOLID
from torobo_bridge.sim.scene import SPACING, Block
from visual_attention.glimpses import Agent, Films, Shape, fit
from visual_attention.glimpses.agent import BLUR, surprise
from visual_attention.relevance import Attention

EVENTS = ("none", "block", "hand")
FRAMES, EVENT_AT = 12, 8
"""In a film, at 10 Hz."""
SHRINK = 6
"""The agent sees the workspace so many times smaller: a block is 4 pixels wide."""
SCENES, STEPS = 30, 15
"""That it learns from, and for which it learns, for each trial."""
HAND_STEP, SKIN = 0.03, (0.8, 0.6, 0.5)


class Cell:
    """The resting robot's camera, with frames as the attention node has them."""

    def __init__(self, attention: Attention, view: View, rng: Generator) -> None:
        studio().reset({}, [])
        self.attention, self.camera, self.arm, self.rng = attention, Camera(view), studio().solids(), rng

    def film(self, event: str, frames: int = FRAMES) -> list[Rgb]:
        rng, later = self.rng, np.arange(frames) - EVENT_AT
        blocks = {name: Block(colour=layouts.colour(rng, rng.uniform(0, 360), 0.8, 0.8)) for name in "abc"}
        before = after = layouts.scatter(rng, blocks, stacked=0.3)
        if event == "block":
            after = [layouts.free_stack(rng, before[0].stack, before, SPACING), *before[1:]]
        side, x, lying = rng.choice([-1, 1]), rng.uniform(0.4, 0.52), Rotation.from_euler("x", np.pi / 2).as_matrix()
        pictures = []
        for since in later:
            solids = [self.arm, layout_solids(blocks, before if since < 0 else after)]
            if event == "hand" and since >= 0:
                centre = x, side * (0.62 - HAND_STEP * since), 0.1
                solids.append(np.array([(centre, lying, (0.035, 0.035, 0.3), True, SKIN, PLAIN)], SOLID))
            pictures.append(self.attention.picture(self.camera.photo(np.concatenate(solids), rng)))
        return pictures

    def shrunk(self, pictures: list[Rgb]) -> torch.Tensor:
        crops = map(self.attention.workspace, pictures)
        small = [resized(crop, crop.shape[1] // SHRINK, crop.shape[0] // SHRINK) for crop in crops]
        return torch.from_numpy(np.array(small)).movedim(3, 1) / 255


def evaluate_intrusions(attention: Attention, trials: int, seed: int, view: View) -> dict[str, dict[str, float]]:
    """The agent raises the alarm when its saliency rises by more than in all but 1% of other quiet films."""
    torch.manual_seed(seed)
    cell = Cell(attention, view, np.random.default_rng(seed))
    with progress_bars() as bars:
        scenes = bars.track(range(SCENES * trials), description="Frames")
        stills = cell.shrunk([cell.film("none", 1)[0] for _ in scenes])
        agent = Agent(Shape(glimpses=FRAMES, decoder=256), stills.mean(0))
        fit(agent, lambda some: _films(stills[some, None].expand(-1, FRAMES, -1, -1, -1)), len(stills), STEPS * trials)
        limit = np.percentile([_peaks(agent, cell.shrunk(cell.film("none"))).max() for _ in range(trials)], 99)
        alarms: dict[str, list] = {"difference": [], "glimpses": []}
        for event in bars.track(EVENTS * trials, description="Films"):
            film = cell.film(event)
            alarms["difference"].append([attention.stirs(*pair) for pair in pairwise(film[EVENT_AT - 1 :])])
            alarms["glimpses"].append(_peaks(agent, cell.shrunk(film)) > limit)
    return {
        name: _figures(*np.reshape(raised, (trials, len(EVENTS), -1)).swapaxes(0, 1)) for name, raised in alarms.items()
    }


def _films(frames: torch.Tensor) -> Films:
    return Films(frames, (torch.tensor(frames.shape[:2:-1]) // 2).float().expand(len(frames), 2))


@torch.no_grad()
def _peaks(agent: Agent, frames: torch.Tensor) -> np.ndarray:
    """For each frame from the event on: the most that its saliency has risen anywhere since the frame before."""
    completions = agent(_films(frames[None])).completions[0]
    maps = surprise(completions[:-1], frames[1:], avoidable=True).numpy()
    return np.asarray(np.diff(gaussian_filter(maps, (0, BLUR, BLUR)), axis=0).max((1, 2))[EVENT_AT - 2 :])


def _figures(quiet: np.ndarray, *events: np.ndarray) -> dict[str, float]:
    """Each is (trials, frames) alarms. A delay counts frames from the event; one never found counts as all of them."""
    figures = {"false_alarms": float(quiet.any(1).mean())}
    for name, alarms in zip(EVENTS[1:], events, strict=True):
        figures[f"{name}_found"] = float(alarms.any(1).mean())
        figures[f"{name}_delay"] = float((alarms.cumsum(1) == 0).sum(1).mean())
    return figures
