"""The controller as a plain object: positions and a reference in, joint targets out."""

import numpy as np

from reprise_controller import inference
from reprise_controller.dynamics import at_rest, describe
from reprise_controller.inference import Mind, Tuning
from reprise_controller.lstm import f32, new_tape
from reprise_controller.model_file import ControllerModel
from reprise_io.errors import BadInput


class Controller:
    def __init__(self, model: ControllerModel, tuning: Tuning | None = None) -> None:
        self.model, self.tuning = model, tuning or Tuning()
        self.joints = model.card.joints
        self.surprise = 0.0
        """The RMS error in predicting the last tick, where 1 is the typical acceleration in training."""
        self.reset()
        self.step(np.zeros(len(self.joints)), np.zeros((self.tuning.future, len(self.joints))))  # Compile now.
        self.reset()

    def reset(self) -> None:
        """Forget the past. The next step takes the arm to have been standing still."""
        self.mind: Mind | None = None

    @property
    def context(self) -> np.ndarray:
        size = self.model.card.settings.context
        return self.mind.belief[:size].copy() if self.mind else np.zeros(size, f32)

    def step(self, position: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """Return the joint targets, in rad, for one tick.

        `position` is (joints,). `reference` is (future, joints): where to be 1 to `future` ticks from now.
        """
        position = _checked("position", position, (len(self.joints),))
        reference = _checked("reference", reference, (self.tuning.future, len(self.joints)))
        self.mind = self.mind or self._wake(position)
        self.surprise = inference.step(self.model.dynamics, self.tuning, self.mind, position, reference)
        return self.mind.target.astype(float)

    def _wake(self, position: np.ndarray) -> Mind:
        settings, tuning, motion = self.model.card.settings, self.tuning, at_rest(position)
        past = new_tape(self.model.dynamics.weights, tuning.past)
        for row in past.rows:
            describe(self.model.dynamics, motion, position, row)
        belief = np.zeros(settings.context + 2 * settings.cells, f32)
        outcomes, offsets = (np.zeros((ticks, len(position)), f32) for ticks in (tuning.past, tuning.future))
        return Mind(motion, past, outcomes, belief, np.zeros((2, len(belief)), f32), offsets, position.copy())


def _checked(name: str, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    values = np.ascontiguousarray(values, f32)
    if values.shape != shape:
        raise BadInput(f"{name} has shape {values.shape}, but this controller needs {shape}.")
    if not np.isfinite(values).all():
        raise BadInput(f"{name} holds NaN or infinity. Give finite values.")
    return values
