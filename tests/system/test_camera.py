"""The camera node on a driver's topic."""

import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage, Image

from reprise_bringup.client import Client
from reprise_bringup.network import private_network
from reprise_bringup.nodes import read_nodes
from reprise_bringup.stack import STARTUP, Stack
from reprise_io import ros, topics
from reprise_io.images import decode
from reprise_io.stamps import nanoseconds


@pytest.mark.parametrize(("kind", "qos"), [(Image, ros.FRAMES), (CompressedImage, ros.COMMANDS)])
def test_frames_are_cropped_and_a_frozen_or_unplugged_camera_gives_none_fresh_until_it_is_back(kind, qos):
    rng, heard = np.random.default_rng(0), []
    nodes = read_nodes("real", {"camera": {"source": "/cam/image", "crop": [8, 0, 40, 30]}}, only=["camera"])
    with private_network() as network, Stack(nodes, network) as stack, Client(network, stack.check) as client:
        client.node.create_subscription(Image, topics.CAMERA, heard.append, ros.FRAMES)
        client.connect(STARTUP, ["camera"])

        def film(draw, said):
            for _ in range(200):
                if (picture := draw()) is not None:
                    packed = CompressedImage(format="png", data=cv2.imencode(".png", picture[..., ::-1])[1].tobytes())
                    driver.publish(ros.image_message(picture, 5) if kind is Image else packed)
                client.spin(0.05)
                if said in f"{client.statuses['camera'].state}: {client.statuses['camera'].reason}":
                    return
            raise AssertionError(client.statuses["camera"])

        def live():
            return rng.integers(0, 256, (48, 64, 3), np.uint8)

        driver, still = client.node.create_publisher(kind, "/cam/image", qos), live()
        film(live, "seeing")
        film(lambda: still, "frozen")
        assert np.array_equal(decode(heard[-1]), still[:30, 8:48]) and heard[-1].header == heard[-5].header
        frozen = nanoseconds(heard[-1].header.stamp)
        client.node.destroy_publisher(driver)
        film(lambda: None, "no frame comes")
        driver = client.node.create_publisher(kind, "/cam/image", qos)
        film(live, "seeing")
        assert nanoseconds(heard[-1].header.stamp) > frozen
