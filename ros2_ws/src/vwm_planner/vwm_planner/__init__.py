"""The dual visual-working-memory planner: model, training, planning and node."""
