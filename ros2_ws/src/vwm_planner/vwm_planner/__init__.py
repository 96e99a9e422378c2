"""The dual visual-working-memory planner: model, training, planning and node."""

from vwm_planner.goal import Unreachable
from vwm_planner.imagination import draw_plan
from vwm_planner.model import PlannerModel
from vwm_planner.planner import Move, Plan, Planner

__all__ = ["Move", "Plan", "Planner", "PlannerModel", "Unreachable", "draw_plan"]
