"""Joint states out of a bag, whatever their order, their rates, and the messages that they are split over."""

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from reprise_io.bags import Bag, is_named
from reprise_io.errors import BadInput
from reprise_io.progress import console
from reprise_io.stamps import SECOND
from reprise_io.storage.records import JOINT_STATE, Channel

STAMP_END = 12
"""A message with a header starts with four bytes, which in ROS 2 name its byte order, and then has its stamp."""
OTHER_CLOCK = SECOND
"""Stamps that are further apart than this from those of another topic, or jump back by more, are from another clock."""
STILL = 1e-3


class Series(NamedTuple):
    """One joint's readings, in the order of their recording."""

    stamps: np.ndarray
    times: np.ndarray
    """When they were recorded. Both are in ns."""
    values: np.ndarray


@dataclass(frozen=True)
class JointLog:
    names: tuple[str, ...]
    stamps: np.ndarray
    """(samples,) ns, rising."""
    times: np.ndarray
    """When each sample was recorded, on the recorder's clock."""
    positions: np.ndarray
    """(samples, joints)."""

    @classmethod
    def of(cls, joints: Mapping[str, Series], names: Sequence[str]) -> "JointLog":
        """At the stamps of the first joint. A sample is left out if another joint then moved unheard."""
        first = joints[names[0]]
        offset = _offset(first) if _keeps_time(first) else 0
        stamps, times, _ = _on_clock(first, offset)
        columns, known = [], np.ones(len(stamps), bool)
        for name in names:
            own, _, values = _on_clock(joints[name], offset)
            if not np.array_equal(own, stamps):
                after = own.searchsorted(stamps).clip(1, len(own) - 1)
                unheard = (own[after] - own[after - 1] > SECOND) & (np.abs(values[after] - values[after - 1]) > STILL)
                known &= ~unheard & (own[0] - SECOND < stamps) & (stamps < own[-1] + SECOND)
                values = np.interp(stamps - stamps[0], own - stamps[0], values)
            columns.append(values)
        return cls(tuple(names), stamps, np.maximum.accumulate(times), np.column_stack(columns)).take(known)

    def take(self, samples: np.ndarray) -> "JointLog":
        return JointLog(self.names, self.stamps[samples], self.times[samples], self.positions[samples])


def _offset(series: Series) -> int:
    some = slice(None, None, 1 + len(series.times) // 100)
    return int(np.median(series.times[some] - series.stamps[some]))


def _keeps_time(series: Series) -> bool:
    return bool(series.stamps[-1] > series.stamps[0] and np.diff(series.stamps).min() > -OTHER_CLOCK)


def _on_clock(series: Series, offset: int) -> Series:
    """With rising stamps, on a clock that is `offset` behind the recorder's."""
    shares_it = _keeps_time(series) and abs(_offset(series) - offset) < OTHER_CLOCK
    stamps = series.stamps if shares_it else series.times - offset
    if (np.diff(stamps) > 0).all():
        return series._replace(stamps=stamps)
    stamps, firsts = np.unique(stamps, return_index=True)
    return Series(stamps, series.times[firsts], series.values[firsts])


@dataclass
class _Layout:
    """Messages that are alike from their stamp to their positions. Only the first of them needs decoding."""

    names: list[str]
    byte_order: str
    start: int
    stop: int
    times: array = field(default_factory=lambda: array("Q"))
    rows: bytearray = field(default_factory=bytearray)


class JointCollector:
    """Gathers one topic's messages."""

    def __init__(self, bag: Bag) -> None:
        self.bag, self.damaged = bag, 0
        self._layouts: dict[bytes, _Layout] = {}
        self._starts: set[int] = set()

    def add(self, channel: Channel, time: int, raw: bytes) -> None:
        for start in self._starts:
            if (layout := self._layouts.get(raw[STAMP_END:start])) and len(raw) >= layout.stop:
                break
        else:
            if not (layout := self._learn(channel, raw)):
                return
        layout.times.append(abs(time))
        layout.rows += raw[4:STAMP_END] + raw[layout.start : layout.stop]

    def joints(self) -> dict[str, Series]:
        """In the order in which they were first named. Readings that are not finite are left out."""
        parts = defaultdict(list)
        for layout in self._layouts.values():
            order = layout.byte_order
            rows = np.frombuffer(layout.rows, f"{order}i4, {order}u4, ({len(layout.names)},){order}f8")
            stamps, times = rows["f0"].astype(np.int64) * SECOND + rows["f1"], np.frombuffer(layout.times, np.int64)
            for name, values in zip(layout.names, rows["f2"].T, strict=True):
                parts[name].append(Series(stamps, times, values))
        found = {}
        for name, pieces in parts.items():
            series = Series(*map(np.concatenate, zip(*pieces, strict=True)))
            order_recorded = np.argsort(series.times, kind="stable")
            if len(kept := order_recorded[np.isfinite(series.values[order_recorded])]):
                found[name] = Series(*(column[kept] for column in series))
        return found

    def _learn(self, channel: Channel, raw: bytes) -> _Layout | None:
        try:
            message = self.bag.decoded(channel, raw)
        except BadInput:
            self.damaged += 1
            return None
        if not len(message.position) == len(message.name) > 0:
            return None
        start = message.position.ctypes.data - np.frombuffer(raw, np.uint8).ctypes.data
        layout = _Layout(message.name, "<" if channel.ros1 or raw[1] else ">", start, start + message.position.nbytes)
        self._starts.add(start)
        return self._layouts.setdefault(raw[STAMP_END:start], layout)


def read_joints(bag: Bag, *topics: str) -> list[dict[str, Series]]:
    """For each of some topics, in any namespace: its joints, or none if it is not in the bag."""
    collectors = {topic: JointCollector(bag) for topic in topics}
    routes: dict[str, JointCollector] = {}

    def wants(channel: Channel) -> bool:
        named = [topic for topic in topics if channel.kind == JOINT_STATE and is_named(channel.topic, topic)]
        for topic in named:
            if collectors[topic] in routes.values() and channel.topic not in routes:
                raise BadInput(f"{bag.path} has {topic} in several namespaces. Record one arm in a bag.")
            routes[channel.topic] = collectors[topic]
        return bool(named)

    for channel, time, raw in bag.messages(wants, console.print):
        routes[channel.topic].add(channel, time, raw)
    return [collector.joints() for collector in collectors.values()]
