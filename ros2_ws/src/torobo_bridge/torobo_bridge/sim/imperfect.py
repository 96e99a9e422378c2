"""The simulated arm as a controller meets a real one: loaded, worn, noisy, and at the end of a poor link."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from reprise_io.stamps import SECOND, TICK
from reprise_io.status import Applied
from torobo_bridge.playout import Playout
from torobo_bridge.safety import Safety
from torobo_bridge.sim.world import World

PAYLOAD_TICKS = 25
"""How long a change of payload takes."""


@dataclass(frozen=True)
class Condition:
    payload: float = 0
    """In kg, at the tool. Gravity compensation does not know of it."""
    stiffness: float = 1
    damping: float = 1
    """Factors on the servo's Kp and Ki, and on its Kd."""
    friction: float = 0
    """Dry friction, as a share of each joint's greatest torque."""
    noise: float = 0
    """The encoders' standard deviation, in rad."""
    delays: tuple[int, ...] = (0,)
    """Each target reaches the bridge after one of these numbers of ticks."""
    loss: float = 0
    """The share of joint states, and of targets, that never arrive."""
    lag: int = 0
    """Ticks between the bridge and the motors, which no stamp shows."""


class ImperfectArm:
    """Physics, the bridge's playout and safety gate, and the link, without ROS. Call `sense` and `act` in turn."""

    def __init__(self, world: World, rng: np.random.Generator) -> None:
        self.world, self.rng, self.stamp = world, rng, SECOND
        self.condition, self._payloads = Condition(), deque([0.0] * PAYLOAD_TICKS, PAYLOAD_TICKS)
        self._playout, self._safety = Playout(), Safety(world.arm, world.positions())
        self._on_the_way: list[tuple[int, int, np.ndarray]] = []
        self._driven = deque([self._safety.target] * 10, 10)

    def change(self, condition: Condition) -> None:
        self.condition = condition
        self.world.pid.scale(condition.stiffness, condition.damping)
        self.world.set_friction(condition.friction)

    def sense(self) -> tuple[np.ndarray | None, Applied | None]:
        """The joint state, and the bridge's word on the last tick, each if it reaches the controller."""
        position, safety = self.world.positions(), self._safety
        position[:-1] += self.rng.normal(0, self.condition.noise, len(position) - 1)
        lost, unsaid = self.rng.random(2) < self.condition.loss
        return None if lost else position, None if unsaid else Applied(
            safety.target, self._playout.age, safety.pace, safety.state
        )

    def act(self, target: np.ndarray | None) -> None:
        """Send the answer to the last joint state, and let a tick pass."""
        if target is not None and self.rng.random() >= self.condition.loss:
            self._on_the_way.append(
                (self.stamp + TICK * int(self.rng.choice(self.condition.delays)), self.stamp, target)
            )
        for arrival, stamp, arrived in self._on_the_way:
            if arrival == self.stamp:
                self._playout.receive(stamp, arrived, self.stamp)
        self._on_the_way = [message for message in self._on_the_way if message[0] > self.stamp]

        self._payloads.append(self.condition.payload)
        self.world.set_payload(sum(self._payloads) / PAYLOAD_TICKS)
        self._driven.appendleft(self._safety.admit(self._playout.due(self.stamp), self.world.positions()))
        self.world.tick(self._driven[self.condition.lag])
        self.stamp += TICK
