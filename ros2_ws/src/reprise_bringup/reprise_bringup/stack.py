"""Starts the nodes as processes, watches them, and ends them."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Self

import yaml

from reprise_bringup.errors import StackError
from reprise_bringup.network import LOOPBACK
from reprise_bringup.nodes import NodeEntry
from reprise_io.errors import BadInput
from reprise_io.workers import die_with_parent

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
"""The arrays are small, and a pool of spinning threads in one node would starve the others."""


class Stack:
    """A context in which the nodes run, on loopback. None of them outlives it."""

    def __init__(self, nodes: dict[str, NodeEntry], domain: int) -> None:
        self.nodes, self.domain = nodes, domain
        self.processes: dict[str, subprocess.Popen] = {}

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(prefix="reprise-")
        try:
            for name in self.nodes:
                self.start(name)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        # A node that is asked to stop tidies up its shared memory; one that is killed does not.
        for process in self.processes.values():
            process.send_signal(signal.SIGINT)
        for process in self.processes.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(3)
            process.kill()
            process.wait()
        self._folder.cleanup()

    def start(self, name: str) -> None:
        parameters = Path(self._folder.name, f"{name}.yaml")
        parameters.write_text(yaml.safe_dump({"/**": {"ros__parameters": self.nodes[name].parameters}}))
        environment = (
            os.environ | LOOPBACK | ONE_THREAD | {"ROS_DOMAIN_ID": str(self.domain), "ROS_LOG_DIR": self._folder.name}
        )
        with self._log(name).open("w") as log:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-P", "-m", self.nodes[name].module, "--ros-args", "--params-file", parameters],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C reaches this process alone, which then ends them.
                preexec_fn=die_with_parent,
            )

    def check(self) -> None:
        """Raise if a node has died, with its name and its last error."""
        for name, process in self.processes.items():
            if (status := process.poll()) is None:
                continue
            last = (self._log(name).read_text(errors="replace").strip().splitlines() or ["it left no error"])[-1]
            if status == 2 and last.startswith("error: "):
                raise BadInput(last.removeprefix("error: "))
            how = f"was ended by {signal.Signals(-status).name}" if status < 0 else f"exited with status {status}"
            raise StackError(f"the {name} node {how}: {last}")

    def _log(self, name: str) -> Path:
        return Path(self._folder.name, f"{name}.log")
