"""Work on every core, in threads, or in child processes that never outlive their parent."""

import ctypes
import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import suppress
from multiprocessing import active_children, get_context
from pathlib import Path
from typing import Any, TypeVar

PR_SET_PDEATHSIG = 1
PRIORITY = 20

T = TypeVar("T")


def die_with_parent() -> None:
    """Call in a child: the kernel then ends it with its parent, even after `kill -9`."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def hurry() -> None:
    """Give this process's present threads real-time priority, if the user may. It is below ros2_control's."""
    for thread in Path("/proc/self/task").iterdir():
        with suppress(OSError):
            os.sched_setscheduler(int(thread.name), os.SCHED_RR | os.SCHED_RESET_ON_FORK, os.sched_param(PRIORITY))


def in_threads(work: Callable[..., T], *arguments: Iterable[Any]) -> Iterator[T]:
    """Like `map`, for work that spends its time in libraries which let other threads run."""
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        yield from pool.map(work, *arguments)
    finally:
        pool.shutdown(cancel_futures=True)


def in_parallel(
    work: Callable[..., T], jobs: Sequence[tuple[Any, ...]], meanwhile: Callable[[], None] = lambda: None
) -> Iterator[T]:
    """Yield `work(*job)` for each job as it finishes, on up to one process a core.

    `meanwhile` is called a few times a second.
    """
    workers = min(len(jobs), len(os.sched_getaffinity(0)))
    strangers = set(active_children())
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker)
    try:
        pending = {pool.submit(work, *job) for job in jobs}
        while pending:
            done, pending = wait(pending, 0.3, FIRST_COMPLETED)
            meanwhile()
            yield from (future.result() for future in done)
    except BaseException:
        for child in set(active_children()) - strangers:
            child.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    die_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C, and ends its workers.
