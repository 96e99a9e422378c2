"""The table of nodes that both `reprise` and the launch files start, and the settings files that they read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from reprise_io.errors import BadInput
from reprise_io.settings import Settings, flat, read_settings, validated
from torobo_bridge.arm import Arm, ArmSettings

LAUNCH = Path(__file__).parent / "launch"
READY_FILES = ("ros2_control", "torobo")
FILES = {
    "arm": "urdf",
    "planner": "model",
    "controller": "model",
    "attention": "model",
    "sim": "scenes",
    "stand_in": "scenes",
}
"""The settings that name files, which are found from the folder of the settings file."""

Sections = dict[str, dict[str, Any]]


class Entry(Settings):
    package: str
    module: str
    takes: tuple[str, ...] = ()


class Lineup(Settings):
    nodes: tuple[str, ...]
    settings: Sections = {}  # noqa: RUF012


class Table(Settings):
    nodes: dict[str, Entry]
    stacks: dict[str, Lineup]


class Process(NamedTuple):
    package: str
    module: str
    parameters: dict[str, Any]


def read_config(path: Path | None) -> Sections:
    """A settings file, or one of the ready ones by its name."""
    if not path:
        return {}
    path = LAUNCH / f"{path}.yaml" if str(path) in READY_FILES and not path.is_file() else path
    sections = read_settings(path, dict[str, dict[str, Any] | None])
    found = {name: section or {} for name, section in sections.items()}
    for name, section in found.items():
        if empty := [key for key, value in section.items() if value is None]:
            raise BadInput(f"{path}: {name}.{empty[0]} has no value. Give one, or remove the line.")
        if (file := section.get(key := FILES.get(name, ""))) and file not in ("none", "shipped"):
            section[key] = str((path.parent / Path(str(file)).expanduser()).resolve())
    if (video := path.parent / str(found.get("camera", {}).get("source"))).is_file():
        found["camera"]["source"] = str(video.resolve())
    return merged(found)


def read_arm(sections: Sections) -> Arm:
    return Arm(validated(sections.get("arm", {}), ArmSettings, "the arm's settings"))


def merged(*layers: Sections) -> Sections:
    """Later layers win, setting by setting."""
    table, sections = _table(), Sections()
    known = [*dict.fromkeys(name for entry in table.nodes.values() for name in entry.takes), *table.nodes]
    for name, section in (item for layer in layers for item in layer.items()):
        if name not in known:
            raise BadInput(
                f"the settings have no section {name!r}. The sections are {', '.join(dict.fromkeys(known))}."
            )
        sections[name] = sections.get(name, {}) | section
    return sections


def read_nodes(stack: str, *layers: Sections, only: Sequence[str] = ()) -> dict[str, Process]:
    """A stack's processes, or `only` some of them. Attention joins if it is given a model, and a recorder a folder.

    Each node checks its own parameters when it starts.
    """
    table = _table()
    names, sections = table.stacks[stack].nodes, merged(table.stacks[stack].settings, *layers)
    if "planner" in names and sections.get("attention", {}).get("model", "none") != "none":
        names, sections = (*names, "attention"), merged(sections, {"planner": {"attends": True}})
    if unknown := [name for name in only if name not in names]:
        raise BadInput(f"the {stack} stack has no node {unknown[0]!r}. It has {', '.join(names)}.")
    processes = {}
    recorded = stack != "stand_in" and "out" in sections.get("recorder", {})
    for name in [*(only or names), *["recorder"] * recorded]:
        entry = table.nodes[name]
        settings = sections.get(name, {}) | {taken: sections.get(taken, {}) for taken in entry.takes}
        processes[name] = Process(entry.package, entry.module, flat(settings))
    return processes


def _table() -> Table:
    return read_settings(LAUNCH / "nodes.yaml", Table)
