"""The two kinds of planner, behind one interface: the default, and the paper's, which imagines whole episodes."""

from pathlib import Path

from reprise_io.images import Mask, Rgb
from reprise_io.model_files import read_model
from vwm_planner.episodic.model import EpisodeModel
from vwm_planner.episodic.planner import EpisodePlanner
from vwm_planner.model import SHIPPED, PlannerModel
from vwm_planner.planner import Planner

AnyPlanner = Planner | EpisodePlanner


def load_planner(path: Path | str | None = None) -> PlannerModel | EpisodeModel:
    """A model of either kind; given no file, the shipped one."""
    card, _ = read_model(path := Path(path or SHIPPED), "planner")
    return (EpisodeModel if '"model":"episode"' in card else PlannerModel).load(path)


def pursue(model: PlannerModel | EpisodeModel, goal: Rgb, mask: Mask | None = None) -> AnyPlanner:
    """Call its `plan` with a photo of the table, make the first move, and call it again."""
    return EpisodePlanner(model, goal, mask) if isinstance(model, EpisodeModel) else Planner(model, goal, mask)
