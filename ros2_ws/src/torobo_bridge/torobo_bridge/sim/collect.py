"""Collects a dataset of demonstrations on every core. It skips DDS, but not physics."""

import os
from functools import cache
from pathlib import Path

import numpy as np

from reprise_io.progress import progress_bars
from reprise_io.workers import in_parallel
from torobo_bridge.arm import ArmSettings
from torobo_bridge.sim.babbling import record_babbling
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.demonstrator import Demonstrator

EPISODE_MOVES = 10
BABBLING_SECONDS = 1600

_demonstrator = cache(Demonstrator)


def collect(out: Path, moves: int, seed: int, arm: ArmSettings, view: View, size: float | None) -> list[Path]:
    """Add `moves` demonstrated moves to the folder `out`, and return the new bags.

    A new folder also gets one bag of babbling, for the controller. Existing bags are left alone, and
    the episodes that follow them differ from them, even under the same seed.
    """
    first = 1 + max((int(path.name[-5:]) for path in out.glob("episode_" + "[0-9]" * 5)), default=0)
    jobs = [] if (out / "babbling").exists() else [(out / "babbling", 0, 0)]
    for number, done in enumerate(range(0, moves, EPISODE_MOVES), first):
        jobs.append((out / f"episode_{number:05}", number, min(EPISODE_MOVES, moves - done)))

    with progress_bars() as bars:
        bar = bars.add_task("Demonstrating", total=moves)
        for count in in_parallel(_record, [(*job, seed, (arm, view, size)) for job in jobs]):
            bars.advance(bar, count)
    return [path for path, _, _ in jobs]


def _record(path: Path, number: int, moves: int, seed: int, cell: tuple[ArmSettings, View, float | None]) -> int:
    demonstrator, rng = _demonstrator(*cell), np.random.default_rng([seed, number])
    # A bag gets its name once it is whole, so an interrupted run leaves only bags that can be read.
    partial = path.parent / f".partial_{os.getpid()}" / path.name
    if moves:
        demonstrator.record_episode(partial, moves, rng)
    else:
        record_babbling(partial, demonstrator.world, BABBLING_SECONDS, rng)
    partial.rename(path)
    partial.parent.rmdir()
    return moves
