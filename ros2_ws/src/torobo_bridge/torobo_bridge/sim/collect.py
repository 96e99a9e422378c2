"""Collects a dataset of demonstrations on every core. It skips DDS, but not physics."""

import os
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import psutil

from reprise_io import datasets
from reprise_io.errors import BadInput
from reprise_io.progress import progress_bars
from reprise_io.workers import in_parallel
from torobo_bridge.arm import ArmSettings
from torobo_bridge.sim.babbling import record_babbling
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.demonstrator import Demonstrator
from torobo_bridge.sim.shuffling import EPISODE_MOVES
from torobo_bridge.sim.sloppy import record_sloppily

SLOPPY_MOVES = 50
"""In one bag: about ten minutes."""
BABBLING_SECONDS = 1600
PARTIAL = ".partial_"

Cell = tuple[ArmSettings, View, float | None, bool, float]
"""What a `Demonstrator` is made from."""

_demonstrator = cache(Demonstrator)


def collect(out: Path, moves: int, seed: int, cell: Cell, sloppy: bool = False) -> list[Path]:
    """Add `moves` demonstrated moves to the folder `out`, and return the new bags.

    A new folder of tidy ones also gets one bag of babbling, for the controller. Existing bags are left alone, and
    the episodes that follow them differ from them, even under the same seed.
    """
    datasets.open_dataset(out)
    jobs = [] if sloppy or (out / "babbling").exists() else [(out / "babbling", 0, 0)]
    most = SLOPPY_MOVES if sloppy else EPISODE_MOVES
    for number, done in enumerate(range(0, moves, most), datasets.next_number(out)):
        jobs.append((datasets.episode_path(out, number), number, min(most, moves - done)))

    with progress_bars() as bars:
        bar = bars.add_task("Demonstrating", total=moves)
        babbling = bars.add_task("Babbling, for the controller", total=1, visible=not jobs[0][2])
        try:
            for count in in_parallel(_record, [(*job, seed, cell, sloppy) for job in jobs]):
                bars.advance(*((bar, count) if count else (babbling, 1)))
        except OSError as error:
            raise BadInput(f"{out} cannot be written ({error.strerror}). The bags that are there are whole.") from None
        finally:
            _sweep(out)
    return [path for path, _, _ in jobs]


def _sweep(out: Path) -> None:
    """Remove the unfinished bags of workers that have ended."""
    for folder in out.glob(f"{PARTIAL}*"):
        if (pid := folder.name.removeprefix(PARTIAL)).isdecimal() and not psutil.pid_exists(int(pid)):
            shutil.rmtree(folder, ignore_errors=True)


def _record(path: Path, number: int, moves: int, seed: int, cell: Cell, sloppy: bool) -> int:
    demonstrator, rng = _demonstrator(*cell), np.random.default_rng([seed, number])
    # A bag gets its name once it is whole, so an interrupted run leaves only bags that can be read.
    partial = path.parent / f"{PARTIAL}{os.getpid()}" / path.name
    if sloppy:
        record_sloppily(partial, demonstrator, moves, rng)
    elif moves:
        demonstrator.record_episode(partial, moves, rng)
    else:
        record_babbling(partial, demonstrator.world, BABBLING_SECONDS, rng)
    partial.rename(path)
    partial.parent.rmdir()
    return moves
