"""A dataset is a folder of numbered bags, with a note of its format's version."""

from pathlib import Path
from typing import Any

from reprise_io.errors import BadInput
from reprise_io.saving import make_folder, save_whole
from reprise_io.settings import read_settings

FORMAT_VERSION = 1
NOTE = "reprise-dataset.yaml"
DISCARDED = ".discarded"


def check_version(folder: Path) -> None:
    """A folder with no note holds plain bags, which anything may have recorded."""
    if (note := folder / NOTE).is_file():
        version = read_settings(note, dict[str, Any]).get("format_version")
        if version != FORMAT_VERSION:
            raise BadInput(
                f"{folder} has format version {version}; this release reads {FORMAT_VERSION}. Upgrade reprise."
            )


def open_dataset(folder: Path) -> None:
    """Make the dataset, or check the one that is there."""
    check_version(folder)
    make_folder(folder)
    if not (folder / NOTE).exists():
        save_whole(folder / NOTE, f"format_version: {FORMAT_VERSION}\n".encode())


def next_number(folder: Path) -> int:
    """One that no episode has had, not even a discarded one."""
    names = [path.name for place in (folder, folder / DISCARDED) for path in place.glob("episode_*")]
    return 1 + max((int(digits) for name in names if (digits := name.removeprefix("episode_")).isdecimal()), default=0)


def episode_path(folder: Path, number: int) -> Path:
    return folder / f"episode_{number:05}"
