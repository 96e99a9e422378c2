"""The bridge node: joint states out, and targets in through the safety gate. A back end gives it its ticks."""

import json
from collections.abc import Callable

import numpy as np
from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool, Trigger

from reprise_io import ros, topics
from reprise_io.stamps import SECOND, nanoseconds
from reprise_io.status import Applied
from reprise_io.stop_button import StopButton
from torobo_bridge.arm import Arm
from torobo_bridge.pid import Trim
from torobo_bridge.playout import FRESH, Playout
from torobo_bridge.safety import SLOWEST, Safety

REMEMBER_RIVAL = 2 * SECOND


class BridgeNode(Node):
    def __init__(self, safety: Safety, on_answer: Callable[[], None] = lambda: None, trim: float = 0) -> None:
        super().__init__("bridge")
        self.arm: Arm = safety.arm
        self.on_answer, self.now, self.trim = on_answer, 0, Trim(len(self.arm.joints), trim)
        self.sender, self.rival_heard, self.told = "", 0, 0
        self.restart(safety)
        self.button = StopButton(self.context.get_domain_id(), self.get_namespace())
        speeds = [FloatingPointRange(from_value=SLOWEST, to_value=1.0)]
        about = ParameterDescriptor(description="The share of full speed.", floating_point_range=speeds)
        self.declare_parameter("speed", float(safety.speed), about, ignore_override=True)

        self.states = self.create_publisher(JointState, topics.JOINT_STATES, ros.STREAM)
        self.applied = self.create_publisher(JointState, topics.APPLIED, ros.STREAM)
        self.create_subscription(JointState, topics.TARGETS, self.on_targets, ros.RECENT)
        self.create_service(Trigger, topics.ENABLE, self.on_enable)
        self.create_service(Trigger, topics.STOP, self.on_stop)
        self.create_service(Trigger, topics.TEACH, self.on_teach)
        self.create_service(SetBool, topics.GRIP, self.on_grip)
        self.status = ros.StatusPublisher(self, topics.BRIDGE_STATUS, safety.state)
        self.said: tuple = ()
        self.say()

    def restart(self, safety: Safety) -> None:
        self.safety, self.playout = safety, Playout()

    def report(self, stamp: int, position: np.ndarray, velocity: np.ndarray) -> None:
        self.now = stamp
        self.tell(stamp)
        self.states.publish(ros.joint_message(self.arm.joints, position, stamp, velocity=velocity))

    def tell(self, stamp: int) -> None:
        """Say what leads to a joint state. Said early, it is read before that state comes, and delays no answer."""
        if stamp != self.told:
            safety, self.told = self.safety, stamp
            word = Applied(safety.target, self.playout.age, safety.pace, safety.state, safety.reason)
            self.applied.publish(ros.applied_message(self.arm.joints, word, stamp))

    def target(self, position: np.ndarray) -> np.ndarray:
        """What the arm may do in the tick that follows `now`."""
        if self.button.pressed():
            self.on_stop(Trigger.Request(), Trigger.Response())
        self.safety.speed, wanted = self.get_parameter("speed").value, self.playout.due(self.now)
        target = self.safety.admit(None if wanted is None else wanted + self.trim.offset, position)
        if self.trim.bound and not self.safety.holding:
            self.trim.learn(target, position)
        if self.now > self.rival_heard + REMEMBER_RIVAL:
            self.status.warning = ""
        self.say()
        return target

    def on_targets(self, message: JointState) -> None:
        if message.header.frame_id != self.sender and self.now - self.playout.newest < FRESH:
            self.status.warning = f"ignoring the targets of {message.header.frame_id!r}, while {self.sender!r} sends"
            self.rival_heard = self.now
            return
        given = dict(zip(message.name, message.position, strict=False))
        held = zip(self.arm.joints, self.safety.target - self.trim.offset, strict=True)
        wanted = np.array([given.get(*joint) for joint in held])
        self.sender = message.header.frame_id
        self.playout.receive(nanoseconds(message.header.stamp), wanted, self.now)
        self.on_answer()

    def on_enable(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.safety.enable()
        return self.answer(response)

    def on_stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.safety.stop("it was told to stop")
        return self.answer(response)

    def on_teach(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.safety.teach()
        return self.answer(response)

    def on_grip(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        response.success = self.safety.work_gripper(closed=request.data)
        return response

    def answer(self, response: Trigger.Response) -> Trigger.Response:
        self.say()
        self.on_answer()
        response.success, response.message = True, self.safety.state
        return response

    def say(self) -> None:
        safety, arm = self.safety, self.arm
        if self.said != (news := (safety.state, safety.reason, safety.speed, safety.idle, self.status.warning)):
            self.said = news
            self.status.set(
                safety.state,
                reason=safety.reason,
                warning=self.status.warning,
                speed=safety.speed,
                idle=safety.idle,
                arm=arm.fingerprint,
                opened=arm.upper[-1],
                ranges=json.dumps(np.column_stack([arm.lower, arm.upper]).tolist()),
                speed_limits=json.dumps(arm.speed[:-1].tolist()),
                acceleration_limit=arm.settings.acceleration,
                rest=json.dumps(dict(zip(arm.joints, arm.settings.rest, strict=False))),
            )
