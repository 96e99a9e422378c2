"""The learned parts of the planner."""
