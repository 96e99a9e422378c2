"""The planner node: it takes a goal photo, and looks, plans and moves until the table matches it."""

import time
from collections import deque
from concurrent.futures import Future
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field
from sensor_msgs.msg import Image, JointState
from std_srvs.srv import Trigger

from reprise_io import ros, topics
from reprise_io.dispatch import dispatch
from reprise_io.errors import BadInput
from reprise_io.settings import Settings
from reprise_io.stamps import SECOND, nanoseconds
from reprise_io.status import STEP, SUPERSEDED, Status
from reprise_io.trajectory import Trajectory
from visual_attention.precision import use_one_core
from vwm_planner.cell import alike
from vwm_planner.courier import Courier
from vwm_planner.fitness import grade
from vwm_planner.imagination import draw_plan
from vwm_planner.kinds import load_planner, pursue
from vwm_planner.plans import Plan, Unreachable
from vwm_planner.pursuit import Proposal, Pursuit
from vwm_planner.retreat import retreat, settle
from vwm_planner.sight import Shot, Sight
from vwm_planner.stillness import Stillness
from vwm_planner.thinking import Thinker

BLIND_FOR = 1500
"""For how many joint states it waits for a fresh frame. While the link to the arm is cut, it waits for ever."""
MASK_WAIT = 5
"""Seconds for which a goal waits for its mask."""
MOST_RETREATS = 2
"""How often it sets out for the rest pose after one move."""
FRESH = SECOND
"""A plan from an older frame is followed only if the table still looks the same."""


class PlannerSettings(Settings):
    model: str = ""
    """A file; empty for the shipped model."""
    camera_delay: Annotated[float, Field(ge=0, le=5)] = 0.1
    """Seconds by which a frame may be older than its stamp."""
    attends: bool = False
    """Look at an image only with its mask. A stack that has the attention node sets this."""
    accept_unfit: bool = False
    """Run a model that failed its examination. The simulated stack and the evaluator do."""


class PlannerNode(ros.ConfiguredNode[PlannerSettings]):
    def __init__(self) -> None:
        super().__init__("planner", PlannerSettings)
        self.model = load_planner(self.settings.model)
        if grade(self.model.card.report) == "unfit" and not self.settings.accept_unfit:
            raise BadInput(f"{self.settings.model} is not fit to drive an arm. Record more moves, and train again.")
        self.sight = Sight(self.settings.attends)
        self.arm = Stillness(self.model.card.cell, self.settings.camera_delay)
        self.pursuit, self.thinker = Pursuit(), Thinker(self)
        self.courier = Courier(self, self.on_stop, partial(self.conclude, "failed", "the controller restarted"))
        self.past_goals: deque[int] = deque(maxlen=100)
        self.unmasked: tuple[Image, float] | None = None
        """A goal that waits for its mask, and since when. Until its status echoes it, its sender repeats it."""
        self.last_move: Trajectory | None = None

        self.imagination = self.create_publisher(Image, topics.IMAGINATION, ros.LATCHED)
        self.create_subscription(JointState, topics.JOINT_STATES, self.on_joint_states, ros.STREAM)
        self.create_subscription(Image, topics.GOAL, self.on_goal, ros.COMMANDS)
        self.create_subscription(Image, topics.CAMERA, self.on_frame, ros.FRAMES)
        if self.settings.attends:
            self.create_subscription(Image, topics.MASK, self.on_mask, ros.COMMANDS)
            ros.every(self, 1, self.take_up_goal)
        self.create_service(Trigger, topics.CANCEL, self.on_cancel)
        self.create_service(Trigger, topics.APPROVE, self.on_approve)
        self.status = ros.StatusPublisher(self, topics.PLANNER_STATUS, "idle")

    def on_goal(self, message: Image) -> None:
        stamp = nanoseconds(message.header.stamp)
        if stamp and stamp in self.past_goals:
            return
        self.past_goals.append(stamp)
        self.drop_goal()
        self.unmasked = message, time.monotonic()
        self.take_up_goal()
        if self.unmasked and self.courier.pending:
            self.courier.send(None)

    def take_up_goal(self) -> None:
        if not self.unmasked:
            return
        message, since = self.unmasked
        if not (goal := self.sight.of_goal(message)) and time.monotonic() < since + MASK_WAIT:
            return
        self.unmasked, started = None, time.perf_counter()
        self.pursuit = Pursuit(nanoseconds(message.header.stamp), stepping=message.header.frame_id == STEP)
        self.courier.send(None)
        try:
            self.goal = (goal or Shot(message)).decoded()  # That it cannot be read is a better reason than no mask.
            if not goal:
                raise Unreachable(f"no mask for the goal came on {topics.MASK}")
            self.pursuit.planner = pursue(self.model, *self.goal)
        except (Unreachable, BadInput) as error:
            self.conclude("failed", str(error))
        else:
            self.pursuit.plan_ms = 1000 * (time.perf_counter() - started)
            self.report("moving", "stopping the arm")

    def on_cancel(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self.unmasked:
            self.pursuit, self.unmasked = Pursuit(nanoseconds(self.unmasked[0].header.stamp)), None
        self.courier.send(None)
        self.conclude("idle", "cancelled")
        response.success = True
        return response

    def on_approve(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if proposal := self.pursuit.proposal:
            if self.is_outdated(proposal.seen):
                self.start_over()
            else:
                self.make(proposal)
            response.success = True
        return response

    def on_stop(self, controller: Status) -> None:
        self.sight.frames.clear()
        self.arm.expect_stop(int(controller.details["ends"]))
        if not self.pursuit.planner:
            return
        if controller.state == "refused" or controller.reason == SUPERSEDED:
            self.conclude("failed", f"the controller {controller.state} the move: {controller.reason}")
            return
        if controller.state == "aborted":
            self.pursuit.mishaps.append(controller.reason)
        self.report("planning", controller.reason)
        self.look()

    def on_joint_states(self, message: JointState) -> None:
        if (stamp := nanoseconds(message.header.stamp)) < self.arm.now:
            self.sight.frames.clear()  # They are stamped by an earlier clock.
        self.arm.observe(stamp, tuple(message.name), np.array(message.position))
        self.look()

    def on_frame(self, message: Image) -> None:
        self.sight.frames.append(message)
        self.look()

    def on_mask(self, message: Image) -> None:
        self.sight.masks.append(message)
        self.take_up_goal()
        self.look()

    def look(self) -> None:
        """Plan, as soon as there is a frame that was taken with the arm stopped and out of the way."""
        planner = self.pursuit.planner
        if not planner or self.thinker.busy or self.status.state != "planning" or not self.arm.has_stopped:
            return
        if not self.arm.at_rest:
            self.go_to_rest()
        elif (seen := self.sight.latest()) and self.arm.was_clear(seen.stamp):
            self.thinker.start(lambda: planner.plan(*seen.decoded()), partial(self.on_plan, seen, time.perf_counter()))
        elif self.arm.waited > BLIND_FOR:
            still = f" that was still, and had a mask on {topics.MASK}" * self.settings.attends
            self.conclude("failed", f"no fresh frame came on {topics.CAMERA}{still}")

    def on_plan(self, seen: Shot, started: float, future: Future[Plan]) -> None:
        if self.is_outdated(seen):
            self.start_over()
            return
        try:
            plan = future.result()
        except (Unreachable, BadInput) as error:
            self.conclude("failed", str(error))
            return
        if not (made := self.pursuit.moves):
            self.pursuit.plan_ms += 1000 * (time.perf_counter() - started)
        if not plan.moves:
            self.conclude("reached")
            return
        first = plan.moves[0]
        proposal = Proposal(first.trajectory, f"move {made + 1} of {made + len(plan.moves)}", seen)
        if not self.pursuit.stepping:
            self.make(proposal)
        if self.pursuit.stepping or self.imagination.get_subscription_count():
            self.imagination.publish(ros.image_message(draw_plan(self.model, plan), seen.stamp))
        if self.pursuit.stepping:
            self.pursuit.proposal, asks = proposal, f"pick at {first.pick}, and place at {first.place}"
            self.report("moving", f"{proposal.title} awaits approval", asks=asks)

    def is_outdated(self, seen: Shot) -> bool:
        """While a slow model or a person thinks, someone may move the arm, or what is on the table."""
        if self.arm.last_moved > seen.stamp:
            return True
        if not (latest := self.sight.latest()) or latest.stamp < seen.stamp + FRESH:
            return False
        try:
            return not alike(*(self.model.see(*shot.decoded(), "a frame").crop for shot in (seen, latest)))
        except (Unreachable, BadInput):
            return True  # The next look says why.

    def start_over(self) -> None:
        """With a new planner, since the old one takes its last move to have been made."""
        self.pursuit.planner, self.pursuit.proposal = pursue(self.model, *self.goal), None
        self.arm.expect_stop(self.arm.now)
        self.report("planning", "the table or the arm was moved meanwhile")

    def make(self, proposal: Proposal) -> None:
        self.last_move, self.pursuit.proposal = proposal.move, None
        self.pursuit.moves, self.pursuit.retreats = self.pursuit.moves + 1, 0
        self.report("moving", proposal.title)
        self.courier.send(proposal.move)

    def go_to_rest(self) -> None:
        cell, position = self.model.card.cell, self.arm.position
        way = (self.last_move and retreat(self.last_move, position)) or settle(cell.joints, cell.rest, position)
        if way and self.pursuit.retreats < MOST_RETREATS:
            self.pursuit.retreats += 1
            self.report("moving", "returning to rest")
            self.courier.send(way)
        else:
            rest = ", ".join(f"{angle:.2f}" for angle in cell.rest)
            self.conclude(
                "failed", f"the arm is not at its rest pose ({rest}), and no known path leads there; run `reprise rest`"
            )

    def drop_goal(self) -> None:
        self.pursuit.end()
        self.thinker.forget()

    def conclude(self, state: str, reason: str = "") -> None:
        self.drop_goal()
        if state == "failed" and self.pursuit.mishaps:
            reason += f"; on the way, {self.pursuit.mishaps[-1]}"
        self.report(state, reason)

    def report(self, state: str, reason: str = "", **details: str) -> None:
        self.status.set(state, self.pursuit.stamp, reason, **self.pursuit.figures, **details)


def main() -> None:
    use_one_core()
    nodes: list[PlannerNode] = []

    def start() -> list[PlannerNode]:
        nodes.append(PlannerNode())
        return nodes

    ros.spin(start, dispatch, tidy=lambda: nodes[0].drop_goal())


if __name__ == "__main__":
    main()
