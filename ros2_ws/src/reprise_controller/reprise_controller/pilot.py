"""Follows references on an arm: with REPRISE where its model holds, and else by passing them through."""

from collections import deque

import numpy as np

from reprise_controller.controller import Controller
from reprise_controller.model_file import ControllerModel
from reprise_controller.reference import Reference
from reprise_controller.tuning import Tuning
from reprise_controller.watch import Watch
from reprise_io.status import Applied

RECOIL = 4
"""After a collision the arm returns to where it was so many ticks before, so that it presses on nothing."""
ASTRAY = 0.05
"""A slow push gives no jolt. It counts as a collision once a joint is this far from its reference, in rad."""
UNSETTLED_TICKS, ALLOWANCE = 15, 3
"""For so long after the delay changes the arm stumbles, and errors count so many times less."""
CUT, WARY = 0.006, 0.5
"""It commands as if this surprised until its first motion, after a lost state, and when the bridge cuts a target
by so many rad. Sharp corrections would then ring."""
FADE = 0.1
"""By how much the model's say grows or shrinks in a tick."""
DOZE_TICKS, STIR = 50, 2e-4
"""An arm that has stayed within so many rad for so long has nothing new to infer from. Its last target is repeated."""


class Pilot:
    """Positions and targets have the gripper last."""

    def __init__(
        self, model: ControllerModel | None, joints: tuple[str, ...], position: np.ndarray, tuning: Tuning | None = None
    ) -> None:
        """It starts by holding `position`."""
        self.joints, self.controller, self.watch = joints, None, Watch(0)
        self._lacks = "the model is for another arm" if model else "it was given no model"
        if model and model.card.servo and model.card.states == joints[:-1]:
            self.controller = Controller(model, tuning)
            self.watch = Watch(float(model.dynamics.unit.mean()) * (2 * model.card.curve[-1]) ** 0.5)
        self.restart(position)

    def restart(self, position: np.ndarray) -> None:
        self.reference, self._positions = Reference(self.joints, position), deque([position], RECOIL)
        self._say, self._target = float(self.watch.trusted), position[:-1]
        self._age = self._unsettled = 0
        self._has_moved = False
        self._spot, self._calm = position, 0
        self.collided = False
        """Whether the last step met a collision, and so gave up the reference."""
        if self.controller:
            self.controller.reset()

    @property
    def objection(self) -> str:
        """Why references are passed through; empty if they are not."""
        if not self.controller:
            return self._lacks
        return "" if self.watch.trusted else "the model has long failed to predict the arm"

    def step(self, position: np.ndarray, ticks: int = 1, applied: Applied | None = None) -> np.ndarray:
        """The targets that answer a joint state, which came `ticks` after the last one."""
        if applied and applied.state != "enabled":
            self.restart(position)
            return position
        self.reference.pace = applied.pace if applied else self.reference.pace
        self.reference.advance(ticks)
        if not (controller := self.controller):
            return self.reference.ahead(1)[0]
        if self._dozes(position, applied):
            return np.append(self._target, self.reference.now[-1])
        for _ in range(ticks - 1):
            controller.skip()
        ahead, sent = self.reference.ahead(controller.tuning.future), controller.future.sent
        self._unsettled = max(0, self._unsettled - 1)
        if applied and applied.age != self._age:
            self._age, self._unsettled = applied.age, UNSETTLED_TICKS
        cut = applied and np.abs(applied.target[:-1] - sent[applied.age]).max() > CUT
        if self._unsettled:
            controller.usual = max(controller.usual, 1)  # Sharp corrections would arrive at the wrong time.
        elif cut or ticks > 1 or not self._has_moved:
            controller.usual = max(controller.usual, WARY)
            self._has_moved = self._has_moved or bool((ahead[0] != ahead[1])[:-1].any())
        told = (applied.target[:-1], applied.age) if applied else (self._target if self._say < 1 else None, None)
        wanted = controller.step(position[:-1], ahead[:, :-1], *told)

        displacement = (position - self._positions[-1]) / max(ticks, 1)
        self.collided = self._is_hit(controller, position, displacement, max(ticks, 1))
        if self.collided:
            self.reference.give_way(position, displacement, self._positions[0])
            controller.past.heed[-3:] = 0  # The obstacle is not a load, to be pushed against.
            # Braking must begin now, and what was just planned leads on.
            wanted, ahead = position[:-1], self.reference.ahead(2)
        if not (self._unsettled or (self.reference.yielding and self.reference.ticks_left)):
            miss = controller.model.dynamics.unit * controller.past.miss
            self.watch.judge(miss, moving=bool((ahead[0] != ahead[1])[:-1].any()))

        self._say = min(1, max(0, self._say + (FADE if self.watch.trusted else -FADE)))
        self._positions.append(position)
        self._target = ahead[0, :-1] + self._say * (wanted - ahead[0, :-1])
        controller.future.sent[0] = self._target
        return np.append(self._target, ahead[0, -1])

    def _dozes(self, position: np.ndarray, applied: Applied | None) -> bool:
        stirs = np.abs(position - self._spot)[:-1].max() > STIR or (applied and applied.age != self._age)
        if stirs or self.reference.ticks_left:
            self._spot, self._calm = position, 0
        self._calm += 1
        return self._calm > DOZE_TICKS

    def _is_hit(self, controller: Controller, position: np.ndarray, displacement: np.ndarray, ticks: int) -> bool:
        past, unit = controller.past, controller.model.dynamics.unit
        # After lost states, the error of several ticks has come at once.
        predicted, miss = unit * (past.outcomes[-1] - past.miss), unit * past.miss / ticks**2
        allowance = ALLOWANCE if self._unsettled or not self.watch.trusted else 1
        jolted = self.watch.jolted(displacement[:-1], predicted, miss / allowance)
        held_back = self._say == 1 and np.abs(position - self.reference.now)[:-1].max() > allowance * ASTRAY
        return bool((jolted or held_back) and self.reference.ticks_left and not self.reference.yielding)
