"""The planner node: it takes a goal photo, and looks, plans and moves until the table matches it."""

import time
from collections import deque
from concurrent.futures import Future
from functools import partial
from typing import Annotated

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from pydantic import Field
from sensor_msgs.msg import Image, JointState
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from reprise_io import ros, topics
from reprise_io.errors import BadInput
from reprise_io.gestures import AT_REST
from reprise_io.settings import Settings
from reprise_io.stamps import SECOND, nanoseconds
from reprise_io.status import STEP, SUPERSEDED
from reprise_io.trajectory import Trajectory
from visual_attention.precision import use_one_core
from vwm_planner.fitness import grade
from vwm_planner.imagination import draw_plan
from vwm_planner.kinds import AnyPlanner, load_planner, pursue
from vwm_planner.masks import Masks, decoded
from vwm_planner.plans import Plan, Unreachable
from vwm_planner.retreat import retreat, settle
from vwm_planner.thinking import Thinker

BLIND_FOR = 1500
"""For how many joint states it waits for a fresh frame. While the link to the arm is cut, it waits for ever."""
MASK_WAIT = 5
"""Seconds for which a goal waits for its mask."""
MOST_RETREATS = 2
"""How often it sets out for the rest pose after one move."""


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
        self.camera_delay = round(SECOND * self.settings.camera_delay)

        self.planner: AnyPlanner | None = None
        self.goal_stamp, self.moves, self.plan_ms = 0, 0, 0.0
        self.past_goals: deque[int] = deque(maxlen=100)
        self.move: Trajectory | None = None
        self.pending: JointTrajectory | None = None
        """The reference that the controller has yet to finish."""
        self.heard = self.stepping = False
        self.proposal: tuple[Trajectory, str] | None = None
        """A move that waits for approval, and what to say of it."""
        self.retreats = self.blind = 0
        """Since the last move; and the joint states that it has spent waiting for a frame."""
        self.mishaps: list[str] = []
        """Why the controller has cut moves short, for this goal."""
        self.frame: Image | None = None
        self.mask: Image | None = None
        self.masks = Masks()
        self.unmasked: tuple[Image, float] | None = None
        """A goal that waits for its mask, and since when. Until its status echoes it, its sender repeats it."""
        self.position = np.empty(0)
        self.now = self.stopped_at = self.last_moved = 0
        """Stamps on the arm's clock."""

        self.thinker = Thinker(self)

        self.references = self.create_publisher(JointTrajectory, topics.REFERENCE, ros.COMMANDS)
        self.imagination = self.create_publisher(Image, topics.IMAGINATION, ros.LATCHED)
        self.create_subscription(JointState, topics.JOINT_STATES, self.on_joint_states, ros.STREAM)
        self.create_subscription(DiagnosticStatus, topics.CONTROLLER_STATUS, self.on_controller, ros.STATUSES)
        self.create_subscription(Image, topics.GOAL, self.on_goal, ros.COMMANDS)
        self.create_subscription(Image, topics.CAMERA, self.on_frame, ros.FRAMES)
        if self.settings.attends:
            self.create_subscription(Image, topics.MASK, self.on_mask, ros.COMMANDS)
            ros.every(self, 1, self.take_up_goal)
        self.create_service(Trigger, topics.CANCEL, self.on_cancel)
        self.create_service(Trigger, topics.APPROVE, self.on_approve)
        ros.every(self, 0.2, self.repeat_reference)
        self.status = ros.StatusPublisher(self, topics.PLANNER_STATUS, "idle")

    def on_goal(self, message: Image) -> None:
        stamp = nanoseconds(message.header.stamp)
        if stamp and stamp in self.past_goals:
            return
        self.past_goals.append(stamp)
        self.drop_goal()
        self.unmasked = message, time.monotonic()
        self.take_up_goal()
        if self.unmasked and self.pending:
            self.send(None)

    def take_up_goal(self) -> None:
        if not self.unmasked:
            return
        goal, since = self.unmasked
        lacks_mask = self.settings.attends and not self.masks.for_goal(goal)
        if lacks_mask and time.monotonic() < since + MASK_WAIT:
            return
        self.unmasked, stamp = None, nanoseconds(goal.header.stamp)
        self.goal_stamp, self.moves, self.plan_ms, self.retreats = stamp, 0, 0.0, 0
        self.mishaps, self.stepping = [], goal.header.frame_id == STEP
        self.send(None)
        started = time.perf_counter()
        try:
            if lacks_mask:
                decoded(goal, None)  # That it cannot be read is the better reason.
                raise Unreachable(f"no mask for the goal came on {topics.MASK}")
            self.planner = pursue(self.model, *decoded(goal, self.masks.for_goal(goal)))
        except (Unreachable, BadInput) as error:
            self.conclude("failed", str(error))
        else:
            self.plan_ms = 1000 * (time.perf_counter() - started)
            self.report("moving", "stopping the arm")

    def on_cancel(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self.unmasked:
            self.goal_stamp, self.unmasked = nanoseconds(self.unmasked[0].header.stamp), None
        self.send(None)
        self.conclude("idle", "cancelled")
        response.success = True
        return response

    def on_approve(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self.proposal:
            self.make(*self.proposal)
            response.success = True
        return response

    def on_controller(self, message: DiagnosticStatus) -> None:
        status = ros.read_status(message)
        if not self.pending:
            return
        if status.stamp != nanoseconds(self.pending.header.stamp):
            if self.heard and not status.details:  # Only a controller that has just started says so little.
                self.pending = None
                self.conclude("failed", "the controller restarted")
            return
        self.heard = True
        if status.state == "moving":
            return
        self.pending, self.frame, self.stopped_at, self.blind = None, None, int(status.details["ends"]), 0
        if self.planner and status.state != "refused" and status.reason != SUPERSEDED:
            self.mishaps += [status.reason] * (status.state == "aborted")
            self.report("planning", status.reason)
            self.look()
        elif self.planner:
            self.conclude("failed", f"the controller {status.state} the move: {status.reason}")

    def on_joint_states(self, message: JointState) -> None:
        cell = self.model.card.cell
        if tuple(message.name) != cell.joints:
            raise BadInput(
                f"the planner model is for {', '.join(cell.joints)}, but the arm has {', '.join(message.name)}. "
                "Train one on this arm's bags."
            )
        before, self.now, self.position = self.now, nanoseconds(message.header.stamp), np.array(message.position)
        if self.now < before:  # The arm's clock has started afresh.
            self.stopped_at, self.last_moved, self.frame = self.now, self.now - 1, None
            self.masks.frames.clear()
        if not np.abs(self.position[:-1] - cell.rest).max() < AT_REST:
            self.last_moved = self.now
        self.blind += 1
        if self.blind > ros.STREAM.depth + 50:  # It is not merely behind: the controller spoke by an earlier clock.
            self.stopped_at = min(self.stopped_at, self.now)
        self.look()

    def on_frame(self, message: Image) -> None:
        if self.settings.attends:
            self.masks.frames.append(message)
            self.frame, self.mask = self.masks.latest() or (None, None)
        else:
            self.frame = message
        self.look()

    def on_mask(self, message: Image) -> None:
        self.masks.masks.append(message)
        self.frame, self.mask = self.masks.latest() or (None, None)
        self.take_up_goal()
        self.look()

    def look(self) -> None:
        """Plan, as soon as there is a frame that was taken with the arm stopped and out of the way."""
        if not self.planner or self.thinker.busy or self.status.state != "planning" or self.now < self.stopped_at:
            return
        if self.last_moved == self.now:
            self.go_to_rest()
        elif self.frame and nanoseconds(self.frame.header.stamp) >= max(
            self.stopped_at, self.last_moved + self.camera_delay
        ):
            self.plan(self.frame)
        elif self.blind > BLIND_FOR:
            still = f" that was still, and had a mask on {topics.MASK}" * self.settings.attends
            self.conclude("failed", f"no fresh frame came on {topics.CAMERA}{still}")

    def plan(self, frame: Image) -> None:
        assert self.planner
        plan, mask = self.planner.plan, self.mask
        then = partial(self.on_plan, nanoseconds(frame.header.stamp), time.perf_counter())
        self.thinker.start(lambda: plan(*decoded(frame, mask)), then)

    def on_plan(self, stamp: int, started: float, future: Future[Plan]) -> None:
        if self.last_moved > stamp:  # Meanwhile the arm has left the pose that every move starts from.
            self.look()
            return
        try:
            plan = future.result()
        except (Unreachable, BadInput) as error:
            self.conclude("failed", str(error))
            return
        if not self.moves:
            self.plan_ms += 1000 * (time.perf_counter() - started)
        if not plan.moves:
            self.conclude("reached")
            return
        first, title = plan.moves[0], f"move {self.moves + 1} of {self.moves + len(plan.moves)}"
        if not self.stepping:
            self.make(first.trajectory, title)
        if self.stepping or self.imagination.get_subscription_count():
            picture = draw_plan(self.model, plan)
            self.imagination.publish(ros.image_message(picture, stamp))
        if self.stepping:
            self.proposal = first.trajectory, title
            self.report("moving", f"{title} awaits approval", asks=f"pick at {first.pick}, and place at {first.place}")

    def make(self, move: Trajectory, title: str) -> None:
        self.move, self.moves, self.retreats = move, self.moves + 1, 0
        self.report("moving", title)
        self.send(move)

    def go_to_rest(self) -> None:
        cell = self.model.card.cell
        way = (self.move and retreat(self.move, self.position)) or settle(cell.joints, cell.rest, self.position)
        if way and self.retreats < MOST_RETREATS:
            self.retreats += 1
            self.report("moving", "returning to rest")
            self.send(way)
        else:
            rest = ", ".join(f"{angle:.2f}" for angle in cell.rest)
            self.conclude(
                "failed", f"the arm is not at its rest pose ({rest}), and no known path leads there; run `reprise rest`"
            )

    def send(self, trajectory: Trajectory | None) -> None:
        self.pending, self.heard = ros.trajectory_message(trajectory, time.time_ns()), False
        self.proposal = None
        self.references.publish(self.pending)

    def repeat_reference(self) -> None:
        if self.pending and not self.heard:
            self.references.publish(self.pending)

    def drop_goal(self) -> None:
        if self.planner:
            self.planner.abandon()
        self.planner = self.proposal = None
        self.thinker.forget()

    def conclude(self, state: str, reason: str = "") -> None:
        self.drop_goal()
        if state == "failed" and self.mishaps:
            reason += f"; on the way, {self.mishaps[-1]}"
        self.report(state, reason)

    def report(self, state: str, reason: str = "", **details: str) -> None:
        figures = {"moves": self.moves, "stops": len(self.mishaps), "plan_ms": round(self.plan_ms, 1)}
        self.status.set(state, self.goal_stamp, reason, **figures, **details)


def main() -> None:
    use_one_core()
    nodes: list[PlannerNode] = []

    def start() -> list[PlannerNode]:
        nodes.append(PlannerNode())
        return nodes

    ros.spin(start, tidy=lambda: nodes[0].drop_goal())


if __name__ == "__main__":
    main()
