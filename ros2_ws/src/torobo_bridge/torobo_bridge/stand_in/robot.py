"""The stand-in without ROS: two trajectory controllers, a position servo, and a teach pendant."""

import numpy as np

from reprise_io.errors import BadInput
from torobo_bridge.pid import SERVO_PERIOD
from torobo_bridge.sim import layouts, script
from torobo_bridge.sim.scene import CUBE, Block, Place
from torobo_bridge.sim.world import SERVO_STEPS, World
from torobo_bridge.stand_in.gauge import Gauge
from torobo_bridge.stand_in.trajectory_controller import TrajectoryController

RAMP = 0.25
"""Seconds for its clock to go between full speed and a standstill."""
PENDANT = "slider SHARE, halt, release, open, close, table, rest, place ANGLE..., clear, hand, scatter or glitch KIND"
GLITCHES = ("none", "nan", "jump", "stale", "flood")
"""What can go wrong with its joint states."""


class Robot:
    def __init__(self, world: World, from_desired: bool) -> None:
        self.world, self.arm, self.from_desired = world, world.arm, from_desired
        self.slider, self.halted, self._scaling, self.steps = 1.0, False, 1.0, 0
        self.gauge, self.glitch = Gauge(self.arm), "none"
        self.place(self.arm.rest)

    def positions(self) -> np.ndarray:
        """As its driver has them: the gripper's is its joint's own value."""
        return self._as_driver(self.world.positions())

    def place(self, positions: np.ndarray) -> None:
        """Put the arm somewhere, as a hand that guides it would."""
        self.world.pose_arm(positions)
        values = self._as_driver(positions)
        self.angles = TrajectoryController(self.arm.joints[:-1], values[:-1], self.from_desired)
        self.fingers = TrajectoryController(self.arm.joints[-1:], values[-1:], from_desired=True)
        self.gauge.forget()

    def step(self) -> None:
        wanted, most = 0 if self.halted else self.slider, SERVO_PERIOD / RAMP
        self._scaling += min(max(wanted - self._scaling, -most), most)
        angles, [fingers] = self.angles.advance(self._scaling * SERVO_PERIOD), self.fingers.advance(SERVO_PERIOD)
        if not np.isfinite(angles.sum() + fingers):  # What a real servo would do with it is anyone's guess.
            self.gauge.peaks["range"], self.halted = 1e9, True
            self.place(self.world.positions())
            return
        self.world.grip(self.arm.opening(fingers))
        self.world.step_stiffly(angles)
        self.steps += 1
        if self.steps % SERVO_STEPS == 0:
            self.gauge.note(self.world.positions()[:-1])

    def obey(self, line: str) -> None:
        """Do what a person at the arm might."""
        *angles, opening = self.world.positions()
        try:
            match line.split():
                case ["slider", share] if 0 <= float(share) <= 1:
                    self.slider = float(share)
                case ["halt" | "release" as word]:
                    self.halted = word == "halt"
                case ["open" | "close" as word]:
                    self.place(np.append(angles, self.arm.upper[-1] * (word == "open")))
                case ["glitch", kind] if kind in GLITCHES:
                    self.glitch = kind
                case ["clear"]:
                    self.world.clear_table()
                case ["hand"]:
                    self._hand_over()
                case ["scatter"]:
                    for stack in layouts.scatter(np.random.default_rng(self.steps), self.world.blocks, stacked=0):
                        self.world.set_down(stack)
                case ["rest"]:
                    self.place(np.append(self.arm.rest[:-1], opening))
                case ["table"]:
                    self.place(np.append(script.angles(self.arm, np.array([script.Hand(0, 0.42, 0, 0)])), opening))
                case ["place", *given] if len(given) == len(angles) and np.isfinite(np.array(given, float)).all():
                    self.place(np.append(np.array(given, float), opening))
                case _:
                    raise ValueError
        except layouts.TableFull:
            raise BadInput("the blocks found no room; try again") from None
        except ValueError:
            raise BadInput(f"the pendant does not know {line.strip()!r}. It takes {PENDANT}") from None

    def _hand_over(self) -> None:
        """Stand a new cube on the table under the fingers, as roughly as a person would."""
        (ahead, *_, x), (aside, *_, y), *_ = self.arm.tool_poses(self.world.positions()[None])[0]
        rng, count = np.random.default_rng(self.steps), len(self.world.blocks)
        hue = layouts.TRAINING.hues[count % len(layouts.TRAINING.hues)]
        block = Block(colour=layouts.colour(rng, hue, *rng.uniform(0.55, 1, 2)))
        dx, dy, turn = rng.uniform(-1, 1, 3) * [0.007, 0.007, 0.15]
        self.world.add_block(
            f"handed_{count}", block, Place((x + dx, y + dy, CUBE / 2), np.arctan2(aside, ahead) + turn, None)
        )

    def _as_driver(self, positions: np.ndarray) -> np.ndarray:
        return np.append(positions[:-1], self.arm.gripper_value(positions[-1]))
