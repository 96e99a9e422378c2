"""Training: from bags to lessons, from lessons to networks, and a check of the result."""
