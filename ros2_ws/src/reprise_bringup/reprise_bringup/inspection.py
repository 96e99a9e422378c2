"""What some bags hold, counted from the messages that can really be read."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from reprise_io.bags import Bag
from reprise_io.episodes import SetAside, read_demonstrations
from reprise_io.errors import BadInput
from reprise_io.settings import read_settings
from reprise_io.sources import Sources
from reprise_io.stamps import SECOND
from reprise_io.storage.records import Channel
from visual_attention.gaze import ENOUGH_MOVES
from visual_attention.survey import Survey, survey

NEARLY = 0.9
GAP = 5
"""A pause of so many times a topic's usual interval is a gap."""


class Findings(NamedTuple):
    result: dict[str, Any]
    seen: Survey | None
    set_aside: list[SetAside]


def inspect_bags(bags: Sequence[Bag], sources: Sources) -> Findings:
    topics: dict[str, dict[str, Any]] = {}
    intervals, problems = defaultdict(list), list[str]()

    def wants(channel: Channel) -> bool:
        topics.setdefault(channel.topic, {"type": channel.kind, "count": 0})
        return True

    for bag in bags:
        times: dict[str, array[int]] = defaultdict(lambda: array("Q"))
        for channel, time, _ in bag.messages(wants, problems.append):
            times[channel.topic].append(max(0, time))
        for topic, stamps in times.items():
            topics[topic]["count"] += len(stamps)
            intervals[topic].append(np.diff(np.sort(stamps)) / SECOND)
        problems += _shortfall(bag, sum(map(len, times.values())))
    found = _moves(bags, sources, problems)
    counts = {
        "messages": sum(topic["count"] for topic in topics.values()),
        "topics": dict(sorted(topics.items())),
        "rates": {topic: _rate(steps) for topic, parts in intervals.items() if (steps := np.concatenate(parts)).any()},
        "problems": problems,
    }
    return found._replace(result=counts | found.result)


def describe(result: dict[str, Any]) -> str:
    lines = []
    for name, topic in result["topics"].items():
        line = f"{name}  {topic['type']}  {topic['count']} messages"
        if rate := result["rates"].get(name):
            line += f", {rate['hz']:.3g} Hz"
            line += f"; gaps: {rate['gaps']}, the longest {rate['longest_gap']:.2f} s" * bool(rate["gaps"])
        lines.append(line)
    lines += [f"problem: {problem}" for problem in result["problems"]]
    lines += ["set aside: {bag} at {seconds:.1f} s: {reason}".format(**aside) for aside in result["set_aside"]]
    return "\n".join(map(_printable, [*lines, "Moves: {moves}. Episodes: {episodes}. {verdict}".format(**result)]))


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _rate(intervals: np.ndarray) -> dict[str, float]:
    gaps = intervals[intervals > GAP * np.median(intervals[intervals > 0])]
    return {"hz": 1 / intervals.mean(), "gaps": len(gaps), "longest_gap": gaps.max(initial=0)}


def _shortfall(bag: Bag, count: int) -> Iterator[str]:
    """What rosbag2's list of contents has, and the files do not."""
    if not (path := bag.path / "metadata.yaml").is_file():
        return
    try:
        listed = read_settings(path, dict[str, dict[str, Any]])["rosbag2_bagfile_information"]["message_count"]
    except (BadInput, KeyError):
        yield f"{path} is damaged. The messages are read without it"
        return
    if listed != count:
        yield f"{path} lists {listed} messages, and {count} were read"


def _moves(bags: Sequence[Bag], sources: Sources, problems: list[str]) -> Findings:
    def note(text: str) -> None:
        problems.extend([text] * (text not in problems))

    shown, seen = None, None
    try:
        shown = read_demonstrations(bags, sources, note)
        shown = (seen := survey(shown)).shown
        trainable = len(shown.moves) >= NEARLY * ENOUGH_MOVES
        verdict = (
            "That can train a planner." if trainable else f"That is too few: a planner needs about {ENOUGH_MOVES}."
        )
    except BadInput as error:
        trainable, verdict = False, f"No planner can be trained: {error}"
    episodes, set_aside = (shown.episodes, shown.set_aside) if shown else ([], [])
    result = {
        "episodes": len(episodes),
        "moves": sum(map(len, episodes)),
        "set_aside": [{"bag": str(bag), "seconds": at, "reason": reason} for (bag, at), reason, *_ in set_aside],
        "trainable": trainable,
        "verdict": verdict,
    }
    return Findings(result, seen, set_aside)
