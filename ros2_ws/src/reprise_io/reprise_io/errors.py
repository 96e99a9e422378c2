"""The errors that a user is meant to read."""

from pydantic import ValidationError


class BadInput(ValueError):
    """Something the user gave cannot be used. The message is one line: the cause, then the remedy."""


def first_problem(error: ValidationError) -> str:
    """Say in one line which field is wrong, and why."""
    problem = error.errors()[0]
    where = ".".join(map(str, problem["loc"]))
    why = problem["msg"].removeprefix("Value error, ")
    return f"{where}: {why}" if where else why
