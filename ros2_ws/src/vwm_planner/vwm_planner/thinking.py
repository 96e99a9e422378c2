"""Plans on another thread, so that the node still hears a cancel while a slow model thinks."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from visual_attention.precision import use_one_core
from vwm_planner.plans import Plan


class Thinker:
    def __init__(self, node: Any) -> None:
        self._pool, self._ready = (
            ThreadPoolExecutor(1, initializer=use_one_core),
            node.create_guard_condition(self._hand_over),
        )
        self._task: tuple[Future[Plan], Callable[[Future[Plan]], None]] | None = None

    @property
    def busy(self) -> bool:
        return self._task is not None

    def start(self, plan: Callable[[], Plan], then: Callable[[Future[Plan]], None]) -> None:
        """`then` is called on the node's own thread."""
        self._task = (future := self._pool.submit(plan)), then
        future.add_done_callback(lambda _: self._ready.trigger())

    def forget(self) -> None:
        if self._task:
            self._task[0].cancel()
        self._task = None

    def _hand_over(self) -> None:
        if self._task and self._task[0].done():
            (future, then), self._task = self._task, None
            then(future)
