"""The errors that a user is meant to read."""


class BadInput(ValueError):
    """Something the user gave cannot be used. The message is one line: the cause, then the remedy."""
