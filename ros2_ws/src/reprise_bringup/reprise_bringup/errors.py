"""How a run can fail through no fault of its input."""


class StackError(RuntimeError):
    """A node died, fell silent, or cannot be reached. The message names it."""
