"""Adds episodes to a dataset. One thread does all the writing, so that no signal can tear a record."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event
from typing import Self

from rosbags.rosbag2 import WriterError

from reprise_io import datasets
from reprise_io.bag_writer import BagWriter
from reprise_io.errors import BadInput
from reprise_io.stamps import SECOND
from reprise_io.storage.records import PICTURES

FLUSH_EVERY = 0.1
"""Seconds. It is about what a killed recorder loses."""

Take = Callable[[], list[tuple[int, str, bytes]]]
"""Gives the messages that have come since the last call, in order: the time, the topic and the bytes of each."""


class Recorder:
    """A context. An episode that is under way at its end is kept."""

    def __init__(self, folder: Path, kinds: Mapping[str, str], take: Take, fps: float | None = None) -> None:
        """It keeps `fps` frames a second at most."""
        datasets.open_dataset(folder)
        self.folder, self.kinds, self._take = folder, kinds, take
        self.heard = Counter(dict.fromkeys(kinds, 0))
        self.kept: list[Path] = []
        self.current: Path | None = None
        self._frame_period, self._last_slot = round(SECOND / fps) if fps else 0, -1
        self._orders: SimpleQueue[tuple[str, Event]] = SimpleQueue()
        self._obeyed = Event()

    def __enter__(self) -> Self:
        self._thread = ThreadPoolExecutor(1)
        self._running = self._thread.submit(self._run)
        return self

    def __exit__(self, *_: object) -> None:
        self._orders.put(("end", Event()))
        self._thread.shutdown()
        self.check()

    def start(self) -> None:
        self._order("start")

    def keep(self) -> None:
        self._order("keep")

    def discard(self) -> None:
        """The episode goes to a hidden folder, which training passes over. So a wrong key loses nothing."""
        self._order("discard")

    def check(self) -> None:
        """Raise what has ended the writing, if anything has."""
        if not self._running.done():
            return
        try:
            self._running.result()
        except OSError as error:
            raise BadInput(
                f"{self.current or self.folder} cannot be written ({error.strerror}), so recording has stopped. "
                "What came before can be read. Make room, or choose another folder."
            ) from None

    def _order(self, word: str) -> None:
        self._orders.put((word, obeyed := Event()))
        while not obeyed.wait(FLUSH_EVERY):
            self.check()

    def _run(self) -> None:
        for word in self._await_orders(None):
            if word == "end" or (word == "start" and self._record_episode() == "end"):
                return

    def _record_episode(self) -> str:
        with self._new_bag() as bag:
            self.current = bag.path
            word = next(word for word in self._await_orders(bag) if word != "start")
        if word == "discard":
            (self.folder / datasets.DISCARDED).mkdir(exist_ok=True)
            bag.path.rename(self.folder / datasets.DISCARDED / bag.path.name)
        else:
            self.kept.append(bag.path)
        self.current = None
        return word

    def _new_bag(self) -> BagWriter:
        while True:
            path = datasets.episode_path(self.folder, datasets.next_number(self.folder))
            try:
                return BagWriter(path, self.kinds)
            except WriterError:
                if not path.exists():  # Otherwise another recorder took the number first.
                    raise

    def _await_orders(self, bag: BagWriter | None) -> Iterator[str]:
        """Meanwhile it takes what comes. An order counts as obeyed once the next is awaited."""
        while True:
            self._obeyed.set()
            try:
                word, self._obeyed = self._orders.get(timeout=FLUSH_EVERY)
            except Empty:
                word = ""
            for time, topic, message in self._take():
                self.heard[topic] += 1
                if bag and self._is_due(time, topic):
                    bag.raw(topic, time, message)
            if bag:
                bag.flush()
            if word:
                yield word

    def _is_due(self, time: int, topic: str) -> bool:
        if not (self._frame_period and self.kinds[topic] in PICTURES):
            return True
        last, self._last_slot = self._last_slot, time // self._frame_period
        return last != self._last_slot
