"""Handwritten characters for the glimpse agent: as still images, and as films of their strokes."""

import gzip
import re
import zlib
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
import torch
from torch import Tensor

from reprise_io.errors import BadInput
from visual_attention.glimpses import Films

SIDE, MOST_IMAGES = 28, 1_000_000
PARTS = {"train": "train", "test": "t10k|test"}
"""And what IDX files call them."""
NEVER = 255
PEN = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))


class Characters(NamedTuple):
    inked: Tensor
    """(count, SIDE, SIDE) bytes: by what share of the film, out of `NEVER - 1`, each pixel has been written."""
    starts: Tensor

    def films(self, index: Tensor, length: int) -> Films:
        now = (NEVER - 1) * torch.arange(1, length + 1) // length
        return Films((self.inked[index, None, None] <= now[:, None, None, None]).float(), self.starts[index])


def read_handwriting(folder: Path) -> dict[str, list[Characters]]:
    """The training and test sets of `images`; and of `videos`, if the folder has strokes."""
    try:
        found = {"images": [_still(_read_bits(folder, part)) for part in PARTS]}
        if (path := folder / "mnist_strokes.npz").exists():
            with np.load(path) as strokes:
                found["videos"] = [_written(strokes[f"{part}_steps"], strokes[f"{part}_offsets"]) for part in PARTS]
    except (OSError, EOFError, ValueError, LookupError, BadZipFile, zlib.error) as error:
        raise BadInput(f"a file in {folder} cannot be read ({error}). Download it again.") from None
    return found


def _read_bits(folder: Path, part: str) -> np.ndarray:
    if (path := folder / "mnist_binarized.npz").exists():
        with np.load(path) as packed:
            return np.unpackbits(packed[part], axis=1).reshape(-1, SIDE, SIDE) > 0
    pattern = re.compile(rf"(.*({PARTS[part]})-images).idx3-ubyte(\.gz)?")
    files = {name[1]: path for path in folder.glob("*") if (name := pattern.fullmatch(path.name)) and path.is_file()}
    if len(files) != 1:
        raise BadInput(
            f"{folder} has {len(files)} sets of {part} images, not one. Give a folder with one pair of IDX files, "
            "such as train-images-idx3-ubyte.gz and t10k-images-idx3-ubyte.gz."
        )
    [path] = files.values()
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        magic, count, *sides = np.frombuffer(file.read(16), ">u4").tolist()
        if magic != 0x803 or sides != [SIDE, SIDE] or not 0 < count <= MOST_IMAGES:
            raise BadInput(f"{path} is not an IDX file of 1 to {MOST_IMAGES:,} images of {SIDE}x{SIDE} bytes.")
        greys = np.frombuffer(file.read(count * SIDE**2), np.uint8).reshape(count, SIDE, SIDE)
    upright = greys.swapaxes(1, 2) if path.name.startswith("emnist") else greys
    # As in the usual binarised set, each pixel is drawn once, with its grey as the chance.
    return np.random.default_rng(0).integers(255, size=greys.shape, dtype=np.uint8) < upright


def _still(bits: np.ndarray) -> Characters:
    return Characters(torch.from_numpy(~bits * np.uint8(NEVER)), torch.full((len(bits), 2), float(SIDE // 2)))


def _written(steps: np.ndarray, offsets: np.ndarray) -> Characters:
    """`steps` are the pen's moves in x and y. Each character's first is from the corner, where pixels count from 1."""
    lengths, travelled = np.diff(offsets), np.pad(steps[:, :2].cumsum(0), ((1, 0), (0, 0)))
    character = np.arange(len(lengths)).repeat(lengths)
    pen = travelled[1:] - travelled[offsets[character]] - 1
    when = ((NEVER - 1) * (np.arange(len(pen)) - offsets[character] + 1) // lengths[character]).astype(np.uint8)
    inked = np.full((len(lengths), SIDE, SIDE), NEVER, np.uint8)
    for nib in PEN:
        x, y = (pen + nib).clip(0, SIDE - 1).T
        np.minimum.at(inked, (character, y, x), when)
    return Characters(torch.from_numpy(inked), torch.from_numpy(pen[offsets[:-1]]).float())
