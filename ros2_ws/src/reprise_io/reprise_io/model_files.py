"""Model files: safetensors, whose metadata holds the kind, the format version and a JSON card."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open

from reprise_io.errors import BadInput
from reprise_io.saving import save_whole
from reprise_io.settings import first_problem

FORMAT_VERSION = 1

Card = TypeVar("Card", bound=BaseModel)


def save_model(path: Path, kind: str, card: BaseModel, arrays: Mapping[str, np.ndarray]) -> None:
    metadata = {"kind": kind, "format_version": str(FORMAT_VERSION), "card": card.model_dump_json()}
    save_whole(path, safetensors.numpy.save({k: np.asarray(v, order="C") for k, v in arrays.items()}, metadata))


def read_model(path: Path, kind: str) -> tuple[str, dict[str, np.ndarray]]:
    """The card, as JSON, and the arrays."""
    remedy = f"Make one with `reprise train {kind}`."
    if not path.is_file():
        raise BadInput(f"there is no {kind} model at {path}. {remedy}")
    try:
        with safe_open(path, "numpy") as file:
            metadata, arrays = file.metadata() or {}, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError, TypeError) as error:
        raise BadInput(f"{path} cannot be read as a safetensors file ({error}). {remedy}") from None
    if metadata.get("kind") != kind:
        raise BadInput(f"{path} holds a {metadata.get('kind', 'foreign')} model, not a {kind}. {remedy}")
    if (version := metadata.get("format_version")) != str(FORMAT_VERSION):
        raise BadInput(f"{path} has format version {version}; this release reads {FORMAT_VERSION}. Upgrade reprise.")
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise BadInput(f"{path} holds weights that are not finite. {remedy}")
    return metadata.get("card", ""), arrays


def load_model(path: Path, kind: str, card_type: type[Card]) -> tuple[Card, dict[str, np.ndarray]]:
    card, arrays = read_model(path, kind)
    try:
        return card_type.model_validate_json(card), arrays
    except ValidationError as error:
        raise BadInput(f"{path} has a damaged card ({first_problem(error)}). Train the {kind} again.") from None
