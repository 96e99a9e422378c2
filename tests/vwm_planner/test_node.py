"""The planner's node, apart from any arm."""

from threading import Event

from reprise_bringup.client import Client
from reprise_bringup.evaluation.photos import goal_photo
from reprise_bringup.evaluation.suites import Task
from reprise_bringup.network import private_network
from reprise_bringup.nodes import read_nodes
from reprise_bringup.stack import STARTUP, Stack
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.scene import THREE_HIGH
from vwm_planner.thinking import Thinker


def test_a_goal_that_gets_no_mask_fails_and_says_so():
    nodes = read_nodes("sim", {"attention": {"model": "shipped"}}, only=["planner"])
    with private_network() as network, Stack(nodes, network) as stack, Client(network, stack.check) as client:
        client.connect(STARTUP, ["planner"])
        verdict = client.pursue(goal_photo(Task(THREE_HIGH), View()))
    assert verdict.state == "failed" and "attention/mask" in verdict.reason


def test_a_plan_that_was_forgotten_while_it_was_made_is_never_handed_over():
    with private_network() as network, Client(network) as client:
        thinker, may_finish, handed = Thinker(client.node), Event(), []
        thinker.start(may_finish.wait, handed.append)
        client.spin(0.1)
        thinker.forget()
        thinker.start(lambda: "the new plan", handed.append)
        may_finish.set()
        client.wait(lambda: handed, "a plan", 10)
        client.spin(0.1)
    assert [future.result() for future in handed] == ["the new plan"] and not thinker.busy
