"""The attention node, on its topics."""

import numpy as np
from sensor_msgs.msg import Image

from reprise_bringup.client import Client
from reprise_bringup.evaluation.photos import goal_photo, start_photo
from reprise_bringup.evaluation.suites import Task
from reprise_bringup.network import private_network
from reprise_bringup.nodes import read_nodes
from reprise_bringup.stack import STARTUP, Stack
from reprise_io import ros, topics
from reprise_io.stamps import SECOND, nanoseconds
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.scene import THREE_HIGH


def test_goals_and_still_frames_get_masks_with_their_stamps_and_moving_frames_get_none():
    start, goal, masks = start_photo(Task(THREE_HIGH), View()), goal_photo(Task(THREE_HIGH), View()), {}
    nodes = read_nodes("sim", {"attention": {"model": "shipped"}}, only=["attention"])
    with private_network() as network, Stack(nodes, network) as stack, Client(network, stack.check) as client:
        frames, goals = (client.node.create_publisher(Image, t, ros.COMMANDS) for t in (topics.CAMERA, topics.GOAL))
        client.node.create_subscription(
            Image, topics.MASK, lambda mask: masks.update({nanoseconds(mask.header.stamp): mask}), ros.COMMANDS
        )
        client.connect(STARTUP, ["attention"])

        def send(publisher, photo, stamp, answered):
            client.wait(answered, "an answer", 10, lambda: publisher.publish(ros.image_message(photo, stamp)))

        send(frames, start, SECOND, lambda: SECOND in masks)
        send(goals, np.repeat(np.repeat(goal, 2, 0), 2, 1), 7, lambda: 7 in masks)
        send(frames, goal, SECOND + 100, lambda: client.statuses["attention"].state == "waiting")
        send(frames, goal, 2 * SECOND, lambda: 2 * SECOND in masks)
    assert SECOND + 100 not in masks
    assert [(mask.encoding, mask.width) for mask in masks.values()] == [("mono8", 320), ("mono8", 640), ("mono8", 320)]
