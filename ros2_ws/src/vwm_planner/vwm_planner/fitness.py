"""Whether a model is fit to run, by its figures on the moves that were held out."""

from typing import Literal

PASS_MARKS = {
    "things_missed": (0.03, "share of objects that it misses"),
    "aim_error": (0.1, "error of a fixation, in object sizes (95th percentile)"),
    "reach_error": (0.35, "error of a reach, in object sizes (95th percentile)"),
    "mistaken": (0.1, "share of moved objects that it does not recognise"),
    "image_error": (0.08, "RMS error of the imagined fovea, where black to table is 0.5"),
    "unexamined": (0.15, "share of moves that could fail unnoticed, with so few held out"),
}
"""The most that each figure of the report may be, and what it means."""
MARGIN = 2
"""A model with a figure of over so many times its mark may not drive a real arm."""

Grade = Literal["fit", "marginal", "unfit"]
ADVICE: dict[Grade, str] = {
    "fit": "It is fit to run.",
    "marginal": "It is marginal: it may run, but expect some failures. More moves would help.",
    "unfit": "It is not fit to run, and `up real` refuses it. Record more moves, and train again.",
}


def failed_marks(report: dict[str, float], margin: float = 1) -> list[str]:
    return [name for name, (limit, _) in PASS_MARKS.items() if not report.get(name, float("inf")) <= margin * limit]


def grade(report: dict[str, float]) -> Grade:
    return "unfit" if failed_marks(report, MARGIN) else "marginal" if failed_marks(report) else "fit"
