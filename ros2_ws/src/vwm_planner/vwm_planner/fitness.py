"""Whether a model is fit to run, by its figures on the moves that were held out."""

from typing import Literal, NamedTuple


class Mark(NamedTuple):
    fit: float
    marginal: float
    """The most that the figure may be for each grade."""
    meaning: str


# With a few hundred moves, two or three scenes are held out, and one buried block swings a figure widely.
MARKS = {
    "things_missed": Mark(0.03, 0.25, "share of objects that it misses"),
    "aim_error": Mark(0.1, 0.2, "error of a fixation, in object sizes (95th percentile)"),
    "reach_error": Mark(0.35, 2, "error of a reach, in object sizes (95th percentile)"),
    "mistaken": Mark(0.1, 0.3, "share of moved objects that it does not recognise"),
    "image_error": Mark(0.08, 0.16, "RMS error of the imagined fovea, where black to table is 0.5"),
    "joint_error": Mark(0.01, 0.02, "RMS error of a planned episode's joints, in rad"),
    "unexamined": Mark(0.15, 0.2, "share of moves that could fail unnoticed, with so few held out"),
}

Grade = Literal["fit", "marginal", "unfit"]
ADVICE: dict[Grade, str] = {
    "fit": "It is fit to run.",
    "marginal": "It is marginal: it may run, but expect some failures. More moves would help.",
    "unfit": "It is not fit to run, and `up real` refuses it. Record more moves, and train again.",
}


def grade(report: dict[str, float]) -> Grade:
    """That of its worst figure."""
    if not report or not all(figure <= MARKS[name].marginal for name, figure in report.items()):
        return "unfit"
    return "fit" if all(figure <= MARKS[name].fit for name, figure in report.items()) else "marginal"
