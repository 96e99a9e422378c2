"""The dual visual-working-memory planner: model, training, planning and node."""

from vwm_planner.imagination import draw_plan
from vwm_planner.kinds import load_planner, pursue
from vwm_planner.model import PlannerModel
from vwm_planner.planner import Planner
from vwm_planner.plans import Move, Plan, Unreachable

__all__ = ["Move", "Plan", "Planner", "PlannerModel", "Unreachable", "draw_plan", "load_planner", "pursue"]
