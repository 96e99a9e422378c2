"""Finding and reading bags, of ROS 2 or ROS 1, without ROS."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from reprise_io.datasets import check_version
from reprise_io.errors import BadInput
from reprise_io.storage.files import PACKED, format_of, read_file
from reprise_io.storage.records import Channel, Foreign, Messages, Reading, Sieve


@cache
def typestore(ros1: bool = False) -> Typestore:
    return get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)


@dataclass(frozen=True)
class Bag:
    path: Path
    files: tuple[Path, ...]

    def messages(
        self, wants: Callable[[Channel], bool], note: Callable[[str], object], sieve: Sieve | None = None
    ) -> Messages:
        """In the order of their recording, and not decoded. `Reading` explains the arguments."""
        unreadable = []
        for file in self.files:
            try:
                yield from read_file(file, Reading(wants, lambda text: note(f"{file}: {text}"), sieve))  # noqa: B023
            except (Foreign, OSError) as error:
                unreadable.append(f"{file} cannot be read ({error})")
        if len(unreadable) == len(self.files):
            raise BadInput(f"{unreadable[0]}. Leave that bag out.")
        for text in unreadable:
            note(text)

    def decoded(self, channel: Channel, raw: bytes) -> Any:
        """A message of a standard type. Its arrays are views of `raw`."""
        store = typestore(channel.ros1)
        try:
            return (store.deserialize_ros1 if channel.ros1 else store.deserialize_cdr)(memoryview(raw), channel.kind)
        except (SerdeError, ValueError) as error:
            raise BadInput(f"{self.path} has a damaged {channel.kind} ({error})") from None


def is_named(topic: str, name: str) -> bool:
    """Whether the topic has that name, in any namespace."""
    return f"/{topic}".endswith(f"/{name.lstrip('/')}")


def find_bags(paths: Iterable[Path]) -> list[Bag]:
    """Every bag at or below the given paths, once each. Hidden folders are passed over."""
    bags: dict[Path, Bag] = {}
    for path in paths:
        if not path.exists():
            raise BadInput(f"{path} does not exist. Give a bag, or a folder of bags from `reprise collect`.")
        folders: dict[Path, list[Path]] = {}
        for file in [path] if path.is_file() else path.rglob("*"):
            hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
            doubled = file != path and file.suffix == PACKED and file.with_suffix("").exists()
            if (form := format_of(file)) and file.is_file() and not hidden and not doubled:
                folders.setdefault(file if file == path or form.startswith(".bag") else file.parent, []).append(file)
        if not folders:
            raise BadInput(f"{path} holds no .mcap, .db3 or .bag file. Give a bag, or a folder of bags.")
        for folder, files in sorted(folders.items()):
            # A split bag numbers its parts _0, _1 … _10, so shorter names come first.
            parts = sorted(files, key=lambda file: (len(name := file.name.removesuffix(PACKED)), name))
            bags[folder.resolve()] = Bag(folder, tuple(parts))
    for dataset in {folder.parent for folder in bags} | {
        bag.files[0].resolve().parents[:2][-1] for bag in bags.values()
    }:
        check_version(dataset)
    return list(bags.values())
