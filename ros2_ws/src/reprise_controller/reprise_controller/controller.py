"""REPRISE as a plain object: a state and a goal in, a command out."""

import numpy as np
from numpy.typing import ArrayLike

from reprise_controller.arrays import checked
from reprise_controller.compiling import compiled, f32
from reprise_controller.dynamics import Model
from reprise_controller.lstm import copy, push
from reprise_controller.model_file import ControllerModel
from reprise_controller.prospection import Future, infer_commands, new_future
from reprise_controller.retrospection import Past, infer_belief, new_past, remember
from reprise_controller.tuning import SERVO, Tuning
from reprise_io.errors import BadInput

QUIET = 0.03
"""Surprise that is never news."""
WILD = 100
"""More surprise than this is a glitch, and must not linger in the running mean."""


@compiled
def tick(
    model: Model, tuning: Tuning, past: Past, future: Future, state: np.ndarray, goal: np.ndarray,
    applied: np.ndarray, waiting: int, usual: float,
) -> tuple[float, bool]:  # fmt: skip
    """Leave the next command in `future.sent[0]`. Returns the surprise, and whether it begins a new event."""
    push(applied, past.delays.applied)
    surprise = remember(model, past, state, True)
    boundary = surprise > tuning.boundary * (usual + QUIET)
    if boundary:
        past.heed[:-1] = 0
    infer_belief(model, tuning, past)
    infer_commands(model, tuning, past, future, goal, waiting, usual)
    return surprise, boundary


@compiled
def tick_unseen(model: Model, past: Past, future: Future, waiting: int) -> None:
    push(future.sent[waiting], past.delays.applied)
    remember(model, past, past.miss, False)
    push(future.sent[0] + f32(model.servo) * (future.sent[0] - future.sent[1]), future.sent)
    copy(future.plan.point[future.sent.shape[1] :], future.plan.point)


class Controller:
    def __init__(self, model: ControllerModel, tuning: Tuning | None = None, weights: ArrayLike | None = None) -> None:
        """`weights` say how much the squared error of each state counts: (states,) or (future, states)."""
        self.model, self.tuning = model, (tuning or (SERVO if model.card.servo else Tuning())).checked()
        self._goal = np.zeros((self.tuning.future, len(model.card.states)), f32)
        self._shapes = self._goal.shape[1:], self._goal.shape
        self._weights = np.ones_like(self._goal) * (
            1 if weights is None else checked("weights", weights, *self._shapes)
        )
        if (self._weights < 0).any():
            raise BadInput("weights has a negative value, which would reward missing the goal.")
        self._label: object = None
        self.reset()
        self.step(self._goal[0], self._goal)  # Compile now, not in the user's loop.
        self.skip()
        self.reset()

    def reset(self) -> None:
        """Forget the past. The next step takes the system to have been standing still."""
        self._awake, self._waiting = False, 0
        self.surprise = self.usual = 0.0
        """The RMS error in predicting the last tick, and its running mean, in typical accelerations."""
        self.boundary = False
        """Whether the last tick began a new event."""
        self._wake(self._goal[0])

    @property
    def context(self) -> np.ndarray:
        """With labels, it has one value for each of `model.card.labels`."""
        return self.past.belief.point[: self.model.card.context].copy()

    @property
    def delay(self) -> int:
        """The ticks that commands seem to take to act, once applied."""
        return int(self.past.delays.blame[0].argmin())

    def step(
        self, state: ArrayLike, goal: ArrayLike, applied: ArrayLike | None = None, waiting: int | None = None
    ) -> np.ndarray:
        """Return the command for one tick.

        `state` is (states,). `goal` is the same, or (future, states): where to be 1 to `future` ticks from now.
        Where commands are limited or held up on their way, say which was `applied` in the last tick, and how
        many later ones are still `waiting`.
        """
        state = checked("state", state, self._shapes[0])
        self._goal[:] = checked("goal", goal, *self._shapes)
        if waiting is not None:
            if waiting not in range(self.tuning.future):
                raise BadInput(f"waiting is {waiting}, but must be from 0 to {self.tuning.future - 1}.")
            self._waiting = int(waiting)
        if not self._awake:
            self._wake(state)
        sent = self.future.sent
        applied = sent[self._waiting] if applied is None else checked("applied", applied, sent.shape[1:])
        self.surprise, self.boundary = tick(
            self.model.dynamics, self.tuning, self.past, self.future, state, self._goal, applied, self._waiting,
            float(self.usual),
        )  # fmt: skip
        self._awake, self.usual = True, self.usual + (min(WILD, self.surprise) - self.usual) / 5
        return sent[0].astype(float)

    def assume(self, label: object) -> None:
        """Hold the context at one of the labels of training, or with None infer it again."""
        labels, belief = self.model.card.labels, self.past.belief
        if label is not None and str(label) not in labels:
            raise BadInput(f"{label!r} is not one of the model's labels: {', '.join(labels) or 'it has none'}.")
        self._label, size = label, self.model.card.context
        bounds = self.model.contexts[1:] if label is None else [np.equal(labels, str(label))] * 2
        belief.lower[:size], belief.upper[:size] = bounds

    def skip(self) -> None:
        """Pass a tick whose state was lost. The last command is taken to stand, and a servo's to keep its pace."""
        tick_unseen(self.model.dynamics, self.past, self.future, self._waiting)

    def _wake(self, state: np.ndarray) -> None:
        command = state if self.model.card.servo else self.model.limits.mean(0)
        self.past = new_past(self.model, self.tuning, state, command)
        self.future = new_future(self.model, self.tuning, self._weights, state, command)
        self.assume(self._label)
