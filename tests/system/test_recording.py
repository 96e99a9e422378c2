"""The recorder's process, on drivers that know nothing of the stack."""

import json
import os
import pty
import shutil
import signal
import subprocess

import pytest
from mcap.reader import make_reader

from reprise_bringup.client import Client
from reprise_bringup.evaluation.recorder import Drivers
from reprise_bringup.network import private_network
from reprise_io.bags import find_bags


@pytest.fixture(scope="module")
def drivers():
    with private_network() as network, Client(network) as client:
        yield Drivers(client)


def domain(drivers):
    return os.environ | {"ROS_DOMAIN_ID": str(drivers.client.network.domain)}


def test_no_message_is_lost_and_a_later_killed_run_leaves_the_first_alone(drivers, tmp_path):
    with drivers.recorded(tmp_path) as process:
        drivers.run(1)
        drivers.client.spin(0.5)
        process.send_signal(signal.SIGTERM)
        assert process.wait(10) == 0
    assert not any(drivers.missing(tmp_path).values())
    [file] = tmp_path.rglob("*.mcap")
    with file.open("rb") as stream:
        assert sum(1 for _ in make_reader(stream).iter_messages()) == sum(map(len, drivers.sent.values()))
    first = file.read_bytes()

    with drivers.recorded(tmp_path) as process:
        drivers.run(1.5)
        process.kill()
    assert file.read_bytes() == first and (file.parent / "metadata.yaml").exists()
    for topic, missing in drivers.missing(tmp_path / "episode_00002").items():
        assert len(missing) < len(drivers.sent[topic]) / 1.5


def test_keys_on_a_terminal_start_redo_and_keep(command, drivers, tmp_path):
    ours, theirs = pty.openpty()
    arguments = [*command, "record", "--out", tmp_path, "--fps", "5", "--json"]
    with subprocess.Popen(arguments, stdin=theirs, stdout=-1, stderr=-1, text=True, env=domain(drivers)) as process:
        for awaited, key in (
            ("Not rec", b"s"),
            ("00001", b"r"),
            ("Discarded", b"S"),
            ("00002", b"k"),
            ("1 kept", b"q"),
        ):
            assert any(awaited in line for line in process.stderr)
            drivers.run(0.45)
            os.write(ours, key)
        assert json.loads(process.communicate(timeout=10)[0]) == {"bags": [str(tmp_path / "episode_00002")]}
    [bag] = find_bags([tmp_path])
    assert 1 <= len([*bag.messages(lambda channel: channel.topic == "/image_raw", print)]) < 10
    assert (tmp_path / ".discarded" / "episode_00001" / "metadata.yaml").exists()


@pytest.mark.skipif(subprocess.run(["unshare", "-rm", "true"]).returncode, reason="needs a mount namespace")
def test_a_full_disk_ends_it_with_the_cause_and_what_fitted_can_be_read(command, drivers, tmp_path):
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=5m none disk; "$@" record --out disk; s=$?; cp -r disk copy; exit $s'
    arguments = [shutil.which("unshare"), "-rm", "sh", "-c", script, "-", *command]
    with subprocess.Popen(arguments, stdin=-1, stderr=-1, text=True, cwd=tmp_path, env=domain(drivers)) as process:
        for _ in range(150):
            if process.poll() is None:
                drivers.run(0.2)
        assert process.poll() == 2 and "No space left on device" in process.stderr.read()
    assert len([*find_bags([tmp_path / "copy"])[0].messages(lambda c: c.topic == "/image_raw", print)]) >= 5
