"""The two kinds of planner, behind one interface: the default, and the paper's, which imagines whole episodes."""

from pathlib import Path

from pydantic import BaseModel

from reprise_io.images import Mask, Rgb
from reprise_io.model_files import load_model
from vwm_planner.episodic.model import EpisodeModel
from vwm_planner.episodic.planner import EpisodePlanner
from vwm_planner.model import SHIPPED, PlannerModel
from vwm_planner.planner import Planner

AnyPlanner = Planner | EpisodePlanner


class _Kind(BaseModel):
    model: str = "move"


def load_planner(path: Path | str | None = None) -> PlannerModel | EpisodeModel:
    """A model of either kind; given no file, the shipped one."""
    kind, _ = load_model(path := Path(path or SHIPPED), "planner", _Kind)
    return (EpisodeModel if kind.model == "episode" else PlannerModel).load(path)


def pursue(model: PlannerModel | EpisodeModel, goal: Rgb, mask: Mask | None = None) -> AnyPlanner:
    """Call its `plan` with a photo of the table, make the first move, and call it again."""
    return EpisodePlanner(model, goal, mask) if isinstance(model, EpisodeModel) else Planner(model, goal, mask)
