"""The table of nodes that both `reprise` and the launch file start."""

from pathlib import Path
from typing import Any

from reprise_io.errors import BadInput
from reprise_io.settings import Settings, read_settings

TABLE = Path(__file__).parent / "launch" / "sim.yaml"

Overrides = dict[str, dict[str, Any]]


class NodeEntry(Settings):
    package: str
    module: str
    parameters: dict[str, Any]


def read_nodes(*overrides: Overrides) -> dict[str, NodeEntry]:
    """The table, with some parameters changed: `{"planner": {"model": "mine.safetensors"}}`."""
    nodes = read_settings(TABLE, dict[str, NodeEntry])
    for name, parameters in (item for changes in overrides for item in changes.items()):
        if name not in nodes:
            raise BadInput(f"there is no node {name!r}. The nodes are {', '.join(nodes)}.")
        known = nodes[name].parameters
        for parameter, value in parameters.items():
            if parameter not in known:
                raise BadInput(f"{name} has no parameter {parameter!r}. It has {', '.join(known)}.")
            kind = type(known[parameter])
            if type(value) is not kind and (type(value), kind) != (int, float):
                raise BadInput(f"{name}'s {parameter} must be a {kind.__name__}, not {value!r}.")
            known[parameter] = kind(value)
    return nodes
