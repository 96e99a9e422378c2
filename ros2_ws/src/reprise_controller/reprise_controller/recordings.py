"""Trains the arm's controller from bags of joint states and the targets that answered them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from reprise_controller.model_file import ControllerModel, TrainingSettings
from reprise_controller.training import fit
from reprise_io import topics
from reprise_io.bags import Bag
from reprise_io.errors import BadInput
from reprise_io.joint_logs import JointLog, read_joints
from reprise_io.progress import progress_bars
from reprise_io.stamps import TICK

MOST_TICKS = 75_000
"""Runs are kept, the liveliest first, until they hold so many."""


def train_controller(bags: Sequence[Bag], settings: TrainingSettings, seed: int) -> ControllerModel:
    names: tuple[str, ...] = ()
    runs: list[tuple[float, np.ndarray, np.ndarray]] = []
    with progress_bars() as bars:
        for bag in bars.track(bags, description="Reading bags"):
            measured, wanted = read_joints(bag, topics.JOINT_STATES, topics.TARGETS)
            if not (len(measured) > 1 and wanted):
                continue
            names = names or tuple(measured)[:-1]
            if names != tuple(measured)[:-1] or set(names) - set(wanted):
                raise BadInput(f"{bag.path} has other joints than {', '.join(names)}. Train on one arm's bags.")
            states, targets = JointLog.of(measured, names), JointLog.of(wanted, names)
            # A target carries the stamp of the joint state that it answers.
            stamps, state_at, target_at = np.intersect1d(states.stamps, targets.stamps, return_indices=True)
            for run in np.split(np.arange(len(stamps)), 1 + np.flatnonzero(np.abs(np.diff(stamps) - TICK) > TICK / 2)):
                sent = targets.positions[target_at[run]]
                if len(run) > settings.window + 2 and (liveliness := np.abs(np.diff(sent, 2, 0)).mean()):
                    runs.append((liveliness, states.positions[state_at[run]], sent))
            runs.sort(key=lambda run: -run[0])
            del runs[1 + np.searchsorted(np.cumsum([len(sent) for *_, sent in runs]), MOST_TICKS) :]
        if not runs:
            raise BadInput(
                f"these bags hold no {settings.window} ticks in a row of changing {topics.TARGETS} that answer "
                f"{topics.JOINT_STATES} at 50 Hz. Record a stack that moves the arm."
            )
        _, positions, sent_targets = zip(*runs, strict=True)
        track = partial(bars.track, description="Forward model")
        return fit(positions, sent_targets, servo=True, names=names, settings=settings, seed=seed, progress=track)
