"""Starts the nodes as processes, watches them, and ends them."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from reprise_bringup.errors import StackError
from reprise_bringup.network import Network
from reprise_bringup.nodes import Process
from reprise_io.errors import BadInput
from reprise_io.workers import die_with_parent

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
"""The arrays are small, and a pool of spinning threads in one node would starve the others."""
STARTUP = 180
"""Seconds. The first start after an install compiles the controller and the renderer."""
BAD_INPUT = 2
MOST_CRASHES = 3
"""A node that ends by itself so many times is not started again."""


class Stack:
    """A context in which the nodes run. None of them outlives it."""

    def __init__(self, nodes: dict[str, Process], network: Network) -> None:
        self.nodes, self.network, self._crashes = nodes, network, dict.fromkeys(nodes, 0)
        self.processes: dict[str, subprocess.Popen] = {}

    def __enter__(self) -> Self:
        self._held = ExitStack()
        self._folder = self._held.enter_context(tempfile.TemporaryDirectory(prefix="reprise-"))
        try:
            for name in self.nodes:
                self._held.enter_context(self.network.claim(name))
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
        self._held.close()

    def start(self, name: str) -> None:
        parameters = Path(self._folder, f"{name}.yaml")
        # JSON quotes every string, which keeps ROS's YAML reader from taking one for a number or a truth value.
        parameters.write_text(
            json.dumps({"/**": {"ros__parameters": self.nodes[name].parameters}}, ensure_ascii=False, default=str)
        )
        arguments = ["--ros-args", "--remap", f"__ns:=/{self.network.namespace}"]
        if self.nodes[name].parameters:
            arguments += ["--params-file", str(parameters)]
        environment = os.environ | self.network.environment | ONE_THREAD | {"ROS_LOG_DIR": self._folder}
        with self._log(name).open("w") as log:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-P", "-m", self.nodes[name].module, *arguments],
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
            if process.poll() is not None:
                raise StackError(self._obituary(name))

    def revive(self) -> list[str]:
        """Start each dead node again, and say how it died. Bad input, and crash after crash, still raise."""
        news = []
        for name, process in self.processes.items():
            if (status := process.poll()) is not None:
                self._crashes[name] += status > 0
                if self._crashes[name] >= MOST_CRASHES:
                    raise StackError(self._obituary(name))
                news.append(f"{self._obituary(name)}. Starting it again.")
                self.start(name)
        return news

    def _obituary(self, name: str) -> str:
        status, lines = (
            self.processes[name].returncode,
            self._log(name).read_text(errors="replace").strip().splitlines(),
        )
        if status == BAD_INPUT and (errors := [line for line in lines if line.startswith("error: ")]):
            raise BadInput(errors[-1].removeprefix("error: "))
        how = f"was ended by {signal.Signals(-status).name}" if status < 0 else f"exited with status {status}"
        return f"the {name} node {how}: {lines[-1] if lines else 'it left no error'}"

    def _log(self, name: str) -> Path:
        return Path(self._folder, f"{name}.log")
