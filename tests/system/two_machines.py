"""Run inside a network namespace of its own: the arm's machine. It makes a second one, for the planner's."""

import json
import os
import subprocess
import sys

from reprise_bringup.client import Client
from reprise_bringup.evaluation import judge
from reprise_bringup.evaluation.photos import goal_photo
from reprise_bringup.evaluation.suites import Task
from reprise_bringup.evaluation.trials import Rig
from reprise_bringup.network import Network
from reprise_bringup.nodes import read_nodes
from reprise_bringup.stack import STARTUP, Stack
from reprise_io.workers import die_with_parent
from torobo_bridge.arm import Arm
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.scene import THREE_HIGH

PRIVATE = "mount -t tmpfs none /dev/shm && ip link set lo up"
FAR = f"""{PRIVATE} && echo && read linked && ip addr add 10.77.0.2/24 dev far && ip link set far up &&
exec {sys.executable} -m reprise_bringup up real --nodes planner --interface far"""


def shell(line):
    subprocess.run(line, shell=True, check=True)


shell(PRIVATE)
far = subprocess.Popen(
    ["unshare", "--net", "--mount", "sh", "-c", FAR],
    stdin=subprocess.PIPE,
    stdout=subprocess.PIPE,
    env=os.environ | {"ROS_DOMAIN_ID": "0"},
    preexec_fn=die_with_parent,
)
far.stdout.readline()
shell(
    f"ip link add near type veth peer far netns {far.pid} && ip addr add 10.77.0.1/24 dev near && ip link set near up"
)
far.stdin.write(b"\n")
far.stdin.close()

network, task = Network(0, interface="near"), Task(THREE_HIGH)
nodes = read_nodes("real", {"bridge": {"speed": 1}}, only=["bridge", "camera", "controller"])
with (
    Stack(read_nodes("stand_in", {"stand_in": {"skew": 86_400}}), Network(0)) as stand_in,
    Stack(nodes, network) as stack,
    Client(network, stand_in.check, stack.check) as client,
):
    rig = Rig(client, stack, Arm(), View())
    client.connect(STARTUP)
    rig.lay(task)
    client.show(goal_photo(task, View()))
    client.wait(lambda: rig.ask(None, 1).truth.blocks["c"].centre[2] > 0.08, "the block to rise", 30)
    shell("ip link set near down")
    client.spin(float(sys.argv[1]))
    meanwhile = rig.ask(None, 1)
    shell("ip link set near up")
    client.spin(60, lambda: client.statuses["planner"].state in ("reached", "failed"))
    end = rig.ask(None, 25)
    result = {
        "status": client.statuses["planner"].state,
        "faults": judge.faults(THREE_HIGH, end.truth, end.supports),
        "waiting": meanwhile.supports["b"],
        "peak": max(end.peaks.values()),
    }
far.terminate()
far.wait()
print(json.dumps(result))
