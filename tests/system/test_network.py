import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

APART = ["unshare", "--map-root-user", "--net", "--mount"]


@pytest.mark.skipif(
    not shutil.which("ip") or subprocess.run([*APART, "ip", "link", "add", "type", "veth"]).returncode,
    reason="needs ip, and leave to make network namespaces",
)
def test_with_the_planner_on_another_machine_a_cut_link_only_delays_the_tower():
    script = Path(__file__).with_name("two_machines.py")
    done = subprocess.run([*APART, sys.executable, script, "7"], capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert (result["status"], result["faults"], result["waiting"]) == ("reached", [], [None]) and result["peak"] <= 1
